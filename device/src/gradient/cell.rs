//! Floats whose type is known at run time, in a hot loop. One branch serves a whole row of them, so that
//! three types can share a kernel at little cost.

use core::marker::PhantomData;
use selvedge_kernel::{
    ElementType::{self, F16, F32, F64},
    Global, Number, hint,
    math::{self, cast},
    unroll,
};

/// `C` channels as they were loaded, for sums in `S`.
///
/// | `S` | `C` | Elements |
/// |---|---|---|
/// | `f64` | 1 | `f64` |
/// | `f32` | 1 | `f16`, `bf16` or `f32` |
/// | `f32` | 4 | `f16` or `bf16` |
#[derive(Clone, Copy)]
pub(super) struct Cell<S, const C: usize>([u32; 2], PhantomData<S>);

impl<S: Number, const C: usize> Cell<S, C> {
    #[inline(always)]
    pub fn new(words: [u32; 2]) -> Self {
        Self(words, PhantomData)
    }

    #[inline(always)]
    pub unsafe fn load<const N: usize>(
        element: ElementType,
        at: impl Fn(usize) -> Global<u8>,
    ) -> [Self; N] {
        let mut cells = [Self::new([0; 2]); N];
        if S::ELEMENT == F64 || C == 4 {
            unroll!(N, |i| cells[i].0 = at(i).cast().load_readonly());
        } else if element == F32 {
            unroll!(N, |i| cells[i].0[0] = at(i).cast().load_readonly());
        } else {
            unroll!(N, |i| cells[i].0[0] = at(i).cast::<u16>().load_readonly().into());
        }
        cells
    }

    #[inline(always)]
    pub fn widen<const N: usize>(cells: [Self; N], element: ElementType) -> [[S; C]; N] {
        let mut values = [[S::default(); C]; N];
        // Pinned, so that the branch does not become a choice between two conversions of each.
        let bits = |i: usize, c: usize| hint::pin(cells[i].0[c / 2]) >> (c % 2 * 16);
        if S::ELEMENT == F64 {
            unroll!(N, |i| values[i][0] =
                S::with_bits(u64::from(cells[i].0[1]) << 32 | u64::from(cells[i].0[0])));
        } else if element == F16 {
            unroll!(N, |i| unroll!(C, |c| values[i][c] =
                cast(math::f16_to_f32(bits(i, c) as u16))));
        } else {
            let shift = if C == 1 && element == F32 { 0 } else { 16 };
            unroll!(N, |i| unroll!(C, |c| values[i][c] =
                S::with_bits((bits(i, c) << shift).into())));
        }
        values
    }
}
