//! A group's pixels as the words that hold them, which is how they pass through any branch. Narrower
//! values would each take a register, and be parted before they had arrived.

use super::pixel::Pixel;
use crate::{Number, unroll::array};

/// Room for the largest group. The words that a smaller one leaves are never made.
#[derive(Clone, Copy, Default)]
pub(super) struct Words(pub [u32; 32]);

impl Words {
    /// Its `nth` element, where they are `E`s.
    #[inline(always)]
    pub fn get<E: Number>(&self, nth: usize) -> E {
        let byte = nth * size_of::<E>();
        let low = u64::from(self.0[byte / 4] >> (byte % 4 * 8));
        E::with_bits(match const { size_of::<E>() } {
            8 => low | u64::from(self.0[byte / 4 + 1]) << 32,
            _ => low,
        })
    }

    /// Puts an element in a place that holds zeros.
    #[inline(always)]
    pub fn put<E: Number>(&mut self, nth: usize, element: E) {
        let byte = nth * size_of::<E>();
        self.0[byte / 4] |= (element.bits() as u32) << (byte % 4 * 8);
        if const { size_of::<E>() == 8 } {
            self.0[byte / 4 + 1] = (element.bits() >> 32) as u32;
        }
    }

    /// From each channel of each of `V` pixels, which are then interleaved.
    #[inline(always)]
    pub fn from_elements<P: Pixel, const V: usize>(
        mut element: impl FnMut(usize, usize) -> P::Element,
    ) -> Self {
        let mut words = Self::default();
        for pixel in 0..V {
            for channel in 0..P::FORMAT.channels {
                words.put(pixel * P::FORMAT.channels + channel, element(pixel, channel));
            }
        }
        words
    }

    /// One channel of one interleaved pixel.
    #[inline(always)]
    pub fn element<P: Pixel>(&self, pixel: usize, channel: usize) -> P::Element {
        self.get(pixel * P::FORMAT.channels + channel)
    }

    #[inline(always)]
    pub fn pixels<P: Pixel, const V: usize>(&self) -> [P; V] {
        array(
            #[inline(always)]
            |pixel| {
                P::from_channels(
                    #[inline(always)]
                    |channel| self.element::<P>(pixel, channel),
                )
            },
        )
    }
}
