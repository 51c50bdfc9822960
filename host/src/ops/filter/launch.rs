//! From a checked job to one launch, or to two around an intermediate image.

use super::{
    factors::{self, Factors},
    intermediate::{Intermediate, constant_channels},
    taps::{Order, Weights},
    unrolled::Unrolled,
    ways::FilterVariant,
};
use crate::{
    ElementType, Method, Result, Stream,
    ops::{image::Job, variant},
    tensor::RawView,
};
use selvedge_device::filter::{
    Epilogue, Params, direct,
    kernels::DIRECT,
    policy::{MAX_MULTIPLIED_SIDE, PANEL_SIDE, PARAM_TAPS, THREADS, TILE_ROWS},
};
use selvedge_kernel::{Geometry, block::tile::Linear};

/// Some taps, and how they are applied in one pass over an image.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub weights: &'a Weights,
    pub flipped: bool,
    pub method: Method,
    pub gain: f32,
    pub delta: f32,
    /// What each sum must be divided by, where a product with its reciprocal, the gain, could round
    /// otherwise. [`launch`](Self::launch) cannot do that.
    pub divisor: Option<u32>,
}

impl Pass<'_> {
    /// For sums that go to an intermediate image.
    pub fn unscaled(self) -> Self {
        Self { gain: 1.0, delta: 0.0, ..self }
    }

    /// The row and the column, if they are to be applied in turn and not as their matrix.
    pub fn separated(&self, matrix_is_faster: bool) -> Option<(&[f32], &[f32])> {
        let taps = &self.weights.taps;
        taps.factors().filter(|_| match self.method {
            Method::Auto => !(matrix_is_faster && taps.multiplies_out()),
            forced => forced == Method::Separable,
        })
    }

    /// `types` are the input's and the output's.
    pub fn launch(&self, stream: &Stream, job: &Job<'_>, types: [ElementType; 2]) -> Result<()> {
        let size = self.weights.taps.size().map(|len| len as u32);
        let takes_two_passes = variant::forced() == Some(FilterVariant::TwoPasses);
        let is_small = types[0] == ElementType::F32 && size[0].max(size[1]) <= MAX_MULTIPLIED_SIDE;
        let Some((row, column)) = self.separated(is_small && !takes_two_passes) else {
            return self.launch_direct(stream, job, types, Order::Matrix);
        };
        // Only the kernels for columns write a narrower type than they read.
        let narrows = types[1].size() < types[0].size();
        if takes_two_passes {
            self.launch_twice(stream, job, types, row, column)
        } else if row == [1.0] && column.len() > 1 {
            self.launch_column(stream, job, types, column)
        } else if !narrows
            && factors::fit_one_launch(size, job.shape.channels as u32, stream.device().info())
        {
            self.factors(stream, types).launch_both(job, row, column)
        } else if !narrows && column == [1.0] {
            self.factors(stream, types).launch_row(job, row)
        } else {
            self.launch_twice(stream, job, types, row, column)
        }
    }

    fn factors<'s>(&self, stream: &'s Stream, types: [ElementType; 2]) -> Factors<'s> {
        Factors { stream, types, flipped: self.flipped, gain: self.gain, delta: self.delta }
    }

    fn launch_column(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        types: [ElementType; 2],
        column: &[f32],
    ) -> Result<()> {
        if types[0] == ElementType::F32 && column.len() > PANEL_SIDE as usize {
            self.factors(stream, types).launch_column(job, column)
        } else {
            self.launch_direct(stream, job, types, Order::Column)
        }
    }

    fn launch_direct(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        [input, output]: [ElementType; 2],
        order: Order,
    ) -> Result<()> {
        let Self { weights, flipped, gain, delta, .. } = *self;
        let table = weights.tables.get(stream.device(), (order, flipped), || {
            let taps = weights.taps.table(order, flipped);
            (bytemuck::cast_slice(&taps).to_vec(), taps)
        })?;
        let size = order.keep(weights.taps.size(), 1);
        let panel_columns = direct::panel_columns(size[1], job.source.pixel_bytes);
        let tiling = job.tiling(TILE_ROWS as usize, THREADS as usize);
        let shared_bytes = direct::shared_bytes([input, output], size, panel_columns);
        let is_one_panel = panel_columns == size[1];
        let unrolled =
            is_one_panel.then(|| Unrolled::new([input, output], size[0], &table.facts, gain));
        let (kernel, param_taps, gain) = match unrolled.flatten() {
            Some(Unrolled { kernel, taps, gain }) => (kernel, taps, gain),
            None => (DIRECT.get((input, output))?, [0.0; PARAM_TAPS], gain),
        };
        let mut launch = stream.launch(kernel);
        launch.reads_raw(job.input);
        launch.writes_raw(job.output);
        let params = Params {
            source: job.source,
            epilogue: Epilogue { target: job.target, output, linear: Linear { gain, delta } },
            tiling,
            row_elements: (job.shape.width * job.shape.channels) as i64,
            taps: launch.reads_raw(RawView::of_bytes(&table.memory)).cast(),
            size,
            reach: order.keep(job.reach, 0),
            panel_columns,
            param_taps,
        };
        // SAFETY: the job describes these views, and the kernel's key has their types. The table, the
        // tiles and the shared memory are all made for that kernel and for taps of `size`.
        unsafe { launch.run(Geometry::new(tiling.grid(), THREADS).shared(shared_bytes), &params) }
    }

    fn launch_twice(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        [input, output]: [ElementType; 2],
        row: &[f32],
        column: &[f32],
    ) -> Result<()> {
        let mut sums =
            Intermediate::new(stream, job, [job.source.height as usize, job.shape.width])?;
        self.unscaled()
            .factors(stream, [input, ElementType::F32])
            .launch_row(&sums.written_by(job), row)?;

        // A constant row above the image goes through the row taps like any other.
        let constant = constant_channels(&job.source, input).map(|value| {
            let products = row.iter().map(|&tap| f64::from(tap) * f64::from(value));
            products.sum::<f64>() as f32
        });
        let mut columns = sums.read_by(job);
        columns.source.constant = bytemuck::cast(constant);
        self.launch_column(stream, &columns, [ElementType::F32, output], column)
    }
}
