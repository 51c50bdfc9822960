//! The public operation.

use super::erased::Erased;
use crate::{
    Border, DynSpan, DynTensor, DynView, Filter, ImageLayout, MapInputs, MapOutputs, MapResults,
    Region, Result, Stream,
    ops::map::{raw_inputs, raw_outputs, spans, typed, views},
};
use selvedge_kernel::{Fused, map::Bits};
use std::{borrow::Borrow, fmt, marker::PhantomData};

/// Filters with your own closures before and after their taps, in one launch. Nothing in between is
/// written to memory. The closures come from [`selvedge_kernel::fused!`], and the taps from [`Filter`]s.
///
/// `I` is the element type of its inputs, and `O` of its outputs. `S` is the type of the scalar arguments
/// that it still needs [to be given](Self::with). Each is a number or a tuple.
///
/// ```
/// use selvedge::{Border, Device, Filter, FusedFilter};
///
/// // For a GPU, this stands in a crate of kernels.
/// selvedge_kernel::fused! {
///     fn brighter_than_around(grey: u8; margin: f32) -> u8 {
///         epilogue(mean: f32) {
///             if f32::from(grey) > mean + margin { 255 } else { 0 }
///         }
///     }
/// }
///
/// let stream = Device::emulated().stream()?;
/// let image = stream.upload(&[10u8, 40, 10, 200, 210, 200], [1, 6])?;
/// let spots = FusedFilter::new(&brighter_than_around, [Filter::box_blur([1, 3])?])?
///     .border(Border::Replicate)
///     .with(10.0);
/// assert_eq!(stream.download(&spots.apply(&stream, &image)?)?, [0, 255, 0, 255, 0, 0]);
/// assert_eq!(stream.download(&spots.mean().apply(&stream, &image)?)?, [85.0]);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[must_use]
pub struct FusedFilter<I, O, S = ()> {
    pub(super) erased: Erased,
    /// The bits of `S`, unless there are no more scalars to give.
    bits_of: Option<fn(S) -> Bits>,
    types: PhantomData<fn(I) -> O>,
}

impl<I, O, S> FusedFilter<I, O, S> {
    /// From its closures, and a filter for each argument of their epilogue. Those may differ in size.
    ///
    /// Each gives its taps, anchor, flip, gain and delta, so that its sums are what it would make of the
    /// planes in `f32`. Gains and deltas for each channel apply to the planes. They must agree in their
    /// border and layouts, which this starts with.
    ///
    /// # Errors
    /// [`Argument`](crate::Error::Argument) if there are too few filters or too many, or they disagree; if one has
    /// a stride, goes [`along`](Filter::along) an axis or forces a [`method`](Filter::method); or if its
    /// anchor, gains or deltas do not suit.
    pub fn new(
        closures: &Fused<I, O, S>,
        filters: impl IntoIterator<Item: Borrow<Filter>>,
    ) -> Result<Self> {
        let filters = Vec::from_iter(filters);
        let erased =
            Erased::new(closures.kernels(), &Vec::from_iter(filters.iter().map(Borrow::borrow)))?;
        Ok(Self { erased, bits_of: closures.bits_of(), types: PhantomData })
    }

    /// The same filter with its scalar arguments: one number, or a tuple of several. It is cheap enough to
    /// call for each run.
    pub fn with(&self, scalars: S) -> FusedFilter<I, O> {
        let scalars = self.bits_of.map_or(self.erased.scalars, |bits_of| bits_of(scalars));
        FusedFilter {
            erased: Erased { scalars, ..self.erased.clone() },
            bits_of: None,
            types: PhantomData,
        }
    }

    /// How the inputs continue past their edges. A constant is a pixel of each input, and so goes through
    /// the prologue.
    pub fn border(mut self, border: Border) -> Self {
        self.erased.border = border;
        self
    }

    /// Which axes of the inputs form an image. Tensors of rank 3 and up need this.
    ///
    /// | The closure's pixel | `Planar` | `Interleaved` |
    /// |---|---|---|
    /// | `T` | `[.., height, width]` | `[.., height, width, 1]` |
    /// | `[T; N]` | `[.., N, height, width]` | `[.., height, width, N]` |
    pub fn layout(mut self, layout: ImageLayout) -> Self {
        self.erased.layout = Some(layout);
        self
    }

    /// The same for the outputs. The default is that of the inputs.
    pub fn output_layout(mut self, layout: ImageLayout) -> Self {
        self.erased.output_layout = Some(layout);
        self
    }

    /// The height and width that all its taps cover together.
    pub fn size(&self) -> [usize; 2] {
        self.erased.taps.size()
    }

    /// The shape of each output, for a first input of this shape.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if that is no image of the closure's pixels in the layout named;
    /// [`Argument`](crate::Error::Argument) if a pixel is an array, and has no layout.
    pub fn output_shapes(&self, input: impl AsRef<[usize]>) -> Result<Vec<Vec<usize>>> {
        let batch = self.erased.batch(input.as_ref())?;
        Ok(self.erased.outputs()?.map(|output| output.shape(&batch)).collect())
    }

    /// The pixels of each output that are written, for a first input of this shape: all of them, unless the
    /// border is [`Undefined`](Border::Undefined). Then they are those for which every set of taps lies in
    /// the image.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape), as for [`output_shapes`](Self::output_shapes).
    pub fn valid_region(&self, input: impl AsRef<[usize]>) -> Result<Region> {
        Ok(self.erased.region(self.erased.batch(input.as_ref())?.size))
    }
}

impl<I, O> FusedFilter<I, O> {
    /// Filters `inputs` into `outputs`. Each is a tensor or a tuple of them, of the same images, with any
    /// strides. It is one launch, and takes no device memory but a table of long taps.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if the tensors differ in their images, one has other channels than the closure's
    /// pixel, or an image has over 2²⁸ rows or columns; [`Argument`](crate::Error::Argument) if the planes and taps
    /// take more shared memory than the device has, or the border's value does not suit an input;
    /// [`WrongDevice`](crate::Error::WrongDevice); [`OutOfMemory`](crate::Error::OutOfMemory); [`Kernel`](crate::Error::Kernel) if a
    /// closure panics on the emulator.
    pub fn run<'a, 'b>(
        &self,
        stream: &Stream,
        inputs: impl MapInputs<'a, I>,
        outputs: impl MapOutputs<'b, O>,
    ) -> Result<()> {
        self.erased.run(stream, &raw_inputs(inputs), &raw_outputs(outputs))
    }

    /// As [`run`](Self::run), for tensors whose types are known at run time.
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Type`](crate::Error::Type) if a tensor is not of the closure's type, or
    /// [`Argument`](crate::Error::Argument) if there are too few or too many.
    pub fn run_dyn(
        &self,
        stream: &Stream,
        inputs: &[DynView<'_>],
        outputs: &mut [DynSpan<'_>],
    ) -> Result<()> {
        self.erased.run(stream, &views(inputs), &spans(outputs))
    }

    /// As [`run`](Self::run), into new dense tensors, which hold zeros outside the valid region.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn apply<'a>(&self, stream: &Stream, inputs: impl MapInputs<'a, I>) -> Result<O::Tensors>
    where
        O: MapResults,
    {
        self.erased.apply(stream, &raw_inputs(inputs)).map(typed::<O>)
    }

    /// As [`apply`](Self::apply), for tensors whose types are known at run time. It gives one tensor for each
    /// output.
    ///
    /// # Errors
    /// As [`run_dyn`](Self::run_dyn).
    pub fn apply_dyn(&self, stream: &Stream, inputs: &[DynView<'_>]) -> Result<Vec<DynTensor>> {
        self.erased.apply(stream, &views(inputs))
    }
}

impl<I, O, S> Clone for FusedFilter<I, O, S> {
    fn clone(&self) -> Self {
        Self { erased: self.erased.clone(), ..*self }
    }
}

impl<I, O, S> fmt::Debug for FusedFilter<I, O, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Erased { kernels, taps, border, layout, output_layout, .. } = &self.erased;
        f.debug_struct("FusedFilter")
            .field("closures", &kernels.name)
            .field("size", &taps.size())
            .field("border", border)
            .field("layout", layout)
            .field("output_layout", output_layout)
            .finish_non_exhaustive()
    }
}
