//! A closure as the host sees it. It stands outside `map`, whose contents the reference hides.

use crate::map::{Bits, Kernels, Values};
use std::{fmt, marker::PhantomData};

/// A function of each element, from [`map!`](crate::map). `selvedge::RunMap` runs it.
///
/// `I` is the type of its inputs, `O` of its outputs, and `S` of the scalar arguments that it still
/// needs. Each is a number or a tuple.
pub struct Map<I, O, S = ()> {
    kernels: &'static Kernels,
    scalars: Bits,
    /// The bits of `S`, unless there are no more scalars to give.
    bits_of: Option<fn(S) -> Bits>,
    types: PhantomData<fn(I) -> O>,
}

impl<I, O, S> Map<I, O, S> {
    /// # Safety
    /// The kernels are those that `map!` makes, for these types.
    #[doc(hidden)]
    pub const unsafe fn new(kernels: &'static Kernels) -> Self
    where
        S: Values,
    {
        let bits_of = if S::TYPES.is_empty() { None } else { Some(S::to_bits as _) };
        Self { kernels, scalars: [0; _], bits_of, types: PhantomData }
    }

    #[doc(hidden)]
    pub fn erased(&self) -> (&'static Kernels, Bits) {
        (self.kernels, self.scalars)
    }

    /// Gives it its scalar arguments: one number, or a tuple of several.
    #[must_use]
    pub fn with(&self, scalars: S) -> Map<I, O> {
        let scalars = self.bits_of.map_or(self.scalars, |bits_of| bits_of(scalars));
        Map { kernels: self.kernels, scalars, bits_of: None, types: PhantomData }
    }
}

impl<I, O, S> Clone for Map<I, O, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I, O, S> Copy for Map<I, O, S> {}

impl<I, O, S> fmt::Debug for Map<I, O, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Map({})", self.kernels.name)
    }
}
