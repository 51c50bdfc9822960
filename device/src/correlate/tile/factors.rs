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
    schedule::share_out,
    slide::Sums,
    turns::{self, Phases, Turn},
    widen::{Quad, with_reader},
};
use crate::correlate::policy::ROUND_TAPS;
use selvedge_kernel::{Shared, shared, unroll};

struct Factors;

#[inline(always)]
pub(in crate::correlate) unsafe fn filter(params: &Params) {
    turns::run(params, Factors);
}

impl Phases for Factors {
    const HAS_SECOND: bool = true;

    #[inline(always)]
    unsafe fn first(turn: Turn<'_>) {
        let (params, cells) = (turn.params, &turn.params.cells);
        share_out(
            cells.count,
            turn.first_warp(),
            #[inline(always)]
            |cell| {
                let (rows, quad) = cells.across.split(cell);
                let (band, group) = cells.down.split(rows);
                let sums = down_columns(params, band, group, quad);
                unroll!(2, |half| {
                    let to = sums_at(params, 2 * rows + half as u32, 4 * quad);
                    unroll!(4, |lane| {
                        let at = |row: usize| sums[4 * half + row][lane];
                        to.add(lane as u32).store([at(0), at(1), at(2), at(3)]);
                    });
                });
            },
        );
    }

    #[inline(always)]
    unsafe fn second(&mut self, turn: Turn<'_>) {
        let Params { schedule, cells, .. } = turn.params;
        share_out(
            cells.row_quads.get() * turn.block.columns.div_ceil(8) * schedule.tile_channels.get(),
            turn.first_warp() + 2,
            #[inline(always)]
            |cell| {
                let place @ [row_quad, ..] = place(turn.params, cell);
                let band = schedule.band_rows.split(4 * row_quad).0;
                turn.stage(along_rows(turn.params, band, place), band, place);
            },
        );
    }
}

/// The quad of rows, the first column and the channel of a cell of the second phase.
#[inline(always)]
pub(super) fn place(params: &Params, cell: u32) -> [u32; 3] {
    let (rest, row_quad) = params.cells.row_quads.split(cell);
    let (group, channel) = params.schedule.tile_channels.split(rest);
    [row_quad, 8 * group, channel]
}

/// The sums of an element of a row. A gap after every eight puts the lanes' quads in different banks.
#[inline(always)]
pub(super) fn sums_at(params: &Params, row_quad: u32, element: u32) -> Shared<Quad> {
    let row = shared::base::<u8>().add(params.cells.sums_at + row_quad * params.cells.sums_pitch);
    row.cast::<Quad>().add(element + element / 8)
}

/// The elements of a tile's row before the first that a tap reaches. Sums start at that one's quad.
#[inline(always)]
fn lead(params: &Params) -> u32 {
    params.load.lead * params.schedule.tile_channels.get()
}

/// The sums for a `group` of 8 output rows.
#[inline(always)]
pub(super) unsafe fn down_columns(params: &Params, band: u32, group: u32, quad: u32) -> Sums {
    let Params { schedule, load, slides: [slide, _], weights: Tables { column: taps, .. }, .. } =
        params;
    let element = (lead(params) & !3) + 4 * quad;
    let first =
        load.row(schedule, band, 8 * group * slide.stride).add(element * load.input.element_bytes);
    let rows = [first.address(), load.pitch * schedule.tile_bands.get()];
    let taps = [taps.first(band, element).address(), 4 * taps.slots.get()];
    let mut sums = [[0.0; 4]; 8];
    slide.run::<ROUND_TAPS>(
        &mut sums,
        (
            rows,
            #[inline(always)]
            |fill| {
                with_reader!(load.input.element, |read, _| fill.with(|row| read(Shared::at(row))))
            },
        ),
        (taps, |tap| tap.cast().load()),
    );
    sums
}

#[inline(always)]
pub(super) unsafe fn along_rows(
    params: &Params,
    band: u32,
    [row_quad, column, channel]: [u32; 3],
) -> Sums {
    let Params { schedule, slides: [_, slide], weights: Tables { row: taps, .. }, .. } = params;
    let channels = schedule.tile_channels.get();
    let elements = [lead(params) % 4 + column * slide.stride * channels + channel, channels];
    let taps = [taps.first(band, channel).address(), 4 * taps.slots.get()];
    let mut sums = [[0.0; 4]; 8];
    slide.run::<ROUND_TAPS>(
        &mut sums,
        (
            elements,
            #[inline(always)]
            |fill| fill.with(|element| sums_at(params, row_quad, element).load()),
        ),
        (taps, |tap| [tap.load(); 4]),
    );
    sums
}
