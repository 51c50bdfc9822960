//! A matrix, on pixels whose interleaved channels come in fours.
//!
//! A cell is 8 rows of a quad of one pixel's channels, and each column of taps slides down it. A thread takes
//! two cells side by side, so that a column of pixels is widened once for both. Lanes hold neighbouring quads,
//! and so write the output as it lies. `Cells::across` is the quads of a chunk.

use super::{
    direct::finish_quad,
    params::{Params, Tables},
    slide::add_products,
    turns::{self, Phases, Turn},
    widen::Reader,
};
use core::marker::PhantomData;
use selvedge_kernel::{Shared, hint, unroll};

struct Channels<R>(PhantomData<R>);

#[inline(always)]
pub(in crate::correlate) unsafe fn filter<R: Reader>(params: &Params) {
    turns::run(params, Channels::<R>(PhantomData));
}

impl<R: Reader> Phases for Channels<R> {
    const HAS_SECOND: bool = false;
    const IS_STAGED: bool = false;

    #[inline(always)]
    unsafe fn first(turn: Turn<'_>) {
        let cells = &turn.params.cells;
        turn.block.share_out(
            cells.count,
            turn.first_warp(),
            #[inline(always)]
            |cell| {
                let [_, column, channel] = place(turn.params, cell);
                if turn.block.has([0, column, channel]) {
                    filter_pair::<R>(turn, cell);
                }
            },
        );
    }
}

/// A pair's group of 8 rows in the tile, its first column and its first channel.
#[inline(always)]
fn place(Params { cells, .. }: &Params, pair: u32) -> [u32; 3] {
    let (rest, quad) = cells.across.split(pair);
    let (rows, across) = cells.groups.split(rest);
    [rows, 2 * across, 4 * quad]
}

#[inline(always)]
unsafe fn filter_pair<R: Reader>(turn: Turn<'_>, pair: u32) {
    let [rows, column, channel] = place(turn.params, pair);
    let Params { load, store, cells, weights: Tables { column: taps, .. }, .. } = turn.params;
    let ([slide, across], (band, group)) = (&turn.params.slides, cells.down.split(rows));
    let (pixel_bytes, tap_bytes) = (load.pitches[1], 4 * taps.slots.get());
    let first = (load.lead + column * across.stride) * pixel_bytes + channel / 4 * R::BYTES;
    let mut pixel = load.row(band, 8 * group * slide.stride) + load.shift(turn.number) + first;
    let (mut tap, width) = (taps.of_quad(band, channel).address(), taps.places.get());

    let (mut sums, mut step) = ([[[0.0; 4]; 8]; 2], 0);
    loop {
        hint::keep_rolled();
        let are_used = [step < width, step >= across.stride];
        slide.walk(
            ([pixel, load.band_pitch], |row| R::read(Shared::at(row), load.key)),
            ([tap, width * tap_bytes], &|_| ()),
            #[inline(always)]
            |window, (), [tap, _]| {
                unroll!(2, |cell| if are_used[cell] {
                    let back = cell as u32 * across.stride * tap_bytes;
                    add_products(&mut sums[cell], Shared::at(tap.address() - back).load(), window);
                });
            },
        );
        (pixel, tap, step) = (pixel + pixel_bytes, tap + tap_bytes, step + 1);
        if step == width + across.stride {
            break;
        }
    }

    // These are worked out again, to leave their registers to the loop.
    let [rows, column, channel] = place(turn.params, hint::pin(pair));
    let band = cells.down.split(rows).0;
    let within = channel * store.output.element_bytes;
    let mut offset = i64::from(column) * store.output.strides[1] + i64::from(within);
    let [mut cell, second] = sums;
    for _ in 0..hint::pin((turn.block.columns - column).min(2)) {
        hint::keep_rolled();
        finish_quad(turn, cell, [band, channel], 8 * rows, offset);
        unroll!(32, |i| hint::assign(&mut cell[i / 4][i % 4], second[i / 4][i % 4]));
        offset += store.output.strides[1];
    }
}
