//! What becomes of a sum: `activation(alpha * sum + beta * addend)`, in the type of the sums.

use super::float::{Factor, Float, Sum};
use selvedge_kernel::{Global, unroll};

/// The same for every kernel of the family.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Epilogue {
    /// The factor of the product.
    pub alpha: Factor,
    /// The factor of what is added to it.
    pub beta: Factor,
    /// Whether the activation is ReLU.
    pub relu: bool,
    /// Whether it is GELU.
    pub gelu: bool,
    /// Whether the results of 16-bit operands are `f32`.
    pub is_wide: bool,
}

impl Epilogue {
    /// Whether results have the type of the sums, where that differs from `T`.
    #[inline(always)]
    pub(super) fn widens<T: Float>(&self) -> bool {
        size_of::<T>() < size_of::<T::Wide>() && self.is_wide
    }

    /// A kernel that never `has_gelu` is spared its code.
    #[inline(always)]
    pub(super) fn activate<S: Sum, const ROWS: usize, const COLUMNS: usize>(
        &self,
        has_gelu: bool,
        sums: &mut [[S; COLUMNS]; ROWS],
    ) {
        if self.relu {
            unroll!(ROWS, |i| unroll!(COLUMNS, |j| sums[i][j] = S::relu(sums[i][j])));
        }
        if self.gelu && has_gelu {
            unroll!(ROWS, |i| unroll!(COLUMNS, |j| sums[i][j] = S::gelu(sums[i][j])));
        }
    }
}

/// Reads a `T`, or if it `is_wide` a value of the type of its sums.
///
/// # Safety
/// As [`Global::load`] of that type.
#[inline(always)]
pub(super) unsafe fn load_addend<T: Float>(from: Global<u8>, is_wide: bool) -> T::Wide {
    if is_wide { from.cast().load() } else { T::widen(from.cast().load()) }
}
