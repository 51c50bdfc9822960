//! Three factors: those of a slice as in `factors.rs`, and then the depth, in registers.
//!
//! A block goes down through the slices, and a turn's bands are the same rows of four of them. Those four
//! make the quads of the second phase, which has at most one cell for each thread. So a thread meets the same
//! 8 pixels of every slice, and keeps their last 8 sums.

use super::{
    factors::{along_rows, down_columns, second_cell, sums_row},
    params::Params,
    schedule::{Block, Place},
    turns::{self, Phases, Turn},
    widen::Reader,
};
use crate::correlate::policy::MAX_DEPTH_TAPS;
use core::marker::PhantomData;
use selvedge_kernel::{
    Shared,
    block::tile::slide::{Quad, Slide, Sums, spread},
    hint, math, shared, thread, unroll, unrolled_up_to,
};

/// The sums of the two turns before, the older first.
struct Volume<R>([Sums; 2], PhantomData<R>);

#[inline(always)]
pub(in crate::correlate) unsafe fn filter<R: Reader>(params: &Params) {
    turns::run(params, Volume::<R>([[[0.0; 4]; 8]; 2], PhantomData));
}

/// This thread's cell of the second phase, and whether it has one.
#[inline(always)]
fn own_cell(params: &Params) -> Shared<[u32; 4]> {
    shared::base::<u8>().add(params.cells.notes_at).cast().add(hint::pin(thread::index()))
}

/// The first output slice of a block, and how many it has.
#[inline(always)]
fn slices(Params { depth, .. }: &Params, block: &Block) -> (u32, u32) {
    let first = depth.bands.split(block.strip).0 * depth.strip_slices;
    (first, (depth.window.outputs - first).min(depth.strip_slices))
}

impl<R: Reader> Phases for Volume<R> {
    const HAS_SECOND: bool = true;

    #[inline(always)]
    fn turns(params: &Params, block: &Block) -> u32 {
        (slices(params, block).1 + params.depth.window.taps - 1).div_ceil(4)
    }

    /// A slice completes the output whose last tap lies on it.
    #[inline(always)]
    fn place(Turn { params, block, number }: Turn<'_>, band: u32) -> Place {
        let (depth, (first, count), slice) =
            (&params.depth, slices(params, block), 4 * number + band);
        let input = depth.edge.resolve(depth.window.start(first + slice) as i32);
        let done = (slice + 1).wrapping_sub(depth.window.taps);
        Place {
            input: input.map(|slice| i64::from(slice) * depth.strides[0]),
            output: (done < count).then(|| i64::from(first + done) * depth.strides[1]),
            ..params.schedule.place(depth.bands.split(block.strip).1)
        }
    }

    #[inline(always)]
    fn output_row(params: &Params, entry: u32) -> (u32, u32) {
        params.cells.row_quads.split(entry)
    }

    #[inline(always)]
    unsafe fn prepare(params: &Params, block: &Block) {
        let place @ [row, column, channel] = second_cell(params, thread::index());
        own_cell(params).store([row, column, channel, block.has(place).into()]);
    }

    #[inline(always)]
    unsafe fn first(turn: Turn<'_>) {
        let (params, cells) = (turn.params, &turn.params.cells);
        // The last tile of a row may be narrow.
        let pixels = turn.block.columns.next_multiple_of(8) + params.windows[1].taps - 1;
        let reached = cells.lead % 4 + pixels * params.schedule.tile_channels.get();
        turn.block.share_out(
            cells.count,
            turn.first_warp(),
            #[inline(always)]
            |cell| {
                let (slice, (group, quad)) = (cell % 4, cells.across.split(cell / 4));
                if 4 * quad >= reached {
                    return;
                }
                let sums = down_columns::<R>(
                    params,
                    &Slide::new(params.windows[0].taps, 1),
                    slice,
                    group,
                    quad,
                    |tap| [tap.load(); 4],
                );
                let mut to =
                    sums_row(params, 8 * group).add(spread(4 * quad)).cast::<f32>().add(slice);
                unroll!(8, |row| {
                    unroll!(4, |lane| to.add(4 * lane as u32).store(sums[row][lane]));
                    to = Shared::at(hint::pin(to.address() + cells.sums_pitch));
                });
            },
        );
    }

    #[inline(always)]
    unsafe fn second(&mut self, turn: Turn<'_>) {
        let (params, depth) = (turn.params, &turn.params.depth);
        let [place @ .., is_kept] = own_cell(params).load();
        if is_kept == 0 {
            return;
        }
        let slices = [
            self.0[0],
            self.0[1],
            along_rows(params, &Slide::new(params.windows[1].taps, 1), 0, place),
        ];
        let (table, mut sums) = (params.weights.depth.table(0).cast::<Quad>(), [[0.0; 4]; 8]);
        let taps = [table.load(), table.add(1).load(), table.add(2).load()];
        // The first turns only fill the history.
        let completes = 4 * turn.number + 4 >= depth.window.taps;
        if completes {
            unrolled_up_to::<MAX_DEPTH_TAPS>(
                depth.window.taps,
                #[inline(always)]
                |back| {
                    unroll!(4, |slice| unroll!(8, |x| {
                        let (from, tap) = (8 + slice - back, taps[back / 4][back % 4]);
                        math::add_product(&mut sums[x][slice], tap, slices[from / 4][x][from % 4]);
                    }));
                },
            );
        }
        unroll!(2, |age| unroll!(32, |i| {
            hint::assign(&mut self.0[age][i / 4][i % 4], slices[age + 1][i / 4][i % 4]);
        }));
        if completes {
            turn.stage(sums, 0, place);
        }
    }
}
