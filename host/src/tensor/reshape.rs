//! New shapes for the same elements in the same order.

use super::{MAX_RANK, RawLayout, RawView, layout::check_shape};
use crate::{Error, Result};

/// In a shape given to `reshape`, the one length that follows from the others.
///
/// ```
/// # let stream = selvedge::Device::emulated().stream()?;
/// let tensor = stream.zeros::<f32>([4, 6])?;
/// assert_eq!(tensor.view().reshape([selvedge::INFER, 3])?.shape(), [8, 3]);
/// # Ok::<(), selvedge::Error>(())
/// ```
pub const INFER: usize = usize::MAX;

impl RawLayout {
    /// The dense layout of `shape`, with [`INFER`] worked out, if it holds as many elements as this.
    pub fn infer(&self, operation: &'static str, shape: &[usize]) -> Result<Self> {
        let refusal = |needs: String| {
            let lens: Vec<_> = shape.iter().map(|&len| len as isize).collect();
            Error::shape(operation, "shape", format!("{lens:?}"), needs)
        };
        let mismatch =
            || refusal(format!("a shape for the {} elements of {:?}", self.len(), self.shape()));
        if shape.len() > MAX_RANK {
            return Err(refusal(format!("of rank {MAX_RANK} or less")));
        }
        let mut lens = [1; MAX_RANK];
        let lens = &mut lens[..shape.len()];
        let mut inferred = None;
        for (axis, &len) in shape.iter().enumerate() {
            if len != INFER {
                lens[axis] = len;
            } else if inferred.replace(axis).is_some() {
                return Err(refusal("one with at most one inferred length".into()));
            }
        }
        check_shape(operation, lens)?;
        if let Some(axis) = inferred {
            let others: usize = lens.iter().product();
            let ambiguous = || refusal("one with no zero beside an inferred length".into());
            lens[axis] = self.len().checked_div(others).ok_or_else(ambiguous)?;
        }
        let dense = Self::contiguous(operation, lens)?;
        if dense.len() == self.len() { Ok(dense) } else { Err(mismatch()) }
    }

    /// The strides that lay the shape of `dense` over these elements, if there are any.
    pub fn restrided(&self, dense: &Self) -> Option<Self> {
        if self.is_contiguous() {
            return Some(*dense);
        }
        let mut old = self.axes().rev().filter(|&(len, _)| len != 1);
        let mut strides = [0; MAX_RANK];
        // What is left of a run of old axes that step evenly, and the step there.
        let (mut left, mut step) = (1usize, 1isize);
        for (axis, &len) in dense.shape().iter().enumerate().rev() {
            while left % len != 0 {
                let (next_len, next_stride) = old.next()?;
                if left == 1 {
                    step = next_stride;
                } else if step.checked_mul(left as isize) != Some(next_stride) {
                    return None;
                }
                left *= next_len;
            }
            strides[axis] = step;
            (left, step) = (left / len, step.wrapping_mul(len as isize));
        }
        Some(Self::from_axes(dense.shape().iter().copied().zip(strides)))
    }

    /// This layout under another shape, without moving an element.
    pub fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        let dense = self.infer("reshape", shape)?;
        self.restrided(&dense).ok_or_else(|| {
            let needs = format!("one that {self:?} can take without a copy");
            Error::shape("reshape", "shape", format!("{:?}", dense.shape()), needs)
        })
    }
}

impl RawView<'_> {
    pub fn restrided(self, dense: &RawLayout) -> Option<Self> {
        Some(self.with_layout(self.layout.restrided(dense)?, 0))
    }

    pub fn reshape(self, shape: &[usize]) -> Result<Self> {
        Ok(self.with_layout(self.layout.reshaped(shape)?, 0))
    }
}
