//! Branches that stay branches.

use selvedge_kernel::hint;

/// Runs `work` if `turns` is 1, and not if it is 0.
///
/// The assembler turns a short `if` into predicates, and an instruction takes just as long when its
/// predicate is false. It leaves a loop alone.
#[inline(always)]
pub(super) fn once_if(mut turns: u32, mut work: impl FnMut()) {
    while turns > 0 {
        hint::keep_rolled();
        work();
        turns = hint::pin(turns - 1);
    }
}
