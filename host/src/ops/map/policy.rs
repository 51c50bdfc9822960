//! How the host cuts up a closure's work. None of it depends on the card, so neither do the results.
//! `selvedge_kernel::map::policy` has what each thread takes.

use crate::ops::variant::{self, Variant};
use selvedge_kernel::offsets::LAUNCH_POSITIONS;

/// The blocks that a reduction aims at: some waves on the largest cards.
pub(super) const WANTED_BLOCKS: u32 = 4096;

/// The fewest batches that a thread takes before work is split for the sake of more blocks. With
/// fewer, the block's closing barriers would cost as much as its loads.
pub(super) const FEWEST_BATCHES: u32 = 4;

/// The most terms that a thread adds in a row, which bounds the rounding error of a sum.
pub(super) const MOST_STEPS: u32 = 256;

/// A kept fastest axis shorter than this, such as an image's channels, borrows from the next axis.
pub(super) const SHORT_ROW: usize = 32;

/// The most that it borrows: enough for a warp to load whole groups of any type.
pub(super) const MOST_BORROWED: usize = 512;

/// It borrows only where each result has this many terms, since that costs a second launch.
pub(super) const MANY_TERMS: usize = 1 << 12;

/// A way to run a closure that only huge tensors would reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "internals"), expect(dead_code))]
pub enum MapVariant {
    /// In launches of at most this many positions, which is 2 or more.
    InParts(usize),
}

impl Variant for MapVariant {}

pub(super) fn launch_positions() -> usize {
    variant::forced().map_or(LAUNCH_POSITIONS, |MapVariant::InParts(positions)| positions)
}
