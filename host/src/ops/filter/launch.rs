//! From a checked job to one launch, or to two around an intermediate image.

use super::{
    intermediate::Intermediate,
    plan,
    taps::{Order, Weights},
    unrolled::Unrolled,
};
use crate::{
    ElementType, Method, Result, Stream, bf16, f16,
    ops::{
        image::Job,
        variant::{self, Variant},
    },
    tensor::RawView,
};
use selvedge_device::filter::{
    Epilogue, Params,
    policy::{MAX_SEPARABLE_HEIGHT, PARAM_TAPS},
};
use selvedge_kernel::Class;

/// A way to run a filter that a test can force.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilterVariant {
    /// Separable taps take an intermediate image, even where one launch would do.
    TwoPasses,
}

impl Variant for FilterVariant {}

/// Some taps, and how they are applied in one pass over an image.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub weights: &'a Weights,
    pub flipped: bool,
    pub method: Method,
    pub gain: f32,
    pub delta: f32,
}

impl Pass<'_> {
    /// For sums that go to an intermediate image.
    pub fn unscaled(self) -> Self {
        Self { gain: 1.0, delta: 0.0, ..self }
    }

    /// `types` are the input's and the output's.
    pub fn launch(&self, stream: &Stream, job: &Job<'_>, types: [ElementType; 2]) -> Result<()> {
        let [height, width] = self.weights.taps.size();
        // A separable kernel writes no narrower type than it reads.
        let narrows = types[1].size() < types[0].size();
        let order = match self.weights.taps.factors() {
            None => Order::Matrix,
            Some(_) if self.method == Method::Direct => Order::Matrix,
            Some((row, _)) if variant::forced() == Some(FilterVariant::TwoPasses) => {
                return self.launch_twice(stream, job, types, row);
            }
            Some(([1.0], _)) if height > width => Order::Column,
            Some((row, _)) if narrows || height > MAX_SEPARABLE_HEIGHT as usize => {
                return self.launch_twice(stream, job, types, row);
            }
            Some(_) => Order::Factors,
        };
        self.launch_once(stream, job, types, order)
    }

    fn launch_once(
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
        let block = plan::Block::new(order, size, [input, output], job.shape.channels as u32)?;
        let (geometry, tiling, strip_rows) = block.cover(job, stream.device().info());
        let is_one_panel = order.is_direct() && block.panel_columns == size[1];
        let unrolled =
            is_one_panel.then(|| Unrolled::new([input, output], size[0], &table.facts, gain));
        let (kernel, param_taps, gain) = match unrolled.flatten() {
            Some(Unrolled { kernel, taps, gain }) => (kernel, taps, gain),
            None => (block.kernel, [0.0; PARAM_TAPS], gain),
        };
        let mut launch = stream.launch(kernel);
        launch.reads_raw(job.input);
        launch.writes_raw(job.output);
        let params = Params {
            source: job.source,
            input,
            epilogue: Epilogue { target: job.target, output, gain, delta },
            tiling,
            row_elements: (job.shape.width * job.shape.channels) as i64,
            taps: launch.reads_raw(RawView::of_bytes(&table.memory)).cast(),
            size,
            reach: order.keep(job.reach, 0),
            panel_columns: block.panel_columns,
            pitch: block.pitch,
            strip_rows,
            param_taps,
        };
        // SAFETY: the job describes these views, and the kernel's key has their types. The table, the
        // tiles and the shared memory are all made for that kernel and for taps of `size`.
        unsafe { launch.run(geometry, &params) }
    }

    fn launch_twice(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        [input, output]: [ElementType; 2],
        row_taps: &[f32],
    ) -> Result<()> {
        let mut sums =
            Intermediate::new(stream, job, [job.source.height as usize, job.shape.width])?;
        self.unscaled().launch_once(
            stream,
            &sums.written_by(job),
            [input, ElementType::F32],
            Order::Row,
        )?;

        // A constant row above the image goes through the row taps like any other.
        let constant = widen(job.source.constant, input).map(|value| {
            let add = |sum: f32, tap: &f32| tap.mul_add(value, sum);
            if self.flipped {
                row_taps.iter().rev().fold(0.0, add)
            } else {
                row_taps.iter().fold(0.0, add)
            }
        });
        let mut columns = sums.read_by(job);
        columns.source.constant = bytemuck::cast(constant);
        self.launch_once(stream, &columns, [ElementType::F32, output], Order::Column)
    }
}

/// The channels of a pixel, from its bytes.
fn widen(pixel: [u64; 2], element: ElementType) -> [f32; 4] {
    let (pixel, bits) = (u128::from(pixel[1]) << 64 | u128::from(pixel[0]), 8 * element.size());
    std::array::from_fn(|channel| {
        let low = pixel.unbounded_shr((channel * bits) as u32) as u64;
        let (high, unused) = (low << (64 - bits), 64 - bits);
        match element.class() {
            Class::Unsigned => (high >> unused) as f32,
            Class::Signed => (high as i64 >> unused) as f32,
            Class::F16 => f16::from_bits(low as u16).into(),
            Class::BF16 => bf16::from_bits(low as u16).into(),
            Class::F32 => f32::from_bits(low as u32),
            Class::F64 => f64::from_bits(low) as f32,
        }
    })
}
