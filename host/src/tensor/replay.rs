//! Lending tensors to a graph for one replay.

use super::{DynSpan, DynTensor, Tensor, TensorSpan};
use crate::{Element, Graph, Result, Stream, runtime::Usage};
pub(crate) use sealed::{Lend, Lent};

/// Exclusive borrows for [`Graph::replay`]: a `&mut Tensor` or `&mut DynTensor`, a [`TensorSpan`] or
/// [`DynSpan`], a [`&mut Grouping`](crate::Grouping), a tuple of up to eight of these, or a `Vec` of
/// them. Tuples and vectors nest. The trait is sealed.
pub trait GraphOutputs<'a>: Lend<'a> {}

impl<'a, O: Lend<'a>> GraphOutputs<'a> for O {}

mod sealed {
    use crate::{runtime::Access, tensor::RawSpan};

    #[derive(Default)]
    pub struct Lent<'a> {
        pub(super) spans: Vec<RawSpan<'a>>,
        /// With any gaps between their rows.
        pub(super) tensors: Vec<Access<'a>>,
    }

    pub trait Lend<'a> {
        fn lend(self, lent: &mut Lent<'a>);
    }
}

macro_rules! outputs {
    ($span:ident, $owner:ident $(<$element:ident>)?) => {
        impl<'a, $($element: Element)?> Lend<'a> for $span<'a, $($element)?> {
            fn lend(self, lent: &mut Lent<'a>) {
                lent.spans.push(self.raw);
            }
        }

        impl<'a, $($element: Element)?> Lend<'a> for &'a mut $span<'_, $($element)?> {
            fn lend(self, lent: &mut Lent<'a>) {
                self.span().lend(lent);
            }
        }

        impl<'a, $($element: Element)?> Lend<'a> for &'a mut $owner<$($element)?> {
            fn lend(self, lent: &mut Lent<'a>) {
                lent.tensors.push(self.raw.allocation.access(Usage::Update));
            }
        }
    };
}
outputs!(TensorSpan, Tensor<T>);
outputs!(DynSpan, DynTensor);

impl<'a, O: Lend<'a>> Lend<'a> for Vec<O> {
    fn lend(self, lent: &mut Lent<'a>) {
        self.into_iter().for_each(|output| output.lend(lent));
    }
}

macro_rules! tuples {
    () => {
        impl<'a> Lend<'a> for () {
            fn lend(self, _: &mut Lent<'a>) {}
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<'a, $first: Lend<'a>, $($rest: Lend<'a>),*> Lend<'a> for ($first, $($rest),*) {
            #[allow(non_snake_case)]
            fn lend(self, lent: &mut Lent<'a>) {
                let ($first, $($rest),*) = self;
                $first.lend(lent);
                $($rest.lend(lent);)*
            }
        }
        tuples!($($rest)*);
    };
}
tuples!(A B C D E F G H);

impl Graph {
    /// Runs the captured work on any stream of its device, in order with all other work on its
    /// tensors. It does not wait, and a bad index is reported as if the operations had been called
    /// one by one.
    ///
    /// `outputs` lends it every tensor that it writes and that is still alive, in any order: so
    /// nothing changes under a view, here or on another thread. They are the tensors of the
    /// capture, and cannot be swapped for others.
    ///
    /// # Errors
    /// [`Argument`](crate::Error::Argument) if an output is missing, or is not one of the graph's;
    /// [`WrongDevice`](crate::Error::WrongDevice); [`Driver`](crate::Error::Driver).
    pub fn replay<'a>(&self, stream: &Stream, outputs: impl GraphOutputs<'a>) -> Result<()> {
        let mut lent = Lent::default();
        outputs.lend(&mut lent);
        let spans = lent.spans.iter().map(|span| span.updated());
        let outputs: Vec<_> = spans.chain(lent.tensors).collect();
        self.replay_raw(stream, &outputs)
    }
}
