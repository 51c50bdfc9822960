//! Changes of layout that move no data.

use super::{MAX_RANK, RawLayout, RawView, layout::check_shape};
use crate::{Error, Result};
use std::ops::{Bound, Range, RangeBounds};

/// The result may be backwards, or reach past `len`.
pub(super) fn resolve_range(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    start..end
}

impl RawView<'_> {
    fn with_axis(self, axis: usize, replacement: Option<(usize, isize)>, first: usize) -> Self {
        let axes = self.layout.axes().enumerate();
        let layout = RawLayout::from_axes(
            axes.filter_map(|(i, kept)| if i == axis { replacement } else { Some(kept) }),
        );
        self.with_layout(layout, (first as isize).wrapping_mul(self.layout.strides()[axis]))
    }

    pub fn narrow(self, axis: isize, range: impl RangeBounds<usize>) -> Result<Self> {
        let axis = self.layout.resolve_axis("narrow", axis)?;
        let (len, stride) = (self.layout.shape()[axis], self.layout.strides()[axis]);
        let Range { start, end } = resolve_range(range, len);
        if start > end || end > len {
            let needs = format!("within axis {axis} of shape {:?}", self.layout.shape());
            return Err(Error::shape("narrow", "range", format!("{start}..{end}"), needs));
        }
        Ok(self.with_axis(axis, Some((end - start, stride)), start))
    }

    pub fn select(self, axis: isize, index: usize) -> Result<Self> {
        let axis = self.layout.resolve_axis("select", axis)?;
        if index >= self.layout.shape()[axis] {
            let needs = format!("within axis {axis} of shape {:?}", self.layout.shape());
            return Err(Error::shape("select", "index", index, needs));
        }
        Ok(self.with_axis(axis, None, index))
    }

    pub fn split_at(self, axis: isize, index: usize) -> Result<(Self, Self)> {
        let position = self.layout.resolve_axis("split_at", axis)?;
        if index > self.layout.shape()[position] {
            let needs = format!("within axis {position} of shape {:?}", self.layout.shape());
            return Err(Error::shape("split_at", "index", index, needs));
        }
        Ok((self.narrow(axis, ..index)?, self.narrow(axis, index..)?))
    }

    pub fn part(self, operation: &'static str, offset: usize, shape: &[usize]) -> Result<Self> {
        if !self.layout.is_contiguous() {
            let got = format!("of {:?}", self.layout);
            return Err(Error::shape(operation, "self", got, "contiguous"));
        }
        let (part, len) = (RawLayout::contiguous(operation, shape)?, self.layout.len());
        if offset.saturating_add(part.len()) > len {
            let needs = format!("within the {len} elements of shape {:?}", self.layout.shape());
            return Err(Error::shape(
                operation,
                "shape",
                format!("{shape:?} from {offset}"),
                needs,
            ));
        }
        Ok(self.with_layout(part, offset as isize))
    }

    pub fn step_by(self, axis: isize, step: usize) -> Result<Self> {
        let axis = self.layout.resolve_axis("step_by", axis)?;
        if step == 0 {
            return Err(Error::argument("step_by", "step", step, "1 or more"));
        }
        let (len, stride) = (self.layout.shape()[axis], self.layout.strides()[axis]);
        // A step that reaches no second position may be of any size, so it stays out of the stride.
        let stride = if step < len { stride.wrapping_mul(step as isize) } else { stride };
        Ok(self.with_axis(axis, Some((len.div_ceil(step), stride)), 0))
    }

    pub fn flip(self, axis: isize) -> Result<Self> {
        let axis = self.layout.resolve_axis("flip", axis)?;
        let (len, stride) = (self.layout.shape()[axis], self.layout.strides()[axis]);
        Ok(self.with_axis(axis, Some((len, stride.wrapping_neg())), len.saturating_sub(1)))
    }

    pub fn permute(self, axes: &[isize]) -> Result<Self> {
        let (mut order, mut seen) = ([0; MAX_RANK], [false; MAX_RANK]);
        let refusal = || {
            Error::shape(
                "permute",
                "axes",
                format!("{axes:?}"),
                format!("each axis of shape {:?} once", self.layout.shape()),
            )
        };
        if axes.len() != self.layout.rank() {
            return Err(refusal());
        }
        for (position, &axis) in order.iter_mut().zip(axes) {
            *position = self.layout.resolve_axis("permute", axis)?;
            if std::mem::replace(&mut seen[*position], true) {
                return Err(refusal());
            }
        }
        Ok(self.reordered(order))
    }

    pub fn transpose(self, first: isize, second: isize) -> Result<Self> {
        let mut order = std::array::from_fn(|axis| axis);
        order.swap(
            self.layout.resolve_axis("transpose", first)?,
            self.layout.resolve_axis("transpose", second)?,
        );
        Ok(self.reordered(order))
    }

    /// `order` starts with each axis once.
    pub fn reordered(self, order: [usize; MAX_RANK]) -> Self {
        let (shape, strides) = (self.layout.shape(), self.layout.strides());
        self.with_layout(
            RawLayout::from_axes(
                order[..shape.len()].iter().map(|&axis| (shape[axis], strides[axis])),
            ),
            0,
        )
    }

    /// The result may overlap itself.
    pub fn broadcast_to(
        self,
        operation: &'static str,
        argument: &'static str,
        shape: &[usize],
    ) -> Result<Self> {
        check_shape(operation, shape)?;
        let own = self.layout.shape();
        let fits = own.len() <= shape.len()
            && own.iter().rev().zip(shape.iter().rev()).all(|(own, len)| own == len || *own == 1);
        if !fits {
            return Err(Error::shape(
                operation,
                argument,
                format!("of shape {own:?}"),
                format!("broadcastable to {shape:?}"),
            ));
        }
        let padded = std::iter::repeat_n((1, 0), shape.len() - own.len()).chain(self.layout.axes());
        let axes = padded
            .zip(shape)
            .map(|((own, stride), &len)| (len, if own == len { stride } else { 0 }));
        Ok(self.with_layout(RawLayout::from_axes(axes), 0))
    }
}

/// The changes that never repeat an element, for a type whose `changed` applies one to its view.
macro_rules! one_to_one_changes {
    () => {
        one_to_one_changes! {
            narrow(axis: isize, range: impl std::ops::RangeBounds<usize>);
            select(axis: isize, index: usize);
            part(operation: &'static str, offset: usize, shape: &[usize]);
            step_by(axis: isize, step: usize);
            flip(axis: isize);
            permute(axes: &[isize]);
            transpose(first: isize, second: isize);
            reinterpret(element: $crate::ElementType);
        }
    };
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        pub fn $name(self, $($argument: $type),*) -> $crate::Result<Self> {
            self.changed(|view| view.$name($($argument),*))
        }
    )*};
}
pub(super) use one_to_one_changes;
