//! Float taps on the tensor cores, where those are faster and as accurate.

mod form;
mod plan;
mod schedule;
mod split;
mod tables;

pub(super) use plan::Plan;

use super::{
    launch::Pass,
    ways::{BandForm, FilterVariant},
};
use crate::{
    ElementType, Result, Stream,
    ops::{image::Job, variant},
    runtime::TableCache,
    tensor::RawView,
};
use form::Bands;
use selvedge_device::band::{Epilogue, Params, policy::THREADS};
use selvedge_kernel::{Geometry, block::tile::Linear};
use std::ops::Range;

/// A filter's tables: by layout, whether the taps are flipped, and whether they are a box's ones.
pub(super) type Tables = TableCache<(Bands, bool, bool), tables::Contents>;

/// Row sums are below 2⁴³, so under column taps of these sizes no partial sum overflows.
const COLUMN_TAP_SIZES: Range<f32> = f32::MIN_POSITIVE..(1u128 << 80) as f32;

impl Plan {
    /// `None` if the taps span too wide a range, or the images are too many.
    pub fn launch(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        pass: &Pass<'_>,
        tables: &Tables,
    ) -> Option<Result<()>> {
        let (bands, output) = (self.form.bands, self.work.types[1]);
        let build = || tables::build(&pass.weights.taps, pass.flipped, &bands);
        let table =
            match tables.get(stream.device(), (bands, pass.flipped, self.work.are_ones), build) {
                Ok(table) => table,
                Err(error) => return Some(Err(error)),
            };
        let mut gain = table.facts.accuracy.gain(pass.gain, output)?;
        variant::report(FilterVariant::Bands(bands.form));

        let mut divisor = None;
        if let Some(area) = pass.divisor {
            // The two gains differ by the power of two that undoes the taps' scale.
            (divisor, gain) = (Some([area as f32 * (pass.gain / gain), gain]), 1.0);
        }
        let mut column_taps = table.facts.column_taps;
        // A gain that changes no bit of the column taps costs nothing there.
        let is_power_of_two = gain.to_bits() << 9 == 0;
        let keeps_bits = |tap: &f32| *tap == 0.0 || COLUMN_TAP_SIZES.contains(&(tap * gain).abs());
        if bands.form == BandForm::RollingFactors
            && is_power_of_two
            && column_taps.iter().all(keeps_bits)
        {
            (gain, column_taps) = (1.0, column_taps.map(|tap| tap * gain));
        }
        let epilogue = Epilogue {
            target: job.target,
            output_bytes: output.size() as u32,
            is_signed: output == ElementType::I16,
            linear: Linear { gain, delta: pass.delta },
            divides: divisor.is_some().into(),
            divisor: divisor.unwrap_or([1.0; 2]),
            is_scaled: (gain, pass.delta) != (1.0, 0.0),
        };

        let schedule = self.strips(stream.device().info()).schedule(job)?;
        let mut launch = stream.launch(self.form.kernel);
        launch.reads_raw(job.input);
        launch.writes_raw(job.output);
        let words = launch.reads_raw(RawView::of_bytes(&table.memory)).cast::<u32>();
        let [column_bands, taps] = table.facts.offsets.map(|offset| words.add(offset));
        let params = Params {
            source: job.source,
            epilogue,
            schedule,
            extent: [job.shape.height as i64, self.work.row_elements as i64],
            row_bands: words.cast(),
            column_bands: column_bands.cast(),
            taps: taps.cast(),
            column_taps,
            is_whole: self.work.is_whole.into(),
            breaks_ties: self.breaks_ties.into(),
            size: self.work.size,
            steps: bands.steps,
            rows_above: job.reach[0] as u32,
            bytes_left: job.reach[1] as u32 * job.source.pixel_bytes + self.first_tap,
            start: self.start,
            first_tap: self.first_tap,
            chunk_rows: self.chunk_rows,
            lag_rows: bands.lag_rows,
            halo_rows: self.halo_rows,
            pitch: self.pitch,
            staging_pitch: self.staging_pitch,
            storage: self.storage,
        };
        let geometry = Geometry::new(schedule.grid(), THREADS).shared(self.storage.bytes());
        // SAFETY: the job describes these views, whose strides the plan has checked, and the kernel's
        // key has their types. The table, the strips and the shared memory are all made for that
        // kernel and for taps of `size`.
        Some(unsafe { launch.run(geometry, &params) })
    }
}
