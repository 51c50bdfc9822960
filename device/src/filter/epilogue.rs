//! The last phase: a warp's sums are scaled, rounded once, and written out through shared memory.

use super::policy::THREAD_SUMS;
use selvedge_kernel::{
    ElementType::{self, F16, F32, I16, U8, U16},
    block::tile::{Linear, OutputSquare, Target},
    math, unroll,
};

/// Where the sums go, and how they become elements.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Epilogue {
    /// The images.
    pub target: Target,
    /// The type of their elements. It is a branch outside the hot loop, rather than another kernel.
    pub output: ElementType,
    /// The gain and the delta.
    pub linear: Linear,
}

impl Epilogue {
    /// Writes the part of `square` that lies in the target. Each lane brings one column.
    ///
    /// `narrowest` is a constant: the bytes of the narrowest output in the kernel's key. The code for
    /// narrower ones is left out.
    ///
    /// # Safety
    /// The whole warp calls it alike, and nothing else is using the staging memory.
    #[inline(always)]
    pub(super) unsafe fn store(
        &self,
        narrowest: usize,
        square: &OutputSquare,
        mut sums: [f32; THREAD_SUMS],
    ) {
        unroll!(THREAD_SUMS, |i| sums[i] = self.linear.apply(sums[i]));
        // A kernel that writes nothing narrower has only `f32` in its key.
        if narrowest == 4 || self.output == F32 {
            square.stage(|row| sums[row]);
            square.store::<f32>(&self.target);
        } else if narrowest == 1 && self.output == U8 {
            square.stage(|row| math::round_to_u8(sums[row]));
            square.store::<u8>(&self.target);
        } else {
            match self.output {
                F16 => square.stage(|row| math::f32_to_f16(sums[row])),
                I16 => square.stage(|row| math::round_to_i16(sums[row])),
                U16 => square.stage(|row| math::round_to_u16(sums[row])),
                // No kernel's key has another type.
                _ => return,
            }
            square.store::<u16>(&self.target);
        }
    }
}
