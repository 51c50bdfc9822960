//! Reads indices of either width, and reports bad ones.
//!
//! A report names an index by its *ordinal*: its number in the row-major order of its tensor.

use selvedge_kernel::{Global, Plain, fault::FaultSink, unroll};

/// How an operation's indices are read, and where a bad one is reported.
///
/// A launch that takes it declares the sink's record among its accesses.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Indices {
    /// Takes the reports.
    pub sink: FaultSink,
    /// The length of the axis that they index.
    pub len: u64,
    /// Whether they are `i64` rather than `i32`.
    pub is_i64: bool,
    /// Whether an earlier kernel has reported the bad ones.
    pub reported: bool,
    /// Whether a report from that kernel cancels every update.
    pub all_or_nothing: bool,
}

impl Indices {
    #[inline(always)]
    pub(super) unsafe fn cancelled(&self) -> bool {
        self.all_or_nothing && self.sink.is_reported()
    }

    /// One branch on the width serves all `N`.
    #[inline(always)]
    pub(super) unsafe fn load<const N: usize, const STREAMING: bool>(
        &self,
        at: impl Fn(usize) -> Global<u8>,
    ) -> [i64; N] {
        let mut indices = [0; N];
        if self.is_i64 {
            unroll!(N, |i| indices[i] = read::<i64, STREAMING>(at(i)));
        } else {
            unroll!(N, |i| indices[i] = read::<i32, STREAMING>(at(i)).into());
        }
        indices
    }

    /// Loads the index again, so that the common path need not keep it in a register.
    #[inline(always)]
    pub(super) unsafe fn report(&self, ordinal: i64, at: Global<u8>) {
        if !self.reported {
            self.sink.report(ordinal as u64, self.load::<1, false>(|_| at)[0]);
        }
    }
}

/// Adds `len` to a negative index. One that is still negative wraps to a huge number, so the
/// result is below `len` only if the index is valid.
#[inline(always)]
pub fn resolve(index: i64, len: u64) -> u64 {
    (index as u64).wrapping_add(len & (index >> 63) as u64)
}

/// Reads an input. A `STREAMING` load leaves the cache to the output.
#[inline(always)]
pub unsafe fn read<T: Plain, const STREAMING: bool>(at: Global<u8>) -> T {
    if STREAMING { at.cast::<T>().load_streaming() } else { at.cast::<T>().load_readonly() }
}
