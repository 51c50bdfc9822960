//! Names each operation's work for NVIDIA's profilers, with the `nvtx` feature.

use std::marker::PhantomData;

#[cfg(feature = "nvtx")]
thread_local! {
    /// How many ranges this thread holds. An operation that calls others shows as one.
    static DEPTH: std::cell::Cell<u32> = const { std::cell::Cell::new(0) };
}

/// An NVTX range, which ends as this is dropped, on the thread where it began.
#[must_use]
pub(crate) struct Range(PhantomData<*const ()>);

#[inline]
pub(crate) fn range(_operation: &str) -> Range {
    #[cfg(feature = "nvtx")]
    if DEPTH.replace(DEPTH.get() + 1) == 0 {
        nvtx::range_push!("selvedge::{_operation}");
    }
    Range(PhantomData)
}

#[cfg(feature = "nvtx")]
impl Drop for Range {
    fn drop(&mut self) {
        if DEPTH.replace(DEPTH.get() - 1) == 1 {
            nvtx::range_pop!();
        }
    }
}
