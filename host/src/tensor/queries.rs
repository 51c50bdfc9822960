//! The questions that tensors, spans and views all answer.

use super::{RawLayout, transform::resolve_range};
use crate::{Error, Result};
use std::{
    fmt,
    ops::{Bound, RangeBounds},
    ptr,
};

/// A shape and its strides. Tensors, spans and views all dereference to their layout, so its
/// queries are theirs.
///
/// It is neither `Clone` nor `PartialEq`, or this would compile and seem to copy a tensor:
///
/// ```compile_fail,E0599
/// # let stream = selvedge::Device::emulated().stream()?;
/// let copy = stream.zeros::<u8>([4])?.clone();
/// # Ok::<(), selvedge::Error>(())
/// ```
#[repr(transparent)]
pub struct Layout(RawLayout);

impl RawLayout {
    pub fn queries(&self) -> &Layout {
        // SAFETY: `Layout` is a transparent wrapper of this type.
        unsafe { &*ptr::from_ref(self).cast() }
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Layout {
    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    /// The step between neighbours along each axis, in elements. It may be negative or zero.
    pub fn strides(&self) -> &[isize] {
        self.0.strides()
    }

    /// The number of axes. A scalar has none.
    pub fn rank(&self) -> usize {
        self.0.rank()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether some axis has length 0.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the elements lie side by side in row-major order.
    pub fn is_contiguous(&self) -> bool {
        self.0.is_contiguous()
    }

    /// The length of an axis. Here and elsewhere, a negative axis counts from the end.
    ///
    /// # Errors
    /// [`Axis`](Error::Axis) if there is no such axis.
    pub fn axis_len(&self, axis: isize) -> Result<usize> {
        Ok(self.shape()[self.0.resolve_axis("axis_len", axis)?])
    }

    /// The product of the lengths of a range of axes, or 1 if the range is empty.
    ///
    /// ```
    /// # let stream = selvedge::Device::emulated().stream()?;
    /// let tensor = stream.zeros::<u8>([2, 3, 4, 5])?;
    /// assert_eq!(tensor.axes_len(1..)?, 60);
    /// assert_eq!(tensor.axes_len(..-2)?, 6);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Axis`](Error::Axis) if the range reaches outside the axes, or ends before it starts.
    pub fn axes_len(&self, axes: impl RangeBounds<isize>) -> Result<usize> {
        let rank = self.rank();
        let position = |&axis: &isize| match usize::try_from(axis) {
            Ok(position) => position,
            Err(_) => rank.checked_add_signed(axis).unwrap_or(usize::MAX),
        };
        let (start, end) = (axes.start_bound(), axes.end_bound());
        let range = resolve_range((start.map(position), end.map(position)), rank);
        let at_fault = if range.start > rank { start } else { end };
        self.shape().get(range).map(|lens| lens.iter().product()).ok_or_else(|| {
            let axis = match at_fault {
                Bound::Included(&axis) | Bound::Excluded(&axis) => axis,
                Bound::Unbounded => rank as isize,
            };
            Error::Axis { operation: "axes_len", axis, shape: self.shape().to_vec() }
        })
    }

    /// The rank, less the leading axes of length 1.
    pub fn effective_rank(&self) -> usize {
        self.shape().iter().skip_while(|&&len| len == 1).count()
    }

    /// Whether the two have the same shape, whatever their strides.
    pub fn same_shape(&self, other: &Self) -> bool {
        self.shape() == other.shape()
    }

    /// Whether the two broadcast to a common shape, by NumPy's rules: counted from the end, each
    /// pair of lengths is equal or holds a 1.
    pub fn broadcasts_with(&self, other: &Self) -> bool {
        super::layout::broadcast_together(self.shape(), other.shape()).is_some()
    }
}
