//! One tensor or a tuple of them, as a closure's inputs or outputs.

use crate::{
    DynTensor, Element, Tensor, TensorSpan, TensorView,
    tensor::{RawSpan, RawView},
};

/// The inputs of a closure that takes `I`: anything that gives a [`TensorView`], or a tuple of two to
/// four of those. The trait is sealed.
pub trait MapInputs<'a, I>: sealed::Inputs<'a, I> {}

/// The outputs of a closure that gives `O`: anything that gives a [`TensorSpan`], or a pair of those.
/// The trait is sealed.
pub trait MapOutputs<'a, O>: sealed::Outputs<'a, O> {}

/// What a closure gives: an [`Element`], or a pair of them. The trait is sealed.
pub trait MapResults: Sized + sealed::Results {
    /// A [`Tensor`], or a pair of them.
    type Tensors;

    /// From one tensor of each of its types.
    #[doc(hidden)]
    fn typed(new: sealed::New) -> Self::Tensors;
}

impl<'a, I, V: sealed::Inputs<'a, I>> MapInputs<'a, I> for V {}
impl<'a, O, S: sealed::Outputs<'a, O>> MapOutputs<'a, O> for S {}

pub(super) mod sealed {
    use super::{DynTensor, RawSpan, RawView};

    pub struct Views<'a>(pub(crate) Vec<RawView<'a>>);
    pub struct Spans<'a>(pub(crate) Vec<RawSpan<'a>>);
    pub struct New(pub(crate) Vec<DynTensor>);

    pub trait Results {}

    pub trait Inputs<'a, I> {
        fn views(self) -> Views<'a>;
    }

    pub trait Outputs<'a, O> {
        fn spans(self) -> Spans<'a>;
    }
}

macro_rules! tuples {
    ($trait:ident $method:ident $list:ident $borrow:ident: $([$($value:ident $element:ident),*])*) => {$(
        #[allow(unused_parens, non_snake_case)]
        impl<'a, $($element: Element, $value: Into<$borrow<'a, $element>>),*>
            sealed::$trait<'a, ($($element),*)> for ($($value),*)
        {
            fn $method(self) -> sealed::$list<'a> {
                let ($($value),*) = self;
                sealed::$list(vec![$($value.into().raw),*])
            }
        }
    )*};
}
tuples!(Inputs views Views TensorView: [A T] [A T, B U] [A T, B U, C V] [A T, B U, C V, D W]);
tuples!(Outputs spans Spans TensorSpan: [A T] [A T, B U]);

macro_rules! results {
    ($([$($tensor:ident $element:ident),*])*) => {$(
        #[allow(unused_parens)]
        impl<$($element: Element),*> sealed::Results for ($($element),*) {}

        #[allow(unused_parens)]
        impl<$($element: Element),*> MapResults for ($($element),*) {
            type Tensors = ($(Tensor<$element>),*);

            fn typed(new: sealed::New) -> Self::Tensors {
                let [$($tensor),*] = new.0.try_into().expect("a closure has these outputs");
                ($($tensor.assume_typed()),*)
            }
        }
    )*};
}
results!([first T] [first T, second U]);
