//! Keeps a NaN or an infinity to the windows that hold it.
//!
//! A band's zeros would turn either into NaN for every output of a product. So a warp that meets one
//! in its sums makes them again by plain multiply-adds, which touch only real taps.

use super::{
    params::Params,
    policy::MATRIX_ROWS,
    shapes::{GROUP_ROWS, Sums, TILE_WIDTH, Tile, column},
};
use selvedge_kernel::{Shared, hint, math, mma::FragmentC, unroll, warp};

/// Whether any lane has a sum that is not finite. Finite ones are too small to overflow together.
#[inline(always)]
pub(super) unsafe fn any<const N: usize>(sums: &[FragmentC<f32>; N]) -> bool {
    // A pixel spoils a whole row or column of a product, and so one of these two in some lane.
    let mut total = 0.0;
    unroll!(N, |i| total += sums[i].0[0] + sums[i].0[3]);
    warp::ballot(!total.is_finite()) != 0
}

/// Adds a line of taps over the `f16` pixels from `input`. `place` gives the bytes from there to the
/// first pixel of a sum.
#[inline(always)]
unsafe fn add_line<const N: usize>(
    params: &Params,
    first_tap: u32,
    input: Shared<u8>,
    sums: &mut [FragmentC<f32>; N],
    place: impl Fn(usize, usize) -> u32,
) {
    let mut pixel = input.add(params.first_tap);
    for tap in first_tap..first_tap + params.size[1] {
        hint::keep_rolled();
        let tap = params.taps.add(tap.into()).load_readonly();
        unroll!(N, |n| unroll!(4, |i| {
            let value = math::f16_to_f32(pixel.add(place(n, i)).cast().load());
            math::add_product(&mut sums[n].0[i], tap, value);
        }));
        pixel = pixel.add(params.source.pixel_bytes);
    }
}

/// The sums of `height` rows of taps over a tile of `matrix.rs`, whose pixels start at `input`.
#[inline(always)]
pub(super) unsafe fn tile_sums(params: &Params, height: u32, input: Shared<u8>) -> Tile {
    let mut total = [FragmentC::default(); MATRIX_ROWS];
    let input = input.add(2 * column(hint::pin(warp::lane()), 0));
    for row in 0..height {
        hint::keep_rolled();
        let mut line = [FragmentC::default(); MATRIX_ROWS];
        let place = |y: usize, i: usize| y as u32 * params.pitch + 2 * column(0, i);
        add_line(params, row * params.size[1], input.add(row * params.pitch), &mut line, place);
        unroll!(MATRIX_ROWS, |y| unroll!(4, |i| total[y].0[i] += line[y].0[i]));
    }
    total
}

/// Both passes of a separable kernel over a group, whose pixels for this warp start at `input`.
#[inline(always)]
pub(super) unsafe fn both_passes<const TILES: usize, const PENDING: usize>(
    params: &Params,
    input: Shared<u8>,
    done: &mut Sums<TILES>,
    pending: &mut [Sums<TILES>; PENDING],
) {
    let lane = hint::pin(warp::lane());
    let (g, t) = (lane / 4, lane % 4);
    let place = |tile: usize, i: usize| {
        i as u32 % 2 * params.pitch + 2 * (tile as u32 * TILE_WIDTH + i as u32 / 2)
    };
    let mut row_sums = [FragmentC::default(); TILES];
    add_line(params, 0, input.add(2 * t * params.pitch + 4 * g), &mut row_sums, place);

    let add_column = |outputs: &mut Sums<TILES>, group: u32| {
        for row in 0..GROUP_ROWS {
            hint::keep_rolled();
            let mut taps = [None; 2];
            unroll!(2, |y| {
                let tap =
                    (params.lag_rows + row).wrapping_sub(group * GROUP_ROWS + 2 * t + y as u32);
                if tap < params.size[0] {
                    taps[y] = Some(params.taps.add((params.size[1] + tap).into()).load_readonly());
                }
            });
            unroll!(TILES, |tile| unroll!(2, |x| {
                let FragmentC(sums) = row_sums[tile];
                let own = if row % 2 == 0 { sums[2 * x] } else { sums[2 * x + 1] };
                let sum = f32::from_bits(warp::shuffle(own.to_bits(), 4 * g + row / 2));
                unroll!(2, |y| if let Some(tap) = taps[y] {
                    math::add_product(&mut outputs[tile].0[2 * x + y], tap, sum);
                });
            }));
        }
    };
    // The groups go round a ring, which keeps the loop rolled. A last turn takes out the oldest.
    let mut newest = [FragmentC::default(); TILES];
    for group in 0..=PENDING as u32 {
        hint::keep_rolled();
        let mut sums = pending[0];
        add_column(&mut sums, group);
        unroll!(PENDING, |i| pending[i] = if i + 1 < PENDING { pending[i + 1] } else { newest });
        newest = sums;
    }
    *done = pending[0];
    unroll!(PENDING, |i| pending[i] = if i + 1 < PENDING { pending[i + 1] } else { newest });
}
