//! Device pointers, for other libraries.

use super::{
    DynSharedTensor, DynSpan, DynTensor, DynView, SharedTensor, Tensor, TensorSpan, TensorView,
};
use crate::{Element, Result, Stream, runtime::Access};

macro_rules! device_pointer {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<$($generics)*> $type {
            /// The address of the first element, as a `CUdeviceptr`. On the emulator it is a host
            /// address. Streams know of work done through it only inside [`Stream::lend`] or
            /// [`Stream::lend_mut`].
            pub fn device_pointer(&self) -> u64 {
                DynView::from(self).raw.address
            }
        }
    )*};
}
device_pointer! {
    [T: Element] Tensor<T>;
    [T: Element] TensorSpan<'_, T>;
    [T: Element] TensorView<'_, T>;
    [T: Element] SharedTensor<T>;
    [] DynTensor;
    [] DynSpan<'_>;
    [] DynView<'_>;
    [] DynSharedTensor;
}

impl Stream {
    /// Lets another library read a view. `work` gets its device pointer, and puts its work on
    /// [this stream](Self::as_raw). That work is ordered as an operation would be: after earlier
    /// writes, and before later ones or the freeing of the tensor. The device's context is current
    /// while `work` runs.
    ///
    /// Calls nest. If the view is [faulty](crate::Error::Index), so is every span of this device
    /// that is lent at the same time on this stream or this thread, and all that is computed
    /// meanwhile from or into a [`ForeignTensor`](crate::ForeignTensor) there.
    ///
    /// # Errors
    /// [`WrongDevice`](crate::Error::WrongDevice); [`Argument`](crate::Error::Argument) in
    /// a plan or a capture of selvedge's own; [`Driver`](crate::Error::Driver).
    pub fn lend<'a, T: Element, R>(
        &self,
        view: impl Into<TensorView<'a, T>>,
        work: impl FnOnce(u64) -> R,
    ) -> Result<R> {
        self.lend_dyn(view.into(), work)
    }

    /// As [`lend`](Self::lend), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`lend`](Self::lend).
    pub fn lend_dyn<'a, R>(
        &self,
        view: impl Into<DynView<'a>>,
        work: impl FnOnce(u64) -> R,
    ) -> Result<R> {
        self.around("lend", view.into().raw.read(), work)
    }

    /// As [`lend`](Self::lend), for work that also writes. A graph that reads these elements is not
    /// ordered against it if another thread replays it while `work` runs.
    ///
    /// # Errors
    /// As [`lend`](Self::lend).
    pub fn lend_mut<'a, T: Element, R>(
        &self,
        span: impl Into<TensorSpan<'a, T>>,
        work: impl FnOnce(u64) -> R,
    ) -> Result<R> {
        self.lend_mut_dyn(span.into(), work)
    }

    /// As [`lend_mut`](Self::lend_mut), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`lend`](Self::lend).
    pub fn lend_mut_dyn<'a, R>(
        &self,
        span: impl Into<DynSpan<'a>>,
        work: impl FnOnce(u64) -> R,
    ) -> Result<R> {
        self.around("lend_mut", span.into().raw.updated(), work)
    }

    fn around<R>(
        &self,
        operation: &'static str,
        view: Access<'_>,
        work: impl FnOnce(u64) -> R,
    ) -> Result<R> {
        let (mut work, mut result) = (Some(work), None);
        self.lend_raw(operation, view, &mut || {
            result = work.take().map(|work| work(view.address))
        })?;
        Ok(result.expect("a loan that succeeds has run its work"))
    }
}
