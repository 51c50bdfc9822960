//! Elements of shared memory whose distance is known only at run time.

use selvedge_kernel::{Shared, hint};

/// Gives one address after another, at an addition each. Left to itself, the compiler works them all
/// out before the caller's loop, and they spill.
pub(super) struct Stepper<T> {
    next: Shared<T>,
    bytes: u32,
}

impl<T> Stepper<T> {
    /// From `first`, `step` elements apart.
    #[inline(always)]
    pub fn new(first: Shared<T>, step: u32) -> Self {
        Self {
            next: Shared::at(hint::pin(first.address())),
            bytes: hint::pin(step * size_of::<T>() as u32),
        }
    }

    #[inline(always)]
    pub fn next(&mut self) -> Shared<T> {
        let at = self.next;
        self.next = at.byte_offset(self.bytes as i32);
        at
    }
}
