//! The names by which tests force a strategy, and learn which ran.

use crate::ops::variant::Variant;

/// A way to run a scatter. A call that a forced one cannot take fails with `Error::Argument`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(not(feature = "internals"), allow(dead_code))]
pub enum ScatterVariant {
    /// An atomic in global memory for each update that its block's cache does not take.
    Atomic,
    /// The same in strips, windows and several launches, as if the problem were huge.
    AtomicInParts,
    /// One store or one atomic serves several neighbours that share an index. When forced, it is in
    /// parts too.
    Vector,
    /// A thread takes several columns of a row, each with its own atomic. When forced, it is in
    /// parts too.
    Striped,
    /// Each block holds a tile of the output in shared memory.
    Tile,
    /// Several blocks hold private bins for one tile.
    Bins,
    /// Each warp holds a tile, and updates it in order.
    Ordered,
    /// Several warps share a tile's updates, and their results are combined in order.
    OrderedBins,
    /// The updates are sorted by target.
    Sorted,
    /// The same in windows, several launches and levels, as if the problem were huge.
    SortedInParts,
    /// Rows of updates that share an index are sorted by target.
    SortedRows,
}

impl Variant for ScatterVariant {}

impl ScatterVariant {
    /// Every strategy.
    #[cfg(feature = "internals")]
    pub const ALL: [Self; 11] = [
        Self::Atomic,
        Self::AtomicInParts,
        Self::Vector,
        Self::Striped,
        Self::Tile,
        Self::Bins,
        Self::Ordered,
        Self::OrderedBins,
        Self::Sorted,
        Self::SortedInParts,
        Self::SortedRows,
    ];
}
