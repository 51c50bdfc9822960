//! Recovery from a bad index.

use super::{DynSpan, TensorSpan};
use crate::{Element, Result, Stream};

impl Stream {
    /// Accepts these elements as they are, though an operation that met a bad index wrote them.
    /// They can be downloaded again, and no longer make later results faulty. A span with gaps
    /// clears a faulty view only if it covers all of it.
    ///
    /// It does not wait, and an error that a stream has yet to report is still reported.
    ///
    /// # Errors
    /// [`WrongDevice`](crate::Error::WrongDevice).
    pub fn clear_fault<'a, T: Element>(&self, tensor: impl Into<TensorSpan<'a, T>>) -> Result<()> {
        self.clear_fault_dyn(tensor.into())
    }

    /// As [`clear_fault`](Self::clear_fault), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`clear_fault`](Self::clear_fault).
    pub fn clear_fault_dyn<'a>(&self, tensor: impl Into<DynSpan<'a>>) -> Result<()> {
        let span = tensor.into();
        self.check_running("clear_fault")?;
        self.check_device("clear_fault", "tensor", span.device())?;
        span.raw.written().clear_taint();
        Ok(())
    }
}
