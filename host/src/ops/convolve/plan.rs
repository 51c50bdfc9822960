//! Which kernel runs, and on what grid.

use super::{
    program::{self, Form, Program, Resident},
    taps::Taps,
};
use crate::{
    ops::Job,
    runtime::{Geometry, Kernel},
};
use selvedge_device::{
    convolve::{PATCH_ROWS, Params, THREADS, WARPS, kernels::*},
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
    let [height, width] = taps.size;
    let window_bytes = (width - 1) * channels + 8;
    let direct = taps.bytes() * window_bytes.div_ceil(16) * (15 * (height / 2 + 1) + 12);
    let row_cycles = 32 * taps.row_bytes() * window_bytes.div_ceil(32);
    let column_cycles = if program::needs_long(taps, channels) { 320 } else { 128 };
    let separable = (height - 1 + PATCH_ROWS).div_ceil(PATCH_ROWS) * (row_cycles + column_cycles);
    taps.factors().is_some() && separable < direct
}

pub(super) fn launch(program: &Program, job: &Job<'_>) -> Launch {
    let round_rows = WARPS * PATCH_ROWS as u32;
    let tile_rows = if program.form == Form::Long { round_rows } else { 2 * round_rows };
    let tiling = job.tiling(tile_rows as usize, program.tile_width as usize);
    let staging_bytes =
        round_rows * program.tile_width * if program.recipe.signed_output { 2 } else { 1 };
    let shared_bytes = staging_bytes + (tile_rows + program.extra_rows) * program.pitch;
    let geometry = Geometry { grid: tiling.grid(), threads: THREADS, shared_bytes };
    Launch { kernel: kernel(program), geometry, tiling, tile_rows }
}

fn kernel(program: &Program) -> &'static Kernel<Params> {
    let signed = program.recipe.signed_output;
    let by_output =
        |unsigned_kernel, signed_kernel| if signed { signed_kernel } else { unsigned_kernel };
    match (program.form, program.recipe.separable) {
        (Form::Short, false) => by_output(&convolve_direct_u8, &convolve_direct_i16),
        (Form::Short, true) => by_output(&convolve_separable_u8, &convolve_separable_i16),
        (Form::Long, false) => by_output(&convolve_direct_long_u8, &convolve_direct_long_i16),
        (Form::Long, true) => by_output(&convolve_separable_long_u8, &convolve_separable_long_i16),
        (Form::Resident(Resident { steps, windows, bytes }), _) => {
            let by_steps = match (signed, windows, bytes) {
                (true, ..) => [
                    &convolve_small3_i16,
                    &convolve_small5_i16,
                    &convolve_small7_i16,
                    &convolve_small9_i16,
                ],
                (_, 1, 1) => [
                    &convolve_small3_u8,
                    &convolve_small5_u8,
                    &convolve_small7_u8,
                    &convolve_small9_u8,
                ],
                (_, 1, _) => {
                    [&convolve_deep3_u8, &convolve_deep5_u8, &convolve_deep7_u8, &convolve_deep9_u8]
                }
                _ => [
                    &convolve_broad3_u8,
                    &convolve_broad5_u8,
                    &convolve_broad7_u8,
                    &convolve_broad9_u8,
                ],
            };
            by_steps[steps - 2]
        }
    }
}
