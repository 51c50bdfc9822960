//! Holds NPP's pixels against those of our operation that `docs/porting.md` pairs with its call.

use super::{
    calls::{Call, Operands, Ours},
    library::Pair,
};
use crate::{
    Outcome,
    bench::Bench,
    images::{Images, Pixel, with_pixel},
};
use selvedge::{Border, ElementType, ForeignTensor, ImageLayout::Interleaved, TensorView};

impl Bench {
    /// Where the result that `call` has written differs from ours, if it does.
    pub(super) fn find_difference(
        &self,
        call: &Call,
        operands: Operands,
        Images { element, channels, .. }: Images,
        output: ElementType,
    ) -> Outcome<Option<String>> {
        let Operands { from, from_pitch, to, to_pitch, size: Pair(width, height) } = operands;
        let shape = [height as usize, width as usize, channels];
        let stride = call.stride;
        let rows = self.samples(shape[0].div_ceil(stride), 2, 4);
        let (shape, ours) = with_pixel!(element, T => {
            let input = self.wrap::<T>(from, from_pitch, &shape)?;
            match &call.ours {
                Ours::Filter(filter) => {
                    let filter = filter.clone().border(Border::Replicate).layout(Interleaved);
                    let filter = filter.stride([stride; 2]);
                    self.read(filter.apply_as::<f32, T>(&self.stream, input.view())?.view(), &rows)?
                }
                Ours::Pad(pad) => {
                    let pad = pad.clone().layout(Interleaved);
                    self.read(pad.apply(&self.stream, input.view())?.view(), &rows)?
                }
            }
        });
        let ((_, theirs), rounding) = with_pixel!(output, U => (
            self.read(self.wrap::<U>(to, to_pitch, &shape)?.view(), &rows)?,
            2.0 * U::rounding(U::PEAK) + 1e-4 * U::PEAK,
        ));
        let tolerance = f64::from(call.roundings) * rounding;
        let differs = |(a, b): &(f64, f64)| (a - b).is_nan() || (a - b).abs() > tolerance;
        let difference = ours.into_iter().zip(theirs).find(differs);
        Ok(difference.map(|(a, b)| format!("NPP {} gives {b} for our {a}", call.name)))
    }

    /// The image's shape, and those rows of it. Of a long signal, it reads only the start.
    fn read<T: Pixel>(
        &self,
        image: TensorView<'_, T>,
        rows: &[usize],
    ) -> Outcome<(Vec<usize>, Vec<f64>)> {
        let mut values = Vec::new();
        for &y in rows {
            let row = image.select(0, y)?.narrow(0, ..image.shape()[1].min(1 << 18))?;
            values.extend(self.stream.download(row)?.into_iter().map(T::into));
        }
        Ok((image.shape().to_vec(), values))
    }

    fn wrap<T: Pixel>(
        &self,
        address: u64,
        pitch: i32,
        shape: &[usize],
    ) -> Outcome<ForeignTensor<T>> {
        let strides = [pitch as isize / size_of::<T>() as isize, shape[2] as isize, 1];
        // SAFETY: NPP's images lie in buffers that outlive every case, and only this stream is used.
        Ok(unsafe { ForeignTensor::new(self.stream.device(), address, shape, strides)? })
    }
}
