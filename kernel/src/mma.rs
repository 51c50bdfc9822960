//! Matrix products on tensor cores.
//!
//! A warp computes `C += A * B`, where A is 16 rows by 32 bytes, B is 32 bytes by 8 columns, and C is
//! 16 by 8. The depth `k` is thus 32 for bytes and 16 for 16-bit floats. Each lane holds a *fragment*
//! of each matrix, and `position` says which part. With `g = lane / 4` and `t = lane % 4`:
//!
//! ```text
//!            A: k from byte 4t, 16 + 4t      B: column g          C: column 2t, 2t + 1
//!  row g          words[0]   words[2]    byte 4t       words[0]    sums[0]   sums[1]
//!  row g + 8      words[1]   words[3]    byte 16 + 4t  words[1]    sums[2]   sums[3]
//! ```

use crate::{Number, arch::mma, bf16, f16};
use core::marker::PhantomData;

macro_rules! operand {
    ($(#[$doc:meta])* $name:ident, $words:literal) => {
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name<T>([u32; $words], PhantomData<T>);

        impl<T: Number> $name<T> {
            const PER_WORD: u32 = 4 / size_of::<T>() as u32;

            /// From words that each hold neighbours along the depth, the first in the low bits.
            #[inline(always)]
            pub const fn from_words(words: [u32; $words]) -> Self {
                Self(words, PhantomData)
            }

            /// Those words.
            #[inline(always)]
            pub const fn words(self) -> [u32; $words] {
                self.0
            }
        }
    };
}

operand!(
    /// A lane's part of the left matrix.
    FragmentA, 4
);
operand!(
    /// A lane's part of the right matrix.
    FragmentB, 2
);

/// A lane's four of the 16 by 8 sums.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default)]
pub struct FragmentC<T>(pub [T; 4]);

impl<T: Number> FragmentA<T> {
    /// The row, and the first `k`, of what a lane holds in a word.
    #[inline(always)]
    pub const fn position(lane: u32, word: usize) -> [u32; 2] {
        let word = word as u32;
        [lane / 4 + word % 2 * 8, (lane % 4 + word / 2 * 4) * Self::PER_WORD]
    }
}

impl<T: Number> FragmentB<T> {
    /// The first `k`, and the column, of what a lane holds in a word.
    #[inline(always)]
    pub const fn position(lane: u32, word: usize) -> [u32; 2] {
        [(lane % 4 + word as u32 * 4) * Self::PER_WORD, lane / 4]
    }
}

impl<T: Number> FragmentC<T> {
    /// The row and the column of one of a lane's sums.
    #[inline(always)]
    pub const fn position(lane: u32, sum: usize) -> [u32; 2] {
        let sum = sum as u32;
        [lane / 4 + sum / 2 * 8, lane % 4 * 2 + sum % 2]
    }
}

/// An element type of the left matrix: `u8`, [`f16`](struct@f16) or [`bf16`].
pub trait Operand: Number {
    /// That of the right matrix: `i8` for `u8`, else the same.
    type Right: Number;
    /// That of the sums: `i32` for `u8`, else `f32`.
    type Sum: Number;

    /// # Safety
    /// As [`multiply_add`].
    #[doc(hidden)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    unsafe fn instruction(sums: &mut [Self::Sum; 4], a: [u32; 4], b: [u32; 2]);
}

macro_rules! operands {
    ($($left:ty, $right:ty, $sum:ty, $instruction:ident;)*) => {$(
        impl Operand for $left {
            type Right = $right;
            type Sum = $sum;

            #[inline(always)]
            unsafe fn instruction(sums: &mut [$sum; 4], a: [u32; 4], b: [u32; 2]) {
                mma::$instruction(sums, a, b);
            }
        }
    )*};
}
operands! {
    u8, i8, i32, m16n8k32_u8_s8;
    f16, f16, f32, m16n8k16_f16;
    bf16, bf16, f32, m16n8k16_bf16;
}

/// Adds `a * b` to `sums`. Integer sums wrap. Products of floats are exact, but a GPU may round the
/// last bits of their sums otherwise than the emulator does.
///
/// Turing's tensor cores take no `bf16`. There it is done with shuffles and multiply-adds, slowly.
///
/// # Safety
/// Every lane of the warp reaches the same call.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn multiply_add<T: Operand>(
    sums: &mut FragmentC<T::Sum>,
    a: FragmentA<T>,
    b: FragmentB<T::Right>,
) {
    T::instruction(&mut sums.0, a.0, b.0);
}

/// As [`multiply_add`], for the first half of the depth, which takes less time.
///
/// # Safety
/// Every lane of the warp reaches the same call.
#[doc(hidden)]
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn multiply_add_shallow(sums: &mut FragmentC<f32>, a: FragmentA<f16>, b: u32) {
    mma::m16n8k8_f16(&mut sums.0, [a.0[0], a.0[1]], b);
}

/// As [`multiply_add`], 8 deep, for `f32` words of which only the top 19 bits count. Only for a
/// kernel that `needs sm_80`.
///
/// # Safety
/// Every lane of the warp reaches the same call.
#[doc(hidden)]
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn multiply_add_tf32(sums: &mut FragmentC<f32>, a: [u32; 4], b: [u32; 2]) {
    mma::m16n8k8_tf32(&mut sums.0, a, b);
}

/// The nearest value that [`multiply_add_tf32`] reads whole, for one well inside the range of `f32`.
#[doc(hidden)]
#[inline(always)]
pub fn round_to_tf32(value: f32) -> f32 {
    f32::from_bits(value.to_bits().wrapping_add(0x1000) & !0x1fff)
}
