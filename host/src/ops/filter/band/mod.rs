//! Float taps on the tensor cores, where those are faster and as accurate.

mod form;
mod plan;
mod split;
mod tables;

use super::launch::{FilterVariant, Pass};
use crate::{
    ElementType, Method, Result, Stream,
    ops::{image::Job, variant},
    runtime::TableCache,
    tensor::RawView,
};
pub use form::BandForm;
use form::{Bands, Work};
use plan::Block;
use selvedge_device::band::{Epilogue, Params, policy::THREADS};
use selvedge_kernel::Geometry;

/// By layout, and whether the taps are flipped.
pub(super) type Tables = TableCache<(Bands, bool), tables::Contents>;

/// Whether it launched. If not, the multiply-add kernels take the job.
pub(super) fn launch(
    pass: &Pass<'_>,
    stream: &Stream,
    job: &Job<'_>,
    types @ [_, output]: [ElementType; 2],
) -> Result<bool> {
    let (taps, device) = (&pass.weights.taps, stream.device());
    let size @ [height, width] = taps.size().map(|len| len as u32);
    if variant::forced().is_some_and(|variant: FilterVariant| variant != FilterVariant::Bands)
        || plan::knob("NOBAND").is_some()
    {
        return Ok(false);
    }
    let channels = job.shape.channels as u32;
    let reach = job.reach[1] as u32 * job.source.pixel_bytes;
    let misalignment = (job.source.images.data.address() as u32).wrapping_sub(reach) % 16;
    let work = Work {
        size,
        types,
        channels,
        row_elements: (job.shape.width * job.shape.channels) as u64,
        misalignment,
    };
    let suits = |form: &BandForm| match form.takes_factors() {
        true => taps.factors().is_some() && pass.method != Method::Direct,
        false => pass.method != Method::Separable || height == 1,
    };
    let bound = 2.0 + f64::from(height * width).sqrt();
    let blocks = BandForm::ALL
        .into_iter()
        .filter(suits)
        .filter(|&form| {
            plan::knob("FORM").is_none_or(|f| f == form as u32)
                && (output != ElementType::F32 || height * width >= 49)
        })
        .filter_map(|form| form.fit(work))
        .filter(|form| f64::from(form.roundings) <= 2.0 * bound)
        .map(|form| Block::new(form, work))
        .filter(|block| block.storage.bytes() <= device.info().shared_bytes);
    let cost = |block: &Block| (block.form.products * 8.0) as u32 + block.form.instructions;
    let Some(block) = blocks.min_by_key(cost) else { return Ok(false) };
    let bands = block.form.bands;

    let build = || tables::build(taps, pass.flipped, &bands);
    let table = pass.weights.bands.get(device, (bands, pass.flipped), build)?;
    let Some(gain) = table.facts.accuracy.gain(pass.gain, output) else { return Ok(false) };

    // A rolling kernel's column taps can take a gain that changes none of their bits.
    let (mut gain, mut column_taps) = (gain, table.facts.column_taps);
    let keeps_bits = |tap: &f32| *tap == 0.0 || (tap * gain).is_normal();
    if bands.form == BandForm::RollingFactors
        && gain.to_bits() << 9 == 0
        && column_taps.iter().all(keeps_bits)
    {
        (gain, column_taps) = (1.0, column_taps.map(|tap| tap * gain));
    }
    let scales = (gain != 1.0 || pass.delta != 0.0).into();
    let strip_rows = block.strip_rows(job, device.info());
    let tiling = job.tiling(strip_rows as usize, block.form.strip_width as usize);
    let mut launch = stream.launch(block.form.kernel);
    launch.reads_raw(job.input);
    launch.writes_raw(job.output);
    let words = launch.reads_raw(RawView::of_bytes(&table.memory)).cast::<u32>();
    let [column_bands, whole_taps] = table.facts.offsets.map(|offset| words.add(offset));
    let params = Params {
        source: job.source,
        epilogue: Epilogue {
            target: job.target,
            output,
            gain,
            delta: pass.delta,
            scales,
            divides: 0,
            divisor: 1.0,
        },
        tiling,
        extent: [job.shape.height, job.shape.width * job.shape.channels].map(|len| len as i64),
        row_bands: words.cast(),
        column_bands: column_bands.cast(),
        taps: whole_taps.cast(),
        column_taps,
        size,
        steps: bands.steps,
        rows_above: job.reach[0] as u32,
        bytes_left: reach + block.first_tap,
        start: block.start,
        first_tap: block.first_tap,
        strip_rows,
        chunk_rows: block.chunk_rows,
        lag_rows: bands.lag_rows,
        halo_rows: block.halo_rows,
        pitch: block.pitch,
        staging_pitch: block.staging_pitch,
        storage: block.storage,
    };
    let geometry = Geometry::new(tiling.grid(), THREADS).shared(block.storage.bytes());
    // SAFETY: the job describes these views, and the kernel's key has their types. The table, the
    // strips and the shared memory are all made for that kernel and for taps of `size`.
    unsafe { launch.run(geometry, &params) }.map(|()| true)
}
