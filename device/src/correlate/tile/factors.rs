//! Two factors: down the columns, and then along the rows of those sums.
//!
//! ```text
//! pixels                    sums, a quad of rows to each 16 bytes        staging
//! 8 rows x 4 elements  ->   transposed, so that this too is a slide  ->  4 rows x 8 pixels
//! ```
//!
//! A row of pixels is a string of elements, whatever its channels. Columns go first, since they read whole
//! quads of it, and leave only the rows that are kept. `Cells::across` is the quads of a row.

use super::{
    params::{Params, Tables},
    turns::{self, Phases, Turn},
    widen::Reader,
};
use core::marker::PhantomData;
use selvedge_kernel::{
    Shared,
    block::tile::slide::{Quad, Slide, Sums, spread, store_transposed},
    hint, shared,
};

struct Factors<R>(PhantomData<R>);

#[inline(always)]
pub(in crate::correlate) unsafe fn filter<R: Reader>(params: &Params) {
    turns::run(params, Factors::<R>(PhantomData));
}

impl<R: Reader> Phases for Factors<R> {
    const HAS_SECOND: bool = true;

    #[inline(always)]
    unsafe fn first(turn: Turn<'_>) {
        let (params, cells) = (turn.params, &turn.params.cells);
        turn.block.share_out(
            cells.count,
            turn.first_warp(),
            #[inline(always)]
            |cell| {
                let (rows, quad) = cells.across.split(cell);
                let (band, group) = cells.down.split(rows);
                let sums = down_columns::<R>(params, &params.slides[0], band, group, quad, |tap| {
                    tap.cast().load()
                });
                let first = sums_row(params, 2 * rows).add(spread(4 * quad));
                store_transposed(&sums, first, cells.sums_pitch);
            },
        );
    }

    #[inline(always)]
    unsafe fn second(&mut self, turn: Turn<'_>) {
        let Params { schedule, cells, .. } = turn.params;
        turn.block.share_out(
            cells.row_quads.get() * cells.groups.get() * schedule.tile_channels.get(),
            turn.first_warp() + 2,
            #[inline(always)]
            |cell| {
                let place @ [row_quad, ..] = second_cell(turn.params, cell);
                if turn.block.has(place) {
                    let band = schedule.band_rows.split(4 * row_quad).0;
                    turn.stage(
                        along_rows(turn.params, &turn.params.slides[1], band, place),
                        band,
                        place,
                    );
                }
            },
        );
    }
}

/// The quad of rows, the first column and the channel of a cell of the second phase.
#[inline(always)]
pub(super) fn second_cell(params: &Params, cell: u32) -> [u32; 3] {
    let (rest, row_quad) = params.cells.row_quads.split(cell);
    // Neighbouring lanes keep to what is dense in the output.
    let (group, channel) = match params.store.is_direct {
        0 => params.schedule.tile_channels.split(rest),
        _ => {
            let (channel, group) = params.cells.groups.split(rest);
            (group, channel)
        }
    };
    [row_quad, 8 * group, channel]
}

/// The sums of a quad of rows. They start at the first quad of elements that a tap reaches.
#[inline(always)]
pub(super) fn sums_row(Params { cells, .. }: &Params, row_quad: u32) -> Shared<Quad> {
    Shared::at(hint::pin(
        shared::base::<u8>().add(cells.sums_at + row_quad * cells.sums_pitch).address(),
    ))
}

/// The sums for a `group` of 8 output rows. `tap` loads one.
#[inline(always)]
pub(super) unsafe fn down_columns<R: Reader>(
    params: &Params,
    slide: &Slide,
    band: u32,
    group: u32,
    quad: u32,
    tap: impl Fn(Shared<f32>) -> Quad,
) -> Sums {
    let Params { load, cells, weights: Tables { column: taps, .. }, .. } = params;
    let quad = cells.lead / 4 + quad;
    let rows = [load.row(band, 8 * group * slide.stride) + quad * R::BYTES, load.band_pitch];
    let taps = [taps.of_quad(band, 4 * quad).address(), 4 * taps.slots.get()];
    let mut sums = [[0.0; 4]; 8];
    slide.run(&mut sums, (rows, |row| R::read(Shared::at(row), load.key)), (taps, tap));
    sums
}

#[inline(always)]
pub(super) unsafe fn along_rows(
    params: &Params,
    slide: &Slide,
    band: u32,
    [row_quad, column, channel]: [u32; 3],
) -> Sums {
    let Params { schedule, cells, weights: Tables { row: taps, .. }, .. } = params;
    let channels = schedule.tile_channels.get();
    let elements = [cells.lead % 4 + column * slide.stride * channels + channel, channels];
    let (row, mut sums) = (sums_row(params, row_quad), [[0.0; 4]; 8]);
    slide.run(
        &mut sums,
        (elements, |element| row.add(spread(element)).load()),
        ([taps.of_channel(band, channel).address(), 4], |tap| [tap.load(); 4]),
    );
    sums
}
