//! The inner loops: a line of taps slides over a window of elements held in registers.
//!
//! The taps are unrolled, with a way out after each. So one copy of the code serves every length,
//! and no tap is ever padded with a zero that could meet a NaN.

use super::{
    Format, RUN,
    sample::{GROUP, Sample},
};
use crate::arch::{Shared, math, unrolled_up_to};

/// The taps of a line that are unrolled. Longer lines start their window afresh.
pub const CHUNK: usize = 16;
/// The elements under a chunk of taps, at four channels.
const WINDOW: usize = (RUN + (CHUNK - 1) * 4).next_multiple_of(GROUP);

/// Adds `taps[t] * column[i + t]` to `sums[i]`, for `count` taps. Rows are `pitch` bytes apart.
#[inline(always)]
pub unsafe fn down_column<E: Sample>(
    sums: &mut [f32; RUN],
    column: Shared<E>,
    pitch: u32,
    format: Format,
    taps: Shared<f32>,
    count: u32,
) {
    let mut done = 0;
    loop {
        let top = column.byte_offset((done * pitch) as i32);
        slide::<1, 1, RUN>(
            sums,
            taps.add(done),
            count - done,
            #[inline(always)]
            |row| [E::one(top.byte_offset((row * pitch) as i32), format)],
        );
        done += CHUNK as u32;
        if done >= count {
            return;
        }
    }
}

/// As [`down_column`], for a known number of taps that are the same in every lane. `fetch` gives
/// the element in a row.
///
/// It goes element by element, so that each stays in the operand cache for all its taps. With the
/// taps in uniform registers, a product then reads one register, and no two can share a bank.
#[inline(always)]
pub fn down_column_exactly<const COUNT: usize>(
    sums: &mut [f32; RUN],
    taps: [f32; COUNT],
    fetch: impl Fn(u32) -> f32,
) {
    crate::unroll!(2, |half| crate::unroll!(RUN, |i| {
        let row = half * RUN + i;
        if row + 1 < RUN + COUNT {
            let element = fetch(row as u32);
            crate::unroll!(COUNT, |t| if t <= row && row - t < RUN {
                math::add_product(&mut sums[row - t], taps[t], element);
            });
        }
    }));
}

/// Adds `taps[t] * row[i + t * CHANNELS]` to `sums[i]`, for `count` taps. It may read [`GROUP`]
/// elements and a word more than it uses.
#[inline(always)]
pub unsafe fn along_row<E: Sample, const CHANNELS: usize>(
    sums: &mut [f32; RUN],
    row: Shared<E>,
    format: Format,
    taps: Shared<f32>,
    count: u32,
) {
    let skew = if size_of::<E>() == 4 { 0 } else { row.address() % 4 };
    let mut done = 0;
    loop {
        let left = row.byte_offset(-(skew as i32)).add(done * CHANNELS as u32);
        slide::<CHANNELS, GROUP, { RUN / GROUP }>(
            sums,
            taps.add(done),
            count - done,
            #[inline(always)]
            |element| E::group(left.add(element).cast(), skew, format),
        );
        done += CHUNK as u32;
        if done >= count {
            return;
        }
    }
}

/// Applies up to [`CHUNK`] taps, `STEP` elements apart. `fetch` gives `WIDTH` elements from a
/// position, and `FIRST` fetches cover the sums.
#[inline(always)]
unsafe fn slide<const STEP: usize, const WIDTH: usize, const FIRST: usize>(
    sums: &mut [f32; RUN],
    taps: Shared<f32>,
    count: u32,
    fetch: impl Fn(u32) -> [f32; WIDTH],
) {
    let mut window = [0.0; WINDOW];
    let mut four: [f32; 4] = taps.cast().load();
    crate::unroll!(FIRST, |i| place(&mut window, i * WIDTH, fetch((i * WIDTH) as u32)));
    unrolled_up_to::<CHUNK>(
        count,
        #[inline(always)]
        |t| {
            let held = (RUN + t.saturating_sub(1) * STEP).next_multiple_of(WIDTH);
            if RUN + t * STEP > held {
                place(&mut window, held, fetch(held as u32));
            }
            let tap = four[t % 4];
            if t % 4 == 3 && t + 1 < CHUNK {
                four = taps.add(t as u32 + 1).cast().load();
            }
            crate::unroll!(RUN, |i| math::add_product(&mut sums[i], tap, window[i + t * STEP]));
        },
    );
}

#[inline(always)]
fn place<const WIDTH: usize>(window: &mut [f32; WINDOW], at: usize, elements: [f32; WIDTH]) {
    crate::unroll!(WIDTH, |i| window[at + i] = elements[i]);
}
