//! A matrix, on pixels whose interleaved channels come in fours.
//!
//! A cell is 8 rows of a quad of one pixel's channels, and each column of taps slides down it. Lanes hold
//! neighbouring quads, so they write the output as it lies, with no staging. `Cells::across` is the quads
//! of a chunk.

use super::{
    direct::finish_quad,
    params::{Params, Tables},
    turns::{self, Phases, Turn},
    widen::{Reader, Widening},
};
use core::marker::PhantomData;
use selvedge_kernel::{
    Shared,
    block::tile::slide::{Slide, Sums},
    hint, unroll,
};

struct Channels<R>(PhantomData<R>);

#[inline(always)]
pub(in crate::correlate) unsafe fn filter<R: Reader>(params: &Params) {
    turns::run(params, Channels::<R>(PhantomData));
}

impl<R: Reader> Phases for Channels<R> {
    const HAS_SECOND: bool = false;
    const IS_TALL: bool = true;

    #[inline(always)]
    unsafe fn first(turn: Turn<'_>) {
        let cells = &turn.params.cells;
        turn.block.share_out(
            cells.count,
            turn.first_warp(),
            #[inline(always)]
            |cell| {
                let (rest, quad) = cells.across.split(cell);
                let (rows, column) = turn.params.schedule.tile_columns.split(rest);
                if turn.block.has([rows, column, 4 * quad]) {
                    filter_cell::<R>(turn, rows, column, 4 * quad);
                }
            },
        );
    }
}

/// `rows` counts the tile's groups of 8.
#[inline(always)]
unsafe fn filter_cell<R: Reader>(turn: Turn<'_>, rows: u32, column: u32, channel: u32) {
    let Params { load, store, cells, weights: Tables { column: taps, .. }, .. } = turn.params;
    let ([slide, across], (band, group)) = (&turn.params.slides, cells.down.split(rows));
    let first = (load.lead + column * across.stride) * load.pitches[1] + channel / 4 * R::BYTES;
    let mut cell = Cell {
        sums: [[0.0; 4]; 8],
        pixel: load.row(band, 8 * group * slide.stride) + first,
        tap: taps.of_quad(band, channel).address(),
    };

    // Feature maps are floats, under a few usual sizes. With no branch among its loads, a column takes a
    // fifth less time.
    let is_float = !matches!(R::WIDENING, Widening::Bytes | Widening::Shorts);
    let is =
        |height: u32| is_float && (slide.stride == 1) & (hint::pin(slide.least_taps) == height);
    if is(3) && taps.places.get() == 3 {
        let lacks_half = store.table(turn.number).add(8 * rows + 4).load() < 0;
        if lacks_half {
            unroll!(3, |_| cell.add_column::<R>(turn.params, Slide::new(3, 1)));
            // The compiler then leaves out their products.
            unroll!(4, |row| cell.sums[4 + row] = [0.0; 4]);
        } else {
            unroll!(3, |_| cell.add_column::<R>(turn.params, Slide::new(3, 1)));
        }
    } else if is(7) {
        cell.add_columns::<R>(turn.params, Slide::new(7, 1));
    } else if is(5) {
        cell.add_columns::<R>(turn.params, Slide::new(5, 1));
    } else {
        cell.add_columns::<R>(turn.params, *slide);
    }
    let within = channel * store.output.element_bytes;
    let offset = i64::from(column) * store.output.strides[1] + i64::from(within);
    finish_quad(turn, cell.sums, [band, channel], 8 * rows, offset);
}

/// With the addresses of its next column's first pixel and first tap.
struct Cell {
    sums: Sums,
    pixel: u32,
    tap: u32,
}

impl Cell {
    #[inline(always)]
    unsafe fn add_column<R: Reader>(&mut self, params: &Params, slide: Slide) {
        let (load, taps) = (&params.load, &params.weights.column);
        let tap_bytes = 4 * taps.slots.get();
        slide.run(
            &mut self.sums,
            ([self.pixel, load.band_pitch], |row| R::read(Shared::at(row), load.key)),
            ([self.tap, taps.places.get() * tap_bytes], |tap| tap.cast().load()),
        );
        (self.pixel, self.tap) = (self.pixel + load.pitches[1], self.tap + tap_bytes);
    }

    #[inline(always)]
    unsafe fn add_columns<R: Reader>(&mut self, params: &Params, slide: Slide) {
        for _ in 0..params.weights.column.places.get().max(1) {
            hint::keep_rolled();
            self.add_column::<R>(params, slide);
        }
    }
}
