//! Applies every tap with the tensor cores.
//!
//! One product takes 16 bytes from each of two input rows, for 16 windows, and adds to 8 outputs of
//! each window. Rows are paired once, from the top; odd output rows use the same pairs as even ones,
//! with their taps a row lower.

use super::{
    PATCH_ROWS, Params, Pass, Stage, Sums,
    block::{Taps, load_windows, shift_left},
};
use crate::{
    arch::{Global, Shared, mma},
    unroll,
};

/// The most steps in a pass. Each count has its own straight-line code.
pub const MAX_STEPS: usize = 5;

const PAIRS: usize = PATCH_ROWS / 2;

/// A lane's words of one step's band matrices, for the even and the odd output rows.
pub(super) type Bands = [[u32; 2]; 2];

pub(super) struct Direct;

impl Taps for Direct {
    #[inline(always)]
    unsafe fn sum(params: &Params, stage: &Stage, window: Shared<u8>) -> Sums<i32> {
        let mut sums = [[0; 4]; PATCH_ROWS];
        params.for_each_pass(
            stage,
            #[inline(always)]
            |pass| {
                add_pass(params, pass, window, &mut sums);
                shift_left(&mut sums, pass.shift);
            },
        );
        sums
    }

    #[inline(always)]
    unsafe fn add_long(params: &Params, stage: &Stage, window: Shared<u8>, totals: &mut Sums<i64>) {
        params.for_each_pass(
            stage,
            #[inline(always)]
            |pass| {
                let mut sums = [[0; 4]; PATCH_ROWS];
                add_pass(params, pass, window, &mut sums);
                let weight = i64::from(1i32.wrapping_shl(pass.shift));
                unroll!(PATCH_ROWS, |r| unroll!(4, |i| {
                    totals[r][i] = totals[r][i].wrapping_add(i64::from(sums[r][i]) * weight);
                }));
            },
        );
    }
}

#[inline(always)]
unsafe fn add_pass(params: &Params, pass: &Pass, window: Shared<u8>, sums: &mut Sums<i32>) {
    let (window, pitch, bands) = (window.add(pass.offset), params.pitch, params.bands(pass));
    match pass.steps {
        1 => add_steps::<1>(window, pitch, bands, sums),
        2 => add_steps::<2>(window, pitch, bands, sums),
        3 => add_steps::<3>(window, pitch, bands, sums),
        4 => add_steps::<4>(window, pitch, bands, sums),
        _ => add_steps::<MAX_STEPS>(window, pitch, bands, sums),
    }
}

/// Slides the patch's pairs of input rows down past the taps, one pair a step.
#[inline(always)]
unsafe fn add_steps<const STEPS: usize>(
    window: Shared<u8>,
    pitch: u32,
    bands: Global<Bands>,
    sums: &mut Sums<i32>,
) {
    let pair = |number: usize| {
        let upper = window.add(2 * number as u32 * pitch);
        load_windows(upper, upper.add(pitch))
    };
    let mut pairs = [[0; 4]; PAIRS];
    unroll!(PAIRS - 1, |number| pairs[number] = pair(number));
    unroll!(STEPS, |step| {
        let band = bands.add(32 * step as u64).load_readonly();
        pairs[(step + PAIRS - 1) % PAIRS] = pair(step + PAIRS - 1);
        unroll!(PATCH_ROWS, |r| mma::m16n8k32_u8_s8(
            &mut sums[r],
            pairs[(step + r / 2) % PAIRS],
            band[r % 2]
        ));
    });
}
