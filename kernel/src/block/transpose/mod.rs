//! Transposes through shared memory, with whole vectors on both sides.
//!
//! A block takes one tile of a matrix of cells. The source is dense along a row, and the
//! destination along a column. A cell is one or more *units*, which may have another size in each:
//! what becomes of them on their way out is the kernel's business.
//!
//! ```text
//!      source              1 read          shared           2 write          destination
//! ..|a0 a1 a2 a3|..     a thread copies  a0 a1 a2 a3     a thread gathers  ..|a0 b0 c0 d0|..
//! ..|b0 b1 b2 b3|..     vectors with     b0 b1 b2 b3     a vector's units, ..|a1 b1 c1 d1|..
//! ..|c0 c1 c2 c3|..     cp.async         c0 c1 c2 c3     and stores it     ..|a2 b2 c2 d2|..
//! ..|d0 d1 d2 d3|..                      d0 d1 d2 d3                       ..|a3 b3 c3 d3|..
//!  '-row_stride-'                        '--pitch--'                       '-column_stride-'
//! ```
//!
//! A *run* is bytes that are read or written in one sweep: a row of the source, or a column of the
//! destination. Short rows that lie close are *joined* into one run, and so are short columns that
//! lie end to end. That keeps three-channel images on 16-byte accesses.
//!
//! A row keeps its misalignment in shared memory, so reading shifts nothing. Where columns start
//! anywhere in a sector, the seams between tiles move back to a sector's start, since two partial
//! writes to one sector halve the speed. A tile then also reads a *halo* of rows from the one above:
//!
//! ```text
//! sectors of a column   |       |       |       |       |       |
//! rows                  .. above ....|...... this tile .....|.. below ..
//! this block writes             |halo|..................|
//! ```
//!
//! This module is outside the crate's promise of stability.

mod output;
mod params;
mod tiles;
mod vector;

pub use output::OutputVector;
pub use params::{FRACTION_BITS, NO_PADDING, TileStorage, TilesParams};
pub use tiles::for_each_vector;
pub use vector::{SECTOR, VECTOR, misalignment, most_vectors};
