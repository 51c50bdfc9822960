//! Advice to the GPU's compilers. It changes no result.

/// The value, which the compiler takes as made here. What a rare branch computes from it is then
/// not hoisted out of a loop, where it would hold registers and delay the usual branch.
#[inline]
pub fn pin(value: u32) -> u32 {
    value
}

/// As [`pin`].
#[inline]
pub fn pin_i64(value: i64) -> i64 {
    value
}

/// First in a loop's body, it keeps the assembler from unrolling that loop.
#[inline]
pub fn keep_rolled() {}
