//! A fused filter's closures as the host sees them. They stand outside `fused`, whose contents the
//! reference hides.

use crate::{
    fused::Kernels,
    map::{Bits, Values},
};
use std::{fmt, marker::PhantomData};

/// A prologue and an epilogue, from [`fused!`](crate::fused). `selvedge::FusedFilter` gives them their
/// taps, and runs them.
///
/// `I` is the element type of its inputs, `O` of its outputs, and `S` the type of its scalar arguments.
/// Each is a number or a tuple.
pub struct Fused<I, O, S = ()> {
    kernels: &'static Kernels,
    bits_of: Option<fn(S) -> Bits>,
    types: PhantomData<fn(I) -> O>,
}

impl<I, O, S> Fused<I, O, S> {
    /// # Safety
    /// The kernels are those that `fused!` makes, for these types.
    #[doc(hidden)]
    pub const unsafe fn new(kernels: &'static Kernels) -> Self
    where
        S: Values,
    {
        let bits_of = if S::TYPES.is_empty() { None } else { Some(S::to_bits as _) };
        Self { kernels, bits_of, types: PhantomData }
    }

    #[doc(hidden)]
    pub fn kernels(&self) -> &'static Kernels {
        self.kernels
    }

    /// What gives the bits of its scalars, if it has any.
    #[doc(hidden)]
    pub fn bits_of(&self) -> Option<fn(S) -> Bits> {
        self.bits_of
    }
}

impl<I, O, S> fmt::Debug for Fused<I, O, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fused({})", self.kernels.name)
    }
}
