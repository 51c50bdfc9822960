//! Elements as they leave the tile: widened to `f32`, exactly.

use selvedge_kernel::{
    ElementType::{self, F16, I16, U8, U16},
    Number, Plain, Shared, f16, math, unroll,
};

/// Whether the unrolled kernels leave this type unconverted, which saves up to a fifth of their
/// instructions. The bits of an unsigned `n` are the subnormal float `n` times 2^-149, which the taps
/// and the gain must make up for.
#[inline(always)]
pub const fn reads_subnormals(input: ElementType) -> bool {
    matches!(input, U8 | U16)
}

/// An element type of the input.
pub(super) trait Input: Number {
    fn to_f32(self) -> f32;

    /// For the unrolled kernels: see [`reads_subnormals`].
    #[inline(always)]
    fn to_f32_or_subnormal(self) -> f32 {
        if const { reads_subnormals(Self::ELEMENT) } {
            f32::from_bits(self.bits() as u32)
        } else {
            self.to_f32()
        }
    }
}

macro_rules! inputs {
    ($($type:ty: |$value:ident| $widened:expr;)*) => {$(
        impl Input for $type {
            #[inline(always)]
            fn to_f32(self) -> f32 {
                let $value = self;
                $widened
            }
        }
    )*};
}
inputs! {
    u8: |value| math::i32_to_f32(value.into());
    u16: |value| math::i32_to_f32(value.into());
    i16: |value| math::i32_to_f32(value.into());
    f16: |value| value.widen();
    f32: |value| value;
}

/// The neighbours in a row that are loaded and widened together.
pub(super) const PACK: usize = 8;

/// With these bits above it, a 16-bit number `n` is the float 2^23 + `n`.
const EXPONENT: u32 = 0x4b00_0000;

/// The storage of the elements of one size: `u16` also stands for `i16` and `f16`.
pub(super) trait Packed: Plain {
    /// The elements of type `input` from `skip` bytes after the word `at`. It may read a word past
    /// them.
    unsafe fn load_pack(at: Shared<u32>, skip: u32, input: ElementType) -> [f32; PACK];
}

impl Packed for u8 {
    #[inline(always)]
    unsafe fn load_pack(at: Shared<u32>, skip: u32, _: ElementType) -> [f32; PACK] {
        let words = shifted_words::<{ PACK / 4 }>(at, skip);
        let mut pack = [0.0; PACK];
        unroll!(PACK, |i| {
            // One byte of the word, under the top three of the exponent.
            let biased = math::permute_bytes(words[i / 4], EXPONENT, 0x7440 + i as u32 % 4);
            pack[i] = f32::from_bits(biased) - f32::from_bits(EXPONENT);
        });
        pack
    }
}

impl Packed for u16 {
    /// The kernel's key admits `u16`, `i16` and `f16` alone.
    #[inline(always)]
    unsafe fn load_pack(at: Shared<u32>, skip: u32, input: ElementType) -> [f32; PACK] {
        let words = shifted_words::<{ PACK / 2 }>(at, skip);
        let mut pack = [0.0; PACK];
        if input == F16 {
            unroll!(PACK, |i| pack[i] = math::f16_to_f32((words[i / 2] >> (i % 2 * 16)) as u16));
            return pack;
        }
        // Flipping the sign bit makes a signed number unsigned, and 32768 larger.
        let sign = if input == I16 { 0x8000 } else { 0 };
        unroll!(PACK, |i| {
            let unsigned = words[i / 2] ^ (sign * 0x1_0001);
            // One half of the word, under the top half of the exponent.
            let biased = math::permute_bytes(unsigned, EXPONENT, 0x7410 + i as u32 % 2 * 0x22);
            pack[i] = f32::from_bits(biased) - f32::from_bits(EXPONENT + sign);
        });
        pack
    }
}

impl Packed for f32 {
    #[inline(always)]
    unsafe fn load_pack(at: Shared<u32>, _: u32, _: ElementType) -> [f32; PACK] {
        let mut pack = [0.0; PACK];
        unroll!(PACK, |i| pack[i] = at.add(i as u32).cast().load());
        pack
    }
}

#[inline(always)]
unsafe fn shifted_words<const N: usize>(at: Shared<u32>, skip: u32) -> [u32; N] {
    let (mut words, mut low) = ([0; N], at.load());
    unroll!(N, |i| {
        let high = at.add(i as u32 + 1).load();
        words[i] = math::funnel_right(low, high, skip * 8);
        low = high;
    });
    words
}
