//! Views of memory that another library owns.

use super::{
    DynSpan, DynView, RawLayout, RawSpan, RawTensor, TensorSpan, TensorView,
    fronts::{fronts, lends},
    layout::check_shape,
};
use crate::{Device, Element, ElementType, Error, Result, runtime::Allocation};
use std::{marker::PhantomData, ops::Deref};

const NAME: &str = "ForeignTensor::new";

/// Device memory that another library owns, with a shape and strides. It lends views and spans as
/// a [`Tensor`](crate::Tensor) does. It frees nothing, but can [keep an owner](Self::with_owner) that
/// does.
///
/// ```
/// # use selvedge::{Device, ForeignTensor};
/// let stream = Device::emulated().stream()?;
/// let theirs = stream.upload(&[1, 2, 3, 4, 5, 6], [6])?;
/// // SAFETY: the upload has finished, and `theirs` outlives the download.
/// let columns = unsafe { ForeignTensor::<i32>::new(stream.device(), theirs.device_pointer(), [2, 3], [1, 2])? };
/// assert_eq!(stream.download(&columns)?, [1, 3, 5, 2, 4, 6]);
/// # Ok::<(), selvedge::Error>(())
/// ```
pub struct ForeignTensor<T: Element> {
    raw: RawForeign,
    element: PhantomData<T>,
}

/// A [`ForeignTensor`] whose element type is known at run time.
pub struct DynForeignTensor {
    raw: RawForeign,
}

/// Foreign memory without its element type.
pub(crate) struct RawForeign {
    /// It may overlap itself.
    tensor: RawTensor,
    is_read_only: bool,
}

impl<T: Element> ForeignTensor<T> {
    /// `pointer` is the `CUdeviceptr` of the first element, or on the emulator a host address.
    /// Strides count elements, and may be negative or zero.
    ///
    /// # Safety
    /// Until this value is dropped, with every graph that captured it, and all work given on it has
    /// finished:
    /// - The memory from the lowest element to the highest, widened to multiples of 16 bytes at
    ///   both ends, stays allocated for this device's primary context. `cuMemAlloc` and the
    ///   allocators built on it see to the widening. No byte outside an element is changed.
    ///   An [owner](Self::with_owner) that holds the memory is kept for that long.
    /// - The elements are initialised, and writable if [`span`](Self::span) is called.
    /// - Other work on the elements, through another `ForeignTensor` too, is ordered against that
    ///   work unless both only read. Using one stream for both does it. No operation is given the
    ///   same element as an output and under a second name.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if the shape is invalid, or the strides do not match it or reach
    /// outside the address space; [`Argument`](Error::Argument) if the pointer is null or
    /// misaligned.
    pub unsafe fn new(
        device: &Device,
        pointer: u64,
        shape: impl AsRef<[usize]>,
        strides: impl AsRef<[isize]>,
    ) -> Result<Self> {
        RawForeign::new(device, pointer, shape.as_ref(), strides.as_ref(), T::TYPE)
            .map(Self::from_raw)
    }
}

impl DynForeignTensor {
    /// As [`ForeignTensor::new`], of a type that is known at run time.
    ///
    /// # Safety
    /// As [`ForeignTensor::new`].
    ///
    /// # Errors
    /// As [`ForeignTensor::new`].
    pub unsafe fn new(
        device: &Device,
        pointer: u64,
        shape: impl AsRef<[usize]>,
        strides: impl AsRef<[isize]>,
        element: ElementType,
    ) -> Result<Self> {
        RawForeign::new(device, pointer, shape.as_ref(), strides.as_ref(), element)
            .map(Self::from_raw)
    }
}

fronts!(ForeignTensor, DynForeignTensor: RawForeign);

macro_rules! foreign {
    ([$($generics:tt)*] $foreign:ty, $view:ty, $span:ty) => {
        impl<$($generics)*> $foreign {
            /// Keeps `owner` until this value is dropped, with every graph that captured it, and
            /// all work given on it has finished. Pass whatever frees the memory when it is dropped.
            ///
            /// Nothing waits for that. If work is still running, the owner is dropped by a later
            /// call that finds it finished: a wait for the stream that ran it, or for one of its
            /// events or transfers, or the drop of other owned memory that this stream was using.
            /// That may be on any thread, and no lock of selvedge's is then held. If the device
            /// fails, the owner leaks.
            #[must_use]
            pub fn with_owner(self, owner: impl Send + 'static) -> Self {
                self.raw.allocation.add_owner(Box::new(owner));
                self
            }

            /// Makes [`span`](Self::span) fail from now on, for memory that must not be written.
            /// A graph that captured a write before then still makes it.
            #[must_use]
            pub fn into_read_only(mut self) -> Self {
                self.raw.is_read_only = true;
                self
            }

            /// Whether it was [made read-only](Self::into_read_only).
            pub fn is_read_only(&self) -> bool {
                self.raw.is_read_only
            }

            /// Borrows it for reading.
            pub fn view(&self) -> $view {
                <$view>::from_raw(self.raw.view())
            }

            /// Borrows it for writing.
            ///
            /// # Errors
            /// [`Argument`](Error::Argument) if it is read-only; [`Shape`](Error::Shape) if two
            /// positions might share an element: each stride must step over all that the narrower
            /// ones reach.
            pub fn span(&mut self) -> Result<$span> {
                self.raw.checked_span().map(<$span>::from_raw)
            }
        }
    };
}
foreign!([T: Element] ForeignTensor<T>, TensorView<'_, T>, TensorSpan<'_, T>);
foreign!([] DynForeignTensor, DynView<'_>, DynSpan<'_>);

lends!([] ForeignTensor, DynForeignTensor => view: TensorView, DynView);

impl RawForeign {
    fn new(
        device: &Device,
        pointer: u64,
        shape: &[usize],
        strides: &[isize],
        element: ElementType,
    ) -> Result<Self> {
        let is_valid = pointer != 0 && pointer.is_multiple_of(element.size() as u64);
        if !is_valid && !shape.contains(&0) {
            let needs = format!("a multiple of {} other than zero", element.size());
            return Err(Error::argument(NAME, "pointer", format!("{pointer:#x}"), needs));
        }
        let layout = strided_layout(NAME, pointer, element, shape, strides)?;
        let tensor = RawTensor::new(Allocation::foreign(device, pointer), element, layout);
        Ok(Self { tensor, is_read_only: false })
    }

    fn checked_span(&mut self) -> Result<RawSpan<'_>> {
        if self.is_read_only {
            let got = format!("read-only memory of type {}", self.element);
            return Err(Error::argument("span", "self", got, "writable, to be an output"));
        }
        self.layout.check_no_overlap("span")?;
        Ok(self.tensor.span())
    }
}

impl Deref for RawForeign {
    type Target = RawTensor;

    fn deref(&self) -> &RawTensor {
        &self.tensor
    }
}

/// The layout of memory that someone else describes, on the device or the host, if it is possible.
pub(crate) fn strided_layout(
    operation: &'static str,
    pointer: u64,
    element: ElementType,
    shape: &[usize],
    strides: &[isize],
) -> Result<RawLayout> {
    check_shape(operation, shape)?;
    let refusal = |needs| {
        Err(Error::shape(
            operation,
            "strides",
            format!("{strides:?}"),
            format!("{needs} of shape {shape:?}"),
        ))
    };
    if strides.len() != shape.len() {
        return refusal("one for each axis");
    }
    if shape.contains(&0) {
        return RawLayout::contiguous(operation, shape);
    }
    let (mut lowest, mut highest) = (i128::from(pointer), i128::from(pointer));
    for (&len, &stride) in shape.iter().zip(strides) {
        let reach = ((len - 1) as i128 * stride as i128).saturating_mul(element.size() as i128);
        let end = if reach < 0 { &mut lowest } else { &mut highest };
        *end = end.saturating_add(reach);
    }
    if lowest <= 0 || highest >= 1 << 62 {
        return refusal("inside the address space for every element");
    }
    // The stride of an axis of length 1 can be anything, and must not overflow later arithmetic.
    let axes =
        shape.iter().zip(strides).map(|(&len, &stride)| (len, if len == 1 { 1 } else { stride }));
    Ok(RawLayout::from_axes(axes))
}
