//! One tensor or a tuple of them, as a closure's inputs or outputs.

use crate::{
    DynSpan, DynTensor, DynView, Element, ElementType, Error, Result, Tensor, TensorSpan,
    TensorView,
    element::check_type,
    tensor::{RawSpan, RawView},
};

pub(crate) const INPUT_NAMES: [&str; 4] = ["input 0", "input 1", "input 2", "input 3"];
pub(crate) const OUTPUT_NAMES: [&str; 4] = ["output 0", "output 1", "output 2", "output 3"];

/// The inputs of a closure that takes `I`: anything that gives a [`TensorView`], or a tuple of two to
/// four of those. The trait is sealed.
pub trait MapInputs<'a, I>: sealed::Inputs<'a, I> {}

/// The outputs of a closure that gives `O`: anything that gives a [`TensorSpan`], or a tuple of two to
/// four of those. The trait is sealed.
pub trait MapOutputs<'a, O>: sealed::Outputs<'a, O> {}

/// What a closure gives: an [`Element`], or a tuple of two to four. The trait is sealed.
pub trait MapResults: Sized + sealed::Results {
    /// A [`Tensor`], or a tuple of two to four.
    type Tensors;

    /// From one tensor of each of its types.
    #[doc(hidden)]
    fn typed(new: sealed::New) -> Self::Tensors;
}

impl<'a, I, V: sealed::Inputs<'a, I>> MapInputs<'a, I> for V {}
impl<'a, O, S: sealed::Outputs<'a, O>> MapOutputs<'a, O> for S {}

mod sealed {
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
tuples!(Outputs spans Spans TensorSpan: [A T] [A T, B U] [A T, B U, C V] [A T, B U, C V, D W]);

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
results!([first T] [first T, second U] [first T, second U, third V] [first T, second U, third V, fourth W]);

pub(crate) fn raw_inputs<'a, I>(inputs: impl MapInputs<'a, I>) -> Vec<RawView<'a>> {
    inputs.views().0
}

pub(crate) fn raw_outputs<'a, O>(outputs: impl MapOutputs<'a, O>) -> Vec<RawSpan<'a>> {
    outputs.spans().0
}

/// From one tensor of each of its types.
pub(crate) fn typed<O: MapResults>(tensors: Vec<DynTensor>) -> O::Tensors {
    O::typed(sealed::New(tensors))
}

pub(crate) fn views<'a>(inputs: &[DynView<'a>]) -> Vec<RawView<'a>> {
    inputs.iter().map(|input| input.raw).collect()
}

pub(crate) fn spans<'a>(outputs: &'a mut [DynSpan<'_>]) -> Vec<RawSpan<'a>> {
    outputs.iter_mut().map(|output| output.span().raw).collect()
}

/// Refuses a list of tensors unless it has one of each of the `types`, in order.
pub(crate) fn check_types(
    operation: &'static str,
    (list, names): (&'static str, &[&'static str]),
    given: impl ExactSizeIterator<Item = ElementType>,
    types: impl Iterator<Item = ElementType> + Clone,
) -> Result<()> {
    if given.len() != types.clone().count() {
        let types = Vec::from_iter(types.map(|element| element.to_string()));
        let needs = format!("of length {}, with types {}", types.len(), types.join(", "));
        return Err(Error::argument(operation, list, format!("of length {}", given.len()), needs));
    }
    (given.zip(types).zip(names))
        .try_for_each(|((got, needed), name)| check_type(operation, name, got, &[needed]))
}
