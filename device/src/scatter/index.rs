//! Reads and checks indices of either width.

use crate::{
    arch::{Global, Plain},
    fault::FaultSink,
    unroll,
};

/// How an operation's indices are read, and where a bad one is reported.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Indices {
    /// Takes the reports.
    pub sink: FaultSink,
    /// The length of the axis that they index.
    pub len: u64,
    /// Whether they are `i64` rather than `i32`.
    pub wide: bool,
    /// Whether an earlier kernel has reported the bad ones.
    pub checked: bool,
    /// Whether a report from that kernel cancels every update.
    pub all_or_nothing: bool,
}

impl Indices {
    #[inline(always)]
    pub(super) unsafe fn cancelled(&self) -> bool {
        self.all_or_nothing && self.sink.is_reported()
    }

    /// One branch on the width serves the whole batch.
    #[inline(always)]
    pub(super) unsafe fn load<const N: usize, const ONCE: bool>(
        &self,
        at: impl Fn(usize) -> Global<u8>,
    ) -> [i64; N] {
        let mut indices = [0; N];
        if self.wide {
            unroll!(N, |i| indices[i] = read::<i64, ONCE>(at(i)));
        } else {
            unroll!(N, |i| indices[i] = read::<i32, ONCE>(at(i)).into());
        }
        indices
    }

    #[inline(always)]
    pub(super) unsafe fn report(&self, position: i64, at: Global<u8>) {
        if !self.checked {
            self.sink.report(position as u64, self.load::<1, false>(|_| at)[0]);
        }
    }
}

/// Counts a negative index from the end. The result is below `len` only if the index is valid.
#[inline(always)]
pub fn resolve(index: i64, len: u64) -> u64 {
    (index as u64).wrapping_add(len & (index >> 63) as u64)
}

/// Reads an input. What is read only `ONCE` should not push the output from the cache.
#[inline(always)]
pub unsafe fn read<T: Plain, const ONCE: bool>(at: Global<u8>) -> T {
    if ONCE { at.cast::<T>().load_streaming() } else { at.cast::<T>().load_readonly() }
}
