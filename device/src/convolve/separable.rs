//! Applies the row taps with the tensor cores, then the column taps to those sums in registers.
//!
//! For each 8 rows of input:
//!
//! ```text
//! 1. Row pass      row_sums[i] = input row i, by the row taps       one `mma` a row and a term
//! 2. Column pass   totals[o]  += row_sums[i] * column tap (i - o)   for all 8 x 8 of i and o
//! ```
//!
//! Here the two halves of A are neighbouring patches of one row, so a term covers 32 bytes. A lane
//! holds the same four columns of every row, so the column pass needs nothing from other lanes. Zeros
//! around the column taps stand for the rows that an output does not reach.

use super::{
    general::Passes,
    params::{Panel, Params},
    policy::WARP_TILE_ROWS,
    product::{PATCH, Sums, load_patches, shift_left},
};
use selvedge_kernel::{
    Shared,
    mma::{self, FragmentB},
    unroll,
};

pub(super) struct Separable;

impl Passes for Separable {
    #[inline(always)]
    unsafe fn sum_32(params: &Params, panel: &Panel, input: Shared<u8>) -> Sums<i32> {
        let mut sums = Sums::default();
        let mut row = 0;
        while row < WARP_TILE_ROWS as u32 + panel.halo_rows {
            let taps = load_column_taps(params, panel, row);
            let rows = row_sums(params, panel, input.add(row * params.pitch));
            add_columns(&mut sums, &rows, &taps);
            row += WARP_TILE_ROWS as u32;
        }
        sums
    }
}

/// The column taps from a warp tile's height before some row to as many after it, in vectors.
type ColumnTaps = [[i32; 4]; 2 * WARP_TILE_ROWS / 4];

#[inline(always)]
unsafe fn load_column_taps(params: &Params, panel: &Panel, row: u32) -> ColumnTaps {
    let from = params.table.add(panel.column_taps.into()).cast::<i32>().add(row.into());
    let mut taps = ColumnTaps::default();
    unroll!(2 * WARP_TILE_ROWS / 4, |i| {
        taps[i] = from.cast::<[i32; 4]>().add(i as u64).load_readonly();
    });
    taps
}

/// Applies a panel's row taps to a warp tile's height of input.
#[inline(always)]
pub(super) unsafe fn row_sums(params: &Params, panel: &Panel, input: Shared<u8>) -> Sums<i32> {
    let mut sums = Sums::default();
    params.for_each_term(
        panel,
        #[inline(always)]
        |term| {
            let band = FragmentB::from_words(params.bands(term, 0).load_readonly());
            unroll!(WARP_TILE_ROWS, |row| {
                let first = input.add(term.offset + row as u32 * params.pitch);
                mma::multiply_add(&mut sums[row], load_patches([first, first.add(PATCH)]), band);
            });
            shift_left(&mut sums, term.shift);
        },
    );
    sums
}

/// Sums wrap: those of outputs that are not written may be of anything.
#[inline(always)]
fn add_columns(totals: &mut Sums<i32>, row_sums: &Sums<i32>, taps: &ColumnTaps) {
    unroll!(WARP_TILE_ROWS, |input| unroll!(WARP_TILE_ROWS, |output| {
        let index = WARP_TILE_ROWS + input - output;
        let (tap, totals) = (taps[index / 4][index % 4], &mut totals[output].0);
        unroll!(4, |i| totals[i] = totals[i].wrapping_add(row_sums[input].0[i].wrapping_mul(tap)));
    }));
}
