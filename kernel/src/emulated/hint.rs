//! Advice to the GPU and its compilers. It changes no result.

use crate::{
    Global,
    engine::{self, Place, Touch},
};

/// The value, which the compiler takes as made here. What a rare branch computes from it is then
/// not hoisted out of a loop, where it would hold registers and delay the usual branch.
#[inline]
pub fn pin(value: u32) -> u32 {
    value
}

/// As [`pin`].
#[inline]
#[doc(hidden)]
pub fn pin_i64(value: i64) -> i64 {
    value
}

/// First in a loop's body, it keeps the assembler from unrolling that loop.
#[inline]
pub fn keep_rolled() {}

/// Hints that the line at `from` will be read soon.
///
/// # Safety
/// The address lies in a view of the launch.
pub unsafe fn prefetch_l2<T>(from: Global<T>) {
    engine::access(Place::from(from), 1, Touch::Hint);
}

/// An assignment that stays in the register of `place`. LLVM may move a loop's values twice a round.
#[doc(hidden)]
pub fn assign(place: &mut f32, value: f32) {
    *place = value;
}
