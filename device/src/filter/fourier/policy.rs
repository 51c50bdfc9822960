//! The Fourier kernel's tuning constants, and where each comes from.

/// The levels of butterflies between two exchanges. The limit is the 128 registers that a thread has
/// with two blocks on a multiprocessor.
pub const LEVELS: usize = 5;
/// The complex points that a thread holds, and so the shortest transform.
pub const THREAD_POINTS: usize = 1 << LEVELS;
/// The points of a block, and so the longest transform. The limit is 99 KiB of shared memory, or 64
/// for half of each point, and the longest taps need it all.
pub const BLOCK_POINTS: u32 = 8192;
/// The threads in a block.
pub const THREADS: u32 = BLOCK_POINTS >> LEVELS;
/// The blocks that a multiprocessor has registers for. Turing has shared memory for only one.
pub const BLOCKS: u32 = if cfg!(for_turing) { 1 } else { 2 };

/// The most scratch, in bytes. The limit is one pair of tiles under 4095 taps each way.
pub const SCRATCH_BYTES: usize = 256 << 20;
/// The longest side of a tile under a matrix. It bounds the spectrum at 8 MiB, which stays in L2.
pub const MATRIX_SIDE: u32 = 1024;

/// The longest side of a tile under `taps`, which is how far rounding and NaN can spread. A longer one
/// would save at most an eighth of the work.
pub fn longest_side(taps: u32) -> u32 {
    (8 * taps).next_power_of_two().clamp(512, BLOCK_POINTS)
}
