//! The family's tuning constants, each with the limit or the measurement that it comes from. Shares of
//! copy speed are an H200's, on 200 MB or more. None was taken on a card other than Hopper.

// Slices.

/// The longest depth that these kernels take, and the longest that the shorter side of the results
/// may be. Such a product fits the shared memory of any card, and cuBLAS wins beyond it.
pub const MAX_SIDE: usize = 64;

/// Matrices with no side above this never go to cuBLAS, so that their users need not install it.
pub const TINY_SIDE: usize = 16;

/// The longest side, and the most products, of one call to cuBLAS or one launch. cuBLAS accepts sides
/// up to 2^31 - 1, but was seen to fail or hang near that.
pub const MAX_PART: usize = 1 << 30;

/// The threads in a block. A rule of thumb: blocks are small so that several share a multiprocessor,
/// and one's loads overlap another's arithmetic.
pub const THREADS: u32 = 128;

/// The rows and columns of sums that a thread can keep. Each is the fastest on some shapes: odd tiles
/// waste less and meet fewer bank conflicts on odd sides. Only `f32` has the first two. Larger ones
/// leave room for too few warps. On a million rows by 64x64, 8x4 takes 327 µs, 8x8 307, 16x4 with
/// blocks that load their next slice early 293, and cuBLASLt 273.
pub const TILES: [[usize; 2]; 7] = [[8, 4], [5, 5], [4, 4], [3, 3], [2, 2], [1, 4], [1, 1]];

/// The terms of a sum that are loaded together. Four `f32` are the widest load from shared memory.
pub const DEPTH_STEP: usize = 4;

/// The side of the square pieces that tensor cores take a matrix in: a word for each lane of a warp
/// is 8 by 8 16-bit elements.
pub const PIECE_SIDE: usize = 8;

/// The pieces down and across a tile that a warp can keep. Each is over 20% ahead of the others on
/// some shapes.
pub const WARP_TILES: [[usize; 2]; 5] = [[4, 4], [3, 3], [4, 2], [2, 4], [2, 2]];

/// The products that a warp has in flight, if each is one piece. A rule of thumb: the second one's
/// loads hide the latency of the first's.
pub const PRODUCTS_PER_WARP: usize = 2;

/// The blocks of a tensor-core kernel that a multiprocessor has registers for, by the pieces in a
/// tile. These leave a thread 128, 96 and 80, in which none spills on any card that `tests/ptx`
/// assembles for.
pub const fn tensor_core_blocks(pieces: usize) -> usize {
    match pieces {
        10.. => 4,
        5.. => 5,
        _ => 6,
    }
}

/// The same, for a kernel whose threads each keep a tile of so many sums.
pub const fn tile_blocks(sums: usize, element_bytes: usize) -> usize {
    match (sums, element_bytes) {
        (16, 8) => 3,
        (_, 8) | (17.., _) => 4,
        (16, _) => 5,
        (9, _) => 6,
        (4, 2) => 7,
        // A limit: with 8 it spills there.
        (4, 4) if cfg!(for_turing) => 7,
        _ => 8,
    }
}

/// A batch axis this long is taken to fill a slice, so that no slower axis is preferred for being
/// longer. A rule of thumb.
pub const LONG_AXIS: usize = 64;

/// Slices of a small batch shrink until each multiprocessor has this many. 4 is no faster on 8 to
/// 60 MB, and 8 is 3% slower.
pub const MIN_BLOCKS_PER_MULTIPROCESSOR: usize = 2;

/// The least that a slice may fill, even if fewer blocks then run at once. A rule of thumb: Hopper
/// gives each block more, and a multiprocessor with 100 KiB still holds four.
pub const MIN_SLICE_BYTES: u32 = 22 << 10;

/// A larger product is cut, even if no side is above [`MAX_SIDE`]. 64x64 `f32` matrices stay whole.
pub const MAX_PRODUCT_BYTES: u32 = 52 << 10;

/// The rows or columns that a long side is cut into. From 16 to 128 the speed differs by 3% at most.
pub const CHUNK: usize = 32;

// Dots.

/// The threads in a block, and the most that share a dot.
pub const DOT_THREADS: u32 = 256;

/// The blocks that a multiprocessor has registers for. It leaves a thread 64.
pub const DOT_BLOCKS: usize = 4;

/// The vectors of each operand that a thread has in flight. With 2, a matrix by a vector drops from
/// 97% to 65%.
pub const VECTORS_IN_FLIGHT: usize = 4;

/// The same of single terms, which fill the same registers.
pub const fn singles_in_flight(element_bytes: usize) -> usize {
    if element_bytes == 8 { 8 } else { 16 }
}

/// Dots are shared between warps until each multiprocessor has this many threads: all that it holds.
/// Four times as many are no faster.
pub const DOT_THREADS_PER_MULTIPROCESSOR: usize = 2048;

/// Dots with more terms than this for each thread go to cuBLAS, which shares them between blocks,
/// unless there is a block for each multiprocessor. One dot of 1000 terms is twice as fast as with
/// cuBLAS, and one of 100,000 half as fast.
pub const LONG_DOT: usize = 128;

// The epilogue's own pass.

/// The results that a thread has in flight. A rule of thumb.
pub const PASS_RESULTS: usize = 4;

/// The blocks that a multiprocessor has registers for. It leaves a thread 64.
pub const PASS_BLOCKS: usize = 8;

// Costs. The unit is the time in which a copy moves one byte. They are a least-squares fit to 1476
// shapes of each width, with every kernel forced, and are typically off by 10 to 18%. The kernel that
// they choose is 1 to 5% slower than the best one, on average.

/// What the work on a slice costs.
#[derive(Clone, Copy, Debug)]
pub struct SliceCosts {
    /// For each step along the depth: a sum of the tile, a row or column of it, and a wavefront of
    /// loads from shared memory. A step is a term for a thread and 16 for a warp, which counts pieces.
    pub step: [f32; 3],
    /// Once for a tile: a result, a wavefront of stores, and the tile itself.
    pub tile: [f32; 3],
    /// A thread or warp without a tile in the last round, as a share of one that has a tile.
    pub idle: f32,
    /// Each byte that is moved, on top of the arithmetic.
    pub byte: f32,
    /// The least that a byte costs in all.
    pub floor: f32,
}

/// Of threads' tiles, by the size of an element.
pub const fn tile_costs(element_bytes: usize) -> SliceCosts {
    let (step, tile, idle, byte, floor) = match element_bytes {
        2 => ([0.17, 0.31, 0.12], [0.74, 0.38, 12.2], 0.0, 0.28, 1.08),
        4 => ([0.21, 0.25, 0.13], [0.87, 0.38, 9.7], 0.29, 0.12, 1.16),
        _ => ([0.36, 0.58, 0.30], [6.4, 0.58, 1.4], 0.2, 0.0, 1.14),
    };
    SliceCosts { step, tile, idle, byte, floor }
}

/// Of warps' tiles.
pub const TENSOR_CORE_COSTS: SliceCosts = SliceCosts {
    step: [0.0, 35.5, 27.6],
    tile: [35.7, 17.2, 163.0],
    idle: 0.0,
    byte: 0.73,
    floor: 0.67,
};

/// A product of one piece in the loop that only rounds and stores. It is not fitted, but set low: on
/// an H100 that loop was mostly ahead of the tiles on even sides from 4 to 8.
pub const PIECE_COST: f32 = 200.0;

/// On an idle card our kernels take about 1.3 µs longer than cuBLAS's to get going. A batch that
/// costs less than this is not charged it: the host is then slower, and slower still with cuBLAS.
pub const START_COST: f32 = 4e6;

/// More for each byte that is moved line by line.
pub const LINE_BYTE_COST: f32 = 0.84;

/// GELU makes a result cost so many times as much.
pub const GELU_FACTOR: f32 = 4.0;

/// What cuBLAS costs, less a margin for the error of both estimates. With that margin it is over 5%
/// faster than the chosen kernel on about one shape in a hundred.
#[derive(Clone, Copy, Debug)]
pub struct LibraryCosts {
    /// It takes results in square tiles of this side, however few there are.
    pub side: usize,
    /// And terms so many at a time.
    pub depth: usize,
    /// For a tile, and for each of its terms.
    pub tile: [f32; 2],
    /// The least that a byte costs in all.
    pub floor: f32,
}

/// What its tiles of a 16-bit type cost, as a share, where a long side lets it take larger ones.
pub const LONG_HALVES_SHARE: f32 = 0.75;

/// By the size of an element, and whether it can use its fast kernels for tensor cores. Those need
/// lines that are aligned to a vector.
pub const fn library_costs(element_bytes: usize, uses_tensor_cores: bool) -> LibraryCosts {
    let (side, depth, tile, floor) = match element_bytes {
        _ if uses_tensor_cores => (64, 1, [10_500.0, 0.0], 0.82),
        2 => (32, 1, [5900.0, 0.0], 2.0),
        4 => (32, 8, [3700.0, 161.0], 1.5),
        _ => (32, 16, [7400.0, 174.0], 0.93),
    };
    LibraryCosts { side, depth, tile, floor }
}
