//! Copies and fills between any layouts.

mod asynchronous;
mod plan;
pub(super) mod tiles;
pub(crate) mod transfer;

use crate::{
    DynSpan, DynTensor, DynView, Element, Result, Stream, Tensor, TensorSpan, TensorView,
    element::check_same_type,
    profiler,
    tensor::{Joint, RawSpan, RawTensor, RawView},
};
use plan::Move;
use selvedge_kernel::{Geometry, Kernel, offsets::LAUNCH_POSITIONS};

impl Stream {
    /// Copies each element of `from` to the same position of `to`. The two may have any strides.
    ///
    /// ```
    /// # let stream = selvedge::Device::emulated().stream()?;
    /// let matrix = stream.upload(&[1, 2, 3, 4, 5, 6], [2, 3])?;
    /// let mut transposed = stream.zeros::<i32>([3, 2])?;
    /// stream.copy(matrix.view().transpose(0, 1)?, &mut transposed)?;
    /// assert_eq!(stream.download(&transposed)?, [1, 4, 2, 5, 3, 6]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if the shapes differ; [`WrongDevice`](crate::Error::WrongDevice).
    pub fn copy<'a, 'b, T: Element>(
        &self,
        from: impl Into<TensorView<'a, T>>,
        to: impl Into<TensorSpan<'b, T>>,
    ) -> Result<()> {
        self.copy_dyn(from.into(), to.into())
    }

    /// As [`copy`](Self::copy), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`copy`](Self::copy), and [`Type`](crate::Error::Type) if the types differ.
    pub fn copy_dyn<'a, 'b>(
        &self,
        from: impl Into<DynView<'a>>,
        to: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        let (from, to) = (from.into().raw, to.into().raw);
        check_same_type("copy", "to", to.element, ("from", from.element))?;
        self.check_pair("copy", &from, &to)?;
        self.copy_raw(from, to)
    }

    /// Sets every element of `to`.
    ///
    /// # Errors
    /// [`WrongDevice`](crate::Error::WrongDevice).
    pub fn fill<'a, T: Element>(&self, value: T, to: impl Into<TensorSpan<'a, T>>) -> Result<()> {
        self.fill_dyn(value, to.into())
    }

    /// As [`fill`](Self::fill), for a type that is known at run time. The value may be of any type:
    /// an integer span takes it exactly, and a float span takes the nearest.
    ///
    /// # Errors
    /// As [`fill`](Self::fill), and [`Argument`](crate::Error::Argument) if the value is not one of
    /// an integer type, or overflows a float type.
    pub fn fill_dyn<'a, V: Element>(&self, value: V, to: impl Into<DynSpan<'a>>) -> Result<()> {
        let to = to.into().raw;
        self.check_device("fill", "to", to.device())?;
        // A conversion could change the bits of a NaN.
        if V::TYPE == to.element {
            return self.fill_raw(to, bytemuck::bytes_of(&value));
        }
        let bytes = value.to_scalar().bytes_as("fill", "value", to.element)?;
        self.fill_raw(to, &bytes[..to.element.size()])
    }

    /// A new dense tensor with the same shape and elements. It always copies.
    ///
    /// # Errors
    /// [`WrongDevice`](crate::Error::WrongDevice); [`OutOfMemory`](crate::Error::OutOfMemory);
    /// [`Shape`](crate::Error::Shape) if a broadcast view stands for 2^63 bytes or more.
    pub fn to_contiguous<'a, T: Element>(
        &self,
        from: impl Into<TensorView<'a, T>>,
    ) -> Result<Tensor<T>> {
        self.to_contiguous_dyn(from.into()).map(DynTensor::assume_typed)
    }

    /// As [`to_contiguous`](Self::to_contiguous), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`to_contiguous`](Self::to_contiguous).
    pub fn to_contiguous_dyn<'a>(&self, from: impl Into<DynView<'a>>) -> Result<DynTensor> {
        let from = from.into().raw;
        self.check_device("to_contiguous", "from", from.device())?;
        self.contiguous_raw("to_contiguous", from).map(DynTensor::from_raw)
    }

    /// Refuses a source and a destination on another device, or of different shapes.
    pub(crate) fn check_pair(
        &self,
        operation: &'static str,
        from: &RawView<'_>,
        to: &RawView<'_>,
    ) -> Result<()> {
        self.check_device(operation, "from", from.device())?;
        self.check_device(operation, "to", to.device())?;
        to.layout.expect_shape(operation, "to", from.layout.shape())
    }

    /// A dense copy.
    pub(crate) fn contiguous_raw(
        &self,
        operation: &'static str,
        from: RawView<'_>,
    ) -> Result<RawTensor> {
        let mut dense = RawTensor::shaped_like(self, operation, &from)?;
        self.copy_raw(from, dense.span())?;
        Ok(dense)
    }

    /// Copies between views of one shape and element type.
    pub(crate) fn copy_raw(&self, from: RawView<'_>, to: RawSpan<'_>) -> Result<()> {
        let _range = profiler::range("copy");
        debug_assert!(from.layout.shape() == to.layout.shape() && from.element == to.element);
        let dense = from.layout.is_contiguous() && to.layout.is_contiguous();
        if dense && (from.address | to.address).is_multiple_of(16) {
            let bytes = to.layout.len() * to.element.size();
            // SAFETY: both are dense and this large, and a span shares no element with a view.
            return unsafe { self.copy_bytes(from.read(), to.written(), bytes) };
        }
        self.move_bytes(Some(from), to, None)
    }

    /// Sets every element to the bytes of `value`.
    pub(crate) fn fill_raw(&self, to: RawSpan<'_>, value: &[u8]) -> Result<()> {
        let _range = profiler::range("fill");
        debug_assert_eq!(value.len(), to.element.size());
        if to.layout.is_contiguous() && value.iter().all(|&byte| byte == value[0]) {
            // SAFETY: it is dense, this large, and borrowed exclusively.
            return unsafe {
                self.set_bytes(to.written(), value[0], to.layout.len() * value.len())
            };
        }
        let pattern: [u8; 16] = std::array::from_fn(|byte| value[byte % value.len()]);
        self.move_bytes(None, to, Some(bytemuck::cast(pattern)))
    }

    /// Copies `from`, or without it repeats `pattern`.
    fn move_bytes(
        &self,
        from: Option<RawView<'_>>,
        to: RawSpan<'_>,
        pattern: Option<[u32; 4]>,
    ) -> Result<()> {
        if to.layout.is_empty() {
            return Ok(());
        }
        let joint = Joint::new([from.as_ref().unwrap_or(&to), &to], to.layout.rank());
        joint.for_each_part(LAUNCH_POSITIONS, &mut |part| {
            // SAFETY: a `Move` writes each position of its part once, and reads only vectors that
            // hold an element of the source.
            unsafe {
                match Move::new(part, to.element.size(), pattern)? {
                    Move::Rows(kernel, grid, params) => {
                        self.launch_move(kernel, grid, &params, from, to)
                    }
                    Move::Tiles(kernel, grid, params) => {
                        self.launch_move(kernel, grid, &params, from, to)
                    }
                    Move::Units(kernel, grid, params) => {
                        self.launch_move(kernel, grid, &params, from, to)
                    }
                }
            }
        })
    }

    /// # Safety
    /// As [`Launch::run`](crate::Launch::run), for a kernel that reads `from` and writes `to`.
    unsafe fn launch_move<P: Copy>(
        &self,
        kernel: &'static Kernel<P>,
        geometry: Geometry,
        params: &P,
        from: Option<RawView<'_>>,
        to: RawSpan<'_>,
    ) -> Result<()> {
        let mut launch = self.launch(kernel);
        if let Some(from) = from {
            launch.reads_raw(from);
        }
        launch.writes_raw(to);
        // SAFETY: the caller's promise.
        unsafe { launch.run(geometry, params) }
    }
}
