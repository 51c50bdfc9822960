//! A shape with strides.

use crate::{ElementType, Error, Result};
use std::fmt;

/// The most axes that a tensor can have.
pub const MAX_RANK: usize = selvedge_kernel::offsets::MAX_RANK;

/// What a [`Layout`](super::Layout) holds, in a form that can be copied.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct RawLayout {
    // Entries past the rank are zero. The product of the non-zero lengths fits in an `isize`.
    shape: [usize; MAX_RANK],
    strides: [isize; MAX_RANK],
    rank: usize,
}

impl RawLayout {
    /// Dense and row-major.
    pub fn contiguous(operation: &'static str, shape: &[usize]) -> Result<Self> {
        check_shape(operation, shape)?;
        Ok(Self::from_axes(shape.iter().map(|&len| (len, 0))).densified())
    }

    /// The same shape, dense and row-major.
    pub fn densified(mut self) -> Self {
        let mut stride = 1;
        for axis in (0..self.rank).rev() {
            self.strides[axis] = stride;
            stride *= self.shape[axis].max(1) as isize;
        }
        self
    }

    /// From lengths and strides that already form a valid shape.
    pub fn from_axes(axes: impl IntoIterator<Item = (usize, isize)>) -> Self {
        let mut layout = Self { shape: [0; MAX_RANK], strides: [0; MAX_RANK], rank: 0 };
        for (len, stride) in axes {
            (layout.shape[layout.rank], layout.strides[layout.rank]) = (len, stride);
            layout.rank += 1;
        }
        layout
    }

    /// The length and stride of each axis.
    pub fn axes(
        &self,
    ) -> impl DoubleEndedIterator<Item = (usize, isize)> + ExactSizeIterator + Clone {
        self.shape().iter().copied().zip(self.strides().iter().copied())
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape[..self.rank]
    }

    pub fn strides(&self) -> &[isize] {
        &self.strides[..self.rank]
    }

    pub fn rank(&self) -> usize {
        self.rank
    }

    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    pub fn is_empty(&self) -> bool {
        self.shape().contains(&0)
    }

    pub fn is_contiguous(&self) -> bool {
        let mut axes = self.axes().rev().filter(|&(len, _)| len != 1);
        let dense = |expected: isize, (len, stride): (usize, isize)| {
            (stride == expected).then(|| expected * len as isize)
        };
        self.is_empty() || axes.try_fold(1, dense).is_some()
    }

    /// Refuses a layout in which two positions might share an element: each stride must step over
    /// all that the narrower ones reach.
    pub fn check_no_overlap(&self, operation: &'static str) -> Result<()> {
        let moving = self.axes().filter(|&(len, _)| len > 1);
        let mut axes: Vec<_> = moving.map(|(len, stride)| (stride.unsigned_abs(), len)).collect();
        axes.sort_unstable();
        let nest =
            |reach, (step, len): (usize, usize)| (step > reach).then(|| reach + step * (len - 1));
        if !self.is_empty() && axes.into_iter().try_fold(0, nest).is_none() {
            let got = format!("of {self:?}");
            return Err(Error::shape(operation, "self", got, "free of overlap with itself"));
        }
        Ok(())
    }

    /// The size of a dense tensor of this shape.
    pub fn dense_bytes(&self, operation: &'static str, element: ElementType) -> Result<usize> {
        let bytes = self.len().checked_mul(element.size());
        bytes.filter(|&bytes| isize::try_from(bytes).is_ok()).ok_or_else(|| {
            let got = format!("{:?} of {element}", self.shape());
            Error::shape(operation, "shape", got, "below 2^63 bytes")
        })
    }

    /// The position of `axis`, where a negative one counts from the end.
    pub fn resolve_axis(&self, operation: &'static str, axis: isize) -> Result<usize> {
        let position = if axis < 0 { axis + self.rank as isize } else { axis };
        let position = usize::try_from(position).ok().filter(|&position| position < self.rank);
        position.ok_or_else(|| Error::Axis { operation, axis, shape: self.shape().to_vec() })
    }

    /// Refuses any shape but `expected`.
    pub fn expect_shape(
        &self,
        operation: &'static str,
        argument: &'static str,
        expected: &[usize],
    ) -> Result<()> {
        if self.shape() == expected {
            return Ok(());
        }
        Err(Error::shape(
            operation,
            argument,
            format!("of shape {:?}", self.shape()),
            format!("of shape {expected:?}"),
        ))
    }
}

/// The shape to which both broadcast, by NumPy's rules, if there is one. It has the greater of their
/// ranks, and the rest of the array holds ones.
pub(crate) fn broadcast_together(first: &[usize], second: &[usize]) -> Option<[usize; MAX_RANK]> {
    let (mut shape, rank) = ([1; MAX_RANK], first.len().max(second.len()));
    for lens in [first, second] {
        for (len, &own) in shape[rank - lens.len()..].iter_mut().zip(lens) {
            if *len == 1 {
                *len = own;
            } else if own != 1 && own != *len {
                return None;
            }
        }
    }
    Some(shape)
}

/// Refuses a shape with too many axes or elements. Empty axes are no excuse for the others, so
/// that a product over any of the axes fits.
pub(crate) fn check_shape(operation: &'static str, shape: &[usize]) -> Result<()> {
    if shape.len() > MAX_RANK {
        return Err(Error::shape(
            operation,
            "shape",
            format!("{shape:?}"),
            format!("of rank {MAX_RANK} or less"),
        ));
    }
    let product = shape
        .iter()
        .try_fold(1isize, |product, &len| product.checked_mul(len.max(1).try_into().ok()?));
    match product {
        Some(_) => Ok(()),
        None => Err(Error::shape(
            operation,
            "shape",
            format!("{shape:?}"),
            "one whose product is below 2^63",
        )),
    }
}

impl fmt::Debug for RawLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shape {:?}, strides {:?}", self.shape(), self.strides())
    }
}
