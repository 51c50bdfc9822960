//! The family's tuning constants, and where each comes from.

/// The threads in a block that gathers, or that sums panels. A rule of thumb.
pub const THREADS: u32 = 128;
/// The products of a gathering thread whose loads are in flight at once. A rule of thumb.
pub const BATCH: usize = 4;
/// The threads in a block that adds up partial sums. A rule of thumb.
pub const TOTAL_THREADS: u32 = 256;
/// The partial sums that one of those should take. A rule of thumb.
pub const TOTAL_CHUNKS: u32 = 8;

/// The taps whose sums a thread holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Panel {
    /// Its rows of taps.
    pub height: u32,
    /// Its columns of taps.
    pub width: u32,
    /// The sets that a thread takes at once. They are neighbouring channels, and load as one.
    pub channels: u32,
}

/// The commonest taps.
pub const SMALL: Panel = Panel { height: 3, width: 3, channels: 1 };
/// The same for interleaved 16-bit channels, whose loads would otherwise be too narrow to keep up.
pub const SMALL_WIDE: Panel = Panel { channels: 4, ..SMALL };
/// The largest square that leaves registers for four blocks.
pub const LARGE: Panel = Panel { height: 7, width: 7, channels: 1 };
/// For a vertical factor. One holds the 11 taps of SSIM, and two hold the 23 of SimCLR's blur.
pub const COLUMN: Panel = Panel { height: 12, width: 1, channels: 1 };
/// For a horizontal factor.
pub const ROW: Panel = Panel { height: 1, width: 12, channels: 1 };
/// Every panel. Sums in `f64` have only the first.
pub const PANELS: [Panel; 5] = [SMALL, SMALL_WIDE, LARGE, COLUMN, ROW];

/// How far ahead of its loads a walk asks for rows. On an H200 that saved a fifth of the time, and 2 rows did as
/// well.
pub const PREFETCH_ROWS: u32 = 4;

/// The threads that a launch of panels aims for. It is the same on every card, so that the order of the
/// sums is too. On an H200 twice as many did about as well, and half or four times as many worse.
pub const WALKS: usize = 1 << 18;
/// The fewest and the most rows that a thread is to walk. The first repays its set-up, and the second
/// bounds the error of its `f32` sums. Rules of thumb.
pub const WALK_ROWS: [usize; 2] = [16, 1024];
/// The bytes of interleaved channels that neighbouring lanes are to load: a line of the cache.
pub const LANE_BYTES: usize = 128;

/// The positions that a thread folds when a margin is shortened. A rule of thumb.
pub const SHORTENING: usize = 32;
/// The scratch that a frame may take even if that is over four times its image. A rule of thumb.
pub const FRAME_BYTES: f64 = (256 << 20) as f64;

/// Costs by which the planners choose, in *slots*: instructions of one thread. They are counted from the
/// kernels' code, or are an H100's times at 30 slots a picosecond.
pub mod slots {
    /// A thread that gathers.
    pub const PIXEL: f64 = 350.0;
    /// A position that it visits.
    pub const POSITION: f64 = 100.0;
    /// A product there. The edges of 11x11 taps took more on an H200, where lanes have unequal counts.
    pub const PRODUCT: f64 = 50.0;
    /// The wait for a position, and for a product, in a thread that outlasts all others.
    pub const WAITS: [f64; 2] = [1e7, 1e6];
    /// A product of a correlation.
    pub const TILE_PRODUCT: f64 = 1.4;
    /// A walk's set-up, and its part in the block's sums.
    pub const WALK: f64 = 500.0;
    /// A step of a walk, without its loads and products.
    pub const STEP: f64 = 30.0;
    /// A load there, and one whose lanes each touch a line of their own.
    pub const LOADS: [f64; 2] = [4.0, 128.0];
}
