//! From a cell's sums to elements: scaled, rounded once, and packed.

use selvedge_kernel::{
    ElementType::{self, BF16, F16, F32, I16, U8},
    Plain,
    block::tile::slide::{Quad, Sums},
    hint, math, unroll,
};

/// Takes a cell's elements, four at a time.
pub(super) trait Sink {
    /// Whether its quads are those of the sums, and not transposed.
    const TAKES_SUMS_IN_ORDER: bool;

    /// Each `Q` is four `E`.
    unsafe fn put<E: Plain, Q: Plain>(&self, quads: [Q; 8]);
}

/// Each lane of a quad has its own gain and delta.
#[inline(always)]
pub(super) fn scale(sums: &mut Sums, [gains, deltas]: [Quad; 2]) {
    unroll!(8, |i| unroll!(4, |lane| sums[i][lane] =
        math::fma(sums[i][lane], gains[lane], deltas[lane])));
}

#[inline(always)]
pub(super) unsafe fn write<S: Sink>(values: &Sums, element: ElementType, sink: &S) {
    // The pins keep these tests from becoming a jump through a table.
    let is = |other: ElementType| hint::pin(element as u32) == other as u32;
    if is(F32) {
        let mut quads = *values;
        // A store needs four registers in a row. Without this step, every type would pay for moves to them.
        if S::TAKES_SUMS_IN_ORDER {
            scale(&mut quads, [[f32::from_bits(hint::pin(1f32.to_bits())); 4], [-0.0; 4]]);
        }
        return sink.put::<f32, Quad>(quads);
    }
    if is(U8) {
        let mut words = [0; 8];
        unroll!(8, |i| {
            let whole = |lane: usize| math::round_to_i32(values[i][lane]);
            words[i] = math::pack_u8(whole(0), whole(1), math::pack_u8(whole(2), whole(3), 0));
        });
        return sink.put::<u8, u32>(words);
    }
    sink.put::<u16, [u32; 2]>(if is(F16) {
        in_pairs(values, math::round_pair_f16)
    } else if is(BF16) {
        in_pairs(values, math::round_pair_bf16)
    } else if is(I16) {
        in_pairs(values, |a, b| math::pack_i16(math::round_to_i32(a), math::round_to_i32(b)))
    } else {
        // Conversions are slow, so every other value is rounded by an addition, which ends in its low bits.
        let added = |value: f32| (value.max(0.0).min(u16::MAX.into()) + (1 << 23) as f32).to_bits();
        in_pairs(values, |a, b| math::permute_bytes(math::round_to_u16(a).into(), added(b), 0x5410))
    });
}

#[inline(always)]
fn in_pairs(values: &Sums, pack: impl Fn(f32, f32) -> u32) -> [[u32; 2]; 8] {
    let mut words = [[0; 2]; 8];
    unroll!(16, |i| words[i / 2][i % 2] =
        pack(values[i / 2][i % 2 * 2], values[i / 2][i % 2 * 2 + 1]));
    words
}
