//! The family's tuning constants, each with the limit or the measurement that it comes from. Times
//! are the `gemm_*` cases of `docs/performance.md`. None was taken on a card other than Hopper.

/// The longest side that these kernels take; longer ones go to cuBLAS. It is a limit of the design:
/// one `mma` covers 16 rows and 16 terms. At sides of 4 and 8 they are many times as fast as cuBLAS.
pub const MAX_SIDE: usize = 16;

/// The longest side, and the most products, of one call to cuBLAS or one launch. cuBLAS accepts sides
/// up to 2^31 - 1, but was seen to fail or hang near that.
pub const MAX_PART: usize = 1 << 30;

/// The threads in a block. A rule of thumb: blocks are small so that several share a multiprocessor,
/// and one's loads overlap another's arithmetic.
pub const THREADS: u32 = 128;

/// The rows and columns of sums that a thread can keep, the first preferred in a tie. 3x3 wastes
/// nothing on sides of 3, 6 or 9, nor 1x4 on a result of one row.
pub const TILES: [[usize; 2]; 5] = [[4, 4], [3, 3], [2, 2], [1, 4], [1, 1]];

/// The terms of a sum that are loaded together. Four `f32` are the widest load from shared memory.
pub const DEPTH_STEP: usize = 4;

/// The side of the square pieces that tensor cores take a matrix in: a word for each lane of a warp
/// is 8 by 8 16-bit elements.
pub const PIECE_SIDE: usize = 8;

/// The products that a warp has in flight on tensor cores. A rule of thumb: the second one's loads
/// hide the latency of the first's.
pub const PRODUCTS_PER_WARP: usize = 2;

/// The blocks of a tensor-core kernel that a multiprocessor has registers for. It leaves a thread 80,
/// in which none spills on any card that `tests/ptx` assembles for.
pub const TENSOR_CORE_BLOCKS: usize = 6;

/// The same, for a kernel whose threads each keep a tile of so many sums. These leave a thread 168,
/// 128, 96, 72 and 64 registers, again with no spills.
pub const fn tile_blocks(sums: usize, element_bytes: usize) -> usize {
    match (sums, element_bytes) {
        (16, 8) => 3,
        (_, 8) => 4,
        (16, _) => 5,
        (9, _) => 7,
        _ => 8,
    }
}

/// A rough count of the instructions that a thread spends on a tile. Large tiles load less, but waste
/// more at the edges. The weights here and in [`tensor_core_cost`] are rules of thumb. They follow one
/// measurement: from sides of about 7, tiles of the 16-bit floats cannot keep up with memory.
pub const fn tile_cost([rows, columns]: [usize; 2], depth: usize) -> usize {
    let (sums, loads) = (rows * columns, rows + columns);
    depth * (sums + 2 * loads) + 4 * sums + 40
}

/// The same for each lane of a warp, on a product whose sides are so many pieces.
pub const fn tensor_core_cost([rows, columns, depth]: [usize; 3]) -> usize {
    6 * (rows + columns) * depth + 8 * rows * columns + 8
}

/// A batch axis this long is taken to fill a slice, so that no slower axis is preferred for being
/// longer. A rule of thumb.
pub const LONG_AXIS: usize = 64;

/// Slices of a small batch shrink until each multiprocessor has this many. A rule of thumb: the least
/// with which loads and arithmetic overlap.
pub const MIN_BLOCKS_PER_MULTIPROCESSOR: usize = 2;

/// What a block's share of shared memory keeps back, for what tiles read beyond each operand's last
/// matrix. An estimate: the launch itself is sized exactly.
pub const SLACK_BYTES: u32 = 1 << 10;

/// The least that a slice may fill, even if fewer blocks then run at once. A rule of thumb: Hopper
/// gives each block more, and a multiprocessor with 100 KiB still holds four.
pub const MIN_SLICE_BYTES: u32 = 22 << 10;
