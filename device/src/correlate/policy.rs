//! The family's tuning constants, and where each comes from.

/// The threads in a block. A rule of thumb.
pub const THREADS: u32 = 128;

/// The taps along the depth that one launch takes. A limit: a thread keeps 8 sums of each of its pixels.
pub const MAX_DEPTH_TAPS: usize = 9;

/// How many times longer a sum may run before it is carried, if its result has at most 11 bits. It then
/// drifts by under a quarter of the last.
pub const COARSE_RUNS: u32 = 8;

/// The *slots*, or instructions of one thread, that a card issues while it moves a byte. Measured on an H100.
pub const SLOTS_PER_BYTE: f64 = 9.7;

/// How many times slower than several launches one may seem, and still be taken, since it needs no
/// scratch. A rule of thumb.
pub const STEPS_MARGIN: f64 = 1.2;
/// The same for a volume with short taps, whose scratch would be several times its size.
pub const SHORT_VOLUME_MARGIN: f64 = 2.0;

/// The slots of an element in the kernels for boxes, and in those for transforms. Rough measurements.
pub const BOX_SLOTS: f64 = 40.0;
/// See [`BOX_SLOTS`].
pub const FOURIER_SLOTS: f64 = 400.0;

/// The slots of an element in the other kernels for one set of taps. Pixels of fewer than four `bytes` go
/// to the tensor cores. Rough measurements.
pub fn job_slots([height, width]: [usize; 2], is_separable: bool, bytes: usize) -> f64 {
    let products = if is_separable { height + width } else { height * width };
    products as f64 * [0.25, 0.4, 1.0, 1.0][(bytes - 1) % 4]
}

/// The slots that a sector of 32 bytes takes to pass through the L2 cache. Measured on an H100.
pub const SLOTS_PER_SECTOR: f64 = 170.0;

/// The share of its slots that a multiprocessor uses, with one block, two, and so on. Rough measurements.
pub const ISSUE_RATES: [f64; 5] = [0.3, 0.5, 0.63, 0.71, 0.75];

/// The slots of a thread for each output: for that output, for each of its taps, and more for each if the
/// border must be resolved. Measured.
pub const PLAIN_SLOTS: [f64; 3] = [300.0, 18.0, 90.0];

/// How many copies' time it takes to interleave planes, filter them and part them again. Measured.
pub const INTERLEAVED_PASSES: f64 = 3.4;

/// The largest stride of a tile, which holds the pixels that are skipped too. A rule of thumb.
pub const MAX_TILE_STRIDE: usize = 32;

/// Shorter rows than this are not realigned, since their ends would be most of them. A rule of thumb.
pub const SHORT_ROW_BYTES: i64 = 128;

/// The shapes of tile that are tried: the most channels of a chunk, elements of a row, and cells of a
/// thread. Rules of thumb.
pub const CHUNK_CHANNELS: [u32; 5] = [1, 8, 16, 32, 64];
/// See [`CHUNK_CHANNELS`].
pub const TILE_ELEMENTS: [u32; 8] = [32, 64, 128, 256, 384, 512, 1024, 2048];
/// See [`CHUNK_CHANNELS`].
pub const TILE_ROUNDS: [u32; 4] = [1, 2, 3, 4];

/// The most cells of a tile. More would leave few blocks on a multiprocessor.
pub const TILE_CELLS: u32 = 1024;

/// A block takes up to `MAX_TURNS` tiles, if that leaves the card this many rounds of blocks. Measured.
pub const LEAST_WAVES: u64 = 5;
/// See [`LEAST_WAVES`].
pub const MAX_TURNS: u64 = 8;

/// More taps than this in a chunk of channels take a block about as long to stage as a tile. Measured.
pub const SLOW_TAPS: u32 = 384;

/// The slots of one of two passes, for each of its outputs and each of their taps. Rough measurements.
pub const PASS_SLOTS: [f64; 2] = [80.0, 2.0];

/// The slots that pass in the few microseconds of a further launch.
pub const LAUNCH_SLOTS: f64 = 1e8;

/// The words that a quad's dot products may read: a kernel for each. Past these, floats are as fast.
pub const DOT_WORDS: [u32; 3] = [4, 6, 8];

/// Fewer rows than this, each of so many outputs or more, are folded into images. Rules of thumb.
pub const FEW_ROWS: usize = 12;
/// See [`FEW_ROWS`].
pub const LONG_SIGNAL: usize = 1 << 16;
/// The outputs in a row of such an image.
pub const FOLDED_OUTPUTS: usize = 1 << 11;
/// The longest equal taps that are folded.
pub const LONGEST_FOLDED_BOX: usize = 255;
