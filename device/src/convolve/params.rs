//! The kernels' parameters, and the program that the host writes for them.
//!
//! ```text
//! taps    = panels    rectangles of the taps, each served by one input tile
//! panel   = terms     each one digit of some of its taps, from the highest digit down
//! term    = steps     each two rows of taps, as band matrices
//! ```
//!
//! A *digit* is one signed byte of a tap, written in base 256.

use super::scale::Scale;
use selvedge_kernel::{
    Global, Plain, WARP,
    block::tile::{Images, Source, Target, Tiling},
    thread, unroll,
};

/// The parameters of the kernels that write the output. A launch is sound if:
///
/// - `source` holds `u8`, and `target` the kernel's output type. They are views of the launch that
///   share no byte, of one shape, and not empty.
/// - The grid is `tiling`'s, whose tiles have `tile_rows` rows and the kernel's width.
/// - A block has `THREADS` threads, and the shared memory of a [`Storage`](super::Storage) for that
///   width, `input_rows` and `pitch`.
/// - `table` is a view of the launch, aligned to 16, and holds all that the panels and terms point to.
/// - Every patch that a term reads, for any group of the tile, lies in those rows and that pitch.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The input.
    pub source: Source,
    /// The output.
    pub target: Target,
    /// Which block computes which tile.
    pub tiling: Tiling,
    /// The program. It starts with its panels, and the offsets in those count from here.
    pub table: Global<u8>,
    /// The scale.
    pub divisor: Scale,
    /// The first panel again, so that loading a tile waits for no other load.
    pub first_panel: Panel,
    /// How many panels there are. Only kernels with 64-bit sums take more than one.
    pub panels: u32,
    /// Output rows in a tile: `MIN_TILE_ROWS`, or with 32-bit sums any multiple of a warp tile's.
    pub tile_rows: u32,
    /// The bytes from one row of the input tile to the next, a multiple of 16.
    pub pitch: u32,
    /// The rows of the input tile that may be read, loaded or not.
    pub input_rows: u32,
}

/// The parameters of the column pass. A launch is sound if:
///
/// - `source` holds `u8`, is a view of the launch, and is not empty.
/// - Each of the planes has its images' rows, with a stride that is a multiple of 16 and holds their
///   bytes. They lie in a view of the launch that is aligned to 16, and share no byte with `source`.
/// - The grid is `tiling`'s, whose tiles have `STEP_ROWS` rows of `COLUMN_TILE_WIDTH`.
/// - A block has `THREADS` threads, and the shared memory of a `ColumnStorage` for its longest panel.
/// - `bands` lies in a view of the launch.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ColumnParams {
    /// The input.
    pub source: Source,
    /// The lowest byte of each sum.
    pub planes: Images,
    /// From there to its next byte.
    pub plane_stride: i64,
    /// Which block computes which tile.
    pub tiling: Tiling,
    /// By digit from the highest, then by step with one more at the end, then by lane.
    pub bands: Global<[u32; 4]>,
    /// Added to each sum, so that none is negative.
    pub bias: i64,
    /// The bytes in a sum.
    pub plane_count: u32,
    /// The rows above an output that its taps cover.
    pub reach: u32,
    /// The steps of input under a tile.
    pub steps: u32,
    /// The digits of the taps.
    pub digits: u32,
}

/// The parameters of the row pass. A launch is sound if `params` is, with each plane as its source.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct RowParams {
    /// Their source is the lowest plane, and their panels are of the row taps alone.
    pub params: Params,
    /// From one plane to the next.
    pub plane_stride: i64,
    /// For each channel, the column sum in a constant border.
    pub constants: [u64; 4],
    /// Taken from each sum, after the gain.
    pub bias: i64,
    /// Multiplies each sum.
    pub gain: i32,
    /// How many planes there are.
    pub plane_count: u32,
}

/// A rectangle of the taps, small enough for the input under it to fit in shared memory.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Panel {
    /// From the output tile's first row to the input tile's.
    pub top: i32,
    /// From the output tile's first element to the input tile's, a multiple of 16.
    pub left: i32,
    /// The input tile's rows beyond those of the output.
    pub halo_rows: u32,
    /// The bytes of the input tile under the first and the last tap of the first output.
    pub taps: [u32; 2],
    /// Its first term, at hand without a load.
    pub first_term: Term,
    /// The offset of its other terms.
    pub other_terms: u32,
    /// How many others there are.
    pub other_count: u32,
    /// For a separable kernel, the offset of its column taps: `i32`s, after `WARP_TILE_ROWS` zeros
    /// and before twice as many. With two passes, that of the column pass's bands.
    pub column_taps: u32,
}

/// One digit of each of some of a panel's taps.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Term {
    /// Where the first group's patch starts in the input tile, a multiple of 4.
    pub offset: u32,
    /// For a direct kernel, how many pairs of input rows each output takes: 1 to `MAX_STEPS`.
    pub steps: u32,
    /// Bits to shift the sums left by afterwards, to make room for the lower digits. A direct kernel
    /// with 64-bit sums shifts each term on its own, into its final place.
    pub shift: u32,
    /// The offset of its band matrices.
    pub bands: u32,
}

// SAFETY: four 32-bit numbers, with no padding.
unsafe impl Plain for Term {}

impl Params {
    /// Panel `number` of the table.
    #[inline(always)]
    pub(super) unsafe fn panel(&self, number: u32) -> Panel {
        let from = self.table.cast::<Panel>().add(number.into()).cast::<u32>();
        let mut words = [0u32; size_of::<Panel>() / 4];
        unroll!(size_of::<Panel>() / 4, |i| words[i] = from.add(i as u64).load_readonly());
        core::mem::transmute(words)
    }

    /// Each term is loaded while the one before it runs.
    #[inline(always)]
    pub(super) unsafe fn for_each_term(&self, panel: &Panel, mut run: impl FnMut(&Term)) {
        let (mut term, mut done) = (panel.first_term, 0);
        loop {
            let mut next = term;
            if done < panel.other_count {
                let offset = panel.other_terms + done * size_of::<Term>() as u32;
                next = self.table.add(offset.into()).cast::<Term>().load_readonly();
            }
            run(&term);
            if done == panel.other_count {
                return;
            }
            (term, done) = (next, done + 1);
        }
    }

    /// This lane's words `T` of the band matrices of a term's `step`. The table holds them by step,
    /// and then by lane.
    #[inline(always)]
    pub(super) fn bands<T>(&self, term: &Term, step: usize) -> Global<T> {
        let first = term.bands + thread::index() % WARP * size_of::<T>() as u32;
        self.table.add(first.into()).cast::<T>().add(u64::from(WARP) * step as u64)
    }
}
