//! A matrix, on pixels whose interleaved channels come in fours.
//!
//! A cell is 8 rows of a quad of one pixel's channels, and each column of taps slides down it. Lanes hold
//! neighbouring quads, so they write the output as it lies, with no staging. `Cells::across` is the quads
//! of a chunk.

use super::{
    columns::locate,
    epilogue::{self, Sink},
    params::{Params, Tables},
    schedule::share_out,
    turns::{self, Phases, Turn},
    widen::{Quad, Reader, with_reader},
};
use crate::correlate::policy::QUAD_ROUND_TAPS;
use selvedge_kernel::{Plain, Shared, hint, unroll};

struct Channels;

#[inline(always)]
pub(in crate::correlate) unsafe fn filter(params: &Params) {
    turns::run(params, Channels);
}

impl Phases for Channels {
    const HAS_SECOND: bool = false;
    const IS_STAGED: bool = false;

    #[inline(always)]
    fn output_row(params: &Params, entry: u32) -> (u32, u32) {
        params.schedule.band_rows.split(entry)
    }

    #[inline(always)]
    unsafe fn first(turn: Turn<'_>) {
        let cells = &turn.params.cells;
        share_out(
            cells.count,
            turn.first_warp(),
            #[inline(always)]
            |cell| {
                let (rest, quad) = cells.across.split(cell);
                let (rows, column) = turn.params.schedule.tile_columns.split(rest);
                if (column < turn.block.columns) & (4 * quad < turn.block.channels) {
                    filter_cell(turn, rows, column, 4 * quad);
                }
            },
        );
    }
}

/// `rows` counts the tile's groups of 8.
#[inline(always)]
unsafe fn filter_cell(turn: Turn<'_>, rows: u32, column: u32, channel: u32) {
    let Params { load, store, cells, weights: Tables { column: taps, scaling, .. }, .. } =
        turn.params;
    let ([slide, across], (band, group)) = (&turn.params.slides, cells.down.split(rows));
    let (pixel_bytes, tap_bytes) = (load.pitches[1], 4 * taps.slots.get());
    let first =
        (load.lead + column * across.stride) * pixel_bytes + channel * load.input.element_bytes;
    let mut pixel = load.row(band, 8 * group * slide.stride) + first;
    let (mut tap, mut left) = (taps.of_quad(band, channel).address(), taps.places.get());

    let mut sums = [[0.0; 4]; 8];
    with_reader!(load.widening, |R| loop {
        hint::keep_rolled();
        slide.run::<QUAD_ROUND_TAPS>(
            &mut sums,
            ([pixel, load.band_pitch], |row| R::read(Shared::at(row), load.key)),
            ([tap, taps.places.get() * tap_bytes], |tap| tap.cast().load()),
        );
        (pixel, tap, left) = (pixel + pixel_bytes, tap + tap_bytes, left - 1);
        if left == 0 {
            break;
        }
    });

    if turn.params.is_scaled != 0 {
        let gains = scaling.of_quad(band, channel);
        let deltas = gains.add(scaling.slots.get());
        epilogue::scale(&mut sums, [gains.cast::<Quad>().load(), deltas.cast().load()]);
    }
    let within = channel * store.output.element_bytes;
    let offset = i64::from(column) * store.output.strides[1] + i64::from(within);
    let rows = store.table(turn.number).add(8 * rows).cast();
    epilogue::write(&sums, store.output.element, &Direct { rows, offset });
}

/// A quad in each of 8 rows of the output.
struct Direct {
    rows: Shared<[i64; 2]>,
    offset: i64,
}

impl Sink for Direct {
    #[inline(always)]
    unsafe fn put<E: Plain, Q: Plain>(&self, quads: [Q; 8]) {
        unroll!(4, |pair| {
            let rows = self.rows.add(pair as u32).load();
            unroll!(2, |i| if let (to, true) = locate(rows[i], self.offset) {
                to.cast().store(quads[2 * pair + i]);
            });
        });
    }
}
