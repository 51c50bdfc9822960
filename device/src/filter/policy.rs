//! The family's tuning constants, and where each comes from.

use crate::carry::CARRY_TAPS;
use selvedge_kernel::WARP;

/// Warps in a block. A rule of thumb.
pub const WARPS: u32 = 4;
/// The threads in a block, and so the elements across a tile.
pub const THREADS: u32 = WARPS * WARP;
/// The sums that a thread holds. With one for each lane, a warp's sums are a square, which the
/// kernels for factors transpose. A tap then costs one load of shared memory for 32 products.
pub const THREAD_SUMS: usize = WARP as usize;
/// The output rows of a tile: a thread sums one column of it.
pub const TILE_ROWS: u32 = THREAD_SUMS as u32;

/// The taps of a line that are unrolled. Longer lines start their window afresh. The limit is the
/// 130 KiB of PTX that a kernel may have.
pub const UNROLLED_TAPS: usize = 16;

// The next two keep the roundings of both passes together within `CARRY_TAPS`.

/// The taps of a long line that are summed apart. Each such run costs about three taps more.
pub const RUN_TAPS: u32 = 96;
/// The most taps in either factor of the separable kernels, which sum straight through.
pub const MAX_SEPARABLE_TAPS: u32 = 81;

/// The longest factors on `f32` that are applied as their matrix. On an H100 that took 9% off at 3 taps.
pub const MAX_MULTIPLIED_SIDE: u32 = 5;

/// The taps that fit in the parameters, for the unrolled kernels: 15 columns of 15 rows, each padded to
/// 16. They are summed straight through.
pub const PARAM_TAPS: usize = CARRY_TAPS as usize;
/// The most taps of a line that one launch applies: whole panels, in the 4096 bytes that parameters
/// may have.
pub const LINE_TAPS: usize = 3 * LINE_PANEL_TAPS as usize;

/// The most rows, and the most columns, of taps in a panel of the direct kernels. The limit on rows is
/// 33, since the loader's shortcut takes tiles of up to 64.
pub const PANEL_SIDE: u32 = 32;
/// The most bytes of halo in a row of a direct kernel's tile. A rule of thumb, which gives a full
/// panel to pixels of up to 4 bytes.
pub const DIRECT_HALO_BYTES: u32 = 128;

/// The most taps in a panel of the row and column kernels, at one channel. Four blocks then fit on a
/// multiprocessor of 228 KiB.
pub const LINE_PANEL_TAPS: u32 = 3 * RUN_TAPS;
/// Those of a row, where such a panel does not fit a block: four channels, on Turing. A limit of 64 KiB.
pub const SHORT_PANEL_TAPS: u32 = 64;
/// The most shared memory for each warp of a separable kernel, which leaves room for 12 in 228 KiB. With
/// fewer, a row and a column pass were faster on an H100.
pub const MAX_SEPARABLE_WARP_BYTES: u32 = 19_200;

/// What it costs to start a strip, besides its halo, in rows. A rule of thumb.
pub const STRIP_START_ROWS: u32 = 16;
/// A strip's output is kept to about so many halos, or so many rows if that is more. On an H100, strips
/// long enough for one wave were 4% slower at 31 taps, and 25% slower at 5.
pub const STRIP_HALOS: u32 = 8;
/// See [`STRIP_HALOS`].
pub const STRIP_ROWS: u32 = 128;
