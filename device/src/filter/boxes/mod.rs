//! Sums over a rectangle, at a cost that hardly depends on its size.
//!
//! `columns.rs` writes the sums down the box's columns, and `across.rs` adds those along the rows.
//! Both cut a line into runs, and put each window together as `window.rs` draws it.
//! Along rows of `u8`, `bytes.rs` takes differences of prefix sums instead.
//! `docs/kernels/boxes.md` gives the reasons.

pub mod across;
pub mod bytes;
pub mod columns;
mod gather;
mod output;
mod params;
pub mod policy;
mod segment;
mod sum;
mod window;

pub use output::{Output, reciprocal};
pub use params::Params;
