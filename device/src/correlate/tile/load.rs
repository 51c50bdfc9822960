//! From the input to a tile, border and all.
//!
//! The border is resolved once for each row and once for each column of *units*. Where rows are dense, their
//! *body* is moved in units that take no notice of pixels, and only the *rest* is resolved.
//!
//! ```text
//!   |  lead  | rest |            body            | rest |
//!                   ^ the image's edge
//! ```

use super::{
    columns::{Area, Column, Columns, NOWHERE, Rows, locate},
    schedule::{Bands, Block, Schedule, Strided},
    widen::Widening,
};
use crate::correlate::window::Window;
use core::ops::Range;
use selvedge_kernel::{
    Global, Plain, Shared,
    block::tile::{Edge, realign},
    hint, math,
    offsets::Divisor,
    shared, unroll,
};

/// The kind of a body whose units may lie at any address. The other kinds are the bytes of a unit.
const SHIFTED: u32 = 32;

/// A tile holds the first row of each band, then the second of each, and so on.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Load {
    /// The pixels.
    pub input: Strided,
    /// The constant of each channel, side by side, or 0 if the input's `fill` serves them all.
    pub constants: Global<u8>,
    /// What lies past the top and the bottom, and past the sides.
    pub edges: [Edge; 2],
    /// How cells read the tile.
    pub widening: Widening,
    /// That widening's key.
    pub key: u32,
    /// The tile.
    pub area: Area,
    /// The bytes from one row of a band to its next.
    pub band_pitch: u32,
    /// Where the addresses of its rows lie in shared memory.
    pub table_at: u32,
    /// Where the lists of columns do: for the body, and for the rest.
    pub columns_at: [u32; 2],
    /// The pixels at its left that no tap reaches, and that put the body's units in line.
    pub lead: u32,
    /// The bytes of the body's units: 4, 8 or 16, or 0 for no body.
    pub body_unit: u32,
    /// 16 if those may lie at any address in the input, and so keep that far from a row's ends. Else 0.
    pub margin: u32,
    /// The bytes of the other units, which divide a pixel and a unit of the body.
    pub unit: u32,
    /// Those units in a chunk of a pixel.
    pub pixel_units: Divisor,
    /// The bytes from one to the next in the input.
    pub unit_stride: i64,
    /// Pixels go to this many lines of a tile's row in turn.
    pub phases: Divisor,
    /// The bytes in a tile from one such line to the next, from one pixel of a line, and from one unit.
    pub pitches: [u32; 3],
}

impl Load {
    /// The address of a row of a band of the tile.
    #[inline(always)]
    pub(super) fn row(&self, band: u32, row: u32) -> u32 {
        shared::base::<u8>().address()
            + self.area.at
            + row * self.band_pitch
            + band * self.area.pitch
    }

    #[inline(always)]
    fn table(&self) -> Shared<i64> {
        shared::base::<u8>().add(self.table_at).cast()
    }

    #[inline(always)]
    pub(super) unsafe fn list_rows(
        &self,
        block: &Block,
        schedule: &Schedule,
        bands: Bands,
        down: &Window,
    ) {
        block.share_out(
            self.area.rows,
            bands.turn + 2,
            #[inline(always)]
            |index| {
                let (row, band) = schedule.tile_bands.split(index);
                let band = bands.get(band);
                let y = self.edges[0].resolve(down.start(band.top) as i32 + row as i32);
                self.table().add(index).store(
                    y.map_or(NOWHERE, |y| band.input + i64::from(y) * self.input.strides[0]),
                );
            },
        );
    }

    /// A column's note is the byte of the chunk's pixel that it starts at.
    #[inline(always)]
    pub(super) unsafe fn list_columns(&self, block: &Block, across: &Window) {
        let left = across.start(block.first_column) - i64::from(self.lead);
        let pixels = self.lead + (block.columns - 1) * across.stride as u32 + across.taps;
        let wanted = self.lead * self.pixel_units.get()..pixels * self.pixel_units.get();
        let (body, shift) = (self.body(left, across.len, &wanted), self.unit.trailing_zeros());
        let count = (body.end - body.start).wrapping_shr(self.body_unit.trailing_zeros());
        let kind = if self.margin > 0 { SHIFTED } else { self.body_unit };
        Columns(self.columns_at[0]).list(block, &self.area, [count, kind], |index| {
            let tile = body.start + index * self.body_unit;
            let note = self.pixel_units.split(tile >> shift).1 << shift;
            Column { global: left * self.input.strides[1] + i64::from(tile), tile, note }
        });

        let before =
            (body.start >> shift).clamp(wanted.start, wanted.end.max(wanted.start)) - wanted.start;
        let rest = before + wanted.end.saturating_sub((body.end >> shift).max(wanted.start));
        Columns(self.columns_at[1]).list(
            block,
            &self.area,
            [rest, self.unit],
            #[inline(always)]
            |index| {
                let index =
                    if index < before { wanted.start + index } else { wanted.end - (rest - index) };
                let (pixel, part) = self.pixel_units.split(index);
                let ((place, phase), pitches) = (self.phases.split(pixel), self.pitches);
                // The channels past the last are constant.
                let is_channel = part * self.unit < block.channels * self.input.element_bytes;
                let x = self.edges[1].resolve(left as i32 + pixel as i32).filter(|_| is_channel);
                let within = i64::from(part) * self.unit_stride;
                Column {
                    global: x.map_or(NOWHERE, |x| i64::from(x) * self.input.strides[1] + within),
                    tile: phase * pitches[0] + place * pitches[1] + part * pitches[2],
                    note: if is_channel { part * self.unit } else { 0 },
                }
            },
        );
    }

    /// The bytes of the whole units that lie in the image and hold any of the `wanted` units of the rest. It
    /// is `0..0` if there are none.
    #[inline(always)]
    fn body(&self, left: i64, width: i64, wanted: &Range<u32>) -> Range<u32> {
        let (mask, margin) = (self.body_unit.wrapping_sub(1), i64::from(self.margin));
        let pixel_bytes = self.input.strides[1];
        let in_tile = |byte: i64| byte.clamp(0, 1 << 24) as u32;
        let start = in_tile(margin - left * pixel_bytes).wrapping_add(mask) & !mask;
        let end = in_tile((width - left) * pixel_bytes - margin) & !mask;
        let start = start.max((wanted.start * self.unit) & !mask);
        let end = end.min((wanted.end * self.unit).wrapping_add(mask) & !mask);
        if start < end { start..end } else { 0..0 }
    }

    /// Starts to fill the tile, from lists that the block can see. Constants are zeros for now.
    #[inline(always)]
    pub(super) unsafe fn start(&self) {
        let pitch = self.area.pitch;
        self.for_each(
            #[inline(always)]
            |rows, kind| {
                if kind & 16 != 0 {
                    start_copies::<[u32; 4]>(rows, pitch);
                } else if kind & 3 != 0 {
                    copy_elements(rows, pitch, kind == 1);
                } else if kind & SHIFTED != 0 {
                    copy_shifted(rows, pitch);
                } else if kind & 8 != 0 {
                    start_copies::<[u32; 2]>(rows, pitch);
                } else {
                    start_copies::<u32>(rows, pitch);
                }
            },
        );
        shared::commit_copies();
    }

    /// Waits for this thread's part of the tile, and puts any other constant in place of its zeros.
    #[inline(always)]
    pub(super) unsafe fn finish(&self, block: &Block) {
        shared::wait_copies::<0>();
        if self.constants.address() | self.input.fill == 0 {
            return;
        }
        self.for_each(
            #[inline(always)]
            |rows, kind| {
                let constant = self.constant(block, rows.column.note);
                rows.one_by_one(self.area.pitch, |(_, is_pixel), to| match kind {
                    _ if is_pixel => {}
                    16.. => to.cast().store(constant),
                    8.. => to.cast().store([constant[0], constant[1]]),
                    4.. => to.cast().store(constant[0]),
                    2.. => to.cast().store(constant[0] as u16),
                    _ => to.store(constant[0] as u8),
                });
            },
        );
    }

    /// This thread's rows of the body, and then of the rest.
    #[inline(always)]
    unsafe fn for_each(&self, visit: impl Fn(Rows, u32) + Copy) {
        let mut list = hint::pin(self.columns_at[0]);
        loop {
            hint::keep_rolled();
            Columns(list).for_each(&self.area, self.table(), visit);
            if list == self.columns_at[1] {
                return;
            }
            list = hint::pin(self.columns_at[1]);
        }
    }

    /// Sixteen bytes of a constant row, from this byte of the chunk's pixel.
    #[inline(always)]
    unsafe fn constant(&self, block: &Block, mut byte: u32) -> [u32; 4] {
        let (mut words, size) = ([self.input.fill as u32; 4], self.input.element_bytes);
        if self.constants.address() != 0 {
            let chunk = self.constants.add(u64::from(block.first_channel) * u64::from(size));
            for _ in 0..hint::pin(16) {
                hint::keep_rolled();
                let next = chunk.add(byte.into()).load_readonly().into();
                unroll!(4, |i| words[i] =
                    math::funnel_right(words[i], if i < 3 { words[(i + 1) % 4] } else { next }, 8));
                byte = if byte + 1 == block.channels * size { 0 } else { byte + 1 };
            }
        }
        words
    }
}

#[inline(always)]
unsafe fn start_copies<U: Plain>(rows: Rows, pitch: u32) {
    rows.in_pairs(
        pitch,
        #[inline(always)]
        |from, to| unroll!(2, |i| shared::copy_or_zero::<U>(to[i].cast(), from[i].0.cast())),
    );
}

#[inline(always)]
unsafe fn copy_shifted(rows: Rows, pitch: u32) {
    rows.in_pairs(
        pitch,
        #[inline(always)]
        |from, to| {
            let mut vectors = [[[0; 4]; 2]; 2];
            unroll!(2, |i| if from[i].1 {
                let first = Global::<[u32; 4]>::at(from[i].0.address() & !15);
                vectors[i] = [first.load_with_line(), first.add(1).load_with_line()];
            });
            unroll!(2, |i| {
                let skip = from[i].0.address() as u32 % 16;
                to[i].cast().store(realign(vectors[i][0], vectors[i][1], skip));
            });
        },
    );
}

/// Units of one or two bytes. Six rows are read before any is written, so that the reads overlap.
#[inline(always)]
unsafe fn copy_elements(rows: Rows, pitch: u32, are_bytes: bool) {
    let Rows { column, entries: [mut entry, end], mut tile } = rows;
    while entry.address() < end.address() {
        hint::keep_rolled();
        let (mut values, left) = ([0; 6], (end.address() - entry.address()) / 16);
        unroll!(3, |pair| if pair == 0 || (pair as u32) < left {
            let addresses = entry.add(pair as u32).load();
            unroll!(2, |i| if let (from, true) = locate(addresses[i], column.global) {
                values[2 * pair + i] = match are_bytes {
                    true => from.load_readonly().into(),
                    false => from.cast::<u16>().load_readonly().into(),
                };
            });
        });
        unroll!(6, |i| if i < 2 || (i as u32 / 2) < left {
            let (to, value) = (tile.add(i as u32 * pitch), hint::pin(values[i]));
            if are_bytes { to.store(value as u8) } else { to.cast().store(value as u16) }
        });
        (entry, tile) = (entry.add(3), tile.add(6 * pitch));
    }
}
