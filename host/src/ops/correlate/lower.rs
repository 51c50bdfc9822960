//! From views to the kernels' operands.

use super::problem::PerPlane;
use crate::{
    ElementType, MAX_RANK,
    tensor::{MergedAxes, RawView},
};
use selvedge_device::correlate::Operand;
use selvedge_kernel::{Global, offsets::OffsetCalculator};

/// Parts the planes' axes into that of the channels, if any, and those that number the images.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    /// The lengths of the planes' axes.
    pub lens: &'a [usize],
    pub channel_axis: Option<usize>,
}

impl Batch<'_> {
    /// For a view whose last `own_axes` are its rows and columns, or only its columns.
    pub fn operand(&self, view: &RawView<'_>, own_axes: usize) -> Operand {
        let (shape, rank) = (view.layout.shape(), view.layout.rank());
        let stride = |axis: usize| if shape[axis] > 1 { view.byte_stride(axis) } else { 0 };
        let mut planes = [0; MAX_RANK];
        for axis in 0..rank - own_axes {
            planes[self.lens.len() + own_axes - rank + axis] = stride(axis);
        }
        let images = (0..self.lens.len()).rev().filter(|&axis| Some(axis) != self.channel_axis);
        let images = MergedAxes::new(images.map(|axis| (self.lens[axis], [planes[axis]])));
        // An outer axis with no stride needs no division.
        let moving =
            images.iter().rposition(|&(_, strides)| strides != [0]).map_or(0, |last| last + 1);
        Operand {
            data: view.pointer(),
            fill: 0,
            images: OffsetCalculator::new(images[..moving].iter().copied()),
            channel_stride: self.channel_axis.map_or(0, |axis| planes[axis]),
            strides: [2, 1].map(|nth| if nth <= own_axes { stride(rank - nth) } else { 0 }),
            element: view.element,
        }
    }

    pub fn per_plane(&self, values: PerPlane<'_>, element: ElementType) -> Operand {
        match values {
            PerPlane::All(bytes) => filled(bytes, element),
            PerPlane::Each(view) => self.operand(&view, 0),
        }
    }

    /// For the factor along `axis`.
    pub fn factor(&self, factor: Option<RawView<'_>>, axis: usize) -> Operand {
        let Some(view) = factor else { return filled(1f64.to_le_bytes(), ElementType::F64) };
        let mut operand = self.operand(&view, 1);
        operand.strides.swap(axis, 1);
        operand
    }
}

fn filled(bytes: [u8; 8], element: ElementType) -> Operand {
    Operand {
        data: Global::at(0),
        fill: u64::from_le_bytes(std::array::from_fn(|i| bytes[i % element.size()])),
        images: OffsetCalculator::new([]),
        channel_stride: 0,
        strides: [0; 2],
        element,
    }
}
