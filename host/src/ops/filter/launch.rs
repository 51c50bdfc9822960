//! From a checked job to one launch, or to two around an intermediate image.

use super::{Filter, OPERATION, plan, taps::Order, unrolled::Unrolled};
use crate::{
    ElementType, Method, Result, Stream, f16, ops::Job, runtime::Usage, tensor::RawTensor,
};
use selvedge_device::{
    filter::{FIRST_TAPS, Format, Output, Params, separable},
    image::{Images, Source, Target},
};

impl Filter {
    /// `formats` are the input's and the output's.
    pub(super) fn launch(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        formats: [Format; 2],
    ) -> Result<()> {
        let [height, width] = self.size();
        let order = match self.taps.factors() {
            None => Order::Matrix,
            Some(_) if self.stencil.method == Method::Direct => Order::Matrix,
            Some((row, _)) if self.force_two_passes => {
                return self.launch_twice(stream, job, formats, row);
            }
            Some(([1.0], _)) if height > width => Order::Column,
            Some((row, _)) if height > separable::MAX_HEIGHT as usize => {
                return self.launch_twice(stream, job, formats, row);
            }
            Some(_) => Order::Factors,
        };
        self.launch_once(stream, job, formats, order)
    }

    fn launch_once(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        [input, output]: [Format; 2],
        order: Order,
    ) -> Result<()> {
        let flipped = self.stencil.flipped;
        let table = self.tables.get(stream.device(), (order, flipped), || {
            let taps = self.taps.table(order, flipped);
            (bytemuck::cast_slice(&taps).to_vec(), taps)
        })?;
        let size = order.keep(self.size(), 1);
        let plan = plan::plan(job, order, size, [input, output], stream.device().info());
        let (gain, delta) = if order == Order::Row { (1.0, 0.0) } else { (self.gain, self.delta) };
        let fits_tile = order.is_direct() && plan.piece == size[1];
        let unrolled =
            fits_tile.then(|| Unrolled::new([input, output], size[0], &table.facts, gain));
        let (kernel, first_taps, gain) = match unrolled.flatten() {
            Some(Unrolled { kernel, taps, gain }) => (kernel, taps, gain),
            None => (plan.kernel, [0.0; FIRST_TAPS], gain),
        };
        let params = Params {
            source: job.source,
            format: input,
            output: Output { target: job.target, format: output, gain, delta },
            tiling: plan.tiling,
            taps: table.memory.pointer(),
            size,
            reach: order.keep(job.reach, 0),
            piece: plan.piece,
            pitch: plan.pitch,
            strip_rows: plan.strip_rows,
            first_taps,
        };
        let accesses = [job.input, job.output, table.memory.access(Usage::Read)];
        // SAFETY: the job describes these views, each tile has one block, and the table and the
        // plan's shared memory are those of taps of this size.
        unsafe { stream.launch(kernel, plan.geometry, &params, &accesses) }
    }

    fn launch_twice(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        [input, output]: [Format; 2],
        row_taps: &[f32],
    ) -> Result<()> {
        let scratch =
            RawTensor::uninitialized(stream, OPERATION, ElementType::F32, job.input.shape)?;
        let scratch = scratch.view();
        let Source { height, width, .. } = job.source;
        let pixel_bytes = job.shape.channels as u32 * 4;
        let row_stride = width * i64::from(pixel_bytes);
        let image_bytes = height * row_stride;
        let batch_strides = [job.batch[1] as i64 * image_bytes, image_bytes];
        let images = Images { data: scratch.pointer(), row_stride, batch_strides };

        let target = Target { images, rows: [0, height], bytes: [0, row_stride] };
        let rows = Job { target, output: scratch.access(Usage::Write), ..*job };
        self.launch_once(stream, &rows, [input, Format::F32], Order::Row)?;

        // A constant row above the image goes through the row taps like any other.
        let constant = widen(job.source.constant, input).map(|value| {
            let add = |sum: f32, tap: &f32| tap.mul_add(value, sum);
            if self.stencil.flipped {
                row_taps.iter().rev().fold(0.0, add)
            } else {
                row_taps.iter().fold(0.0, add)
            }
        });
        let source =
            Source { images, pixel_bytes, constant: bytemuck::cast(constant), ..job.source };
        let columns = Job { source, input: scratch.access(Usage::Read), ..*job };
        self.launch_once(stream, &columns, [Format::F32, output], Order::Column)
    }
}

/// The channels of a pixel, from its bytes.
fn widen(pixel: [u64; 2], format: Format) -> [f32; 4] {
    let (bytes, halves): ([u8; 16], [u16; 8]) = (bytemuck::cast(pixel), bytemuck::cast(pixel));
    std::array::from_fn(|channel| match format {
        Format::U8 => bytes[channel].into(),
        Format::U16 => halves[channel].into(),
        Format::I16 => (halves[channel] as i16).into(),
        Format::F16 => f16::from_bits(halves[channel]).into(),
        Format::F32 => bytemuck::cast::<_, [f32; 4]>(pixel)[channel],
    })
}
