//! Which kernel runs, and on what grid.

use super::{
    program::{self, Program},
    taps::Taps,
};
use crate::{
    DeviceInfo, ElementType,
    ops::Job,
    runtime::{Geometry, Kernel},
};
use selvedge_device::{
    convolve::{PATCH_ROWS, Params, THREADS, WARPS, kernels},
    image::Tiling,
};

pub(super) struct Launch {
    pub kernel: &'static Kernel<Params>,
    pub geometry: Geometry,
    pub tiling: Tiling,
    pub tile_rows: u32,
}

/// Compares rough cycle counts for a patch. The tensor cores are so fast that using them for every
/// tap beats separating small matrices.
pub(super) fn prefers_separable(taps: &Taps, channels: usize) -> bool {
    let ([height, width], [tap_bytes, row_tap_bytes]) = (taps.size, taps.bytes());
    let window_bytes = (width - 1) * channels + 8;
    let direct = tap_bytes * window_bytes.div_ceil(16) * (13 * (height / 2 + 1) + 12);
    let column_cycles = if program::needs_long(taps, channels) { 256 } else { 128 };
    let separable = (height - 1 + PATCH_ROWS).div_ceil(PATCH_ROWS)
        * (32 * row_tap_bytes * window_bytes.div_ceil(32) + column_cycles);
    taps.factors().is_some() && separable < direct
}

pub(super) fn launch(
    program: &Program,
    job: &Job<'_>,
    output: ElementType,
    device: &DeviceInfo,
) -> Launch {
    let round_rows = WARPS * PATCH_ROWS as u32;
    let _ = device;
    let tile_rows = if program.long { round_rows } else { 2 * round_rows };
    let tiling = job.tiling(tile_rows as usize, program.tile_width as usize);
    let staging_bytes = round_rows * program.tile_width * output.size() as u32;
    let shared_bytes = staging_bytes + (tile_rows + program.extra_rows) * program.pitch;
    let kernel = match (program.separable, program.long, output == ElementType::U8) {
        (false, false, true) => &kernels::convolve_direct_u8,
        (false, false, false) => &kernels::convolve_direct_i16,
        (true, false, true) => &kernels::convolve_separable_u8,
        (true, false, false) => &kernels::convolve_separable_i16,
        (false, true, true) => &kernels::convolve_direct_long_u8,
        (false, true, false) => &kernels::convolve_direct_long_i16,
        (true, true, true) => &kernels::convolve_separable_long_u8,
        (true, true, false) => &kernels::convolve_separable_long_i16,
    };
    Launch {
        kernel,
        geometry: Geometry { grid: tiling.grid(), threads: THREADS, shared_bytes },
        tiling,
        tile_rows,
    }
}
