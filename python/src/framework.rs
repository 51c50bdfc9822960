//! The Rust side of `selvedge._frameworks.Framework`, which says what each method does.

use crate::{element, error::Result, queue::Lifetime};
use pyo3::{intern, prelude::*, sync::PyOnceLock, types::PyTuple};
use selvedge::{ElementType, ForeignAllocator};
use std::ffi::c_void;

#[derive(Clone)]
pub struct Framework<'py>(Bound<'py, PyAny>);

type Object<'py> = Bound<'py, PyAny>;

impl<'py> Framework<'py> {
    pub fn of(array: &Object<'py>) -> PyResult<Self> {
        static FIND: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let find = FIND.import(array.py(), "selvedge._frameworks", "framework_of")?;
        find.call1((array.get_type(),)).map(Self)
    }

    /// The same for all of a framework's arrays, and never reused.
    pub fn id(&self) -> usize {
        self.0.as_ptr().addr()
    }

    pub fn accept(&self, array: &Object<'py>, is_output: bool) -> PyResult<Object<'py>> {
        self.0.call_method1(intern!(self.0.py(), "accept"), (array, is_output))
    }

    pub fn stream(&self, ordinal: usize) -> PyResult<Option<usize>> {
        self.0.call_method1(intern!(self.0.py(), "stream"), (ordinal,))?.extract()
    }

    pub fn stream_object(&self, ordinal: usize) -> PyResult<(Py<PyAny>, Lifetime)> {
        let (object, lifetime): (_, String) =
            self.0.call_method1("stream_object", (ordinal,))?.extract()?;
        Ok(match lifetime.as_str() {
            "process" => (object, Lifetime::Process),
            "object" => (object, Lifetime::Object),
            _ => (object, Lifetime::Call),
        })
    }

    pub fn keep(&self, array: &Object<'py>, stream: &Py<PyAny>) -> PyResult<bool> {
        self.0.call_method1(intern!(self.0.py(), "keep"), (array, stream))?.extract()
    }

    pub fn new_array(
        &self,
        shape: &[usize],
        element: ElementType,
        ordinal: Option<usize>,
        zeroed: bool,
    ) -> Result<Object<'py>> {
        let py = self.0.py();
        let arguments = (PyTuple::new(py, shape)?, element::name(element), ordinal, zeroed);
        Ok(self.0.call_method1(intern!(py, "new_array"), arguments)?)
    }

    pub fn finish(&self, result: Object<'py>, like: &Object<'py>) -> PyResult<Object<'py>> {
        self.0.call_method1(intern!(self.0.py(), "finish"), (result, like))
    }

    pub fn allocator(&self, ordinal: usize) -> Allocator {
        Allocator { framework: self.0.clone().unbind(), ordinal }
    }
}

/// A framework's allocator, for scratch.
pub struct Allocator {
    framework: Py<PyAny>,
    ordinal: usize,
}

// SAFETY: PyTorch's and CuPy's allocators keep blocks for each stream, and reuse them in its order.
unsafe impl ForeignAllocator for Allocator {
    fn allocate(&self, bytes: usize, stream: *mut c_void) -> Option<u64> {
        Python::try_attach(|py| {
            let arguments = (bytes, self.ordinal, stream.addr());
            let block = self.framework.bind(py).call_method1(intern!(py, "allocate"), arguments);
            block.and_then(|block| block.extract()).unwrap_or_else(|error| {
                error.write_unraisable(py, None);
                None
            })
        })?
    }

    unsafe fn free(&self, address: u64, _: usize, _: *mut c_void) {
        // It fails only as the interpreter ends, and then a leak does no harm.
        Python::try_attach(|py| {
            self.framework.bind(py).call_method1(intern!(py, "free"), (address,)).ok();
        });
    }
}
