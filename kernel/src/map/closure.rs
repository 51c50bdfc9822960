//! A user's function, with its types as constants.

use crate::{ElementType, Number};

/// The most inputs of a closure.
pub const INPUTS: usize = 4;
/// The most outputs.
pub const OUTPUTS: usize = 2;
/// Arrays of views hold the inputs, and from [`INPUTS`] on the outputs.
pub const VIEWS: usize = INPUTS + OUTPUTS;

/// The bits of each of up to eight numbers: a closure's inputs, its scalars or its outputs.
pub type Bits = [u64; 8];

/// The element type of each view that a closure has.
pub type Types = [Option<ElementType>; VIEWS];

/// What `map!` makes of a function.
pub trait Closure {
    /// Those of its views.
    const TYPES: Types;

    /// What it gives.
    type Outputs: Outputs;

    /// Whether `call` gives its outputs in their wide types.
    const GIVES_WIDE: bool = false;

    /// From the bits of its inputs and its scalars, to those of its outputs.
    fn call(inputs: &Bits, scalars: &Bits) -> Bits;
}

/// A number, or a tuple of up to eight.
#[diagnostic::on_unimplemented(
    message = "a closure's scalars are up to eight plain numbers, as are a map's inputs, not `{Self}`",
    label = "give each number of an array as an argument of its own"
)]
pub trait Values: Copy {
    /// The type of each.
    const TYPES: &[ElementType];

    /// From the bits of each.
    fn from_bits(bits: &Bits) -> Self;

    /// The bits of each, then zeros.
    fn to_bits(self) -> Bits;
}

impl<T: Number> Values for T {
    const TYPES: &[ElementType] = &[T::ELEMENT];

    #[inline(always)]
    fn from_bits(bits: &Bits) -> Self {
        T::with_bits(bits[0])
    }

    #[inline(always)]
    fn to_bits(self) -> Bits {
        [self.bits(), 0, 0, 0, 0, 0, 0, 0]
    }
}

/// What a closure can give.
#[diagnostic::on_unimplemented(message = "a closure gives one number or a pair, not `{Self}`")]
pub trait Outputs: Values {
    /// The type of the first.
    type First: Number;

    /// That of the second, or of the first if there is no other.
    type Last: Number;
}

impl<T: Number> Outputs for T {
    type First = T;
    type Last = T;
}

impl<A: Number, B: Number> Outputs for (A, B) {
    type First = A;
    type Last = B;
}

macro_rules! tuples {
    ($([$($type:ident $index:tt)*])*) => {$(
        #[allow(unused, clippy::unused_unit)]
        impl<$($type: Number),*> Values for ($($type,)*) {
            const TYPES: &[ElementType] = &[$($type::ELEMENT),*];

            #[inline(always)]
            fn from_bits(bits: &Bits) -> Self {
                ($($type::with_bits(bits[$index]),)*)
            }

            #[inline(always)]
            fn to_bits(self) -> Bits {
                let mut bits = Bits::default();
                $(bits[$index] = self.$index.bits();)*
                bits
            }
        }
    )*};
}
tuples!([] [A 0 B 1] [A 0 B 1 C 2] [A 0 B 1 C 2 D 3] [A 0 B 1 C 2 D 3 E 4]);
tuples!([A 0 B 1 C 2 D 3 E 4 F 5] [A 0 B 1 C 2 D 3 E 4 F 5 G 6] [A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7]);

/// Fails to compile for too many inputs.
pub const fn types<I: Values, O: Outputs>() -> Types {
    assert!(matches!(I::TYPES.len(), 1..=INPUTS), "a closure takes one to four inputs");
    let (mut types, mut view) = ([None; VIEWS], 0);
    while view < VIEWS {
        let (own, index) = if view < INPUTS { (I::TYPES, view) } else { (O::TYPES, view - INPUTS) };
        if index < own.len() {
            types[view] = Some(own[index]);
        }
        view += 1;
    }
    types
}

/// A digit for the type of each view and scalar, so that the build can tell if the GPU has others.
pub const fn signature<S: Values>(types: Types) -> u64 {
    let (mut signature, mut place) = (0, 0);
    while place < VIEWS + S::TYPES.len() {
        let element = if place < VIEWS { types[place] } else { Some(S::TYPES[place - VIEWS]) };
        let digit = if let Some(element) = element { element as u64 + 1 } else { 0 };
        signature = signature * (ElementType::ALL.len() as u64 + 1) + digit;
        place += 1;
    }
    signature
}
