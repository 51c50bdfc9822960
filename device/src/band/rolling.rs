//! Taps of a few rows, whose sums roll through registers as a warp walks down its 128 columns.
//!
//! ```text
//!   a row of input   x  last row of taps  + pending 0  ->  a row of output
//!                    x  the one before    + pending 1  ->  pending 0
//!                    x  first row of taps              ->  pending 1
//! ```
//!
//! A row is loaded, and its bands are laid out, as in `matrix.rs`. Each kernel is made for one
//! height, and shorter taps end in rows of zeros. `halo_rows` is 0, and `lag_rows` is one less than
//! that height.

use super::{
    common::Common,
    matrix::{self, Row, add_product, load_band, load_row},
    not_finite,
    params::Params,
    pixel::Pixel,
    policy::{MATRIX_ROWS as ROWS, WARPS},
    shapes::{BAND_OUTPUTS, ROW_WIDTH, Tile},
    storage::pitch,
    strip::for_each_chunk,
};
use selvedge_kernel::{Global, Shared, WARP, hint, math, mma::FragmentC, unroll};

/// The elements across a strip.
pub const STRIP_WIDTH: u32 = WARPS * ROW_WIDTH;

const COMMON: Common =
    Common { steps: 1, pitch: pitch(STRIP_WIDTH + BAND_OUTPUTS, 4), is_scaled: false };

/// A matrix of `PENDING + 1` rows that takes one step, on pixels that are integers.
#[inline(always)]
pub(super) unsafe fn matrix<P: Pixel, const PENDING: usize>(params: &Params) {
    let mut pending = [FragmentC::default(); PENDING];
    for_each_tile::<P>(
        params,
        #[inline(always)]
        |params, input, lane| {
            let (run, bands) = lane_start::<P>(params, input, lane);
            let (rows, mut done) = (load_rows::<P>(params, run), Tile::default());
            unroll!(ROWS, |y| {
                done[y] = roll(
                    &mut pending,
                    #[inline(always)]
                    |sums, tap| {
                        let [high, low] = load_band(bands, tap);
                        add_product::<P>(sums, rows[y], low);
                        add_product::<P>(sums, rows[y], high);
                    },
                );
            });
            done
        },
    );
}

/// Row taps on the tensor cores, and `PENDING + 1` column taps by plain multiply-adds. So few of
/// those take less time than splitting the row sums would.
#[inline(always)]
pub(super) unsafe fn factors<P: Pixel, const PENDING: usize>(params: &Params) {
    let mut pending = [FragmentC::default(); PENDING];
    for_each_tile::<P>(
        params,
        #[inline(always)]
        |params, input, lane| {
            let (run, bands) = lane_start::<P>(params, input, lane);
            let mut sums = row_pass::<P>(params, run, bands);
            if P::IS_FLOAT && not_finite::any(&sums) {
                sums = not_finite::tile_sums(params, 1, input);
                // Not even the zeros that end the column may meet these.
                for _ in 0..ROWS {
                    hint::keep_rolled();
                    let done = column_pass(params, sums[0], params.size[0], &mut pending);
                    unroll!(ROWS - 1, |y| sums[y] = sums[y + 1]);
                    sums[ROWS - 1] = done;
                }
            } else {
                unroll!(ROWS, |y| sums[y] = column_pass(params, sums[y], u32::MAX, &mut pending));
            }
            sums
        },
    );
}

/// Has `compute` turn each tile of this warp's input into one of output, from the top down.
#[inline(always)]
unsafe fn for_each_tile<P: Pixel>(
    params: &Params,
    mut compute: impl FnMut(&Params, Shared<u8>, u32) -> Tile,
) {
    for_each_chunk::<P>(
        params,
        STRIP_WIDTH,
        (size_of::<P>() == 1).then_some(COMMON),
        #[inline(always)]
        |params, chunk| {
            let left = chunk.warp * ROW_WIDTH;
            let mut input = chunk.input.add(left * size_of::<P>() as u32);
            let mut staging = chunk.staging;
            let mut row = if left < chunk.width { 0 } else { chunk.rows };
            while row < chunk.rows {
                hint::keep_rolled();
                matrix::stage::<P>(
                    params,
                    &compute(params, input, chunk.lane),
                    staging,
                    left,
                    chunk.lane,
                );
                input = input.add(ROWS as u32 * params.pitch);
                staging = staging.add(ROWS as u32 * params.staging_pitch);
                row += ROWS as u32;
            }
        },
    );
}

/// A lane's first run of the tile at `input`, and its first band.
#[inline(always)]
fn lane_start<P: Pixel>(
    params: &Params,
    input: Shared<u8>,
    lane: u32,
) -> (Shared<u8>, Global<[u32; 4]>) {
    (input.add(matrix::first_run::<P>(params, lane)), params.row_bands.add(lane.into()))
}

/// Has `add` give one row of input to the sums of every output that it reaches, each under its own
/// row of the taps. Returns those that are then complete.
#[inline(always)]
fn roll<const PENDING: usize>(
    pending: &mut [FragmentC<f32>; PENDING],
    add: impl Fn(&mut FragmentC<f32>, usize),
) -> FragmentC<f32> {
    let mut done = pending[0];
    add(&mut done, PENDING);
    unroll!(PENDING, |i| {
        pending[i] = if i + 1 < PENDING { pending[i + 1] } else { FragmentC::default() };
        add(&mut pending[i], PENDING - 1 - i);
    });
    done
}

#[inline(always)]
unsafe fn load_rows<P: Pixel>(params: &Params, run: Shared<u8>) -> [Row; ROWS] {
    let mut rows = [Row::default(); ROWS];
    unroll!(ROWS, |y| rows[y] = load_row::<P>(run.add(y as u32 * params.pitch)));
    rows
}

#[inline(always)]
unsafe fn row_pass<P: Pixel>(
    params: &Params,
    mut run: Shared<u8>,
    mut bands: Global<[u32; 4]>,
) -> Tile {
    let mut sums = Tile::default();
    let mut step = || {
        let (rows, [high, low]) = (load_rows::<P>(params, run), load_band(bands, 0));
        // Tensor cores round toward zero, so the small products go first.
        unroll!(ROWS, |y| add_product::<P>(&mut sums[y], rows[y], low));
        unroll!(ROWS, |y| add_product::<P>(&mut sums[y], rows[y], high));
        (run, bands) = (run.add(16 * size_of::<P>() as u32), bands.add(WARP.into()));
    };
    step();
    for _ in 1..params.steps {
        hint::keep_rolled();
        step();
    }
    sums
}

/// Applies the first `height` column taps.
#[inline(always)]
fn column_pass<const PENDING: usize>(
    params: &Params,
    row_sums: FragmentC<f32>,
    height: u32,
    pending: &mut [FragmentC<f32>; PENDING],
) -> FragmentC<f32> {
    roll(
        pending,
        #[inline(always)]
        |FragmentC(sums), tap| {
            if (tap as u32) < height {
                unroll!(4, |i| sums[i] =
                    math::fma(params.column_taps[tap], row_sums.0[i], sums[i]));
            }
        },
    )
}
