//! Holds NPP's pixels against those of the operation that `docs/porting.md` gives for its call.

use super::npp::{Images, Pair};
use crate::{Outcome, bench::Bench};
use selvedge::{Element, ForeignTensor, Tensor, TensorView};
use std::fmt;

/// Unlike a peer that is missing, this fails its case.
#[derive(Debug)]
pub struct Disagreement(String);

impl fmt::Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Disagreement {}

impl Bench {
    /// NPP has written `images`. `ours` makes the same from their source, as `[height, width,
    /// channels]`, and no element may differ by more than `tolerance`.
    pub(super) fn agrees_with_npp<T: Element, U: Element + Into<f64>>(
        &self,
        call: &str,
        images: Images,
        tolerance: f64,
        ours: impl FnOnce(TensorView<'_, T>) -> selvedge::Result<Tensor<U>>,
    ) -> Outcome {
        let Images { size: Pair(width, height), channels, .. } = images;
        let shape = [height as usize, width as usize, channels];
        let ours = ours(self.wrap::<T>(images.from, images.from_pitch, &shape)?.view())?;
        let theirs = self.wrap::<U>(images.to, images.to_pitch, ours.shape())?;
        let (mut worst, mut place) = (0.0, String::new());
        for y in self.samples(ours.shape()[0], 8, 16) {
            let row = |image: TensorView<'_, U>| self.stream.download(image.select(0, y)?);
            for (x, (a, b)) in row(ours.view())?.into_iter().zip(row(theirs.view())?).enumerate() {
                let difference = (a.into() - b.into()).abs();
                if difference.total_cmp(&worst).is_gt() {
                    (worst, place) = (difference, format!("{b:?} for our {a:?} at {x} of row {y}"));
                }
            }
        }
        if worst <= tolerance {
            return Ok(());
        }
        Err(Disagreement(format!("NPP's {call} gives {place}")).into())
    }

    fn wrap<T: Element>(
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
