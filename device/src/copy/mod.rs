//! Copies and fills of strided views. They move bytes, whatever the element type.
//!
//! A *vector* is an aligned 16 bytes, the widest access. A *cell* is the longest run of bytes that is
//! dense in both views: a row, a pixel or one element. A *unit* is the widest access, up to a vector,
//! to which every cell is aligned.

pub mod kernels;
pub mod policy;
mod rows;
mod source;
mod tiles;
mod units;

pub use rows::RowsParams;
pub use source::Source;
pub use units::UnitsParams;
