//! Quads of pixels as they leave a tile: widened to `f32`, exactly.

use selvedge_kernel::{Shared, math, unroll};

pub(super) type Quad = [f32; 4];

/// A whole number below 2^23, put in this float's low bits, is added to it. That spares the conversion
/// instruction, which runs at an eighth of the rate.
const MAGIC: f32 = (1 << 23) as f32;

#[inline(always)]
pub(super) unsafe fn bytes(from: Shared<u8>) -> Quad {
    let (word, mut quad) = (from.cast::<u32>().load(), [0.0; 4]);
    unroll!(4, |i| {
        let bits = math::permute_bytes(word, MAGIC.to_bits(), 0x7440 + i as u32);
        quad[i] = f32::from_bits(bits) - MAGIC;
    });
    quad
}

/// `sign` has the top bit of each half set for `i16`, and is 0 for `u16`.
#[inline(always)]
pub(super) unsafe fn shorts(from: Shared<u8>, sign: u32) -> Quad {
    let (words, mut quad) = (from.cast::<[u32; 2]>().load(), [0.0; 4]);
    let zero = f32::from_bits(MAGIC.to_bits() | sign >> 16);
    unroll!(4, |i| {
        let selector = [0x7410, 0x7432][i % 2];
        let bits = math::permute_bytes(words[i / 2] ^ sign, MAGIC.to_bits(), selector);
        quad[i] = f32::from_bits(bits) - zero;
    });
    quad
}

#[inline(always)]
pub(super) unsafe fn halves(from: Shared<u8>) -> Quad {
    let (words, mut quad) = (from.cast::<[u32; 2]>().load(), [0.0; 4]);
    unroll!(4, |i| quad[i] = math::f16_to_f32((words[i / 2] >> (i % 2 * 16)) as u16));
    quad
}

#[inline(always)]
pub(super) unsafe fn brain_halves(from: Shared<u8>) -> Quad {
    let [low, high] = from.cast::<[u32; 2]>().load();
    [low << 16, low & !0xffff, high << 16, high & !0xffff].map(f32::from_bits)
}

/// Runs `$work` with `$read` as the function that loads a quad of `$element`s, which takes `$bytes`.
macro_rules! with_reader {
    ($element:expr, |$read:ident, $bytes:pat_param| $work:expr) => {{
        use selvedge_kernel::ElementType;
        use $crate::correlate::tile::widen;
        // The pins keep these tests from becoming a jump through a table.
        let is =
            |element: ElementType| selvedge_kernel::hint::pin($element as u32) == element as u32;
        if is(ElementType::F16) {
            with_reader!($read, $bytes, 8, |from| widen::halves(from), $work)
        } else if is(ElementType::U8) {
            with_reader!($read, $bytes, 4, |from| widen::bytes(from), $work)
        } else if is(ElementType::F32) {
            with_reader!($read, $bytes, 16, |from| from.cast::<widen::Quad>().load(), $work)
        } else if is(ElementType::BF16) {
            with_reader!($read, $bytes, 8, |from| widen::brain_halves(from), $work)
        } else {
            let sign = if is(ElementType::I16) { 0x8000_8000 } else { 0 };
            with_reader!($read, $bytes, 8, |from| widen::shorts(from, sign), $work)
        }
    }};
    ($read:ident, $bytes:pat_param, $size:literal, |$from:ident| $load:expr, $work:expr) => {{
        let ($read, $bytes) = (
            #[inline(always)]
            |$from: selvedge_kernel::Shared<u8>| $load,
            $size as u32,
        );
        $work
    }};
}
pub(super) use with_reader;
