//! A group's pixels as the words that hold them, which is how they pass through any branch. Narrower
//! values would each take a register, and be parted before they had arrived.

use super::pixel::Pixel;
use crate::{ElementType, Number, block::tile::round_word, math};

/// Room for the largest group, and three to spare. The words that a smaller one leaves are never made.
#[derive(Clone, Copy)]
pub struct Words(pub(super) [u32; 35]);

impl Default for Words {
    #[inline(always)]
    fn default() -> Self {
        Self([0; _])
    }
}

impl Words {
    /// Its `nth` element, where they are `E`s.
    #[inline(always)]
    pub(super) fn get<E: Number>(&self, nth: usize) -> E {
        let byte = nth * size_of::<E>();
        let (word, within) = (self.0[byte / 4], byte as u32 % 4);
        E::with_bits(match const { size_of::<E>() } {
            1 => math::byte_of(word, within).into(),
            8 => u64::from(word) | u64::from(self.0[byte / 4 + 1]) << 32,
            _ => (word >> (8 * within)).into(),
        })
    }

    /// Sets its `nth` element, once those before it are set.
    #[inline(always)]
    fn put<E: Number>(&mut self, nth: usize, element: E) {
        let (byte, bits) = (nth * size_of::<E>(), element.bits());
        let word = &mut self.0[byte / 4];
        *word = match (const { size_of::<E>() }, byte % 4) {
            (_, 0) => bits as u32,
            (1, within) => {
                math::permute_bytes(*word, bits as u32, [0, 0x3240, 0x3410, 0x4210][within])
            }
            _ => math::permute_bytes(*word, bits as u32, 0x5410),
        };
        if const { size_of::<E>() == 8 } {
            self.0[byte / 4 + 1] = (bits >> 32) as u32;
        }
    }

    /// From each channel of each of `V` pixels, which are then interleaved.
    #[inline(always)]
    pub(super) fn from_elements<P: Pixel, const V: usize>(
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

    /// `count` elements `E`, each from the place that `source` gives for it.
    #[inline(always)]
    pub(super) fn permuted<E: Number>(
        &self,
        count: usize,
        source: impl Fn(usize) -> usize,
    ) -> Self {
        let size = size_of::<E>();
        let byte = |nth: usize| source(nth / size) * size + nth % size;
        // Two bytes, in the low half of a word.
        let pair = |nth: usize| {
            let [low, high] = [byte(nth), byte(nth + 1)];
            math::permute_bytes(
                self.0[low / 4],
                self.0[high / 4],
                (low % 4 + (4 + high % 4) * 16) as u32,
            )
        };
        let mut words = Self::default();
        for word in 0..count * size / 4 {
            let [low, high] = [byte(4 * word), byte(4 * word + 2)];
            words.0[word] = match size {
                1 => math::permute_bytes(pair(4 * word), pair(4 * word + 2), 0x5410),
                2 => math::permute_bytes(
                    self.0[low / 4],
                    self.0[high / 4],
                    (0x5410 + low % 4 * 0x11 + high % 4 * 0x1100) as u32,
                ),
                _ => self.0[low / 4],
            };
        }
        words
    }

    /// One channel of one interleaved pixel.
    #[inline(always)]
    pub(super) fn element<P: Pixel>(&self, pixel: usize, channel: usize) -> P::Element {
        self.get(pixel * P::FORMAT.channels + channel)
    }

    #[inline(always)]
    pub(super) fn pixel<P: Pixel>(&self, nth: usize) -> P {
        P::from_channels(
            #[inline(always)]
            |channel| self.element::<P>(nth, channel),
        )
    }

    /// As `put`, from a number of any type. Narrow elements are rounded from `f32` a word at a time, and
    /// wait for that in the words that follow.
    #[inline(always)]
    pub(super) fn put_converted<T: Number, U: Number>(&mut self, nth: usize, value: T) {
        if const { !matches!(T::ELEMENT, ElementType::F32) || size_of::<U>() >= 4 } {
            let is_same = const { T::ELEMENT as u32 == U::ELEMENT as u32 };
            return self.put::<U>(
                nth,
                if is_same { U::with_bits(value.bits()) } else { math::cast(value) },
            );
        }
        let (word, within) = (nth * size_of::<U>() / 4, nth % (4 / size_of::<U>()).max(1));
        self.0[word + within] = value.bits() as u32;
        if (within + 1) * size_of::<U>() == 4 {
            self.0[word] = round_word::<U>(|nth| f32::from_bits(self.0[word + nth]));
        }
    }
}
