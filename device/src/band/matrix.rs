//! A matrix of taps, as a band for each of its rows.
//!
//! A warp's tile is `MATRIX_ROWS` rows of 128 outputs. For one of those rows:
//!
//! ```text
//!   pixels: 16 places x 16   *   band: 16 x 8 outputs     for each row of the taps, and each step
//! ```
//!
//! The places are 8 elements apart, so their pixels overlap. A row of pixels serves every row of the
//! tile, each under another row of the taps. `halo_rows` is one less than the taps' height, and
//! `lag_rows` is 0.
//!
//! `row_bands` has a vector for each step, row of the taps and lane: two words of high halves, and two
//! of low ones. A row of input holds the strip's elements, and 16 more for each step, less 8.

use super::{
    not_finite,
    params::Params,
    pixel::Pixel,
    policy::{MATRIX_ROWS as ROWS, WARPS},
    shapes::{BAND_OUTPUTS, ROW_WIDTH, Tile, column},
    strip::for_each_chunk,
};
use selvedge_kernel::{
    Global, Shared, WARP, f16, hint,
    mma::{self, FragmentA, FragmentB, FragmentC},
    unroll, unrolled_up_to,
};

/// The bytes of input across a strip.
pub const STRIP_BYTES: u32 = 256;

/// A step of one row of a tile, in each plane.
pub(super) type Row = [FragmentA<f16>; 2];

/// The bytes from a tile's row of input to a lane's first run.
#[inline(always)]
pub(super) fn first_run<P: Pixel>(params: &Params, lane: u32) -> u32 {
    params.start + lane / 4 * BAND_OUTPUTS * size_of::<P>() as u32 + lane % 4 * P::RUN_BYTES
}

#[inline(always)]
pub(super) unsafe fn load_row<P: Pixel>(run: Shared<u8>) -> Row {
    let (first, second) =
        (P::load_run(run), P::load_run(run.add(ROW_WIDTH / 2 * size_of::<P>() as u32)));
    let plane = |plane: usize| {
        let (first, second) = (first[plane].words(), second[plane].words());
        FragmentA::from_words([first[0], second[0], first[1], second[1]])
    };
    [plane(0), plane(1)]
}

/// A band's high halves, and its low ones.
#[inline(always)]
pub(super) unsafe fn load_band(bands: Global<[u32; 4]>, index: usize) -> [FragmentB<f16>; 2] {
    let [a, b, c, d] = bands.add(index as u64 * u64::from(WARP)).load_readonly();
    [FragmentB::from_words([a, b]), FragmentB::from_words([c, d])]
}

#[inline(always)]
pub(super) unsafe fn add_product<P: Pixel>(
    sums: &mut FragmentC<f32>,
    row: Row,
    band: FragmentB<f16>,
) {
    unroll!(2, |plane| if plane < P::PLANES {
        mma::multiply_add(sums, row[plane], band);
    });
}

/// Stages the tile that starts at element `left` of the row at `staging`.
#[inline(always)]
pub(super) unsafe fn stage<P: Pixel>(
    params: &Params,
    sums: &Tile,
    staging: Shared<u8>,
    left: u32,
    lane: u32,
) {
    params.epilogue.stage::<P, ROWS>(
        |y, pair| [sums[y].0[2 * pair], sums[y].0[2 * pair + 1]],
        |y, pair| (staging.add(y as u32 * params.staging_pitch), left + column(lane, 2 * pair)),
    );
}

#[inline(always)]
pub(super) unsafe fn filter<P: Pixel>(params: &Params) {
    let size = size_of::<P>() as u32;
    for_each_chunk::<P>(
        params,
        STRIP_BYTES / size,
        None,
        #[inline(always)]
        |params, chunk| {
            let (mut row, mut left) = (chunk.warp * ROWS as u32, 0);
            while row < chunk.rows {
                hint::keep_rolled();
                let input = chunk.input.add(row * params.pitch + left * size);
                let mut sums = tile_sums::<P>(params, input, chunk.lane);
                if P::IS_FLOAT && not_finite::any(&sums) {
                    sums = not_finite::tile_sums(params, params.size[0], input);
                }
                stage::<P>(
                    params,
                    &sums,
                    chunk.staging.add(row * params.staging_pitch),
                    left,
                    chunk.lane,
                );
                left += ROW_WIDTH;
                if left >= chunk.width {
                    (row, left) = (row + WARPS * ROWS as u32, 0);
                }
            }
        },
    );
}

#[inline(always)]
unsafe fn tile_sums<P: Pixel>(params: &Params, input: Shared<u8>, lane: u32) -> Tile {
    let (mut input, mut steps) = (input.add(first_run::<P>(params, lane)), params.steps);
    let mut bands = params.row_bands.add(lane.into());
    // Tensor cores round toward zero. So the small products are summed apart, and the large ones
    // join the total every few rows, by an addition that rounds to the nearest.
    let [mut total, mut low] = [Tile::default(); 2];
    loop {
        hint::keep_rolled();
        let mut next = input;
        let mut next_row = || {
            let row = load_row::<P>(next);
            next = next.add(params.pitch);
            row
        };
        // Row `y` of the input is in slot `y % ROWS`.
        let mut pixels = [Row::default(); ROWS];
        unroll!(ROWS - 1, |y| pixels[y] = next_row());
        let mut rows_left = params.size[0];
        loop {
            let mut high = Tile::default();
            unrolled_up_to::<ROWS>(
                rows_left,
                #[inline(always)]
                |j| {
                    pixels[(j + ROWS - 1) % ROWS] = next_row();
                    let band = load_band(bands, j);
                    unroll!(ROWS, |y| {
                        add_product::<P>(&mut high[y], pixels[(j + y) % ROWS], band[0]);
                        add_product::<P>(&mut low[y], pixels[(j + y) % ROWS], band[1]);
                    });
                },
            );
            unroll!(ROWS, |y| unroll!(4, |i| total[y].0[i] += high[y].0[i]));
            let rows = rows_left.min(ROWS as u32);
            (bands, rows_left) = (bands.add((rows * WARP).into()), rows_left - rows);
            if rows_left == 0 {
                break;
            }
        }
        (input, steps) = (input.add(16 * size_of::<P>() as u32), steps - 1);
        if steps == 0 {
            break;
        }
    }
    unroll!(ROWS, |y| unroll!(4, |i| total[y].0[i] += low[y].0[i]));
    total
}
