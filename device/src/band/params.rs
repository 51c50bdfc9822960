//! The kernels' parameters.

use super::{epilogue::Epilogue, policy::MAX_ROLLING_HEIGHT, schedule::Schedule, storage::Storage};
use selvedge_kernel::{Global, block::tile::Source};

/// The parameters of every kernel here. A launch is sound if:
///
/// - The source and the target are views of the launch that share no byte, and are not empty. Their
///   element types are in the kernel's key.
/// - They are of one size, and their row strides are below `MAX_STRIP_STRIDE`.
/// - The grid is the schedule's, whose strips have the kernel's width and cover the batch once.
/// - A block has `THREADS` threads, and the shared memory of `storage`. That is laid out for
///   `chunk_rows + halo_rows` rows of `pitch` bytes, and `chunk_rows` of `staging_pitch`.
/// - `chunk_rows` is a multiple of 8. `lag_rows` and `halo_rows` are as the kernel's module says.
/// - `staging_pitch` is `STAGING_PADDING` more than a row of the output of the warps that have work.
/// - `pitch` is a multiple of 16, of at most `THREADS` vectors. From `start`, which is aligned as a
///   run, it holds what the kernel's module reads for those warps, and a vector more. The windows of
///   the taps lie within what is read.
/// - The tables lie in a view of the launch, aligned to 16, as the kernel's module describes them.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The input.
    pub source: Source,
    /// Where the sums go.
    pub epilogue: Epilogue,
    /// The strips.
    pub schedule: Schedule,
    /// The rows of an output image, and the elements in each.
    pub extent: [i64; 2],
    /// The bands of the row taps, or of each row of a matrix.
    pub row_bands: Global<[u32; 4]>,
    /// The bands of the column taps.
    pub column_bands: Global<[u32; 4]>,
    /// The taps as they stand in the bands, but whole: the matrix, or the row and then the column.
    pub taps: Global<f32>,
    /// The column taps of a rolling kernel, and then zeros.
    pub column_taps: [f32; MAX_ROLLING_HEIGHT],
    /// 1 if the taps are factors with no low halves. Otherwise 0.
    pub is_whole: u32,
    /// 1 if the sums of such factors are exact, and their ties go away from zero. Otherwise 0.
    pub breaks_ties: u32,
    /// The height and width of the taps.
    pub size: [u32; 2],
    /// The products that make up a row's band, each 16 elements deep.
    pub steps: u32,
    /// The rows of input above a strip.
    pub rows_above: u32,
    /// The bytes of input, in shared memory, left of a strip.
    pub bytes_left: u32,
    /// The byte of such a row at which the first output's band starts.
    pub start: u32,
    /// The byte under that output's first tap.
    pub first_tap: u32,
    /// The output rows of a chunk.
    pub chunk_rows: u32,
    /// The rows by which a chunk's output is behind its input.
    pub lag_rows: u32,
    /// The rows of input that a chunk shares with the next.
    pub halo_rows: u32,
    /// The bytes from one row of input to the next, in shared memory.
    pub pitch: u32,
    /// The same for the staged output.
    pub staging_pitch: u32,
    /// The block's shared memory.
    pub storage: Storage,
}
