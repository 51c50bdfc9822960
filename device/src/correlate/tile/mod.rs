//! Tiles in shared memory, with sums in `f32`.
//!
//! ```text
//!            columns              A *band* is some rows of one image, and a *tile* is a few
//!          +---------+            bands, cut to the same columns and *chunk* of channels. So
//!  band 0  |         |  turn 0    small images share a tile. A block keeps to its columns and
//!  band 1  |         |            its chunk, and takes a tile in each *turn*.
//!          +---------+
//!  band 2  |         |  turn 1    A *cell* is the 32 sums of one thread: 8 along the axis that
//!  band 3  |         |            the taps slide on, times a *quad* of 4.
//!          +---------+
//! ```
//!
//! Pixels stay in their own type until a cell reads them.

pub(super) mod channels;
mod columns;
mod direct;
pub(super) mod dots;
mod epilogue;
pub(super) mod factors;
mod load;
pub(super) mod matrix;
mod params;
mod schedule;
mod store;
mod turns;
pub(super) mod volume;
mod weights;
pub(super) mod widen;

pub use columns::Area;
pub use load::Load;
pub use params::{Cells, Depth, Params, Tables};
pub use schedule::{IMAGE_AXES, Schedule, Strided};
pub use store::Store;
pub use weights::Weights;
pub use widen::Widening;
