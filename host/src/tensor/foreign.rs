//! Views of memory that another library owns.

use super::{Layout, RawLayout, RawSpan, RawView, TensorSpan, TensorView, layout::check_shape};
use crate::{Device, Element, Error, Result, runtime::Allocation};
use std::{fmt, marker::PhantomData, ops::Deref, sync::Arc};

const NAME: &str = "ForeignTensor::new";

/// Device memory that another library owns, with a shape and strides. It lends views and spans as
/// a [`Tensor`](crate::Tensor) does, and frees nothing.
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
    allocation: Arc<Allocation>,
    layout: RawLayout,
    element: PhantomData<T>,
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
        let layout = checked_layout(pointer, size_of::<T>(), shape.as_ref(), strides.as_ref())?;
        Ok(Self { allocation: Allocation::foreign(device, pointer), layout, element: PhantomData })
    }

    fn raw(&self) -> RawView<'_> {
        let address = self.allocation.pointer::<T>().address();
        RawView { allocation: &self.allocation, address, element: T::TYPE, layout: self.layout }
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &Device {
        self.allocation.device()
    }

    /// Borrows it for reading.
    pub fn view(&self) -> TensorView<'_, T> {
        TensorView::from_raw(self.raw())
    }

    /// Borrows it for writing.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if two positions might share an element: each stride must step over
    /// all that the narrower ones reach.
    pub fn span(&mut self) -> Result<TensorSpan<'_, T>> {
        let moving = self.layout.axes().filter(|&(len, _)| len > 1);
        let mut axes: Vec<_> = moving.map(|(len, stride)| (stride.unsigned_abs(), len)).collect();
        axes.sort_unstable();
        let nest =
            |reach, (step, len): (usize, usize)| (step > reach).then(|| reach + step * (len - 1));
        if !self.layout.is_empty() && axes.into_iter().try_fold(0, nest).is_none() {
            let got = format!("of {:?}", self.layout);
            return Err(Error::shape("span", "self", got, "free of overlap with itself"));
        }
        Ok(TensorSpan::from_raw(RawSpan::new(self.raw())))
    }
}

fn checked_layout(
    pointer: u64,
    element_bytes: usize,
    shape: &[usize],
    strides: &[isize],
) -> Result<RawLayout> {
    check_shape(NAME, shape)?;
    let refusal = |needs| {
        Err(Error::shape(
            NAME,
            "strides",
            format!("{strides:?}"),
            format!("{needs} of shape {shape:?}"),
        ))
    };
    if strides.len() != shape.len() {
        return refusal("one for each axis");
    }
    if shape.contains(&0) {
        return RawLayout::contiguous(NAME, shape);
    }
    if pointer == 0 || !pointer.is_multiple_of(element_bytes as u64) {
        let needs = format!("a multiple of {element_bytes} other than zero");
        return Err(Error::argument(NAME, "pointer", format!("{pointer:#x}"), needs));
    }
    let (mut lowest, mut highest) = (i128::from(pointer), i128::from(pointer));
    for (&len, &stride) in shape.iter().zip(strides) {
        let reach = ((len - 1) as i128 * stride as i128).saturating_mul(element_bytes as i128);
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

impl<'a, T: Element> From<&'a ForeignTensor<T>> for TensorView<'a, T> {
    fn from(tensor: &'a ForeignTensor<T>) -> Self {
        tensor.view()
    }
}

impl<T: Element> Deref for ForeignTensor<T> {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        self.layout.queries()
    }
}

impl<T: Element> fmt::Debug for ForeignTensor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ForeignTensor<{}>({:?})", T::TYPE, self.layout)
    }
}
