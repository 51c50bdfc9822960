//! Exact convolution of `u8` images with integer taps, on the tensor cores.
//!
//! The host cuts the taps into signed bytes and lays them out as band matrices. The kernels only
//! follow that program, so the same few serve every size, anchor and channel count.

mod block;
mod direct;
pub mod kernels;
mod quotient;
mod resident;
mod separable;

pub use direct::MAX_STEPS;
pub use quotient::Divisor;

use crate::{
    arch::{Global, Plain, thread},
    image::{Source, Target, Tiling},
};

/// Threads in a block.
pub const THREADS: u32 = 128;
/// Warps in a block.
pub const WARPS: u32 = THREADS / 32;
/// The rows of a patch: the outputs whose sums one warp holds at a time.
pub const PATCH_ROWS: usize = 8;
/// The elements in a row of a patch: 16 windows of 8.
pub const PATCH_WIDTH: u32 = 128;
/// Patches side by side in a tile of a kernel with 32-bit sums.
pub const PATCHES_ACROSS: u32 = 2;

/// A thread's share of a patch. Of each row it holds elements `2 * lane`, the next, and the two
/// that lie 64 further on.
type Sums<T> = [[T; 4]; PATCH_ROWS];

/// The parameters of every kernel here.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The input.
    pub source: Source,
    /// The output.
    pub target: Target,
    /// Which block computes which tile.
    pub tiling: Tiling,
    /// The program. It starts with its stages, and the offsets in those count from here.
    pub table: Global<u8>,
    /// The scale.
    pub divisor: Divisor,
    /// The first stage again, so that loading a tile waits for no other load.
    pub first_stage: Stage,
    /// How many stages there are. Only kernels with 64-bit sums take more than one.
    pub stages: u32,
    /// Output rows in a tile: `WARPS * PATCH_ROWS`, or with 32-bit sums any multiple of a patch's.
    pub tile_rows: u32,
    /// The pitch of the input tile, which lies in shared memory after each warp's output rows.
    pub pitch: u32,
}

/// A rectangle of the taps, small enough for the input under it to fit in shared memory.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Stage {
    /// From the output tile's first row to the input tile's.
    pub top: i32,
    /// From the output tile's first element to the input tile's, a multiple of 16.
    pub left: i32,
    /// The input tile's rows beyond those of the output.
    pub extra_rows: u32,
    /// The bytes of the input tile under the first and the last tap of the first output.
    pub taps: [u32; 2],
    /// Its first pass, at hand without a load.
    pub first_pass: Pass,
    /// The offset of its other passes.
    pub other_passes: u32,
    /// How many others there are.
    pub other_count: u32,
    /// For a separable kernel, the offset of its column taps: `i32`s, after `PATCH_ROWS` zeros and
    /// before twice as many.
    pub column_taps: u32,
}

/// One byte of each of some of a stage's taps.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Pass {
    /// Where its window starts in the input tile, a multiple of 4.
    pub offset: u32,
    /// For a direct kernel, how many pairs of rows each output takes: 1 to [`MAX_STEPS`].
    pub steps: u32,
    /// Bits to shift the sums left by afterwards, to make room for the lower bytes. A direct kernel
    /// with 64-bit sums shifts each pass on its own, into its final place.
    pub shift: u32,
    /// The offset of its band matrices.
    pub bands: u32,
}

// SAFETY: four 32-bit numbers, with no padding.
unsafe impl Plain for Pass {}

impl Params {
    /// Each pass is loaded while the one before it runs.
    ///
    /// # Safety
    /// The stage is one of this program's.
    #[inline(always)]
    unsafe fn for_each_pass(&self, stage: &Stage, mut run: impl FnMut(&Pass)) {
        let (mut pass, mut done) = (stage.first_pass, 0);
        loop {
            let mut next = pass;
            if done < stage.other_count {
                next = self
                    .table
                    .add((stage.other_passes + done * 16).into())
                    .cast::<Pass>()
                    .load_readonly();
            }
            run(&pass);
            if done == stage.other_count {
                return;
            }
            (pass, done) = (next, done + 1);
        }
    }

    /// This lane's share `T` of the pass's first band matrices.
    #[inline(always)]
    fn bands<T>(&self, pass: &Pass) -> Global<T> {
        self.table.add((pass.bands + thread::index() % 32 * size_of::<T>() as u32).into()).cast()
    }
}
