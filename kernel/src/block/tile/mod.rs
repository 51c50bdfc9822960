//! Moves tiles of images between global and shared memory, at any alignment and with any border.
//!
//! Rows are dense, so a row is a string of bytes whatever its type and channels, and horizontal
//! positions count bytes. A *vector* is 16 bytes, the most that one instruction moves.
//!
//! This module is outside the crate's promise of stability.

mod arithmetic;
mod border;
mod edge;
mod epilogue;
mod grid;
mod image;
mod load;
mod outline;
mod realign;
pub mod slide;
mod store;
mod taper;
mod thread_map;
mod walk;

pub use arithmetic::pixel_and_byte;
pub use border::BorderMode;
pub use edge::Edge;
pub use epilogue::{Linear, round_word};
pub use grid::{TileIndex, Tiling};
pub use image::{Images, Source, Target, Tile};
pub use load::{INPUT_NOTES_BYTES, InputStrip, InputTile};
pub use outline::{MAX_STRIP_STRIDE, OUTLINE_BYTES};
pub use realign::realign;
pub use store::{OutputSquare, OutputStrip, OutputTile};
pub use taper::Taper;
