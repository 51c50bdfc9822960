//! The direct kernel for small taps, whose band matrices all stay in registers.
//!
//! With every count a constant and a one-instruction division, a patch is straight-line code of
//! about half the instructions that the general kernel needs.

use super::{
    PATCH_ROWS, PATCHES_ACROSS, Params,
    block::{Block, Output, load_windows},
    direct::{Bands, MAX_STEPS},
};
use crate::{arch::mma, unroll};

/// The taps are `WINDOWS` of 16 bytes wide, and each has `BYTES` signed bytes. The bands of the
/// first pass are followed by the rest: by byte from the highest, then by window, then by step.
///
/// # Safety
/// The parameters are those that the host's planner makes for this kernel.
#[inline(always)]
pub(super) unsafe fn convolve<
    O: Output,
    const STEPS: usize,
    const WINDOWS: usize,
    const BYTES: usize,
>(
    params: &Params,
) {
    let Some(tile) = params.tiling.locate() else { return };
    let block = Block::<O, PATCHES_ACROSS>::new(params, tile);
    let pass = &params.first_stage.first_pass;
    block.start_loading(&params.first_stage);
    let mut bands: [[[Bands; STEPS]; WINDOWS]; BYTES] = [[[[[0; 2]; 2]; STEPS]; WINDOWS]; BYTES];
    unroll!(BYTES, |byte| unroll!(WINDOWS, |window| unroll!(STEPS, |step| {
        let number = (byte * WINDOWS + window) * STEPS + step;
        bands[byte][window][step] = params.bands::<Bands>(pass).add(32 * number as u64).load();
    })));
    block.finish_loading();

    if !O::SIGNED && params.divisor.to_nearest {
        filter_patches::<O, STEPS, WINDOWS, BYTES, true>(params, &block, &bands);
    } else {
        filter_patches::<O, STEPS, WINDOWS, BYTES, false>(params, &block, &bands);
    }
}

#[inline(always)]
unsafe fn filter_patches<
    O: Output,
    const STEPS: usize,
    const WINDOWS: usize,
    const BYTES: usize,
    const TO_NEAREST: bool,
>(
    params: &Params,
    block: &Block<'_, O, PATCHES_ACROSS>,
    bands: &[[[Bands; STEPS]; WINDOWS]; BYTES],
) {
    let pass = &params.first_stage.first_pass;
    block.for_each_patch(
        #[inline(always)]
        |input, column| {
            let mut pairs = [[[0; 4]; WINDOWS]; PATCH_ROWS / 2 + MAX_STEPS];
            let pair = |number: usize, window: usize| {
                let upper =
                    input.add(pass.offset + 2 * number as u32 * params.pitch + 16 * window as u32);
                load_windows(upper, upper.add(params.pitch))
            };
            let mut results = [[0; 4]; PATCH_ROWS];
            unroll!(PATCH_ROWS / 2, |first| {
                unroll!(STEPS, |step| if first == 0 || step == STEPS - 1 {
                    unroll!(WINDOWS, |window| pairs[first + step][window] =
                        pair(first + step, window));
                });
                let mut sums = [[0i32; 4]; 2];
                unroll!(BYTES, |byte| {
                    unroll!(2, |row| unroll!(4, |i| sums[row][i] = sums[row][i].wrapping_shl(8)));
                    unroll!(STEPS, |step| unroll!(WINDOWS, |window| unroll!(2, |row| {
                        mma::m16n8k32_u8_s8(
                            &mut sums[row],
                            pairs[first + step][window],
                            bands[byte][window][step][row],
                        );
                    })));
                });
                unroll!(2, |row| {
                    if !O::SIGNED {
                        unroll!(4, |i| sums[row][i] =
                            params.divisor.divide_quickly::<TO_NEAREST>(sums[row][i]));
                    }
                    results[2 * first + row] = sums[row];
                });
            });
            // Last, since no load of shared memory may move up past a store to it.
            unroll!(PATCH_ROWS, |row| block.stage_row(row, column, results[row]));
        },
    );
}
