//! Applies every tap with the tensor cores.
//!
//! A lane holds four pairs of input rows, one for each pair of output rows. At each step it loads one
//! more pair over the oldest, and takes the next band matrices.
//!
//! ```text
//!           input pair:   0    1    2    3    4    5
//! step 0, output rows    0,1  2,3  4,5  6,7
//! step 1                      0,1  2,3  4,5  6,7
//! step 2                           0,1  2,3  4,5  6,7
//! ```

use super::{
    block::{Block, Output},
    general::Passes,
    params::{Panel, Params, Term},
    policy::{MAX_STEPS, WARP_TILE_ROWS},
    product::{PAIRS, Sums, load_pair, shift_left, step_bands},
};
use selvedge_kernel::{
    Shared,
    mma::{self, FragmentA},
    thread, unroll,
};

pub(super) struct Direct;

impl Passes for Direct {
    /// By Horner's rule: the sums move left between digits.
    #[inline(always)]
    unsafe fn sum_32(params: &Params, panel: &Panel, input: Shared<u8>) -> Sums<i32> {
        let mut sums = Sums::default();
        params.for_each_term(
            panel,
            #[inline(always)]
            |term| {
                add_term(params, term, input, &mut sums);
                shift_left(&mut sums, term.shift);
            },
        );
        sums
    }
}

/// For any number of panels of a matrix. A warp has one warp tile, and keeps its sums from panel to panel.
#[inline(always)]
pub(super) unsafe fn with_64_bit_sums<O: Output>(params: &Params) {
    let Some(tile) = params.tiling.locate() else { return };
    let block = Block::<O, 1>::new(params, tile);
    let row = block.first_row();
    let mut totals = Sums::<i64>::default();
    for number in 0..params.panels {
        let panel = params.panel(number);
        block.start_load(&panel);
        block.finish_load();
        if row < block.rows {
            add_64(params, &panel, block.input(row, 0), &mut totals);
        }
        // The next panel's input overwrites this one's.
        thread::sync_threads();
    }
    block.divide_and_store(&totals);
}

/// Each term is summed in 32 bits, and then widened.
#[inline(always)]
unsafe fn add_64(params: &Params, panel: &Panel, input: Shared<u8>, totals: &mut Sums<i64>) {
    params.for_each_term(
        panel,
        #[inline(always)]
        |term| {
            let mut sums = Sums::default();
            add_term(params, term, input, &mut sums);
            let weight = i64::from(1i32.wrapping_shl(term.shift));
            unroll!(WARP_TILE_ROWS, |row| unroll!(4, |i| {
                let total = &mut totals[row].0[i];
                *total = total.wrapping_add(i64::from(sums[row].0[i]) * weight);
            }));
        },
    );
}

/// Each count of steps has its own code, since the assembler would predicate a loop.
#[inline(always)]
unsafe fn add_term(params: &Params, term: &Term, input: Shared<u8>, sums: &mut Sums<i32>) {
    const { assert!(MAX_STEPS == 5) };
    let input = input.add(term.offset);
    match term.steps {
        1 => add_steps::<1>(params, term, input, sums),
        2 => add_steps::<2>(params, term, input, sums),
        3 => add_steps::<3>(params, term, input, sums),
        4 => add_steps::<4>(params, term, input, sums),
        _ => add_steps::<MAX_STEPS>(params, term, input, sums),
    }
}

#[inline(always)]
unsafe fn add_steps<const STEPS: usize>(
    params: &Params,
    term: &Term,
    input: Shared<u8>,
    sums: &mut Sums<i32>,
) {
    let load = |pair: usize| load_pair(input.add(2 * pair as u32 * params.pitch), params.pitch);
    // A ring: input pair `n` is at `n % PAIRS`.
    let mut pairs = [FragmentA::default(); PAIRS];
    unroll!(PAIRS - 1, |pair| pairs[pair] = load(pair));
    unroll!(STEPS, |step| {
        let bands = step_bands(params.bands(term, step).load_readonly());
        let newest = step + PAIRS - 1;
        pairs[newest % PAIRS] = load(newest);
        unroll!(WARP_TILE_ROWS, |row| {
            mma::multiply_add(&mut sums[row], pairs[(step + row / 2) % PAIRS], bands[row % 2]);
        });
    });
}
