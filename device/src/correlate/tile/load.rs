//! From the input to a tile, border and all.
//!
//! A table gives the address of each of the tile's rows, and a thread keeps to one column of *units*. So
//! the border is resolved once for a row and once for a column. Where rows are dense, their *body* is
//! moved in units that take no notice of pixels, and only the *rest* is resolved.
//!
//! ```text
//!   |  lead  | rest |            body            | rest |
//!                   ^ the image's edge
//! ```

use super::schedule::{Band, Block, Schedule, Strided, share_out};
use crate::correlate::{policy::THREADS, window::Window};
use core::{mem::transmute_copy, ops::Range};
use selvedge_kernel::{
    Global, Plain, Shared,
    block::tile::{BorderMode, ThreadMap, realign},
    hint, math,
    offsets::Divisor,
    shared, unroll,
};

/// The rows that a thread reads before it writes any, if it cannot leave that to the hardware.
const BATCH: usize = 4;

/// A tile holds the first row of each band, then the second of each, and so on.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Load {
    /// The pixels.
    pub input: Strided,
    /// The constant of each channel, side by side, or 0 if the input's `fill` serves them all.
    pub constants: Global<u8>,
    /// What lies past the edges.
    pub border: BorderMode,
    /// Where the tile lies in shared memory.
    pub at: u32,
    /// Where the table of its rows does.
    pub table_at: u32,
    /// Its rows.
    pub rows: u32,
    /// The bytes from one of them to the next.
    pub pitch: u32,
    /// The pixels at its left that no tap reaches, and that put the body's units in line.
    pub lead: u32,
    /// The bytes of the body's units: 4, 8 or 16, or 0 for no body.
    pub body_unit: u32,
    /// 16 if those may lie at any address in the input, and so keep that far from a row's ends. Else 0.
    pub margin: u32,
    /// The bytes of the other units, which are elements if there is a body.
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

/// A column of units.
struct Column {
    /// Its offset in a row of the input, if it is not constant.
    from: Option<i64>,
    /// And in a row of the tile.
    to: u32,
    /// Its first element's channel in the chunk, in bytes.
    channel_byte: u32,
}

impl Load {
    /// A row of a band of the tile.
    #[inline(always)]
    pub(super) fn row(&self, schedule: &Schedule, band: u32, row: u32) -> Shared<u8> {
        shared::base::<u8>().add(self.at + (row * schedule.tile_bands.get() + band) * self.pitch)
    }

    #[inline(always)]
    fn table(&self) -> Shared<u64> {
        shared::base::<u8>().add(self.table_at).cast()
    }

    /// Fills the table. A constant row has the address 0.
    #[inline(always)]
    pub(super) unsafe fn list_rows(
        &self,
        (schedule, block, turn): (&Schedule, &Block, u32),
        down: &Window,
        band: impl Fn(u32) -> Band,
    ) {
        share_out(
            self.rows,
            turn + 2,
            #[inline(always)]
            |index| {
                let (row, number) = schedule.tile_bands.split(index);
                let Band { image, top, input, .. } = band(number);
                let y = down.resolve(self.border, down.start(top) + i64::from(row));
                let address = input.zip(y).map_or(0, |(offset, y)| {
                    let plane = self.input.at(image, block.first_channel);
                    plane.offset(offset + y * self.input.strides[0]).address()
                });
                self.table().add(index).store(address);
            },
        );
    }

    /// Starts to fill the tile, from a table that the block can see. The caller waits for the copies.
    #[inline(always)]
    pub(super) unsafe fn start(&self, block: &Block, across: &Window) {
        let left = across.start(block.first_column) - i64::from(self.lead);
        let pixels = self.lead + (block.columns - 1) * across.stride as u32 + across.taps;
        let wanted = self.lead * self.pixel_units.get()..pixels * self.pixel_units.get();
        let body = self.body(left, across.len, &wanted);
        // The body's bytes as a range of the other units.
        let shift = self.unit.trailing_zeros();
        let (before, after) = ((body.start >> shift).max(wanted.start), body.end >> shift);
        let before = before.min(wanted.end) - wanted.start;
        let rest = before + wanted.end.saturating_sub(after.max(wanted.start));

        let mut is_body = !body.is_empty();
        loop {
            hint::keep_rolled();
            let unit = if is_body { self.body_unit } else { self.unit };
            let count =
                if is_body { (body.end - body.start) >> unit.trailing_zeros() } else { rest };
            let map = ThreadMap::new::<THREADS>(count);
            let mut index = map.first_column;
            while map.has_work() & (index < count) {
                hint::keep_rolled();
                let column = if is_body {
                    let to = body.start + index * unit;
                    let from = Some(left * self.input.strides[1] + i64::from(to));
                    Column {
                        from,
                        to,
                        channel_byte: self.pixel_units.split(to >> shift).1 << shift,
                    }
                } else {
                    let first =
                        if index < before { wanted.start } else { wanted.end.wrapping_sub(rest) };
                    self.resolve(first.wrapping_add(index), left, across)
                };
                if column.channel_byte < block.channels * self.input.element_bytes {
                    self.copy(block, &column, &map, unit, is_body & (self.margin > 0));
                }
                index += map.column_step;
            }
            if !is_body | (rest == 0) {
                return shared::commit_copies();
            }
            is_body = hint::pin(0) != 0;
        }
    }

    /// The bytes of the whole units that lie in the image and hold any of the `wanted` elements. It is
    /// `0..0` if there are none.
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

    /// The `index`th of the other units of a row, whose first pixel is at position `left`.
    #[inline(always)]
    fn resolve(&self, index: u32, left: i64, across: &Window) -> Column {
        let (pixel, part) = self.pixel_units.split(index);
        let x = across.resolve(self.border, left + i64::from(pixel));
        let ((place, phase), pitches) = (self.phases.split(pixel), self.pitches);
        Column {
            from: x.map(|x| x * self.input.strides[1] + i64::from(part) * self.unit_stride),
            to: phase * pitches[0] + place * pitches[1] + part * pitches[2],
            channel_byte: part * self.unit,
        }
    }

    /// Sixteen bytes of a constant row, from this byte of the chunk's pixel.
    #[inline(always)]
    unsafe fn constant(&self, block: &Block, mut byte: u32) -> [u32; 4] {
        let mut words = [self.input.fill as u32; 4];
        let chunk = self
            .constants
            .add(u64::from(block.first_channel) * u64::from(self.input.element_bytes));
        for _ in 0..if self.constants.address() == 0 { 0 } else { hint::pin(16) } {
            hint::keep_rolled();
            let next = chunk.add(byte.into()).load_readonly().into();
            unroll!(4, |i| words[i] =
                math::funnel_right(words[i], if i < 3 { words[(i + 1) % 4] } else { next }, 8));
            byte = if byte + 1 == block.channels * self.input.element_bytes { 0 } else { byte + 1 };
        }
        words
    }

    #[inline(always)]
    unsafe fn copy(
        &self,
        block: &Block,
        column: &Column,
        map: &ThreadMap,
        unit: u32,
        is_shifted: bool,
    ) {
        let rows = Rows {
            entry: self.table().add(map.first_row),
            end: self.table().add(self.rows),
            to: shared::base::<u8>().add(self.at + map.first_row * self.pitch + column.to),
            steps: [map.row_step, map.row_step * self.pitch],
            from: column.from,
            constant: self.constant(block, column.channel_byte),
        };
        if is_shifted {
            rows.transfer::<[u32; 4], _, 2>(
                #[inline(always)]
                |from| {
                    let first = Global::<[u32; 4]>::at(from.address() & !15);
                    (first.load_with_line(), first.add(1).load_with_line(), from.address() as u32)
                },
                #[inline(always)]
                |(low, high, address)| realign(low, high, address % 16),
            );
        } else if unit & 16 != 0 {
            rows.start::<[u32; 4], BATCH>();
        } else if unit & 8 != 0 {
            rows.start::<[u32; 2], 1>();
        } else if unit & 4 != 0 {
            rows.start::<u32, 1>();
        } else if unit & 2 != 0 {
            rows.transfer_elements::<u16>();
        } else {
            rows.transfer_elements::<u8>();
        }
    }
}

/// A thread's rows of one column.
struct Rows {
    entry: Shared<u64>,
    end: Shared<u64>,
    to: Shared<u8>,
    /// To its next row: in entries of the table, and in bytes of the tile.
    steps: [u32; 2],
    from: Option<i64>,
    constant: [u32; 4],
}

impl Rows {
    /// The unit in the input of the row at this address, or `None` for the constant.
    #[inline(always)]
    fn source(&self, row: u64) -> Option<Global<u8>> {
        self.from.filter(|_| row != 0).map(|offset| Global::at(row).offset(offset))
    }

    /// The addresses of its next rows, and whether it has them. One that it lacks has the address 0.
    #[inline(always)]
    unsafe fn next<const N: usize>(&mut self) -> ([u64; N], [bool; N]) {
        let (mut rows, mut are_rows) = ([0; N], [true; N]);
        unroll!(N, |i| {
            are_rows[i] = (i == 0) | (self.entry.address() < self.end.address());
            if are_rows[i] {
                rows[i] = self.entry.load();
            }
            self.entry = self.entry.add(self.steps[0]);
        });
        (rows, are_rows)
    }

    #[inline(always)]
    unsafe fn start<U: Plain, const N: usize>(mut self) {
        while self.entry.address() < self.end.address() {
            hint::keep_rolled();
            let (rows, are_rows) = self.next::<N>();
            unroll!(N, |i| {
                let (to, source) = (self.to.cast::<U>(), self.source(rows[i]));
                if let Some(from) = source {
                    shared::copy_with_line(to, from.cast());
                }
                if are_rows[i] & source.is_none() {
                    to.store(transmute_copy(&self.constant));
                }
                self.to = self.to.add(self.steps[1]);
            });
        }
    }

    #[inline(always)]
    unsafe fn transfer_elements<U: Plain + Into<u32>>(self) {
        self.transfer::<U, u32, BATCH>(
            #[inline(always)]
            |from| from.cast::<U>().load_readonly().into(),
            #[inline(always)]
            |word| transmute_copy(&hint::pin(word)),
        );
    }

    /// Reads `N` rows, and then makes a unit of each.
    #[inline(always)]
    unsafe fn transfer<U: Plain, R: Copy + Default, const N: usize>(
        mut self,
        read: impl Fn(Global<u8>) -> R,
        unit: impl Fn(R) -> U,
    ) {
        while self.entry.address() < self.end.address() {
            hint::keep_rolled();
            let (rows, are_rows) = self.next::<N>();
            let (mut values, mut are_read) = ([R::default(); N], [false; N]);
            unroll!(N, |i| if let Some(from) = self.source(rows[i]) {
                (values[i], are_read[i]) = (read(from), true);
            });
            unroll!(N, |i| {
                let value = unit(values[i]);
                if are_rows[i] {
                    self.to.cast().store(if are_read[i] {
                        value
                    } else {
                        transmute_copy(&self.constant)
                    });
                }
                self.to = self.to.add(self.steps[1]);
            });
        }
    }
}
