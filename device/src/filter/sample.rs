//! Elements as the kernels read them: widened to `f32`, exactly.

use crate::arch::{Plain, Shared, math};

/// The type of an image's elements.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Format {
    U8,
    U16,
    I16,
    F16,
    F32,
}

impl Format {
    /// By number, since a const parameter cannot be an enum.
    pub(super) const ALL: [Self; 5] = [Self::U8, Self::U16, Self::I16, Self::F16, Self::F32];

    /// The size of an element.
    #[inline(always)]
    pub fn bytes(self) -> u32 {
        1 << (u32::from(self != Self::U8) + u32::from(self == Self::F32))
    }
}

/// The elements that [`Sample::group`] reads.
pub const GROUP: usize = 8;

/// With these bits above it, a 16-bit number `n` is the float 2^23 + `n`.
const EXPONENT: u32 = 0x4b00_0000;

/// The storage of the formats of one size.
pub trait Sample: Plain {
    /// The element at `at`.
    unsafe fn one(at: Shared<Self>, format: Format) -> f32;

    /// The elements from `skew` bytes after the word `at`. It may read a word past them.
    unsafe fn group(at: Shared<u32>, skew: u32, format: Format) -> [f32; GROUP];
}

impl Sample for u8 {
    #[inline(always)]
    unsafe fn one(at: Shared<Self>, _: Format) -> f32 {
        math::i32_to_f32(at.load().into())
    }

    #[inline(always)]
    unsafe fn group(at: Shared<u32>, skew: u32, _: Format) -> [f32; GROUP] {
        let words = shifted_words::<{ GROUP / 4 }>(at, skew);
        let mut group = [0.0; GROUP];
        crate::unroll!(GROUP, |i| {
            let biased = math::permute_bytes(words[i / 4], EXPONENT, 0x7440 + i as u32 % 4);
            group[i] = f32::from_bits(biased) - f32::from_bits(EXPONENT);
        });
        group
    }
}

impl Sample for u16 {
    #[inline(always)]
    unsafe fn one(at: Shared<Self>, format: Format) -> f32 {
        match format {
            Format::F16 => math::f16_to_f32(at.load()),
            Format::I16 => math::i32_to_f32(at.cast::<i16>().load().into()),
            _ => math::i32_to_f32(at.load().into()),
        }
    }

    #[inline(always)]
    unsafe fn group(at: Shared<u32>, skew: u32, format: Format) -> [f32; GROUP] {
        let words = shifted_words::<{ GROUP / 2 }>(at, skew);
        let mut group = [0.0; GROUP];
        if format == Format::F16 {
            crate::unroll!(GROUP, |i| {
                group[i] = math::f16_to_f32((words[i / 2] >> (i % 2 * 16)) as u16);
            });
            return group;
        }
        // Flipping the sign bit makes a signed number unsigned, and 32768 larger.
        let sign = if format == Format::I16 { 0x8000 } else { 0 };
        crate::unroll!(GROUP, |i| {
            let unsigned = words[i / 2] ^ (sign * 0x1_0001);
            let biased = math::permute_bytes(unsigned, EXPONENT, 0x7410 + i as u32 % 2 * 0x22);
            group[i] = f32::from_bits(biased) - f32::from_bits(EXPONENT + sign);
        });
        group
    }
}

impl Sample for f32 {
    #[inline(always)]
    unsafe fn one(at: Shared<Self>, _: Format) -> f32 {
        at.load()
    }

    #[inline(always)]
    unsafe fn group(at: Shared<u32>, _: u32, _: Format) -> [f32; GROUP] {
        let mut group = [0.0; GROUP];
        crate::unroll!(GROUP, |i| group[i] = at.add(i as u32).cast().load());
        group
    }
}

#[inline(always)]
unsafe fn shifted_words<const N: usize>(at: Shared<u32>, skew: u32) -> [u32; N] {
    let (mut words, mut low) = ([0; N], at.load());
    crate::unroll!(N, |i| {
        let high = at.add(i as u32 + 1).load();
        words[i] = math::funnel_right(low, high, skew * 8);
        low = high;
    });
    words
}
