//! The boxes' tuning constants, and where each comes from.

/// The least height plus width from which a box of `f32` pixels takes these kernels. On an H100 and
/// 8192x8192 pixels they take about 400 µs, and factors of 47 and 61 taps take 355 and 437.
pub const LEAST_F32_SIDES: usize = 110;
/// The same, for narrower pixels, where the tensor cores are the alternative. On an H100 and
/// 16384x8192 `u8` pixels, those take 160 µs at a side of 31 and 316 at 47, and these 286 at 201.
pub const LEAST_NARROW_SIDES: usize = 68;

/// The warps in a block of the column kernels. A rule of thumb.
pub const COLUMN_WARPS: u32 = 4;
/// The most runs of 32 rows in their strip, or half as many for narrower pixels than `f32`. With the
/// tallest box, three blocks then fit in 228 KiB.
pub const MAX_STRIP_RUNS: u32 = 128;
/// Up to a box of so many runs, a strip that is read twice is kept short, so that the second reading
/// comes from the cache. On an H100 that takes a fifth off a box of 201x201 `f32`.
pub const CACHED_HALO_RUNS: u32 = 16;

/// The pixels of a row that a thread sums. It is odd, which spreads the lanes over the banks, and that
/// many sums of 4095 16-bit pixels fit in 32 bits.
pub const RUN_PIXELS: usize = 15;
/// The most threads in a block of the row kernels. Their pixels must outnumber the widest box's.
pub const MAX_ROW_THREADS: u32 = 512;
/// The threads of the kernel for bytes that a multiprocessor holds: the most that leave it no spills.
pub const RESIDENT_BYTE_THREADS: u32 = 640;
/// How far ahead the kernel for bytes asks for its rows. A rule of thumb.
pub const PREFETCH_ROWS: u32 = 2;
/// The runs whose totals are added up to make the next coarser level. A rule of thumb.
pub const LEVEL_RUNS: u32 = 8;
/// The levels that the widest box needs.
pub const LEVELS: u32 = 3;

/// The rows that a block of the row kernels may take, from the most that a warp has lanes for.
pub const STRIP_ROWS: [u32; 4] = [32, 16, 8, 4];
/// Strips are shortened until the blocks would fill the device this many times. A rule of thumb.
pub const LEAST_WAVES: u64 = 2;
/// What a block costs more if it has a multiprocessor to itself, which idles at its barriers. A rule
/// of thumb.
pub const LONE_BLOCK_COST: f64 = 1.2;
/// What a block costs more if it takes one of several channels, so that its accesses have gaps. A rule
/// of thumb.
pub const ONE_CHANNEL_COST: f64 = 1.5;
