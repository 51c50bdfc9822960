//! A user's prologue and epilogue, with their types as constants.

use super::{
    pixel::{Format, Pixel, SumsOf},
    pixels::{IMAGES, MadeFrom, Pixels},
};
use crate::{
    ElementType,
    map::{Bits, Values},
};

/// The most inputs.
pub const INPUTS: usize = IMAGES;
/// Arrays of views hold the inputs, and from [`INPUTS`] on the outputs.
pub const VIEWS: usize = 2 * IMAGES;
/// The most sets of taps.
pub const MAX_SETS: usize = 8;
/// The most planes times sets.
pub const MAX_SUMS: usize = 32;
/// The most bytes in a pixel of an image.
pub const MAX_PIXEL_BYTES: usize = 32;

/// The sums of one pixel: each plane under the first set of taps, then under the second, and so on.
pub type Sums = [f32; MAX_SUMS];

/// What `fused!` makes of a declaration.
pub trait Stages {
    /// A pixel of each input.
    type Inputs: Pixels;
    /// What is filtered.
    type Planes: Pixel;
    /// A pixel of each output.
    type Outputs: Pixels + MadeFrom<Self::Results>;
    /// What the epilogue gives for those.
    type Results;
    /// The sets of taps.
    const SETS: usize;

    /// From a pixel to its planes.
    fn prologue(inputs: Self::Inputs, scalars: &Bits) -> Self::Planes;

    /// From a pixel and its sums to the outputs.
    fn epilogue(inputs: Self::Inputs, scalars: &Bits, sums: Sets<'_>) -> Self::Results;
}

/// The sums of the sets that an epilogue has yet to take.
pub struct Sets<'a> {
    sums: &'a Sums,
    taken: usize,
}

impl<'a> Sets<'a> {
    #[inline(always)]
    pub(super) fn new(sums: &'a Sums) -> Self {
        Self { sums, taken: 0 }
    }

    /// Those of the next set, for the planes `P`.
    #[inline(always)]
    pub fn take<P, S: SumsOf<P>>(&mut self) -> S {
        self.taken += S::FORMAT.channels;
        S::from_channels(
            #[inline(always)]
            |plane| self.sums[self.taken - S::FORMAT.channels + plane],
        )
    }
}

/// The types of some [`Stages`], as a value.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Signature {
    pub inputs: &'static [Format],
    pub planes: Format,
    pub outputs: &'static [Format],
    pub sets: usize,
}

impl Signature {
    /// Fails to compile past a limit.
    pub const fn of<F: Stages>() -> Self {
        let (inputs, planes) = (<F::Inputs>::FORMATS, <F::Planes>::FORMAT);
        let signature = Self { inputs, planes, outputs: <F::Outputs>::FORMATS, sets: F::SETS };
        assert!(F::SETS <= MAX_SETS, "a fused filter has at most 8 sets of taps");
        assert!(
            matches!(signature.sums(), 1..=MAX_SUMS),
            "a fused filter has from 1 to 32 sums: its planes times its sets of taps"
        );
        let mut nth = 0;
        while let Some(format) = signature.image(nth) {
            assert!(
                matches!(format.bytes(), 1..=MAX_PIXEL_BYTES),
                "a pixel of a fused filter's images has from 1 to 32 bytes"
            );
            nth += 1;
        }
        signature
    }

    /// Those of one pixel.
    pub const fn sums(&self) -> usize {
        self.sets * self.planes.channels
    }

    /// Counts through the inputs, and then the outputs.
    pub(super) const fn image(&self, nth: usize) -> Option<Format> {
        match nth.checked_sub(self.inputs.len()) {
            None => Some(self.inputs[nth]),
            Some(nth) if nth < self.outputs.len() => Some(self.outputs[nth]),
            Some(_) => None,
        }
    }

    /// A number that is not 0, by which the build can tell if the GPU has other types.
    pub const fn hash<S: Values>(&self) -> u64 {
        const fn mix(hash: u64, element: ElementType, count: usize) -> u64 {
            hash.wrapping_mul(1021)
                .wrapping_add((count * ElementType::ALL.len()) as u64 + element as u64)
        }
        let start = (self.sets * (INPUTS + 1) + self.inputs.len()) as u64;
        let (mut hash, mut nth) = (mix(start, self.planes.element, self.planes.channels), 0);
        while let Some(format) = self.image(nth) {
            (hash, nth) = (mix(hash, format.element, format.channels), nth + 1);
        }
        let mut scalars = S::TYPES;
        while let [element, rest @ ..] = scalars {
            (hash, scalars) = (mix(hash, *element, 0), rest);
        }
        hash << 1 | 1
    }
}
