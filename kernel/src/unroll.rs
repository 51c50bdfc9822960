//! Loops that are certain to be unrolled, so that the arrays they index stay in registers.

use core::mem::MaybeUninit;

/// `unroll!(N, |i| { .. })` runs its body for `i` in `0..N`, with `i` a constant in each copy.
/// `N` is at most 32.
#[macro_export]
macro_rules! unroll {
    ($count:expr, |$index:pat_param| $body:expr) => {
        $crate::unrolled::<{ $count }>(
            #[inline(always)]
            |$index: usize| $body,
        )
    };
}

/// The function behind [`unroll!`]. The emulator keeps the loop, which builds faster.
#[inline(always)]
pub fn unrolled<const N: usize>(mut body: impl FnMut(usize)) {
    const { assert!(N <= 32) };
    #[cfg(not(target_arch = "nvptx64"))]
    for index in 0..N {
        body(index);
    }
    #[cfg(target_arch = "nvptx64")]
    {
        macro_rules! copies {
            ($($index:literal)*) => {$(
                if const { N > $index } {
                    body($index);
                }
            )*};
        }
        copies!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        copies!(16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
    }
}

/// Runs `body` for the indices below both `N` and `count`, with the index a constant in each copy.
/// It runs at least once, and `N` is at most 16.
#[inline(always)]
pub fn unrolled_up_to<const N: usize>(count: u32, mut body: impl FnMut(usize)) {
    const { assert!(N <= 16) };
    #[cfg(not(target_arch = "nvptx64"))]
    for index in 0..(count as usize).clamp(1, N) {
        body(index);
    }
    #[cfg(target_arch = "nvptx64")]
    {
        body(0);
        macro_rules! copies {
            ($($index:literal)*) => {$(
                if const { N <= $index } || count <= $index {
                    return;
                }
                body($index);
            )*};
        }
        copies!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    }
}

/// `core::array::from_fn`, with the index a constant in each copy. `N` is at most 32.
#[inline(always)]
pub fn array<T: Copy, const N: usize>(mut item: impl FnMut(usize) -> T) -> [T; N] {
    let mut items = [MaybeUninit::uninit(); N];
    unroll!(N, |i| items[i] = MaybeUninit::new(item(i)));
    // SAFETY: each has been written.
    unsafe { core::mem::transmute_copy(&items) }
}
