//! Images as planes: with their axes in the order `[.., channels, height, width]`, whatever their layout.

use super::layout::ImageLayout;
use crate::{
    ElementType, Result, Stream,
    tensor::{RawSpan, RawTensor, RawView},
};

/// The planes of a checked call, none of them empty.
#[derive(Clone, Copy)]
pub(crate) struct Planes<'a> {
    pub input: RawView<'a>,
    /// The pixels that are written.
    pub output: RawSpan<'a>,
    /// Down the rows, and along them.
    pub steps: [Step; 2],
}

/// How the taps move along one axis: tap `t` of output `o` lies on position `origin + o * stride + t`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub origin: i64,
    /// No more than the input's length.
    pub stride: usize,
    /// The positions from one element of the input to the next, with zeros between them. It is 1 unless
    /// the border is zeros too.
    pub dilation: usize,
}

impl From<i64> for Step {
    /// One position at a time, from this origin.
    fn from(origin: i64) -> Self {
        Self { origin, stride: 1, dilation: 1 }
    }
}

/// The permutation that makes planes of a tensor of this `rank`, which has `spatial` axes besides its
/// channels.
pub(crate) fn plane_order(layout: Option<ImageLayout>, rank: usize, spatial: usize) -> Vec<isize> {
    let mut order = Vec::from_iter(0..rank as isize);
    if layout == Some(ImageLayout::Interleaved) {
        order[rank - 1 - spatial..].rotate_right(1);
    }
    order
}

/// The permutation that takes the planes of images back to their layout.
pub(crate) fn image_order(layout: Option<ImageLayout>, rank: usize) -> Vec<isize> {
    let mut order = Vec::from_iter(0..rank as isize);
    if layout == Some(ImageLayout::Interleaved) {
        order[rank - 3..].rotate_left(1);
    }
    order
}

/// The height and the width of planes.
pub(crate) fn plane_size(view: &RawView<'_>) -> [usize; 2] {
    [2, 1].map(|nth| view.layout.shape()[view.layout.rank() - nth])
}

/// Scratch for planes, in either layout.
pub(crate) struct PlaneScratch {
    memory: RawTensor,
    order: Vec<isize>,
}

impl PlaneScratch {
    /// For as many planes as `model` has, of `size`, in the layout that it has.
    pub fn like(
        stream: &Stream,
        model: &RawView<'_>,
        element: ElementType,
        size: [usize; 2],
    ) -> Result<Self> {
        let is_interleaved = matches!(
            (model.layout.shape(), model.layout.strides()),
            ([.., (2..), _, _], [.., 1, _, _])
        );
        let layout = if is_interleaved { ImageLayout::Interleaved } else { ImageLayout::Planar };
        Self::new(stream, model, element, size, layout)
    }

    /// The same, in this layout.
    pub fn new(
        stream: &Stream,
        model: &RawView<'_>,
        element: ElementType,
        size: [usize; 2],
        layout: ImageLayout,
    ) -> Result<Self> {
        let rank = model.layout.rank();
        let mut shape = [&model.layout.shape()[..rank - 2], &size].concat();
        if layout == ImageLayout::Interleaved {
            shape[rank - 3..].rotate_left(1);
        }
        let memory = RawTensor::uninitialized(stream, "Filter", element, &shape)?;
        Ok(Self { memory, order: plane_order(Some(layout), rank, 2) })
    }

    /// A copy of `planes` in another type, in the layout that they have.
    pub fn cast(stream: &Stream, planes: RawView<'_>, element: ElementType) -> Result<Self> {
        let mut copy = Self::like(stream, &planes, element, plane_size(&planes))?;
        stream.cast_raw(planes, copy.span()?).map(|()| copy)
    }

    /// With its axes in the order of its layout.
    pub fn images(&mut self) -> RawSpan<'_> {
        self.memory.span()
    }

    pub fn span(&mut self) -> Result<RawSpan<'_>> {
        self.memory.span().permute(&self.order)
    }

    pub fn view(&self) -> Result<RawView<'_>> {
        self.memory.view().permute(&self.order)
    }
}
