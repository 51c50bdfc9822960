//! Runs a program on a job.

use super::{
    outline::Kind,
    plan,
    program::Program,
    taps::Taps,
    two_passes::{self, Planes},
};
use crate::{Result, Stream, ops::image::Job, tensor::RawView};
use selvedge_device::convolve::{Params, Scale, kernels::ROWS};

impl Program {
    /// It was built from `taps`, for a job of this kind, and `table` holds its bytes.
    pub fn launch(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        taps: &Taps,
        table: RawView<'_>,
        divisor: Scale,
    ) -> Result<()> {
        let outline = &self.outline;
        let cover = plan::cover(outline, job, stream.device().info());
        let params = Params {
            source: job.source,
            target: job.target,
            tiling: cover.tiling,
            table: table.pointer(),
            divisor,
            first_panel: self.first_panel,
            panels: self.panels,
            tile_rows: cover.tile_rows,
            pitch: outline.pitch,
            input_rows: cover.tile_rows + outline.halo_rows,
        };
        let Some(factors) = taps.factors().filter(|_| matches!(outline.kind, Kind::TwoPasses))
        else {
            let mut launch = stream.launch(outline.kernel()?);
            launch.reads_raw(job.input);
            launch.reads_raw(table);
            launch.writes_raw(job.output);
            // SAFETY: the job describes these views, and the kernel is the one for their types. The table,
            // the tiles and the shared memory all come from one outline, whose tile holds what its terms read.
            return unsafe { launch.run(cover.geometry, &params) };
        };

        let planes = (factors.column.len() > 1)
            .then(|| Planes::fill(stream, job, factors, table, self.first_panel.column_taps))
            .transpose()?;
        let mut launch = stream.launch(ROWS.get(outline.recipe.output)?);
        launch.reads_raw(planes.as_ref().map_or(job.input, Planes::view));
        launch.reads_raw(table);
        launch.writes_raw(job.output);
        let params = two_passes::row_params(params, factors, planes.as_ref());
        // SAFETY: as above, and each plane has the input's shape.
        unsafe { launch.run(cover.geometry, &params) }
    }
}
