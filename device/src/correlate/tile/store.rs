//! From cells to the output, by way of *staging* in shared memory.
//!
//! A row of staging is some *runs*, each of which is dense in the output: the whole row, a channel of it,
//! or a pixel. Aligned vectors of 16 bytes take what they can of a run, and elements take its ends.

use super::{
    epilogue::Sink,
    schedule::{Band, Block, Strided, share_out},
};
use crate::correlate::policy::THREADS;
use core::mem::transmute_copy;
use selvedge_kernel::{
    Global, Plain, Shared,
    block::tile::{ThreadMap, realign},
    hint, math, shared, unroll,
};

/// Staging holds the first row of each quad of rows, then the second of each, and so on.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Store {
    /// The results.
    pub output: Strided,
    /// Where staging lies in shared memory. It has 16 bytes to spare.
    pub at: u32,
    /// Where the tables of its rows do: one for even turns, and one for odd.
    pub table_at: u32,
    /// Its rows.
    pub rows: u32,
    /// The bytes from one of them to the next.
    pub pitch: u32,
    /// The bytes there from one pixel to the next, and from one channel.
    pub pitches: [u32; 2],
    /// 1 if each pixel starts a run, and 1 if each channel does. Else 0.
    pub are_runs: [u32; 2],
    /// The bytes from one run to the next, in staging.
    pub run_pitch: u32,
    /// And in the output.
    pub run_stride: i64,
    /// Whether all runs start at multiples of 16, in staging and in the output.
    pub is_aligned: u32,
}

/// A cell of 4 rows by 8 pixels of one channel, in staging.
pub(super) struct Staged {
    corner: Shared<u8>,
    row_pitch: u32,
    pixel_pitch: u32,
}

impl Sink for Staged {
    #[inline(always)]
    unsafe fn put<E: Plain, Q: Plain>(&self, quads: [Q; 8]) {
        let row = |quad: usize| self.corner.add(quad as u32 / 2 * self.row_pitch);
        if self.pixel_pitch == size_of::<E>() as u32 {
            unroll!(8, |i| row(i).cast::<Q>().add(i as u32 % 2).store(quads[i]));
            return;
        }
        // Rolled, since each element takes three instructions.
        let (mut rest, mut row) = (quads, self.corner);
        for _ in 0..hint::pin(4) {
            hint::keep_rolled();
            let elements: [E; 8] = transmute_copy(&[rest[0], rest[1]]);
            unroll!(8, |x| row.add(x as u32 * self.pixel_pitch).cast().store(elements[x]));
            let all = rest;
            unroll!(8, |i| rest[i] = all[(i + 2) % 8]);
            row = row.add(self.row_pitch);
        }
    }
}

impl Store {
    /// The addresses of a turn's rows, with 0 for one that is not written.
    #[inline(always)]
    pub(super) fn table(&self, turn: u32) -> Shared<u64> {
        shared::base::<u8>().add(self.table_at).cast::<u64>().add(turn % 2 * self.rows)
    }

    /// Fills that table. `row` gives an entry's band, and its row in the band.
    #[inline(always)]
    pub(super) unsafe fn list_rows(
        &self,
        (block, turn): (&Block, u32),
        height: u32,
        row: impl Fn(u32) -> (Band, u32),
    ) {
        share_out(
            self.rows,
            turn,
            #[inline(always)]
            |index| {
                let (Band { image, top, output, .. }, row) = row(index);
                let [down, across] = self.output.strides;
                let address = output.filter(|_| top + row < height).map_or(0, |offset| {
                    let within =
                        i64::from(top + row) * down + i64::from(block.first_column) * across;
                    self.output.at(image, block.first_channel).offset(offset + within).address()
                });
                self.table(turn).add(index).store(address);
            },
        );
    }

    #[inline(always)]
    pub(super) fn cell(&self, row_quad: u32, column: u32, channel: u32) -> Staged {
        let [pixel_pitch, channel_pitch] = self.pitches;
        let corner =
            self.at + row_quad * self.pitch + column * pixel_pitch + channel * channel_pitch;
        let row_pitch = self.rows / 4 * self.pitch;
        Staged { corner: shared::base::<u8>().add(corner), row_pitch, pixel_pitch }
    }

    /// Writes out staging, which the block can see.
    #[inline(always)]
    pub(super) unsafe fn flush(&self, block: &Block, turn: u32) {
        let count = |flags: [u32; 2]| {
            let all = |len: u32, flag: u32| ((len - 1) * flag) + 1;
            all(block.columns, flags[0]) * all(block.channels, flags[1])
        };
        let (runs, elements) = (count(self.are_runs), count(self.are_runs.map(|flag| 1 - flag)));
        let (size, bytes) = (self.output.element_bytes, elements * self.output.element_bytes);
        let runs = Runs { store: self, table: self.table(turn), runs };

        if self.is_aligned != 0 {
            runs.for_each(
                bytes / 16,
                |vector| vector * 16,
                #[inline(always)]
                |to, from, _| to.cast::<[u32; 4]>().store(from.cast().load()),
            );
            if bytes % 16 == 0 {
                return;
            }
        } else {
            runs.for_each(
                bytes / 16,
                |vector| vector * 16,
                #[inline(always)]
                |to, from, byte| {
                    let skip = (to.address() as u32).wrapping_neg() % 16;
                    if byte + skip + 16 <= bytes {
                        let from = from.address() + skip;
                        let first = Shared::<[u32; 4]>::at(from & !15);
                        let vector = realign(first.load(), first.add(1).load(), from % 16);
                        to.add(skip.into()).cast().store(vector);
                    }
                },
            );
        }

        // The ends lie within 16 bytes of the first and of the last.
        let ends = bytes.min(32);
        runs.for_each(
            ends >> size.trailing_zeros(),
            |index| index * size + if index * size < 16 { 0 } else { bytes - ends },
            #[inline(always)]
            |to, from, byte| {
                let excess = to.address() as u32 % 16;
                if (byte < excess) | (byte + 16 > bytes + excess) {
                    match size {
                        1 => to.store(from.load()),
                        2 => to.cast::<u16>().store(from.cast().load()),
                        _ => to.cast::<u32>().store(from.cast().load()),
                    }
                }
            },
        );
    }
}

struct Runs<'a> {
    store: &'a Store,
    table: Shared<u64>,
    runs: u32,
}

impl Runs<'_> {
    /// Visits `places` bytes of every run, which `byte` gives: in the output, in staging, and in the run.
    #[inline(always)]
    unsafe fn for_each(
        &self,
        places: u32,
        byte: impl Fn(u32) -> u32,
        visit: impl Fn(Global<u8>, Shared<u8>, u32),
    ) {
        let (&Store { at, rows, pitch, run_pitch, run_stride, .. }, count) =
            (self.store, self.runs * places);
        let map = ThreadMap::new::<THREADS>(count);
        let mut index = map.first_column;
        while map.has_work() & (index < count) {
            hint::keep_rolled();
            let run = math::divide_small(index, places);
            let byte = byte(index - run * places);
            let offset = i64::from(run) * run_stride + i64::from(byte);
            let mut from =
                shared::base::<u8>().add(at + map.first_row * pitch + run * run_pitch + byte);
            let mut entry = self.table.add(map.first_row);
            while entry.address() < self.table.add(rows).address() {
                hint::keep_rolled();
                let row = entry.load();
                if row != 0 {
                    visit(Global::at(row).offset(offset), from, byte);
                }
                (entry, from) = (entry.add(map.row_step), from.add(map.row_step * pitch));
            }
            index += map.column_step;
        }
    }
}
