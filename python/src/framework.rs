//! The Rust side of `selvedge._frameworks.Framework`, which says what each method does.

use crate::{callback::call, element, error::Result, queue::Lifetime};
use pyo3::{prelude::*, sync::PyOnceLock, types::PyTuple};
use selvedge::{ElementType, ForeignAllocator};
use std::ffi::c_void;

type Object<'py> = Bound<'py, PyAny>;

/// A framework's methods, bound once: looking each up would take as long as running it.
#[pyclass(frozen, module = "selvedge._native")]
#[derive(FromPyObject)]
pub struct Methods {
    accept: Py<PyAny>,
    stream: Py<PyAny>,
    stream_object: Py<PyAny>,
    keep: Py<PyAny>,
    allocate: Py<PyAny>,
    free: Py<PyAny>,
    new_array: Py<PyAny>,
    finish: Option<Py<PyAny>>,
    note_write: Py<PyAny>,
    is_immutable: bool,
}

#[pymethods]
impl Methods {
    #[new]
    fn new(framework: Self) -> Self {
        framework
    }
}

#[derive(Clone)]
pub struct Framework<'py>(Bound<'py, Methods>);

impl<'py> Framework<'py> {
    pub fn of(array: &Object<'py>) -> PyResult<Self> {
        static FIND: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let find = FIND.import(array.py(), "selvedge._frameworks", "methods_for")?;
        Ok(Self(find.call1((array.get_type(),))?.cast_into()?))
    }

    /// The same for all of a framework's arrays, and never reused.
    pub fn id(&self) -> usize {
        self.0.as_ptr().addr()
    }

    pub fn accept(&self, array: &Object<'py>, is_output: bool) -> PyResult<Object<'py>> {
        call(self.0.py(), &self.0.get().accept, (array, is_output))
    }

    pub fn stream(&self, ordinal: usize) -> PyResult<Option<usize>> {
        call(self.0.py(), &self.0.get().stream, (ordinal,))?.extract()
    }

    pub fn stream_object(&self, ordinal: usize) -> PyResult<(Py<PyAny>, Lifetime)> {
        let answer = call(self.0.py(), &self.0.get().stream_object, (ordinal,))?;
        let (object, lifetime): (_, String) = answer.extract()?;
        Ok(match lifetime.as_str() {
            "process" => (object, Lifetime::Process),
            "object" => (object, Lifetime::Object),
            _ => (object, Lifetime::Call),
        })
    }

    pub fn keep(&self, array: &Object<'py>, stream: &Py<PyAny>) -> PyResult<bool> {
        call(self.0.py(), &self.0.get().keep, (array, stream))?.extract()
    }

    pub fn new_array(
        &self,
        shape: &[usize],
        element: ElementType,
        ordinal: Option<usize>,
        zeroed: bool,
    ) -> Result<Object<'py>> {
        let py = self.0.py();
        let stride = |axis: usize| {
            shape[axis + 1..].iter().fold(1, |all: usize, &len| all.saturating_mul(len.max(1)))
        };
        let strides = PyTuple::new(py, (0..shape.len()).map(stride))?;
        let arguments =
            (PyTuple::new(py, shape)?, strides, element::name(element), ordinal, zeroed);
        Ok(call(py, &self.0.get().new_array, arguments)?)
    }

    pub fn finish(&self, result: Object<'py>, like: &Object<'py>) -> PyResult<Object<'py>> {
        match &self.0.get().finish {
            Some(finish) => call(self.0.py(), finish, (result, like)),
            None => Ok(result),
        }
    }

    pub fn note_write(&self, out: &Object<'py>) -> PyResult<()> {
        call(self.0.py(), &self.0.get().note_write, (out,)).map(drop)
    }

    pub fn is_immutable(&self) -> bool {
        self.0.get().is_immutable
    }

    pub fn allocator(&self, ordinal: usize) -> Allocator {
        Allocator { methods: self.0.clone().unbind(), ordinal }
    }
}

/// A framework's allocator, for scratch.
pub struct Allocator {
    methods: Py<Methods>,
    ordinal: usize,
}

// SAFETY: PyTorch's and CuPy's allocators keep blocks for each stream, and reuse them in its order.
unsafe impl ForeignAllocator for Allocator {
    fn allocate(&self, bytes: usize, stream: *mut c_void) -> Option<u64> {
        Python::try_attach(|py| {
            let block =
                call(py, &self.methods.get().allocate, (bytes, self.ordinal, stream.addr()));
            block.and_then(|block| block.extract()).unwrap_or_else(|error| {
                error.write_unraisable(py, None);
                None
            })
        })?
    }

    unsafe fn free(&self, address: u64, _: usize, _: *mut c_void) {
        // It fails only as the interpreter ends, and then a leak does no harm.
        Python::try_attach(|py| call(py, &self.methods.get().free, (address,)).is_ok());
    }
}
