//! From views to the kernels' operands.

use super::problem::PerPlane;
use crate::{
    ElementType, MAX_RANK,
    tensor::{MergedAxes, RawView},
};
use selvedge_device::correlate::Operand;
use selvedge_kernel::{Global, offsets::OffsetCalculator};

/// Numbers the planes, each of which counts as an image.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    /// The lengths of the planes' axes.
    pub lens: &'a [usize],
}

impl Batch<'_> {
    /// For a view whose last `own_axes` are its rows and columns, or only its columns.
    pub fn operand(&self, view: &RawView<'_>, own_axes: usize) -> Operand {
        let planes = plane_strides(view, own_axes, self.lens.len());
        let images = (0..self.lens.len()).rev();
        let images = MergedAxes::new(images.map(|axis| (self.lens[axis], [planes[axis]])));
        // An outer axis with no stride needs no division.
        let moving =
            images.iter().rposition(|&(_, strides)| strides != [0]).map_or(0, |last| last + 1);
        Operand {
            data: view.pointer(),
            fill: 0,
            images: OffsetCalculator::new(images[..moving].iter().copied()),
            channel_stride: 0,
            strides: own_strides(view, own_axes),
            element: view.element,
            element_bytes: view.element.size() as u32,
        }
    }

    pub fn per_plane(&self, values: PerPlane<'_>, element: ElementType) -> Operand {
        match values {
            PerPlane::All(bytes) => filled(bytes, element),
            PerPlane::Each(view) => self.operand(&view, 0),
        }
    }

    /// For a row of taps. `None` is a single tap of 1.
    pub fn row(&self, taps: Option<RawView<'_>>) -> Operand {
        match taps {
            Some(view) => self.operand(&view, 1),
            None => filled(1f64.to_le_bytes(), ElementType::F64),
        }
    }
}

fn filled(bytes: [u8; 8], element: ElementType) -> Operand {
    Operand {
        data: Global::at(0),
        fill: fill(bytes, element),
        images: OffsetCalculator::new([]),
        channel_stride: 0,
        strides: [0; 2],
        element,
        element_bytes: element.size() as u32,
    }
}

/// The `element` that these bytes start with, over and over.
pub(super) fn fill(bytes: [u8; 8], element: ElementType) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|i| bytes[i % element.size()]))
}

/// A view's strides along each of the `rank` axes of the planes, to which it broadcasts.
pub(super) fn plane_strides(view: &RawView<'_>, own_axes: usize, rank: usize) -> [i64; MAX_RANK] {
    let (mut strides, leading) = ([0; MAX_RANK], view.layout.rank() - own_axes);
    for axis in 0..leading {
        strides[rank - leading + axis] = moving_stride(view, axis);
    }
    strides
}

/// Its strides down its rows and along them.
pub(super) fn own_strides(view: &RawView<'_>, own_axes: usize) -> [i64; 2] {
    [2, 1]
        .map(|nth| if nth <= own_axes { moving_stride(view, view.layout.rank() - nth) } else { 0 })
}

/// A stride that is never taken may be anything, and would spoil a test of alignment.
fn moving_stride(view: &RawView<'_>, axis: usize) -> i64 {
    if view.layout.shape()[axis] > 1 { view.byte_stride(axis) } else { 0 }
}
