//! Questions about axes, and about two shapes.

use super::{Layout, transform::resolve_range};
use crate::{Error, Result};
use std::ops::{Bound, RangeBounds};

impl Layout {
    /// The length of an axis. Here and elsewhere, a negative axis counts from the end.
    ///
    /// # Errors
    /// [`Axis`](Error::Axis) if there is no such axis.
    pub fn axis_len(&self, axis: isize) -> Result<usize> {
        Ok(self.shape()[self.resolve_axis("axis_len", axis)?])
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
        let mut pairs = self.shape().iter().rev().zip(other.shape().iter().rev());
        pairs.all(|(&own, &other)| own == other || own == 1 || other == 1)
    }
}
