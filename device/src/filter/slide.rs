//! The inner loops: a line of taps slides over a window of elements held in registers.
//!
//! ```text
//! elements   0  1  2  ..  31  32  33
//! tap 0     [===============]              sums[i] += tap * element[i]
//! tap 1        [================]          Each further tap loads one element,
//! tap 2           [=================]      and makes 32 products.
//! ```
//!
//! The taps are unrolled, with a way out after each. So one copy of the code serves every length,
//! and no tap is ever padded with a zero that could meet a NaN.

use super::{
    policy::{THREAD_SUMS, UNROLLED_TAPS},
    widen::{Input, PACK, Packed},
};
use selvedge_kernel::{ElementType, Shared, math, unroll, unrolled_up_to};

/// A thread's sums, of neighbours in a column or in a row.
pub(super) type Sums = [f32; THREAD_SUMS];

/// The elements under the unrolled taps, at four channels.
const WINDOW: usize = (THREAD_SUMS + (UNROLLED_TAPS - 1) * 4).next_multiple_of(PACK);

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
        let top = column.byte_offset((done * pitch) as i32);
        slide::<1, 1, THREAD_SUMS>(
            sums,
            taps.add(done),
            count - done,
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

/// Adds `taps[t] * row[i + t * CHANNELS]` to `sums[i]`, for `count` taps. It may read [`PACK`]
/// elements and a word more than it uses.
#[inline(always)]
pub(super) unsafe fn along_row<E: Packed, const CHANNELS: usize>(
    sums: &mut Sums,
    row: Shared<E>,
    input: ElementType,
    taps: Shared<f32>,
    count: u32,
) {
    let skip = if size_of::<E>() == 4 { 0 } else { row.address() % 4 };
    let mut done = 0;
    loop {
        let left = row.byte_offset(-(skip as i32)).add(done * CHANNELS as u32);
        slide::<CHANNELS, PACK, { THREAD_SUMS / PACK }>(
            sums,
            taps.add(done),
            count - done,
            #[inline(always)]
            |element| E::load_pack(left.add(element).cast(), skip, input),
        );
        done += UNROLLED_TAPS as u32;
        if done >= count {
            return;
        }
    }
}

/// Applies up to [`UNROLLED_TAPS`] taps, `SPACING` elements apart. `fetch` gives `WIDTH` elements from
/// a position, so `FIRST_FETCHES` of them lie under the first tap.
#[inline(always)]
unsafe fn slide<const SPACING: usize, const WIDTH: usize, const FIRST_FETCHES: usize>(
    sums: &mut Sums,
    taps: Shared<f32>,
    count: u32,
    fetch: impl Fn(u32) -> [f32; WIDTH],
) {
    let mut window = [0.0; WINDOW];
    let mut four_taps: [f32; 4] = taps.cast().load();
    unroll!(FIRST_FETCHES, |i| place(&mut window, i * WIDTH, fetch((i * WIDTH) as u32)));
    unrolled_up_to::<UNROLLED_TAPS>(
        count,
        #[inline(always)]
        |t| {
            // Fetch more, if this tap reaches past what the one before needed.
            let held = (THREAD_SUMS + t.saturating_sub(1) * SPACING).next_multiple_of(WIDTH);
            if THREAD_SUMS + t * SPACING > held {
                place(&mut window, held, fetch(held as u32));
            }
            let tap = four_taps[t % 4];
            if t % 4 == 3 && t + 1 < UNROLLED_TAPS {
                four_taps = taps.add(t as u32 + 1).cast().load();
            }
            unroll!(THREAD_SUMS, |i| math::add_product(&mut sums[i], tap, window[i + t * SPACING]));
        },
    );
}

#[inline(always)]
fn place<const WIDTH: usize>(window: &mut [f32; WINDOW], at: usize, elements: [f32; WIDTH]) {
    unroll!(WIDTH, |i| window[at + i] = elements[i]);
}
