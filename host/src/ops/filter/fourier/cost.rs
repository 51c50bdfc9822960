//! Expected times, in microseconds, which choose the size of the tiles and whether to use them at all.

use super::super::taps::Taps;
use crate::{DeviceInfo, ElementType, ops::image::Job};
use selvedge_device::filter::fourier::{
    Domain, Pass,
    policy::{BLOCK_POINTS, LEVELS},
};

/// What a launch adds, with its last blocks.
const LAUNCH: f64 = 6.0;
/// A multiprocessor's time for a block's loads and stores.
const BLOCK: f64 = 4.0;
/// And for each stage of a transform.
const STAGE: f64 = 0.5;
/// And for columns whose rows fill only an eighth of a cache line.
const NARROW: f64 = 2.0;
/// And for a multiply-add in the other kernels.
const TAP: f64 = 5.3e-6;

/// Of `launches` that have `blocks` between them.
pub(super) fn of_pass(pass: &Pass, blocks: f64, launches: u64, device: &DeviceInfo) -> f64 {
    let transforms = if (pass.from, pass.to) == (Domain::Input, Domain::Output) { 2 } else { 1 };
    let stages = transforms * pass.len_bits.div_ceil(LEVELS as u32);
    let run =
        if pass.is_vertical { pass.block_lines() } else { 1 << (pass.len_bits - LEVELS as u32) };
    let block = BLOCK + STAGE * f64::from(stages) + NARROW * 2.0 / f64::from(run);
    LAUNCH * launches as f64 + block * blocks / f64::from(device.multiprocessors)
}

/// No plan for the job takes less.
pub(super) fn least(job: &Job<'_>, device: &DeviceInfo) -> f64 {
    LAUNCH + BLOCK * elements_each(job, device) / f64::from(2 * BLOCK_POINTS)
}

/// Of the kernels that sum the taps.
pub(super) fn of_sums(taps: &Taps, job: &Job<'_>, _input: ElementType, device: &DeviceInfo) -> f64 {
    let [height, width] = taps.size();
    let count = if taps.factors().is_some() { height + width } else { height * width };
    LAUNCH + TAP * count as f64 * elements_each(job, device)
}

/// The outputs for each multiprocessor.
fn elements_each(job: &Job<'_>, device: &DeviceInfo) -> f64 {
    job.output.layout.len() as f64 / f64::from(device.multiprocessors)
}
