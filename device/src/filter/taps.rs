//! Brings taps into shared memory.

use super::policy::THREADS;
use selvedge_kernel::{Global, Shared, hint, shared, thread};

/// The room that `count` taps need, since they are read four at a time and one read ahead.
#[inline(always)]
pub(super) const fn tap_slots(count: u32) -> u32 {
    count.next_multiple_of(4) + 4
}

/// Starts to copy `count` taps, rounded up to a multiple of four. They join the group of copies that
/// the next tile commits.
#[inline(always)]
pub(super) unsafe fn load_taps(to: Shared<f32>, from: Global<f32>, count: u32) {
    let mut tap = thread::index() * 4;
    while tap < count {
        hint::keep_rolled();
        shared::copy_async::<[f32; 4]>(to.add(tap).cast(), from.add(tap.into()).cast());
        tap += THREADS * 4;
    }
}
