//! The tuning constants of packs, and where each comes from. Timings are of an H100.

/// The threads in a block. With 64 or 256, the same shared memory for each thread was no faster.
pub const THREADS: u32 = 128;
/// The blocks that must fit on a multiprocessor, which leaves a thread 80 registers. A pack aims at
/// that share of the shared memory. With 5 or 8, no batch that was timed changed by over 8%.
pub const BLOCKS: u32 = 6;

/// The least and the most shared memory that a pack aims at. Rules of thumb. Two of the largest, which
/// only a wide halo takes, fit on every card but Turing, which holds one.
pub const PACK_BYTES: [u32; 2] = [24 << 10, 48 << 10];
/// What the largest packs cost, for leaving room for fewer blocks. A rule of thumb.
pub const LARGER_PACKS: f64 = 1.15;
/// The furthest that a window may lie beyond an edge of a larger image. The limit is that the bytes
/// staged for it must not overflow while they are counted.
pub const MAX_OVERHANG: i64 = 1024;
/// Tiles that the images fill by more than this are never given up for packs. A rule of thumb.
pub const FULL_TILES: f64 = 0.8;
/// The fewest packs for each multiprocessor, where there are images enough. A rule of thumb.
pub const MIN_PACKS: u32 = 4;

/// The fewest threads that share a run, so that its ends go out in few requests. A rule of thumb.
pub const MIN_RUN_LANES: u32 = 8;

/// Costs by which a planner sizes packs, and chooses between those and tiles. They count *slots*: the
/// time in which one thread issues one instruction. They come from the SASS, raised to fit timings.
pub mod slots {
    /// A byte read or written at the speed of a copy. An H200 issues 33e12 slots, and moves 4.2e12
    /// bytes, in a second.
    pub const BYTE: f64 = 8.0;
    /// The same, if it goes in short runs.
    pub const BYTE_OF_ROWS: f64 = 10.0;
    /// A thread's start and end.
    pub const THREAD: f64 = 350.0;
    /// Setting out on a column of a window, or on a strip of cells.
    pub const COLUMN: f64 = 90.0;
    /// Moving on to the same column of another image.
    pub const NEXT_IMAGE: f64 = 12.0;
    /// An element of a window.
    pub const GATHER: f64 = 5.5;
    /// An element that a cell reads from the staging.
    pub const READ: f64 = 3.8;
    /// An access to shared memory, for each word that its warp wants of one bank.
    pub const BANK: f64 = 3.2;
    /// A run that is not a whole pack, for each thread that shares it.
    pub const RUN: f64 = 60.0;
    /// The share of its time that a warp costs while it waits for the others. A rule of thumb.
    pub const IDLE: f64 = 0.25;
}
