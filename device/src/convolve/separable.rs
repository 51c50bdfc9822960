//! Applies the row taps with the tensor cores, then the column taps to those sums in registers.

use super::{
    PATCH_ROWS, Params, Stage, Sums,
    block::{Taps, load_windows, shift_left},
};
use crate::{
    arch::{Shared, mma},
    unroll,
};

pub(super) struct Separable;

impl Taps for Separable {
    #[inline(always)]
    unsafe fn sum(params: &Params, stage: &Stage, window: Shared<u8>) -> Sums<i32> {
        let mut sums = [[0; 4]; PATCH_ROWS];
        add_stage(params, stage, window, &mut sums);
        sums
    }

    #[inline(always)]
    unsafe fn add_long(params: &Params, stage: &Stage, window: Shared<u8>, totals: &mut Sums<i64>) {
        add_stage(params, stage, window, totals);
    }
}

/// Sums wrap: those of outputs that are not written may be of anything.
trait Total: Copy {
    fn add_product(self, row_sum: i32, tap: i32) -> Self;
}

impl Total for i32 {
    #[inline(always)]
    fn add_product(self, row_sum: i32, tap: i32) -> Self {
        self.wrapping_add(row_sum.wrapping_mul(tap))
    }
}

impl Total for i64 {
    #[inline(always)]
    fn add_product(self, row_sum: i32, tap: i32) -> Self {
        self.wrapping_add(i64::from(row_sum) * i64::from(tap))
    }
}

/// Takes the input a patch's height at a time, and adds each row to every output.
#[inline(always)]
unsafe fn add_stage<T: Total>(
    params: &Params,
    stage: &Stage,
    window: Shared<u8>,
    totals: &mut Sums<T>,
) {
    let mut row = 0;
    while row < PATCH_ROWS as u32 + stage.extra_rows {
        let from = params.table.add(stage.column_taps.into()).cast::<i32>().add(row.into());
        let mut taps = [[0; 4]; PATCH_ROWS / 2];
        unroll!(PATCH_ROWS / 2, |i| taps[i] =
            from.cast::<[i32; 4]>().add(i as u64).load_readonly());
        let row_sums = sum_rows(params, stage, window.add(row * params.pitch));
        unroll!(PATCH_ROWS, |input| unroll!(PATCH_ROWS, |output| {
            let index = PATCH_ROWS + input - output;
            let tap = taps[index / 4][index % 4];
            unroll!(4, |i| totals[output][i] =
                totals[output][i].add_product(row_sums[input][i], tap));
        }));
        row += PATCH_ROWS as u32;
    }
}

#[inline(always)]
unsafe fn sum_rows(params: &Params, stage: &Stage, window: Shared<u8>) -> Sums<i32> {
    let mut sums = [[0; 4]; PATCH_ROWS];
    params.for_each_pass(
        stage,
        #[inline(always)]
        |pass| {
            let band = params.bands::<[u32; 2]>(pass).load_readonly();
            unroll!(PATCH_ROWS, |r| {
                let at = window.add(pass.offset + r as u32 * params.pitch);
                mma::m16n8k32_u8_s8(&mut sums[r], load_windows(at, at.add(16)), band);
            });
            shift_left(&mut sums, pass.shift);
        },
    );
    sums
}
