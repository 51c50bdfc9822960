//! The loop that the tile kernels share.
//!
//! ```text
//! taps, wait | lists ahead, pixels to sums | start the next tile, sums to staging | staging to output
//! ```
//!
//! Each `|` is a barrier. The next tile arrives during the last two steps. Its rows were listed in the
//! second step, from bands that were listed a turn before that.

use super::{
    columns::NOWHERE,
    epilogue,
    params::Params,
    schedule::{Band, Block, Place},
    weights::Weights,
};
use core::mem::offset_of;
use selvedge_kernel::{block::tile::slide::Sums, hint, thread, unroll, warp};

/// One turn of one block.
#[derive(Clone, Copy)]
pub(super) struct Turn<'a> {
    pub params: &'a Params,
    pub block: &'a Block,
    pub number: u32,
}

/// What differs between the kernels.
pub(super) trait Phases {
    /// Whether it has a [`second`](Self::second) phase.
    const HAS_SECOND: bool;
    /// Whether a cell is 8 rows of a quad, which goes straight to the output. The others are 4 rows of 8
    /// pixels, and may go through staging.
    const IS_TALL: bool = false;

    #[inline(always)]
    fn turns(params: &Params, block: &Block) -> u32 {
        let schedule = &params.schedule;
        let tiles = schedule.tile_bands.split(schedule.bands - 1).0 + 1;
        (tiles - block.strip * schedule.turns).min(schedule.turns)
    }

    #[inline(always)]
    fn place(
        Turn { params: Params { schedule, .. }, block, number }: Turn<'_>,
        band: u32,
    ) -> Place {
        schedule.place((block.strip * schedule.turns + number) * schedule.tile_bands.get() + band)
    }

    /// The band of an entry in the table of output rows, and its row there.
    #[inline(always)]
    fn output_row(params: &Params, entry: u32) -> (u32, u32) {
        let (lane, quad) = params.cells.row_quads.split(entry);
        params.schedule.band_rows.split(if Self::IS_TALL { entry } else { 4 * quad + lane })
    }

    /// Whatever else a block puts in shared memory, once.
    #[inline(always)]
    unsafe fn prepare(_: &Params, _: &Block) {}

    /// All that reads the tile of pixels.
    unsafe fn first(turn: Turn<'_>);

    #[inline(always)]
    unsafe fn second(&mut self, _: Turn<'_>) {}
}

#[inline(always)]
pub(super) unsafe fn run<P: Phases>(params: &Params, mut phases: P) {
    let Params { schedule, windows: [down, across], load, store, .. } = params;
    let block = &schedule.block(across.outputs);
    // The shuffle stops the assembler from working this out afresh in each round.
    let turns = warp::shuffle(P::turns(params, block) ^ warp::lane(), 0);
    P::prepare(params, block);
    load.list_columns(block, across);
    let is_staged = !P::IS_TALL && store.is_direct == 0;
    if is_staged {
        store.list_columns(block);
    }
    // The two rounds before the first turn only look ahead. So each step is in the code once.
    let mut round = hint::pin(0);
    loop {
        hint::keep_rolled();
        let turn = Turn { params, block, number: round.wrapping_sub(2) };
        let (is_turn, has_next) = (round >= 2, round.wrapping_sub(1) < turns);
        if is_turn {
            turn.stage_weights();
            load.finish(block);
            thread::sync_threads();
        }
        if round < turns {
            Turn { number: round, ..turn }.list_bands::<P>();
        }
        if has_next {
            load.list_rows(block, schedule, schedule.bands(round - 1), down);
            store.list_rows(block, schedule.bands(round - 1), down.outputs, |entry| {
                P::output_row(params, entry)
            });
        }
        if is_turn {
            P::first(turn);
        }
        thread::sync_threads();
        if has_next {
            load.start();
        }
        if is_turn {
            if P::HAS_SECOND {
                phases.second(turn);
                // The second phase also reads the tables of taps.
                if is_staged | (params.staged[1] != 0) {
                    thread::sync_threads();
                }
            }
            if is_staged {
                store.flush(turn.number);
            }
        }
        if round > turns {
            return;
        }
        round = hint::pin(round + 1);
    }
}

impl Turn<'_> {
    #[inline(always)]
    unsafe fn list_bands<P: Phases>(self) {
        let (Params { schedule, load, store, .. }, block) = (self.params, self.block);
        block.share_out(
            schedule.tile_bands.get(),
            self.number,
            #[inline(always)]
            |band| {
                let Place { image, top, input, output } = P::place(self, band);
                let left = i64::from(block.first_column) * store.output.strides[1];
                let from = load.input.at(image, block.first_channel).address() as i64;
                let to = store.output.at(image, block.first_channel).address() as i64 + left;
                let input = input.map_or(NOWHERE, |offset| from + offset);
                let output = output.map_or(NOWHERE, |offset| to + offset);
                schedule.bands(self.number).set(band, Band { input, output, top, image });
            },
        );
    }

    /// Fills the tables that differ from those of the turn before.
    #[inline(always)]
    unsafe fn stage_weights(self) {
        let Params { schedule, staged: [all, changing], .. } = self.params;
        let mut tables = hint::pin(*changing) | if self.number == 0 { *all } else { 0 };
        while tables != 0 {
            hint::keep_rolled();
            let place = tables.trailing_zeros() * size_of::<Weights>() as u32;
            let weights = Weights::read(self.params, offset_of!(Params, weights) as u32 + place);
            weights.stage(schedule, self.block, schedule.bands(self.number));
            tables &= tables - 1;
        }
    }

    /// The warp that takes the first cells. It changes, since the last round of cells may be short.
    #[inline(always)]
    pub fn first_warp(self) -> u32 {
        thread::block_x() + self.number
    }

    /// Finishes a cell of 8 pixels, whose quads are rows, and puts it in staging or the output.
    #[inline(always)]
    pub unsafe fn stage(self, mut sums: Sums, band: u32, [row_quad, column, channel]: [u32; 3]) {
        let (scaling, store) = (&self.params.weights.scaling, &self.params.store);
        if self.params.is_scaled != 0 {
            let [gain, delta] = scaling.of_channel(band, channel).cast::<[f32; 2]>().load();
            epilogue::scale(&mut sums, [[gain; 4], [delta; 4]]);
        }
        let mut rows = sums;
        unroll!(8, |x| unroll!(4, |row| rows[2 * row + x / 4][x % 4] = sums[x][row]));
        epilogue::write(
            &rows,
            store.output.element,
            &store.cell(self.number, row_quad, column, channel),
        );
    }
}
