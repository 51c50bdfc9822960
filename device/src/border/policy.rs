//! The family's tuning constants, and where each comes from.

/// The threads in a block. A rule of thumb.
pub const THREADS: u32 = 256;

/// The rows that a thread of the middle writes. Its loads are all in flight at once, and each row's
/// take eight registers. The count is a rule of thumb.
pub const MIDDLE_ROWS: usize = 4;
/// The most vectors across a tile of the middle. A rule of thumb.
pub const MIDDLE_COLUMNS: u64 = 64;

/// The rows that a thread of the sides writes. With one load at a time, batches of small images were
/// held up by their sides. The count is a rule of thumb.
pub const SIDE_ROWS: usize = 8;
/// The most elements across a tile of the sides. A rule of thumb.
pub const SIDE_COLUMNS: u64 = 16;

/// The bytes in a line of the cache.
pub const CACHE_LINE: u64 = 128;
/// In rows of at least this many bytes the middle counts from a line, so that each warp writes whole
/// lines. That idles up to 7 threads a row, which from here on is about one in 20 at most. A rule of
/// thumb.
pub const WIDE_ROW: u64 = 2048;

/// The small images, or the rows of a side, in which a thread fills one element. Its loads are all in
/// flight at once. The count is a rule of thumb.
pub const MARGIN_COPIES: usize = 8;

/// Costs by which the planner chooses a kernel, in the slots of `selvedge_kernel::block::pack::policy`.
/// They are fitted to timings of an H100.
pub mod slots {
    /// A tile of the middle or of the sides. Nearly empty ones took 90,000 to 250,000.
    pub const TILE: f64 = 160_000.0;
    /// An element of a pack, besides its gather.
    pub const PACKED: f64 = 3.0;
    /// A thread of the margins.
    pub const MARGIN: f64 = 600.0;
}
