//! Exact convolution of `u8` images with integer taps, on the tensor cores.
//!
//! The host cuts the taps into signed bytes and lays them out as band matrices. The kernels only
//! follow that program, so the same few serve every size, anchor and channel count.
//!
//! Read `product.rs` for how a filter becomes a matrix product, `block.rs` for the tile and shared
//! memory, and then the kernels: `unrolled.rs`, and `general.rs` with `direct.rs` or `separable.rs`.
//! Long factors take two launches: `columns.rs`, and then `rows.rs`.
//! `docs/kernels/convolve.md` says which kernel takes which taps.
//!
//! # Safety
//! Every function here is unsafe on the conditions that its kernel's parameters state.

mod block;
mod columns;
mod direct;
mod general;
pub mod kernels;
pub mod packed;
mod params;
pub mod policy;
mod product;
mod rows;
mod scale;
mod separable;
mod unrolled;

pub use block::Storage;
pub use columns::{COLUMN_TILE_WIDTH, ColumnStorage, STEP_ROWS, column_tap};
pub use params::{ColumnParams, Panel, Params, RowParams, Term};
pub use product::{GROUP, PATCH, WARP_TILE_WIDTH};
pub use scale::{Scale, Ties};
