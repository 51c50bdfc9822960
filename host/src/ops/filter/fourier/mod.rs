//! Filtering in the frequency domain. The kernel's module, in `selvedge-device`, draws the passes.

mod cost;
mod plan;
mod spectrum;

pub use plan::FourierVariant;
pub(super) use plan::Plan;

use super::{launch::Pass, taps::Taps};
use crate::{
    DeviceInfo, ElementType, Geometry, Result, Stream,
    ops::image::Job,
    runtime::TableCache,
    tensor::{RawTensor, RawView},
};
use selvedge_device::filter::{
    fourier::{Complex, Memory, Params, Storage, policy::THREADS},
    kernels::fourier_pass,
};
use selvedge_kernel::Global;

/// A filter's tables of twiddles and spectra, by the size of a tile and whether the taps are flipped.
/// Each keeps the point at which each pass's spectrum starts.
#[derive(Debug, Default)]
pub(super) struct Spectra(TableCache<([u32; 2], bool), [u64; 2]>);

/// This method's plan, if it should take less time than summing the taps.
pub(super) fn faster_plan(
    taps: &Taps,
    band_clocks: Option<f64>,
    job: &Job<'_>,
    output: ElementType,
    device: &DeviceInfo,
) -> Option<Plan> {
    let summed = cost::of_sums(taps, band_clocks, job, device);
    let plan = (summed > cost::least(job, device)).then(|| Plan::new(taps, job, output, device));
    plan.filter(|plan| summed > plan.time)
}

impl Spectra {
    /// Does the work of `whole`, by a plan made for this job. `types` are the input's and the output's.
    pub fn launch(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        [input, output]: [ElementType; 2],
        whole: Pass<'_>,
        plan: &Plan,
    ) -> Result<()> {
        let Pass { weights, flipped, gain, delta, .. } = whole;
        let tiles = plan.tiles;
        let table = self.0.get(stream.device(), (tiles.size, flipped), || {
            spectrum::table(&weights.taps, tiles.size, flipped)
        })?;
        let bytes = plan.scratch_bytes();
        let mut scratch = (bytes > 0).then(|| RawTensor::scratch(stream, bytes)).transpose()?;
        let strides = [job.target.images.row_stride, (job.shape.channels * output.size()) as i64];

        let storage = Storage::new(stream.device().info().is_turing());
        for (first_pair, [x, z]) in plan.chunks() {
            for pass in plan.passes() {
                let mut launch = stream.launch(&fourier_pass);
                if pass.reads == Memory::Image {
                    launch.reads_raw(job.input);
                }
                if pass.writes == Memory::Image {
                    launch.writes_raw(job.output);
                }
                let scratch = match scratch.as_mut().map(RawTensor::span) {
                    None => Global::at(0),
                    Some(span) if pass.reads == Memory::Image => launch.writes_raw(span),
                    Some(span) if pass.writes == Memory::Image => launch.reads_raw(span.view()),
                    Some(span) => launch.updates_raw(span),
                };
                let twiddles = launch.reads_raw(RawView::of_bytes(&table.memory)).cast::<Complex>();
                let params = Params {
                    source: job.source,
                    target: job.target.images,
                    target_strides: pass.orient(strides),
                    partner_bytes: (0..2)
                        .map(|axis| i64::from(tiles.partner[axis]) * strides[axis])
                        .sum(),
                    input,
                    output,
                    gain,
                    imaginary_sign: plan.imaginary_sign(),
                    delta,
                    tiles,
                    first_pair,
                    scratch: scratch.cast(),
                    scratch_strides: pass.orient([plan.scratch[1], 1]),
                    pair_points: (plan.scratch[0] * plan.scratch[1]).into(),
                    twiddles,
                    spectrum: twiddles.add(pass.orient(table.facts)[0]),
                    spectrum_strides: plan.spectrum_strides(),
                    pass,
                };
                let geometry = Geometry::new([x, plan.blocks(&pass), z], THREADS);
                // SAFETY: the job describes these views, and the plan's tiles cover just its target. The
                // scratch holds a chunk of those tiles, and the table is made for their size.
                unsafe { launch.run(geometry.shared(storage.bytes()), &params)? };
            }
        }
        Ok(())
    }
}
