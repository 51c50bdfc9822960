//! From cells to the output, by way of *staging* in shared memory.
//!
//! A row of staging is some *runs*, each of which is dense in the output: the whole row, a channel of it,
//! or a pixel. Aligned vectors of 16 bytes take what they can of a run, and elements take its ends.

use super::{
    columns::{Area, Column, Columns, NOWHERE, Rows, locate},
    epilogue::Sink,
    schedule::{Bands, Block, Strided},
};
use core::mem::transmute_copy;
use selvedge_kernel::{Plain, Shared, block::tile::realign, hint, math, shared, unroll};

/// Staging holds the first row of each quad of rows, then the second of each, and so on.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Store {
    /// The results.
    pub output: Strided,
    /// Staging, which has 16 bytes to spare.
    pub area: Area,
    /// The bytes there from one row of a quad to its next.
    pub quad_pitch: u32,
    /// From one pixel to the next, and from one channel.
    pub pitches: [u32; 2],
    /// Where the addresses of its rows lie in shared memory: for even turns, and then for odd.
    pub table_at: u32,
    /// Where the lists of columns do: for vectors, and for the ends.
    pub columns_at: [u32; 2],
    /// 1 if each pixel starts a run, and 1 if each channel does. Else 0.
    pub are_runs: [u32; 2],
    /// The bytes from one run to the next, in staging.
    pub run_pitch: u32,
    /// And in the output.
    pub run_stride: i64,
    /// Whether all runs start at multiples of 16, in staging and in the output.
    pub is_aligned: u32,
    /// Whether every 8 pixels of a channel are dense, aligned and whole there, so that they need no staging.
    pub is_direct: u32,
}

/// A cell of 4 rows by 8 pixels of one channel.
pub(super) struct Wide<'a> {
    store: &'a Store,
    turn: u32,
    row_quad: u32,
    column: u32,
    channel: u32,
}

impl Sink for Wide<'_> {
    const TAKES_SUMS_IN_ORDER: bool = false;

    #[inline(always)]
    unsafe fn put<E: Plain, Q: Plain>(&self, quads: [Q; 8]) {
        let Self { store, turn, row_quad, column, channel } = *self;
        if store.is_direct != 0 {
            let offset = i64::from(channel) * store.output.channel_stride
                + i64::from(column * size_of::<E>() as u32);
            return put_wide(store.table(turn).add(row_quad), store.area.rows / 4, offset, quads);
        }
        let [pixel_pitch, channel_pitch] = store.pitches;
        let corner = row_quad * store.area.pitch + column * pixel_pitch + channel * channel_pitch;
        let corner = shared::base::<u8>().add(store.area.at + corner);
        let row = |number: usize| corner.add(number as u32 * store.quad_pitch);
        if pixel_pitch == size_of::<E>() as u32 {
            return unroll!(8, |i| row(i / 2).cast::<Q>().add(i as u32 % 2).store(quads[i]));
        }
        // Two rows at a time, since each element takes three instructions.
        let (mut half, mut rows) = ([quads[0], quads[1], quads[2], quads[3]], [row(0), row(1)]);
        for _ in 0..hint::pin(2) {
            hint::keep_rolled();
            let elements: [[E; 8]; 2] = transmute_copy(&half);
            unroll!(2, |y| {
                let mut to = rows[y];
                unroll!(8, |x| {
                    to.cast().store(elements[y][x]);
                    to = Shared::at(hint::pin(to.address() + pixel_pitch));
                });
            });
            (half, rows) = ([quads[4], quads[5], quads[6], quads[7]], [row(2), row(3)]);
        }
    }
}

impl Store {
    /// The addresses of a turn's rows.
    #[inline(always)]
    pub(super) fn table(&self, turn: u32) -> Shared<i64> {
        shared::base::<u8>().add(self.table_at).cast::<i64>().add(turn % 2 * self.area.rows)
    }

    /// `place` gives an entry's band, and its row in the band.
    #[inline(always)]
    pub(super) unsafe fn list_rows(
        &self,
        block: &Block,
        bands: Bands,
        height: u32,
        place: impl Fn(u32) -> (u32, u32),
    ) {
        block.share_out(
            self.area.rows,
            bands.turn,
            #[inline(always)]
            |index| {
                let (band, row) = place(index);
                let band = bands.get(band);
                let address =
                    band.output + i64::from((band.top + row).min(height)) * self.output.strides[0];
                self.table(bands.turn).add(index).store(if band.top + row < height {
                    address
                } else {
                    NOWHERE
                });
            },
        );
    }

    /// A column's note is the byte of its run that it starts at, and a list's kind is the bytes of a run.
    #[inline(always)]
    pub(super) unsafe fn list_columns(&self, block: &Block) {
        let count = |flags: [u32; 2]| {
            ((block.columns - 1) * flags[0] + 1) * ((block.channels - 1) * flags[1] + 1)
        };
        let (runs, size) = (count(self.are_runs), self.output.element_bytes);
        let bytes = count(self.are_runs.map(|flag| 1 - flag)) * size;
        // The ends lie within 16 bytes of the first and of the last.
        let ends =
            if (self.is_aligned != 0) & bytes.is_multiple_of(16) { 0 } else { bytes.min(32) };
        let mut are_ends = hint::pin(0) != 0;
        loop {
            hint::keep_rolled();
            let (list, places) = match are_ends {
                false => (hint::pin(self.columns_at[0]), bytes / 16),
                true => (hint::pin(self.columns_at[1]), ends >> size.trailing_zeros()),
            };
            Columns(list).list(block, &self.area, [runs * places, bytes], |index| {
                let run = math::divide_small(index, places);
                let byte = (index - run * places) * if are_ends { size } else { 16 };
                let note = if are_ends & (byte >= 16) { byte + bytes - ends } else { byte };
                let global = i64::from(run) * self.run_stride + i64::from(note);
                Column { global, tile: run * self.run_pitch + note, note }
            });
            if are_ends {
                return;
            }
            are_ends = hint::pin(1) != 0;
        }
    }

    #[inline(always)]
    pub(super) fn cell(&self, turn: u32, row_quad: u32, column: u32, channel: u32) -> Wide<'_> {
        Wide { store: self, turn, row_quad, column, channel }
    }

    /// Writes out staging, which the block can see.
    #[inline(always)]
    pub(super) unsafe fn flush(&self, turn: u32) {
        let (area, table) = (&self.area, self.table(turn));
        Columns(self.columns_at[0]).for_each(
            area,
            table,
            #[inline(always)]
            |rows, bytes| match self.is_aligned {
                0 => write_shifted(rows, area.pitch, bytes),
                _ => write_aligned(rows, area.pitch),
            },
        );
        Columns(self.columns_at[1]).for_each(
            area,
            table,
            #[inline(always)]
            |rows, bytes| write_ends(rows, area.pitch, bytes, self.output.element_bytes),
        );
    }
}

#[inline(always)]
unsafe fn write_aligned(rows: Rows, pitch: u32) {
    rows.in_pairs(
        pitch,
        #[inline(always)]
        |to, from| {
            let vectors = [from[0].cast::<[u32; 4]>().load(), from[1].cast().load()];
            unroll!(2, |i| if to[i].1 {
                to[i].0.cast().store(vectors[i]);
            });
        },
    );
}

/// Each unit moves on to where a vector starts in the output, if that one ends within the run's `bytes`.
#[inline(always)]
unsafe fn write_shifted(rows: Rows, pitch: u32, bytes: u32) {
    rows.one_by_one(
        pitch,
        #[inline(always)]
        |(to, is_row), from| {
            let skip = (to.address() as u32).wrapping_neg() % 16;
            if is_row & (rows.column.note + skip + 16 <= bytes) {
                let from = from.address() + skip;
                let first = Shared::<[u32; 4]>::at(from & !15);
                to.add(skip.into()).cast().store(realign(
                    first.load(),
                    first.add(1).load(),
                    from % 16,
                ));
            }
        },
    );
}

/// The elements of `size` whose vectors reach outside the run.
#[inline(always)]
unsafe fn write_ends(rows: Rows, pitch: u32, bytes: u32, size: u32) {
    rows.one_by_one(
        pitch,
        #[inline(always)]
        |(to, is_row), from| {
            let (byte, excess) = (rows.column.note, to.address() as u32 % 16);
            if is_row & ((byte < excess) | (byte + 16 > bytes + excess)) {
                if size & 1 != 0 {
                    to.store(from.load());
                } else if hint::pin(size) & 2 != 0 {
                    to.cast::<u16>().store(from.cast().load());
                } else {
                    to.cast::<u32>().store(from.cast().load());
                }
            }
        },
    );
}

/// Two quads in each of 4 rows, which are `step` apart in the list.
#[inline(always)]
unsafe fn put_wide<Q: Plain>(rows: Shared<i64>, step: u32, offset: i64, quads: [Q; 8]) {
    unroll!(4, |row| if let (to, true) = locate(rows.add(row as u32 * step).load(), offset) {
        let pair = [quads[2 * row], quads[2 * row + 1]];
        if const { size_of::<Q>() == 16 } {
            unroll!(2, |i| to.cast::<Q>().add(i as u64).store(pair[i]));
        } else if const { size_of::<Q>() == 8 } {
            to.cast::<[u32; 4]>().store(core::mem::transmute_copy(&pair));
        } else {
            to.cast::<[u32; 2]>().store(core::mem::transmute_copy(&pair));
        }
    });
}
