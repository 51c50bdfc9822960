//! Strided views of host memory.

use crate::{
    Element, ElementType, Error, Result,
    ops::copy::transfer::Unit,
    tensor::{MergedAxes, RawLayout, strided_layout},
};
use std::{fmt, marker::PhantomData, ops::Range, ptr};

/// Host memory with a shape and an element type, for a [`Tiler`](crate::Tiler) or a
/// [`Staging`](crate::Staging) to read. It may be a mapped file.
#[derive(Clone, Copy, Debug)]
pub struct HostView<'a> {
    pub(super) raw: RawHost,
    borrow: PhantomData<&'a [u8]>,
}

/// As a [`HostView`], for writing.
#[derive(Debug)]
pub struct HostSpan<'a> {
    pub(super) raw: RawHost,
    borrow: PhantomData<&'a mut [u8]>,
}

/// The elements are copied as bytes, so they need no alignment.
#[derive(Clone, Copy)]
pub(super) struct RawHost {
    first: *mut u8,
    pub layout: RawLayout,
    pub element: ElementType,
}

// SAFETY: it only names memory. The methods that touch that are `unsafe`.
unsafe impl Send for RawHost {}
// SAFETY: as for `Send`.
unsafe impl Sync for RawHost {}

impl<'a> HostView<'a> {
    /// `data` in row-major order.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if the shape is invalid or does not hold `data.len()` elements.
    pub fn new<T: Element>(data: &'a [T], shape: impl AsRef<[usize]>) -> Result<Self> {
        let bytes = ptr::from_ref(bytemuck::cast_slice::<T, u8>(data)).cast_mut();
        RawHost::dense("HostView", bytes, Unit::Elements, shape.as_ref(), T::TYPE).map(Self::of)
    }

    /// As [`new`](Self::new), from the bytes of the elements: little-endian, at any alignment.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn from_bytes(
        data: &'a [u8],
        shape: impl AsRef<[usize]>,
        element: ElementType,
    ) -> Result<Self> {
        let bytes = ptr::from_ref(data).cast_mut();
        RawHost::dense("HostView", bytes, Unit::Bytes, shape.as_ref(), element).map(Self::of)
    }

    /// From the address of the first element. Strides count elements, and may be negative or zero.
    ///
    /// # Safety
    /// Every element is initialised and readable for `'a`, and nothing writes it in that time.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if the shape is invalid, or the strides do not match it or reach
    /// outside the address space; [`Argument`](Error::Argument) if the pointer is null.
    pub unsafe fn from_raw_parts(
        pointer: *const u8,
        shape: impl AsRef<[usize]>,
        strides: impl AsRef<[isize]>,
        element: ElementType,
    ) -> Result<Self> {
        RawHost::strided("HostView", pointer.cast_mut(), shape.as_ref(), strides.as_ref(), element)
            .map(Self::of)
    }

    fn of(raw: RawHost) -> Self {
        Self { raw, borrow: PhantomData }
    }
}

impl<'a> HostSpan<'a> {
    /// As [`HostView::new`].
    ///
    /// # Errors
    /// As [`HostView::new`].
    pub fn new<T: Element>(data: &'a mut [T], shape: impl AsRef<[usize]>) -> Result<Self> {
        let bytes = bytemuck::cast_slice_mut::<T, u8>(data);
        RawHost::dense("HostSpan", bytes, Unit::Elements, shape.as_ref(), T::TYPE).map(Self::of)
    }

    /// As [`HostView::from_bytes`].
    ///
    /// # Errors
    /// As [`HostView::new`].
    pub fn from_bytes(
        data: &'a mut [u8],
        shape: impl AsRef<[usize]>,
        element: ElementType,
    ) -> Result<Self> {
        RawHost::dense("HostSpan", data, Unit::Bytes, shape.as_ref(), element).map(Self::of)
    }

    /// As [`HostView::from_raw_parts`].
    ///
    /// # Safety
    /// Every element is writable for `'a`, and nothing else reads or writes it in that time.
    ///
    /// # Errors
    /// As [`HostView::from_raw_parts`], and [`Shape`](Error::Shape) if two positions might share
    /// an element.
    pub unsafe fn from_raw_parts(
        pointer: *mut u8,
        shape: impl AsRef<[usize]>,
        strides: impl AsRef<[isize]>,
        element: ElementType,
    ) -> Result<Self> {
        let raw = RawHost::strided("HostSpan", pointer, shape.as_ref(), strides.as_ref(), element)?;
        raw.layout.check_no_overlap("HostSpan").map(|()| Self::of(raw))
    }

    fn of(raw: RawHost) -> Self {
        Self { raw, borrow: PhantomData }
    }
}

impl RawHost {
    fn dense(
        operation: &'static str,
        bytes: *mut [u8],
        unit: Unit,
        shape: &[usize],
        element: ElementType,
    ) -> Result<Self> {
        let layout = RawLayout::contiguous(operation, shape)?;
        unit.check_size(operation, bytes.len(), &layout, element)?;
        Ok(Self { first: bytes.cast(), layout, element })
    }

    fn strided(
        operation: &'static str,
        first: *mut u8,
        shape: &[usize],
        strides: &[isize],
        element: ElementType,
    ) -> Result<Self> {
        if first.is_null() && !shape.contains(&0) {
            return Err(Error::argument(operation, "pointer", "null", "the address of an element"));
        }
        let layout = strided_layout(operation, first.addr() as u64, element, shape, strides)?;
        Ok(Self { first, layout, element })
    }

    /// `range` is inside the axis.
    pub fn narrow(self, axis: usize, range: Range<usize>) -> Self {
        self.with_axis(axis, range.start, (range.len(), self.layout.strides()[axis]))
    }

    /// The axis is not empty.
    pub fn flip(self, axis: usize) -> Self {
        let len = self.layout.shape()[axis];
        self.with_axis(axis, len - 1, (len, -self.layout.strides()[axis]))
    }

    /// `order` holds each axis once.
    pub fn permute(self, order: &[usize]) -> Self {
        let (shape, strides) = (self.layout.shape(), self.layout.strides());
        let layout = RawLayout::from_axes(order.iter().map(|&axis| (shape[axis], strides[axis])));
        Self { layout, ..self }
    }

    fn with_axis(self, axis: usize, first: usize, replacement: (usize, isize)) -> Self {
        let offset = first as isize * self.layout.strides()[axis] * self.element.size() as isize;
        let axes = self.layout.axes().enumerate();
        let axes = axes.map(|(other, own)| if other == axis { replacement } else { own });
        let first = self.first.wrapping_offset(offset);
        Self { first, layout: RawLayout::from_axes(axes), ..self }
    }

    /// Fills `dense` with the elements from the `start`th on, in row-major order.
    ///
    /// # Safety
    /// There are so many elements, and they are readable.
    pub unsafe fn read(&self, start: usize, dense: &mut [u8]) {
        let (bytes, dense) = (dense.len(), dense.as_mut_ptr());
        // SAFETY: the caller's promise, and each piece lies inside `dense`.
        self.for_each_piece(start, bytes, |own, at, len| unsafe {
            dense.add(at).copy_from_nonoverlapping(own, len);
        });
    }

    /// The reverse of [`read`](Self::read).
    ///
    /// # Safety
    /// There are so many elements, and nothing else is reading or writing them.
    pub unsafe fn write(&self, start: usize, dense: &[u8]) {
        // SAFETY: the caller's promise, and each piece lies inside `dense`.
        self.for_each_piece(start, dense.len(), |own, at, len| unsafe {
            own.copy_from_nonoverlapping(dense.as_ptr().add(at), len);
        });
    }

    /// Visits the contiguous pieces of so many bytes of elements: each one's address, how many bytes
    /// came before it, and its length.
    fn for_each_piece(&self, start: usize, bytes: usize, visit: impl Fn(*mut u8, usize, usize)) {
        let size = self.element.size();
        let axes = self.layout.axes().rev();
        let axes = MergedAxes::new(axes.map(|(len, stride)| (len, [stride as i64 * size as i64])));
        let (row_len, [step]) = axes.first().copied().unwrap_or((1, [size as i64]));
        let (mut position, end) = (start, start + bytes / size);
        while position < end {
            let (mut rest, mut offset) = (position, 0);
            for &(len, [stride]) in axes.iter() {
                (offset, rest) = (offset + (rest % len) as i64 * stride, rest / len);
            }
            let (row, at) =
                (self.first.wrapping_offset(offset as isize), (position - start) * size);
            let len = (row_len - position % row_len).min(end - position);
            // With a constant size, a copy is one instruction and not a call.
            let singly = |size: usize| {
                for i in 0..len {
                    visit(row.wrapping_offset(i as isize * step as isize), at + i * size, size);
                }
            };
            match size {
                _ if step == size as i64 => visit(row, at, len * size),
                1 => singly(1),
                2 => singly(2),
                4 => singly(4),
                _ => singly(size),
            }
            position += len;
        }
    }
}

impl fmt::Debug for RawHost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {:?}", self.element, self.layout)
    }
}
