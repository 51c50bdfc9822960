//! The direct kernel for taps of up to 9 rows, whose band matrices all stay in registers.
//!
//! With every count a constant and a quick division, a warp tile is straight-line code
//! of about half the instructions that the general kernel needs. `block.rs` draws the tile.
//!
//! A lane works down its warp tile two output rows at a time, and holds the input pairs under them:
//!
//! ```text
//! for 3 steps          input pair:  0  1  2  3  4  5
//! output rows 0, 1                 [=======]
//! output rows 2, 3                    [=======]         One new pair is loaded each time.
//! output rows 4, 5                       [=======]
//! output rows 6, 7                          [=======]
//! ```

use super::{
    block::{Block, Output},
    params::Params,
    policy::WARP_TILES_ACROSS,
    product::{PAIRS, PATCH, StepBands, Sums, load_pair, map_sums, shift_left, step_bands},
};
use selvedge_kernel::{
    Shared,
    mma::{self, FragmentA, FragmentC},
    unroll,
};

/// For one panel of `STEPS` steps, `PATCHES` wide, whose taps have `DIGITS` digits, and a divisor
/// that is quick. The panel has one term, whose bands are all of them: by digit from
/// the highest, then by patch, then by step.
#[inline(always)]
pub(super) unsafe fn convolve<
    O: Output,
    const STEPS: usize,
    const PATCHES: usize,
    const DIGITS: usize,
>(
    params: &Params,
) {
    let Some(tile) = params.tiling.locate() else { return };
    let block = Block::<O, WARP_TILES_ACROSS>::new(params, tile);

    // 1. Load the input, and meanwhile the taps.
    block.start_load(&params.first_panel);
    let taps = Taps::<STEPS, PATCHES, DIGITS>::load(params);
    block.finish_load();

    // 2. Sum, divide and store each warp tile. The way of rounding is chosen outside that loop.
    if !O::SIGNED && params.divisor.to_nearest {
        block.for_each_warp_tile(
            #[inline(always)]
            |input| taps.filter::<O, true>(params, input),
        );
    } else {
        block.for_each_warp_tile(
            #[inline(always)]
            |input| taps.filter::<O, false>(params, input),
        );
    }
}

/// A lane's part of every band matrix.
struct Taps<const STEPS: usize, const PATCHES: usize, const DIGITS: usize>(
    [[[StepBands; STEPS]; PATCHES]; DIGITS],
);

/// A lane's part of the input pairs under two output rows.
struct Window<const STEPS: usize, const PATCHES: usize>([[FragmentA<u8>; PATCHES]; STEPS]);

/// A lane's sums of an even output row, and of the odd one below.
type PairSums = [FragmentC<i32>; 2];

impl<const STEPS: usize, const PATCHES: usize, const DIGITS: usize> Taps<STEPS, PATCHES, DIGITS> {
    #[inline(always)]
    unsafe fn load(params: &Params) -> Self {
        let mut bands = [[[StepBands::default(); STEPS]; PATCHES]; DIGITS];
        unroll!(DIGITS, |digit| unroll!(PATCHES, |patch| unroll!(STEPS, |step| {
            let number = (digit * PATCHES + patch) * STEPS + step;
            let words = params.bands(&params.first_panel.first_term, number).load();
            bands[digit][patch][step] = step_bands(words);
        })));
        Self(bands)
    }

    /// The results of a warp tile.
    #[inline(always)]
    unsafe fn filter<O: Output, const TO_NEAREST: bool>(
        &self,
        params: &Params,
        input: Shared<u8>,
    ) -> Sums<i32> {
        let mut window = Window([[FragmentA::default(); PATCHES]; STEPS]);
        unroll!(STEPS, |pair| if pair + 1 < STEPS {
            window.slide_to(params, input, pair);
        });
        let mut results = Sums::default();
        unroll!(PAIRS, |pair| {
            window.slide_to(params, input, pair + STEPS - 1);
            let mut sums = self.sum(&window);
            // A signed output comes here only with a scale of 1.
            if !O::SIGNED {
                map_sums(&mut sums, |sum| params.divisor.divide_as_float::<TO_NEAREST>(sum));
            }
            [results[2 * pair], results[2 * pair + 1]] = sums;
        });
        results
    }

    /// By Horner's rule: the sums move left between digits.
    #[inline(always)]
    unsafe fn sum(&self, window: &Window<STEPS, PATCHES>) -> PairSums {
        let mut sums = PairSums::default();
        unroll!(DIGITS, |digit| {
            shift_left(&mut sums, 8);
            window.add_products(&mut sums, &self.0[digit]);
        });
        sums
    }
}

impl<const STEPS: usize, const PATCHES: usize> Window<STEPS, PATCHES> {
    /// Drops the top pair, and loads input pair `pair` at the bottom. Once unrolled, the others only
    /// change their names.
    #[inline(always)]
    unsafe fn slide_to(&mut self, params: &Params, input: Shared<u8>, pair: usize) {
        unroll!(STEPS, |step| if step > 0 {
            self.0[step - 1] = self.0[step];
        });
        let start = params.first_panel.first_term.offset + 2 * pair as u32 * params.pitch;
        unroll!(PATCHES, |patch| {
            let upper = input.add(start + patch as u32 * PATCH);
            self.0[STEPS - 1][patch] = load_pair(upper, params.pitch);
        });
    }

    /// Applies one digit of the taps.
    #[inline(always)]
    unsafe fn add_products(&self, sums: &mut PairSums, bands: &[[StepBands; STEPS]; PATCHES]) {
        unroll!(STEPS, |step| unroll!(PATCHES, |patch| {
            let (input, [even, odd]) = (self.0[step][patch], bands[patch][step]);
            mma::multiply_add(&mut sums[0], input, even);
            mma::multiply_add(&mut sums[1], input, odd);
        }));
    }
}
