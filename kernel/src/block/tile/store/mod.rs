//! Writes results out of shared memory, in aligned vectors wherever a row has them.
//!
//! [`OutputTile`] takes any tile, and realigns rows that start anywhere. [`OutputSquare`] is the
//! shortcut for a warp whose lanes each hold a column: with its shape a constant, its stores unroll.
//! [`OutputStrip`] is for a block that stores one part after another down an image.

mod square;
mod strip;
mod tile;

pub use square::OutputSquare;
pub use strip::OutputStrip;
pub use tile::OutputTile;
