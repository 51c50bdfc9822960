//! Sums over a rectangle, at a cost that hardly depends on its size.
//!
//! `columns.rs` writes the sums down the box's columns, and `across.rs` adds those along the rows.
//! Both cut a line into runs, and put each window together as `window.rs` draws it.
//! `docs/kernels/boxes.md` gives the reasons.

pub mod across;
pub mod columns;
mod gather;
mod output;
pub mod policy;
mod sum;
mod window;

pub use output::{Output, reciprocal};
