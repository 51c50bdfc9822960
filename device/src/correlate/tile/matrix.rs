//! A matrix, on one channel at a time.
//!
//! ```text
//! places    0  1  2  3  4  5  6  7  8  ..  14
//! row 0        [=====================]           A cell is 4 rows of 8 pixels. It holds 4 rows
//! row 1        [=====================]           of 15, and so takes a *panel* of 8 taps from
//! row 2        [=====================]           each row of the matrix. Each further row of
//! row 3        [=====================]           taps loads one row of pixels.
//! ```
//!
//! A row of the tile has a line for each channel and each phase of the stride along it. Quads are aligned,
//! so the first tap may lie at places 1 to 3.
//!
//! The kernel for `f32` pixels is the only tile kernel that carries long sums into totals, so it takes long
//! factors too, one at a time. The others would be slower for it, and take too long to load.

use super::{
    params::{Params, Tables},
    turns::{self, Phases, Turn},
    widen::{Reader, Widening},
};
use crate::{carry::Totals, correlate::policy::THREADS};
use core::marker::PhantomData;
use selvedge_kernel::{
    Shared,
    block::tile::slide::{Quad, Sums},
    hint, math, shared, unroll, unrolled_up_to,
};

/// It reads pixels in either of two ways. All five would take too long to load, and five kernels too much room.
struct Matrix<A, B>(PhantomData<(A, B)>);

#[inline(always)]
pub(in crate::correlate) unsafe fn filter<A: Reader, B: Reader>(params: &Params) {
    turns::run(params, Matrix::<A, B>(PhantomData));
}

impl<A: Reader, B: Reader> Phases for Matrix<A, B> {
    const HAS_SECOND: bool = false;

    #[inline(always)]
    unsafe fn first(turn: Turn<'_>) {
        let Params { schedule, cells, .. } = turn.params;
        turn.block.share_out(
            cells.count,
            turn.first_warp(),
            #[inline(always)]
            |cell| {
                let (rest, channel) = schedule.tile_channels.split(cell);
                let (row_quad, group) = cells.groups.split(rest);
                let (band, row) = schedule.band_rows.split(4 * row_quad);
                let place = [row_quad, 8 * group, channel];
                if turn.block.has(place) {
                    turn.stage(
                        sum::<A, B>(turn.params, band, [row, 8 * group, channel]),
                        band,
                        place,
                    );
                }
            },
        );
    }
}

#[inline(always)]
unsafe fn sum<A: Reader, B: Reader>(
    params: &Params,
    band: u32,
    [row, column, channel]: [u32; 3],
) -> Sums {
    let Params { load, weights: Tables { column: taps, .. }, slides: [down, across], .. } = params;
    let first = ((load.lead & !3) + column) * load.input.element_bytes + channel * load.pitches[2];
    let mut line = Shared::<u8>::at(load.row(band, row * down.stride) + first);
    let line_taps = taps.rows.get() * taps.places.get();
    let mut table = taps.of_channel(band, channel);

    let totals = shared::base::<u8>().add(params.cells.sums_at).cast();
    let totals = Totals::new(totals, carries::<A>() && params.cells.carry_taps > 0);
    let (mut cell, mut phase) = (Cell { sums: [0.0; 32], totals, rows: [[[0.0; 4]; 4]; 4] }, 0);
    loop {
        hint::keep_rolled();
        let (mut start, end) = (0, load.lead % 4 + across.taps(phase));
        let mut places = u32::MAX << (load.lead % 4);
        while start < end {
            hint::keep_rolled();
            places &= !(u32::MAX << (end - start).min(8));
            cell.add_panel::<A, B>(
                params,
                line.add(start * load.input.element_bytes),
                table.add(start),
                places,
            );
            (start, places) = (start + 8, u32::MAX);
        }
        (line, table, phase) = (line.add(load.pitches[0]), table.add(line_taps), phase + 1);
        if phase == across.phases {
            break;
        }
    }
    if cell.totals.are_needed {
        cell.totals.add_to(&mut cell.sums);
    }
    let mut sums = [[0.0; 4]; 8];
    unroll!(32, |i| sums[i % 8][i / 8] = cell.sums[i]);
    sums
}

#[inline(always)]
fn carries<R: Reader>() -> bool {
    matches!(R::WIDENING, Widening::Singles)
}

struct Cell {
    /// Row by row, as the products go. In the other order they wait on register banks, for a seventh more time.
    sums: [f32; 32],
    totals: Totals<THREADS>,
    /// A ring.
    rows: [[Quad; 4]; 4],
}

impl Cell {
    /// `places` has a bit for each that holds a tap.
    #[inline(always)]
    unsafe fn add_panel<A: Reader, B: Reader>(
        &mut self,
        params: &Params,
        pixels: Shared<u8>,
        taps: Shared<f32>,
        places: u32,
    ) {
        let Params { load, weights, cells, slides: [down, _], .. } = params;
        let (row_bytes, row_taps) = (load.band_pitch, weights.column.places.get());
        // A *run* is the rows of one phase that go straight into the sums. Short taps have one to a phase.
        let (mut phase, mut done) = (0, 0);
        loop {
            hint::keep_rolled();
            let (first, rest) = (phase + done * down.stride, down.taps(phase) - done);
            let (mut pixels, mut taps) =
                (pixels.add(first * row_bytes), taps.add(first * row_taps));
            let run = if carries::<A>() { rest.min(cells.run_rows) } else { rest };
            if self.totals.are_needed {
                self.totals.make_room(&mut self.sums, run * places.count_ones(), cells.carry_taps);
            }
            // The first three rows only fill the ring.
            let (mut left, mut is_full) = (run + 3, hint::pin(0) != 0);
            loop {
                hint::keep_rolled();
                unrolled_up_to::<4>(
                    left,
                    #[inline(always)]
                    |newest| {
                        self.rows[newest] = match load.widening == A::WIDENING {
                            true => read_row::<A>(pixels, load.key),
                            false => read_row::<B>(pixels, load.key),
                        };
                        pixels = pixels.add(row_bytes * down.stride);
                        if is_full | (newest == 3) {
                            self.add_row(newest + 1, taps.cast(), places);
                            taps = taps.add(row_taps * down.stride);
                        }
                    },
                );
                if left <= 4 {
                    break;
                }
                (left, is_full) = (left - 4, hint::pin(1) != 0);
            }
            (phase, done) = if run < rest { (phase, done + run) } else { (phase + 1, 0) };
            if phase == down.phases {
                return;
            }
        }
    }

    #[inline(always)]
    unsafe fn add_row(&mut self, oldest: usize, taps: Shared<Quad>, places: u32) {
        let (taps, places) = ([taps.load(), taps.add(1).load()], hint::pin(places));
        unroll!(8, |place| if places >> place & 1 != 0 {
            unroll!(4, |row| unroll!(8, |x| {
                let pixel = self.rows[(oldest + row) % 4][(x + place) / 4][(x + place) % 4];
                math::add_product(&mut self.sums[8 * row + x], taps[place / 4][place % 4], pixel);
            }));
        });
    }
}

#[inline(always)]
unsafe fn read_row<R: Reader>(pixels: Shared<u8>, key: u32) -> [Quad; 4] {
    let mut row = [[0.0; 4]; 4];
    unroll!(4, |quad| row[quad] = R::read(pixels.add(quad as u32 * R::BYTES), key));
    row
}
