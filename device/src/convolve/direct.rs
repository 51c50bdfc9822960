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
    arch::{Global, Shared, mma, thread},
    unroll,
};

const PAIRS: usize = PATCH_ROWS / 2;

pub(super) struct Direct;

impl Taps for Direct {
    #[inline(always)]
    unsafe fn sum(params: &Params, stage: &Stage, window: Shared<u8>) -> Sums<i32> {
        let mut bands = Bands::new(params, stage);
        let mut sums = [[0; 4]; PATCH_ROWS];
        for number in 0..stage.pass_count {
            let pass = params.pass(stage, number);
            add_pass(&pass, window, params.pitch, &mut bands, &mut sums);
            shift_left(&mut sums, pass.shift);
        }
        sums
    }

    #[inline(always)]
    unsafe fn add_long(params: &Params, stage: &Stage, window: Shared<u8>, totals: &mut Sums<i64>) {
        let mut bands = Bands::new(params, stage);
        for number in 0..stage.pass_count {
            let pass = params.pass(stage, number);
            let mut sums = [[0; 4]; PATCH_ROWS];
            add_pass(&pass, window, params.pitch, &mut bands, &mut sums);
            unroll!(PATCH_ROWS, |r| unroll!(4, |i| {
                totals[r][i] =
                    totals[r][i].wrapping_add(i64::from(sums[r][i]) * i64::from(pass.weight));
            }));
        }
    }
}

/// This lane's words of each step's two band matrices, loaded a step ahead of their use.
struct Bands {
    at: Global<[[u32; 2]; 2]>,
    next: [[u32; 2]; 2],
}

impl Bands {
    #[inline(always)]
    unsafe fn new(params: &Params, stage: &Stage) -> Self {
        let at = params.table.add(stage.bands.into()).cast().add((thread::index() % 32).into());
        Self { at, next: at.load_readonly() }
    }

    #[inline(always)]
    unsafe fn take(&mut self) -> [[u32; 2]; 2] {
        self.at = self.at.add(32);
        core::mem::replace(&mut self.next, self.at.load_readonly())
    }
}

/// Slides the patch's pairs of input rows down past the taps, one pair a step.
#[inline(always)]
unsafe fn add_pass(
    pass: &Pass,
    window: Shared<u8>,
    pitch: u32,
    bands: &mut Bands,
    sums: &mut Sums<i32>,
) {
    let mut at = window.add(pass.offset);
    let mut pairs = [[0; 4]; PAIRS];
    unroll!(PAIRS - 1, |p| pairs[p] = next_pair(&mut at, pitch));
    let mut steps_left = pass.steps as i32;
    loop {
        // A whole turn of the ring of pairs, so that each index is a constant.
        unroll!(PAIRS, |turn| if turn == 0 || steps_left > turn as i32 {
            pairs[(turn + PAIRS - 1) % PAIRS] = next_pair(&mut at, pitch);
            let band = bands.take();
            unroll!(PATCH_ROWS, |r| mma::m16n8k32_u8_s8(
                &mut sums[r],
                pairs[(turn + r / 2) % PAIRS],
                band[r % 2]
            ));
        });
        steps_left -= PAIRS as i32;
        if steps_left <= 0 {
            return;
        }
    }
}

#[inline(always)]
unsafe fn next_pair(at: &mut Shared<u8>, pitch: u32) -> [u32; 4] {
    let pair = load_windows(*at, at.add(pitch));
    *at = at.add(2 * pitch);
    pair
}
