//! Images that stay on the host: views of them, transfers through pinned memory, and filters in tiles.

mod staging;
mod tileable;
mod tiler;
mod tiles;
mod view;

pub use staging::Staging;
pub use tileable::Tileable;
pub use tiler::Tiler;
pub use view::{HostSpan, HostView};
