//! Quads of pixels as they leave a tile: widened to `f32`, exactly.

use selvedge_kernel::{Shared, block::tile::slide::Quad, math, unroll};

/// A whole number below 2^23, put in this float's low bits, is added to it. That spares the conversion
/// instruction, which runs at an eighth of the rate.
const MAGIC: f32 = (1 << 23) as f32;

/// How pixels become floats. A *tiny* number is left as it is: its bits are a subnormal float, which is
/// 2^149 times too small, and the taps make up for that.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Widening {
    /// `u8`
    Bytes,
    /// `u8`, left tiny.
    TinyBytes,
    /// `u16` and `i16`. The key has the top bit of each half set for the latter.
    Shorts,
    /// `bf16`, and `u16` left tiny. The key is what selects the first of a word's two from it and a zero.
    Placed,
    /// `f16`
    Halves,
    /// `f32`
    Singles,
}

/// One of those, as a type.
pub(in crate::correlate) trait Reader {
    const WIDENING: Widening;
    /// Of a quad.
    const BYTES: u32;

    unsafe fn read(from: Shared<u8>, key: u32) -> Quad;
}

macro_rules! readers {
    ($($name:ident: $words:ty, |$word:ident, $i:pat_param, $key:pat_param| $value:expr;)*) => {$(
        pub(in crate::correlate) struct $name;

        impl Reader for $name {
            const WIDENING: Widening = Widening::$name;
            const BYTES: u32 = size_of::<$words>() as u32;

            #[inline(always)]
            unsafe fn read(from: Shared<u8>, $key: u32) -> Quad {
                let (words, mut quad) = (from.cast::<$words>().load(), [0.0; 4]);
                let each = 4 / words.len();
                unroll!(4, |lane| {
                    let ($word, $i) = (words[lane / each], (lane % each) as u32);
                    quad[lane] = $value;
                });
                quad
            }
        }
    )*};
}
readers! {
    Bytes: [u32; 1], |word, i, _| select(word, MAGIC, 0x7440 + i) - MAGIC;
    TinyBytes: [u32; 1], |word, i, _| select(word, 0.0, 0x4440 + i);
    Shorts: [u32; 2], |word, i, sign|
        select(word ^ sign, MAGIC, 0x7410 + i * 0x22) - f32::from_bits(MAGIC.to_bits() | sign >> 16);
    Placed: [u32; 2], |word, i, first| select(word, 0.0, first + i * 0x2222);
    Halves: [u32; 2], |word, i, _| math::f16_to_f32((word >> (16 * i)) as u16);
    Singles: [u32; 4], |word, _, _| f32::from_bits(word);
}

/// Bytes 0 to 3 are those of the word, and 4 to 7 those of the float.
#[inline(always)]
fn select(word: u32, other: f32, selector: u32) -> f32 {
    f32::from_bits(math::permute_bytes(word, other.to_bits(), selector))
}
