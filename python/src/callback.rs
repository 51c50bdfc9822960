//! Calls back into Python, in a way that a daemon thread may be ended in.

use pyo3::{ffi::PyObject, prelude::*, types::PyTuple};
use std::{mem, ptr, thread};

unsafe extern "C-unwind" {
    /// PyO3 declares it as never unwinding.
    fn PyObject_Call(
        function: *mut PyObject,
        arguments: *mut PyObject,
        keywords: *mut PyObject,
    ) -> *mut PyObject;
}

/// Before 3.14, Python ends a daemon thread that wants the GIL at exit by unwinding it. Our destructors
/// would then run without the GIL, so the thread stops here, as 3.14 would stop it.
struct Stop;

impl Drop for Stop {
    fn drop(&mut self) {
        loop {
            thread::park();
        }
    }
}

/// As `call1`.
pub fn call<'py>(
    py: Python<'py>,
    function: &Py<PyAny>,
    arguments: impl IntoPyObject<'py, Output = Bound<'py, PyTuple>>,
) -> PyResult<Bound<'py, PyAny>> {
    let arguments = arguments.into_pyobject(py).map_err(Into::into)?;
    let stop = Stop;
    // SAFETY: the GIL is held, both objects are alive, and the result is a new reference or null.
    unsafe {
        let result = PyObject_Call(function.as_ptr(), arguments.as_ptr(), ptr::null_mut());
        mem::forget(stop);
        Bound::from_owned_ptr_or_err(py, result)
    }
}
