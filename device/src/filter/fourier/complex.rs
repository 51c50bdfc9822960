//! A point of a transform.

use selvedge_kernel::{
    Plain,
    math::{fma, negate},
};

/// A struct rather than an array, which the compiler would pack into one 64-bit register.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Complex {
    pub(super) re: f32,
    pub(super) im: f32,
}

// SAFETY: two floats have no padding, and no invalid bit pattern.
unsafe impl Plain for Complex {}

impl Complex {
    /// Its conjugate, times `other`.
    #[inline(always)]
    pub(super) fn conjugate_times(self, other: Self) -> Self {
        Self {
            re: fma(self.re, other.re, self.im * other.im),
            im: fma(self.re, other.im, negate(self.im * other.re)),
        }
    }

    /// `self + w b` and `self - w b`, in six multiply-adds. The difference comes first, so that each
    /// result can take an operand's register.
    #[inline(always)]
    pub(super) fn butterfly(self, w: Self, b: Self) -> (Self, Self) {
        let re = fma(w.im, b.im, fma(negate(w.re), b.re, self.re));
        let im = fma(negate(w.re), b.im, fma(negate(w.im), b.re, self.im));
        let sum = Self { re: fma(2.0, self.re, negate(re)), im: fma(2.0, self.im, negate(im)) };
        (sum, Self { re, im })
    }
}
