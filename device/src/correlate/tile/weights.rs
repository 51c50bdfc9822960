//! Taps, gains and deltas, as `f32` in shared memory.

use super::schedule::{Bands, Block, IMAGE_AXES, Schedule, Strided};
use core::mem::transmute;
use selvedge_kernel::{
    ElementType::{F16, F32, F64},
    Shared, math,
    offsets::Divisor,
    param, shared, unroll,
};

const WORDS: usize = size_of::<Weights>() / 4;

/// A table for each band of a tile, or one for all if images share it.
///
/// Its entries are `[channel][phase][row][place][slot]`. The slots go round the chunk's channels, so that
/// a quad finds its four side by side. A table has several channels or several slots, not both.
///
/// It has no padding, since it is read as words.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Weights {
    /// Of any float type. A fill is two `f32`, for the first two columns.
    pub source: Strided,
    /// Where the first table lies.
    pub at: u32,
    /// From one band's table to the next, or 0.
    pub band_bytes: u32,
    /// The entries of a table.
    pub entries: Divisor,
    /// Those from one channel to the next, or 0.
    pub channel_entries: u32,
    /// The columns go to this many phases in turn.
    pub phases: Divisor,
    /// The rows.
    pub rows: Divisor,
    /// The places of a row.
    pub places: Divisor,
    /// The slots of a place.
    pub slots: Divisor,
    /// The place of the first column. A place that has no column is never used.
    pub first_place: u32,
    /// The source's last column.
    pub last_column: u32,
    /// A power of two that multiplies each entry, to make up for tiny pixels or to make taps whole.
    pub scale: f32,
    /// Whether its quads differ in their slots.
    pub has_slots: u32,
}

impl Weights {
    /// The one that lies `offset` bytes into the kernel's parameters.
    #[inline(always)]
    pub(super) unsafe fn read<P>(params: &P, offset: u32) -> Self {
        let mut words = [[0; 2]; WORDS / 2];
        unroll!(WORDS / 2, |pair| unroll!(2, |half| {
            let word = (2 * pair + half) as u32;
            words[pair][half] = param::load_f32(params, offset + 4 * word).to_bits();
        }));
        transmute::<[[u32; 2]; WORDS / 2], Self>(words)
    }

    /// A band's first entry for the quad that starts at an element of a row.
    #[inline(always)]
    pub(super) fn of_quad(&self, band: u32, element: u32) -> Shared<f32> {
        self.table(band).add(if self.has_slots != 0 { self.slots.split(element).1 } else { 0 })
    }

    /// The same for a channel of the chunk.
    #[inline(always)]
    pub(super) fn of_channel(&self, band: u32, channel: u32) -> Shared<f32> {
        self.table(band).add(channel * self.channel_entries)
    }

    #[inline(always)]
    pub(super) fn table(&self, band: u32) -> Shared<f32> {
        shared::base::<u8>().add(self.at + band * self.band_bytes).cast()
    }

    #[inline(always)]
    pub(super) unsafe fn stage(&self, schedule: &Schedule, block: &Block, bands: Bands) {
        let tables = if self.band_bytes > 0 { schedule.tile_bands.get() } else { 1 };
        block.share_out(
            tables * self.entries.get(),
            self.at / 16,
            #[inline(always)]
            |index| {
                let (table, entry) = self.entries.split(index);
                let (rest, slot) = self.slots.split(entry);
                let (rest, place) = self.places.split(rest);
                let (rest, row) = self.rows.split(rest);
                let (channel, phase) = self.phases.split(rest);
                let channel =
                    schedule.tile_channels.split(channel + slot).1.min(block.channels - 1);
                let column = place.wrapping_sub(self.first_place).wrapping_mul(self.phases.get());
                let column = column.wrapping_add(phase).min(self.last_column);
                let value =
                    self.load(bands.get(table).image, block.first_channel + channel, [row, column]);
                // An infinite tap becomes NaN.
                self.table(table).add(entry).store(math::fma(value, 0.0, value * self.scale));
            },
        );
    }

    #[inline(always)]
    pub(super) unsafe fn load(
        &self,
        image: [u32; IMAGE_AXES],
        channel: u32,
        [row, column]: [u32; 2],
    ) -> f32 {
        let Strided { data, fill, strides: [down, across], element, .. } = self.source;
        let within = i64::from(row) * down + i64::from(column) * across;
        let from = self.source.at(image, channel).offset(within);
        if data.address() == 0 {
            f32::from_bits(if column == 0 { fill } else { fill >> 32 } as u32)
        } else if element == F64 {
            from.cast::<f64>().load_readonly() as f32
        } else if element == F32 {
            from.cast().load_readonly()
        } else {
            let bits = from.cast().load_readonly();
            if element == F16 { math::f16_to_f32(bits) } else { math::bf16_to_f32(bits) }
        }
    }
}
