//! Long factors: the column taps into planes of bytes, and then the row taps.
//!
//! A bias makes every column sum positive, so its bytes are pixels like any others. Each pass reads
//! past the edges only along its own axis, so the planes have the size of the input.

use super::taps::Factors;
use crate::{
    Result, Stream,
    ops::image::Job,
    tensor::{RawTensor, RawView},
};
use selvedge_device::convolve::{
    COLUMN_TILE_WIDTH, ColumnParams, ColumnStorage, Params, RowParams, STEP_ROWS,
    kernels::convolve_columns,
    policy::{COLUMN_PANEL_STEPS, THREADS},
};
use selvedge_kernel::{
    Geometry,
    block::tile::{Images, Source},
};

/// The column sums of a job.
pub(super) struct Planes {
    memory: RawTensor,
    images: Images,
    stride: i64,
}

impl Planes {
    /// Launches the column pass. Its bands lie at `bands` of `table`.
    pub fn fill(
        stream: &Stream,
        job: &Job<'_>,
        factors: &Factors,
        table: RawView<'_>,
        bands: u32,
    ) -> Result<Self> {
        let pitch = (job.shape.width * job.shape.channels).next_multiple_of(16);
        let (mut memory, planes) =
            job.scratch(stream, [job.shape.height, pitch], factors.planes())?;
        let stride = planes.batch_strides[0] * job.batch[0] as i64;

        let mut launch = stream.launch(&convolve_columns);
        launch.reads_raw(job.input);
        launch.writes_raw(memory.span());
        let params = ColumnParams {
            source: job.source,
            planes,
            plane_stride: stride,
            tiling: job.tiling(STEP_ROWS as usize, COLUMN_TILE_WIDTH as usize),
            bands: launch.reads_raw(table).add(bands.into()).cast(),
            bias: factors.bias(),
            plane_count: factors.planes() as u32,
            reach: job.reach[0] as u32,
            steps: factors.column_steps() as u32,
            digits: factors.column_digits() as u32,
        };
        let shared_bytes = ColumnStorage::new(params.steps.min(COLUMN_PANEL_STEPS)).bytes();
        let geometry = Geometry::new(params.tiling.grid(), THREADS).shared(shared_bytes);
        // SAFETY: the job describes the input, the planes were sized for it just above, and the table
        // has the bands of these factors.
        unsafe { launch.run(geometry, &params)? };
        Ok(Self { memory, images: planes, stride })
    }

    pub fn view(&self) -> RawView<'_> {
        self.memory.view()
    }
}

/// For the row pass of a job with these `params`. A column of one tap needs no planes: the input
/// serves as one, and the tap is the gain.
pub(super) fn row_params(params: Params, factors: &Factors, planes: Option<&Planes>) -> RowParams {
    let constants = [0, 8, 16, 24].map(|shift| params.source.constant[0] >> shift & 0xFF);
    let Some(planes) = planes else {
        let gain = factors.column[0];
        return RowParams { params, plane_stride: 0, constants, bias: 0, gain, plane_count: 1 };
    };
    let [down, across] = factors.sums();
    RowParams {
        params: Params { source: Source { images: planes.images, ..params.source }, ..params },
        plane_stride: planes.stride,
        // A constant column beside the image goes through the column taps like any other.
        constants: constants.map(|value| (value as i64 * down + factors.bias()) as u64),
        bias: factors.bias() * across,
        gain: 1,
        plane_count: factors.planes() as u32,
    }
}
