//! Expected times, in microseconds, which choose the size of the tiles and whether to use them at all.
//!
//! The constants are fitted to an H100, on some 200 plans. The plan that they picked was at most 11%
//! slower than the best.

use super::super::taps::Taps;
use crate::{DeviceInfo, ops::image::Job};
use selvedge_device::filter::fourier::{
    Domain, Lines, Pass,
    policy::{BLOCK_POINTS, LEVELS},
};

/// What a launch adds, with its last blocks.
const LAUNCH: f64 = 8.0;
/// A multiprocessor's time for a block's loads and stores.
const BLOCK: f64 = 2.4;
/// What each stage of a transform adds to that.
const STAGE: f64 = 1.25;
/// What it adds if no two threads have neighbours in memory. It falls with the length of such runs.
const SCATTERED: f64 = 9.0;

/// A multiprocessor's time for a multiply-add in the kernels that sum a matrix, and factors.
const MATRIX_TAP: f64 = 5.8e-6;
const FACTOR_TAP: f64 = 6.3e-6;
/// The same for an output, for each clock of the tensor cores' planner.
const BAND_CLOCK: f64 = 1.1e-6;
/// The outputs of one of their blocks. Fewer take no less time.
const BLOCK_OUTPUTS: f64 = 4096.0;

/// Of `launches` that have `blocks` between them.
pub(super) fn of_pass(pass: &Pass, blocks: f64, launches: u64, device: &DeviceInfo) -> f64 {
    let transforms = if pass.from == Domain::Input && pass.to == Domain::Output { 2 } else { 1 };
    let stages = transforms * (1 + pass.rank_bits.div_ceil(LEVELS as u32));
    let run = 1 << if pass.lines == Lines::Columns { pass.stride_bits } else { pass.rank_bits };
    let block = BLOCK + STAGE * f64::from(stages) + SCATTERED / f64::from(run);
    LAUNCH * launches as f64 + block * blocks / f64::from(device.multiprocessors)
}

/// No plan for the job takes less.
pub(super) fn least(job: &Job<'_>, device: &DeviceInfo) -> f64 {
    LAUNCH + (BLOCK + 2.0 * STAGE) * outputs_each(job, device) / f64::from(2 * BLOCK_POINTS)
}

/// Of the kernels that sum the taps. The tensor cores' cost is given, if they would take them.
pub(super) fn of_sums(
    taps: &Taps,
    band_clocks: Option<f64>,
    job: &Job<'_>,
    device: &DeviceInfo,
) -> f64 {
    let [height, width] = taps.size();
    let each = match (band_clocks, taps.factors()) {
        (Some(clocks), _) => BAND_CLOCK * clocks,
        (None, Some(_)) => FACTOR_TAP * (height + width) as f64,
        (None, None) => MATRIX_TAP * (height * width) as f64,
    };
    LAUNCH + each * outputs_each(job, device).max(BLOCK_OUTPUTS)
}

/// The outputs for each multiprocessor.
fn outputs_each(job: &Job<'_>, device: &DeviceInfo) -> f64 {
    job.output.layout.len() as f64 / f64::from(device.multiprocessors)
}
