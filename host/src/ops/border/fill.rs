//! A border written in place, around a region of a larger image.

use super::frame::Frame;
use crate::{
    Border, DynSpan, Element, Error, ImageLayout, Region, Result, Stream, TensorSpan, profiler,
    tensor::RawSpan,
};
use std::ops::Range;

/// Writes a border around a region of a larger image, in place, for any element type.
///
/// ```
/// use selvedge::{Border, Device, FillBorder};
///
/// let stream = Device::emulated().stream()?;
/// let mut image = stream.upload(&[0i32, 0, 7, 8, 0, 0], [1, 6])?;
/// let fill = FillBorder::new([0, 0], [1, 2], Border::Replicate);
/// fill.run_in_place(&stream, &mut image, [0..1, 2..4])?;
/// assert_eq!(stream.download(&image)?, [0, 7, 7, 8, 8, 8]);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FillBorder(Frame);

impl FillBorder {
    /// Fills `rows`, which is `[top, bottom]`, and `columns`, which is `[left, right]`, corners
    /// included. An [`Undefined`](Border::Undefined) border is left as it is.
    pub fn new(rows: [usize; 2], columns: [usize; 2], border: Border) -> Self {
        Self(Frame { operation: "FillBorder", margins: [rows, columns], border, layout: None })
    }

    /// Which axes form the image. Tensors of rank 3 and up need this.
    #[must_use]
    pub fn layout(mut self, layout: ImageLayout) -> Self {
        self.0.layout = Some(layout);
        self
    }

    /// Fills the border around `region`, which is `[rows, columns]` or a filter's valid region, in
    /// each image of `data`. The region, and all that lies beyond the border, stay as they are.
    ///
    /// With dense rows this is one launch, whose work grows with the border and not with the
    /// region. Other layouts go through a dense copy. Constants that differ among more than four
    /// channels take a launch for each margin.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if `data` is no image in the layout named, if the region or its
    /// border is not inside it, or if the region has no pixel for the border to repeat;
    /// [`Argument`](Error::Argument) if the border's value does not suit;
    /// [`WrongDevice`](Error::WrongDevice); [`OutOfMemory`](Error::OutOfMemory).
    pub fn run_in_place<'a, T: Element>(
        &self,
        stream: &Stream,
        data: impl Into<TensorSpan<'a, T>>,
        region: impl Into<Region>,
    ) -> Result<()> {
        self.run_in_place_dyn(stream, data.into(), region)
    }

    /// As [`run_in_place`](Self::run_in_place), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`run_in_place`](Self::run_in_place).
    pub fn run_in_place_dyn<'a>(
        &self,
        stream: &Stream,
        data: impl Into<DynSpan<'a>>,
        region: impl Into<Region>,
    ) -> Result<()> {
        let Region { rows, columns } = region.into();
        self.run_raw(stream, data.into().raw, [rows, columns])
    }

    fn run_raw(&self, stream: &Stream, data: RawSpan<'_>, region: [Range<usize>; 2]) -> Result<()> {
        let _range = profiler::range(self.0.operation);
        let operation = self.0.operation;
        stream.check_device(operation, "data", data.device())?;
        let shape = self.0.image_shape("data", data.layout.shape())?;
        let size = [shape.height, shape.width];
        if region.iter().zip(size).any(|(range, len)| range.start > range.end || range.end > len) {
            let needs = format!("inside the {}x{} image", shape.height, shape.width);
            return Err(Error::shape(operation, "region", format!("{region:?}"), needs));
        }
        let space = [0, 1].map(|axis| [region[axis].start, size[axis] - region[axis].end]);
        let (mut image, mut frame) = (data.view(), data);
        for (axis, range) in region.into_iter().enumerate() {
            let [before, after] = self.0.margins[axis];
            if before > space[axis][0] || after > space[axis][1] {
                return Err(self
                    .0
                    .too_wide(&format!("within the space around the region, {space:?}")));
            }
            let axis = (shape.row_axis + axis) as isize;
            frame = frame.narrow(axis, range.start - before..range.end + after)?;
            image = image.narrow(axis, range)?;
        }
        self.0.write(stream, "region", image, frame, true)
    }
}
