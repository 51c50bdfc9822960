//! The inner loops: a line of taps slides over a window of elements held in registers.
//!
//! ```text
//! elements   0  1  2  ..  31  32  33
//! tap 0     [===============]              sums[i] += tap * element[i]
//! tap 1        [================]          Each further tap loads one element,
//! tap 2           [=================]      and makes 32 products.
//! ```
//!
//! No tap is ever padded with a zero, which could meet a NaN. Taps in shared memory are unrolled with a
//! way out after each. Those in the parameters go in blocks with no branch inside: they reach the
//! products through uniform registers, and the assembler can keep the other operands in different banks.

use super::{
    policy::{THREAD_SUMS, UNROLLED_TAPS},
    widen::Input,
};
use core::ops::Range;
use selvedge_kernel::{Shared, hint, math, unroll, unrolled_up_to};

/// A thread's sums, of neighbours in a column or in a row.
pub(super) type Sums = [f32; THREAD_SUMS];

/// Adds `taps[t] * column[i + t]` to `sums[i]`, for `count` taps. Rows are `pitch` bytes apart.
#[inline(always)]
pub(super) unsafe fn down_column<E: Input>(
    sums: &mut Sums,
    column: Shared<E>,
    pitch: u32,
    taps: Shared<f32>,
    count: u32,
) {
    let mut done = 0;
    loop {
        let (top, taps) = (column.byte_offset((done * pitch) as i32), taps.add(done));
        let mut four_taps: [f32; 4] = taps.cast().load();
        slide::<UNROLLED_TAPS, 1>(
            sums,
            count - done,
            #[inline(always)]
            |t| {
                let tap = four_taps[t % 4];
                if t % 4 == 3 && t + 1 < UNROLLED_TAPS {
                    four_taps = taps.add(t as u32 + 1).cast().load();
                }
                tap
            },
            #[inline(always)]
            |row| [top.byte_offset((row * pitch) as i32).load().to_f32()],
        );
        done += UNROLLED_TAPS as u32;
        if done >= count {
            return;
        }
    }
}

/// As [`down_column`], for a known number of taps that are the same in every lane. `fetch` gives
/// the element in a row.
///
/// It goes element by element, so that each stays in the operand cache for all its taps. With the
/// taps in uniform registers, a product then reads one register, and no two can share a bank. In
/// [`slide`] the window and the sums meet in one bank at every other tap, which stalls it.
#[inline(always)]
pub(super) fn down_column_unrolled<const COUNT: usize>(
    sums: &mut Sums,
    taps: [f32; COUNT],
    fetch: impl Fn(u32) -> f32,
) {
    // In two halves, since `unroll!` counts to 32 at most.
    unroll!(2, |half| unroll!(THREAD_SUMS, |i| {
        let row = half * THREAD_SUMS + i;
        if row + 1 < THREAD_SUMS + COUNT {
            let element = fetch(row as u32);
            unroll!(COUNT, |t| if t <= row && row - t < THREAD_SUMS {
                math::add_product(&mut sums[row - t], taps[t], element);
            });
        }
    }));
}

/// The sums of `tap(0, p) * line[i + p]` over the `places` p, of which the first is below 4. `tap` adds its
/// arguments, of which the second is a constant. It reads whole aligned vectors.
#[inline(always)]
pub(super) unsafe fn along_line(
    line: Shared<f32>,
    places: Range<u32>,
    tap: impl Fn(u32, usize) -> f32,
) -> Sums {
    // Plain zeros are written both before the loop and on the way round it.
    let mut sums = [0.0; THREAD_SUMS];
    unroll!(THREAD_SUMS, |i| sums[i] = f32::from_bits(hint::pin(0)));
    // Where the whole vectors start: at 0 or 4.
    let start = (places.start + 3) & 4;
    if places.start > 0 {
        let mut window = [0.0; THREAD_SUMS + 4];
        unroll!(THREAD_SUMS / 4 + 1, |i| place::<4>(
            &mut window,
            4 * i,
            line.add(4 * i as u32).cast().load()
        ));
        unroll!(4, |at| if at > 0 && places.contains(&(at as u32)) {
            let tap = tap(0, at);
            unroll!(THREAD_SUMS, |i| math::add_product(&mut sums[i], tap, window[i + at]));
        });
        if places.end <= 4 {
            return sums;
        }
    }

    macro_rules! block {
        ($most:literal, $first:expr, $count:expr) => {
            slide::<$most, 4>(
                &mut sums,
                $count,
                #[inline(always)]
                |t| tap(start + $first, t),
                #[inline(always)]
                |at| line.add(start + $first + at).cast().load(),
            )
        };
    }
    let count = places.end - start;
    for block in 0..count / 16 {
        hint::keep_rolled();
        block!(16, block * 16, 16);
    }
    if count & 8 != 0 {
        block!(8, count & !15, 8);
    }
    if count & 4 != 0 {
        block!(4, count & !7, 4);
    }
    if count & 3 != 0 {
        block!(3, count & !3, count & 3);
    }
    sums
}

/// Applies `count` taps, but no more than `MOST`. `fetch` gives `WIDTH` elements from a position.
#[inline(always)]
unsafe fn slide<const MOST: usize, const WIDTH: usize>(
    sums: &mut Sums,
    count: u32,
    mut tap: impl FnMut(usize) -> f32,
    fetch: impl Fn(u32) -> [f32; WIDTH],
) {
    let mut window = [0.0; THREAD_SUMS + UNROLLED_TAPS];
    unroll!(THREAD_SUMS, |i| if i.is_multiple_of(WIDTH) {
        place(&mut window, i, fetch(i as u32));
    });
    unrolled_up_to::<MOST>(
        count,
        #[inline(always)]
        |t| {
            let last = THREAD_SUMS - 1 + t;
            if t > 0 && last.is_multiple_of(WIDTH) {
                place(&mut window, last, fetch(last as u32));
            }
            let tap = tap(t);
            unroll!(THREAD_SUMS, |i| math::add_product(&mut sums[i], tap, window[i + t]));
        },
    );
}

/// Puts `elements` into `array` from index `at`, which is a constant.
#[inline(always)]
pub(super) fn place<const WIDTH: usize>(array: &mut [f32], at: usize, elements: [f32; WIDTH]) {
    unroll!(WIDTH, |i| array[at + i] = elements[i]);
}

/// The `nth` four of `sums`, which is a constant.
#[inline(always)]
pub(super) fn four(sums: &Sums, nth: usize) -> [f32; 4] {
    [sums[4 * nth], sums[4 * nth + 1], sums[4 * nth + 2], sums[4 * nth + 3]]
}
