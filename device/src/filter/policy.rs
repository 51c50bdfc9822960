//! The family's tuning constants, and where each comes from.

use selvedge_kernel::WARP;

/// Warps in a block. A rule of thumb.
pub const WARPS: u32 = 4;
/// The threads in a block, and so the elements across a tile.
pub const THREADS: u32 = WARPS * WARP;
/// The sums that a thread holds. With one for each lane, a warp's sums are a square, which the
/// separable kernels transpose. A tap then costs one load of shared memory for 32 products.
pub const THREAD_SUMS: usize = WARP as usize;
/// The output rows of a tile: a thread sums one column of it.
pub const TILE_ROWS: u32 = THREAD_SUMS as u32;

/// The taps of a line that are unrolled. Longer lines start their window afresh. The limit is the PTX
/// of the separable kernels, the largest of which is within 3% of the 130 KiB that a kernel may have.
pub const UNROLLED_TAPS: usize = 16;

/// The taps that fit in the parameters, for the unrolled kernels: 12 columns of 9 rows, each padded to
/// 12. A rule of thumb, since every launch copies them.
pub const PARAM_TAPS: usize = 144;

/// The most rows, and the most columns, of taps in a panel of the direct kernels. The limit on rows is
/// 33, since the loader's shortcut takes tiles of up to 64.
pub const PANEL_SIDE: u32 = 32;
/// The most bytes of halo in a row of a direct kernel's tile. A rule of thumb, which gives a full
/// panel to pixels of up to 4 bytes.
pub const DIRECT_HALO_BYTES: u32 = 128;

/// The most row taps in a panel of the separable kernels. A rule of thumb.
pub const SEPARABLE_PANEL_TAPS: u32 = 128;
/// The most bytes of an image row under such a panel. A rule of thumb, which bounds the tile for
/// wide pixels.
pub const SEPARABLE_PANEL_BYTES: u32 = 512;
/// The most column taps of the separable kernels. Their row sums must fit in shared memory beside the
/// widest tile, on cards that have 99 KiB.
pub const MAX_SEPARABLE_HEIGHT: u32 = 81;

/// What it costs to start a strip, besides its halo rows, in tiles. A rule of thumb.
pub const STRIP_START_TILES: f64 = 0.25;
/// The least and the most tiles of output that the planner aims at for a strip. Rules of thumb.
pub const STRIP_TILES: [f64; 2] = [0.5, 64.0];
