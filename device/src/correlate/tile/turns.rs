//! The loop that the tile kernels share.
//!
//! ```text
//! taps, wait | next tables, pixels to sums | start the next tile, sums to staging | staging to output
//! ```
//!
//! Each `|` is a barrier. The next tile arrives during the last two steps.

use super::{
    epilogue,
    params::Params,
    schedule::{Band, Block},
    slide::Sums,
    weights::Weights,
};
use core::mem::offset_of;
use selvedge_kernel::{hint, shared, thread, unroll};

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
    /// Whether its results go through staging.
    const IS_STAGED: bool = true;

    #[inline(always)]
    fn turns(params: &Params, block: &Block) -> u32 {
        let schedule = &params.schedule;
        let tiles = schedule.tile_bands.split(schedule.bands - 1).0 + 1;
        (tiles - block.strip * schedule.turns).min(schedule.turns)
    }

    #[inline(always)]
    fn band(Turn { params: Params { schedule, .. }, block, number }: Turn<'_>, band: u32) -> Band {
        schedule.band((block.strip * schedule.turns + number) * schedule.tile_bands.get() + band)
    }

    /// The band of an entry in the table of output rows, and its row there.
    #[inline(always)]
    fn output_row(params: &Params, entry: u32) -> (u32, u32) {
        let (lane, quad) = params.cells.row_quads.split(entry);
        params.schedule.band_rows.split(4 * quad + lane)
    }

    /// All that reads the tile of pixels.
    unsafe fn first(turn: Turn<'_>);

    #[inline(always)]
    unsafe fn second(&mut self, _: Turn<'_>) {}
}

#[inline(always)]
pub(super) unsafe fn run<P: Phases>(params: &Params, mut phases: P) {
    let Params { schedule, windows: [down, across], load, store, .. } = params;
    let block = &schedule.block(across.outputs);
    let turns = P::turns(params, block);
    // The round before the first turn only starts a tile. So each step is in the code once.
    let mut number = hint::pin(0);
    loop {
        hint::keep_rolled();
        let next = Turn { params, block, number };
        let turn = Turn { number: number.wrapping_sub(1), ..next };
        if number > 0 {
            let mut tables = if number == 1 { params.staged[0] } else { params.staged[1] };
            while tables != 0 {
                hint::keep_rolled();
                let place = tables.trailing_zeros() * size_of::<Weights>() as u32;
                let weights = Weights::read(params, offset_of!(Params, weights) as u32 + place);
                weights.stage(schedule, block, |band| P::band(turn, band));
                tables &= tables - 1;
            }
            shared::wait_copies::<0>();
            thread::sync_threads();
        }
        if number < turns {
            load.list_rows((schedule, block, number), down, |band| P::band(next, band));
            store.list_rows((block, number), down.outputs, |entry| {
                let (band, row) = P::output_row(params, entry);
                (P::band(next, band), row)
            });
        }
        if number > 0 {
            P::first(turn);
        }
        thread::sync_threads();
        if number < turns {
            load.start(block, across);
        }
        if number > 0 {
            if P::HAS_SECOND {
                phases.second(turn);
                thread::sync_threads();
            }
            if P::IS_STAGED {
                store.flush(block, turn.number);
            }
        }
        if number == turns {
            return;
        }
        number = hint::pin(number + 1);
    }
}

impl Turn<'_> {
    /// The warp that takes the first cells. It changes, since the last round of cells may be short.
    #[inline(always)]
    pub fn first_warp(self) -> u32 {
        thread::block_x() + self.number
    }

    /// Finishes a cell of 8 pixels, whose quads are rows, and puts it in staging.
    #[inline(always)]
    pub unsafe fn stage(self, mut sums: Sums, band: u32, [row_quad, column, channel]: [u32; 3]) {
        let (scaling, store) = (&self.params.weights.scaling, &self.params.store);
        let gain = scaling.first(band, channel);
        let delta = gain.add(scaling.slots.get());
        epilogue::scale(&mut sums, [[gain.load(); 4], [delta.load(); 4]]);
        let mut rows = sums;
        unroll!(8, |x| unroll!(4, |row| rows[2 * row + x / 4][x % 4] = sums[x][row]));
        epilogue::write(&rows, store.output.element, &store.cell(row_quad, column, channel));
    }
}
