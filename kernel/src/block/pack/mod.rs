//! Packs small images into blocks, for kernels whose tiles they would leave mostly empty.
//!
//! A *pack* is one block's part of the output: several whole images, or one piece of a long image.
//!
//! ```text
//!  global           staging             planes                  staging           global
//!  ..|ab|cd|..  ->  |ab|cd|     ->    a|ab|b  c|cd|d     ->     |AB|CD|     ->    ..|AB|CD|..
//!              load            gather                   sums               store
//!          16-byte vectors   adds the borders       8 rows by 2       16-byte vectors
//! ```
//!
//! A kernel that only moves pixels gathers straight into the output's staging. One with few taps may
//! skip the gather, and sum straight from the input's.
//!
//! This module is outside the crate's promise of stability.
//!
//! # Safety
//! Every function here is unsafe on the conditions that [`Packing`] states, and every thread of the
//! block calls it alike.

mod cells;
mod cursor;
mod gather;
mod grid;
mod packing;
mod planes;
pub mod policy;
mod staging;

pub use cells::{CELL_ROWS, Cell, Cells, Destination};
pub use cursor::{CURSOR_ROWS, Cursor};
pub use gather::{Axis, Column, Input, QUAD};
pub use grid::Grid;
pub use packing::{Block, Packing, Phases, Storage};
pub use planes::Planes;
pub use staging::{Run, Staged, Staging};
