//! Calls back into Python from work that has released the GIL.

use pyo3::prelude::*;
use std::{mem, thread};

/// `None` once the interpreter is ending.
pub fn reattach<R>(work: impl FnOnce(Python<'_>) -> R) -> Option<R> {
    /// Before 3.14, Python ends a daemon thread that wants the GIL at exit by unwinding it. Our
    /// destructors would then run without the GIL, so the thread stops here, as 3.14 would stop it.
    struct Stop;
    impl Drop for Stop {
        fn drop(&mut self) {
            while !thread::panicking() {
                thread::park();
            }
        }
    }

    Python::try_attach(|py| {
        let stop = Stop;
        let value = work(py);
        mem::forget(stop);
        value
    })
}
