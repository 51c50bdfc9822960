//! A matrix, on pixels whose interleaved channels come in fours.
//!
//! A cell is 8 rows of a quad of one pixel's channels, and each column of taps slides down it. Lanes hold
//! neighbouring quads, so they write the output as it lies, with no staging. `Cells::across` is the quads
//! of a chunk.

use super::{
    direct::finish_quad,
    params::{Params, Tables},
    slide::Slide,
    turns::{self, Phases, Turn},
    widen::Reader,
};
use core::marker::PhantomData;
use selvedge_kernel::{Shared, hint};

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
    let (pixel_bytes, tap_bytes) = (load.pitches[1], 4 * taps.slots.get());
    let first = (load.lead + column * across.stride) * pixel_bytes + channel / 4 * R::BYTES;
    let mut pixel = load.row(band, 8 * group * slide.stride) + first;
    let (mut tap, mut left) = (taps.of_quad(band, channel).address(), taps.places.get());

    let mut sums = [[0.0; 4]; 8];
    let mut add_columns = core::convert::identity(
        #[inline(always)]
        |slide: Slide| loop {
            hint::keep_rolled();
            slide.run(
                &mut sums,
                ([pixel, load.band_pitch], |row| R::read(Shared::at(row), load.key)),
                ([tap, taps.places.get() * tap_bytes], |tap| tap.cast().load()),
            );
            (pixel, tap, left) = (pixel + pixel_bytes, tap + tap_bytes, left - 1);
            if left == 0 {
                break;
            }
        },
    );
    // A known height leaves no branch in a column, so that its loads overlap. That saves a fifth.
    let is = |height: u32| (slide.stride == 1) & (hint::pin(slide.least_taps) == height);
    if is(3) {
        add_columns(Slide::new(3, 1));
    } else if is(7) {
        add_columns(Slide::new(7, 1));
    } else if is(5) {
        add_columns(Slide::new(5, 1));
    } else {
        add_columns(*slide);
    }
    let within = channel * store.output.element_bytes;
    let offset = i64::from(column) * store.output.strides[1] + i64::from(within);
    finish_quad(turn, sums, [band, channel], 8 * rows, offset);
}
