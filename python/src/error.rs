//! selvedge's errors as Python's exceptions.

use pyo3::{
    exceptions::{PyIndexError, PyMemoryError, PyRuntimeError, PyTypeError, PyValueError},
    prelude::*,
};
use selvedge::Error;
use std::fmt::Display;

/// An exception. `?` makes one of either kind of error.
pub struct Raised(PyErr);

pub type Result<T> = std::result::Result<T, Raised>;

impl From<PyErr> for Raised {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Raised> for PyErr {
    fn from(Raised(error): Raised) -> Self {
        error
    }
}

impl From<Error> for Raised {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        Self(match error {
            Error::Index { .. } => PyIndexError::new_err(message),
            Error::Type { .. } => PyTypeError::new_err(message),
            Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
            Error::Argument { .. }
            | Error::Axis { .. }
            | Error::Shape { .. }
            | Error::WrongDevice { .. } => PyValueError::new_err(message),
            _ => PyRuntimeError::new_err(message),
        })
    }
}

/// An argument of an operation, for messages that read as selvedge's own do.
#[derive(Clone, Copy)]
pub struct Named {
    pub operation: &'static str,
    pub argument: &'static str,
}

impl Named {
    pub fn value_error(self, got: impl Display, needs: impl Display) -> Raised {
        PyValueError::new_err(format!("{self} is {got}, but must be {needs}")).into()
    }

    pub fn type_error(self, got: impl Display, needs: impl Display) -> Raised {
        PyTypeError::new_err(format!("{self} is {got}, but must be {needs}")).into()
    }

    /// Puts the argument's name before the message of a refusal that was made without it.
    pub fn explain(self, py: Python<'_>, error: impl Into<PyErr>) -> Raised {
        let error = error.into();
        let kind = error.get_type(py);
        // Other kinds may take other arguments, or be no refusal.
        let refusals = ["BufferError", "RuntimeError", "TypeError", "ValueError"];
        if !kind.name().is_ok_and(|name| refusals.iter().any(|&refusal| name == refusal)) {
            return error.into();
        }
        // PyTorch may add a C++ backtrace.
        let message = error.value(py).to_string();
        let cause = message.lines().next().unwrap_or_default();
        PyErr::from_type(kind, format!("{self} cannot be used: {cause}")).into()
    }
}

impl Display for Named {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: `{}`", self.operation, self.argument)
    }
}
