//! From a cell's sums to elements: scaled, rounded once, and packed.

use selvedge_kernel::{
    ElementType::{self, BF16, F16, F32, I16, U8},
    Number, Plain, bf16,
    block::tile::{
        Linear, round_word,
        slide::{Quad, Sums},
    },
    f16, hint, unroll,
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
        Linear { gain: gains[lane], delta: deltas[lane] }.apply(sums[i][lane])));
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
        unroll!(8, |i| words[i] = round_word::<u8>(|lane| values[i][lane]));
        return sink.put::<u8, u32>(words);
    }
    sink.put::<u16, [u32; 2]>(if is(F16) {
        in_pairs::<f16>(values)
    } else if is(BF16) {
        in_pairs::<bf16>(values)
    } else if is(I16) {
        in_pairs::<i16>(values)
    } else {
        in_pairs::<u16>(values)
    });
}

#[inline(always)]
fn in_pairs<U: Number>(values: &Sums) -> [[u32; 2]; 8] {
    let mut words = [[0; 2]; 8];
    unroll!(16, |i| words[i / 2][i % 2] = round_word::<U>(|lane| values[i / 2][i % 2 * 2 + lane]));
    words
}
