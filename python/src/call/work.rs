//! What an operation's work is given, wherever its arrays are.

use crate::{array::Imported, devices::queues_to_poll, element, error::Result};
use pyo3::prelude::*;
use selvedge::{DynView, ElementType};
use std::ops::Index;

/// An output that an operation needs.
pub struct Output {
    pub shape: Vec<usize>,
    pub element: ElementType,
    pub writes: Writes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writes {
    /// Every element, and it reads none first.
    All,
    /// It leaves or reads some elements. A new output starts as zeros.
    Part,
}

/// The inputs that were given, on the device, by name.
pub struct Inputs<'a>(pub(super) Vec<(&'static str, DynView<'a>)>);

pub(super) struct Operand {
    pub array: Imported,
    /// Whether it falls to us to keep its memory until the work has finished.
    pub is_held: bool,
}

pub(super) struct Operands<'a, const N: usize> {
    pub inputs: Vec<Operand>,
    pub outputs: &'a [Output; N],
    /// Those of the first outputs. The rest are for us to make.
    pub arrays: Vec<Operand>,
}

impl Output {
    /// One that is written all over.
    pub fn new(shape: impl Into<Vec<usize>>, element: ElementType) -> Self {
        Self { shape: shape.into(), element, writes: Writes::All }
    }

    pub fn like(array: &Imported) -> Self {
        Self::new(&array.shape[..], array.element)
    }

    pub fn writing(self, writes: Writes) -> Self {
        Self { writes, ..self }
    }

    pub(super) fn bytes(&self) -> usize {
        element::bytes(self.element, &self.shape)
    }

    pub(super) fn check(&self, out: &Imported) -> Result<()> {
        if out.shape != self.shape {
            let [got, needs] = [&out.shape, &self.shape].map(|shape| format!("of shape {shape:?}"));
            return Err(out.named.value_error(got, needs));
        }
        if out.element != self.element {
            let describe = |element| format!("of type {}", element::name(element));
            return Err(out.named.type_error(describe(out.element), describe(self.element)));
        }
        Ok(())
    }
}

impl<'a> Inputs<'a> {
    pub fn get(&self, name: &str) -> Option<&DynView<'a>> {
        self.0.iter().find(|(own, _)| *own == name).map(|(_, view)| view)
    }
}

impl<'a> Index<&str> for Inputs<'a> {
    type Output = DynView<'a>;

    fn index(&self, name: &str) -> &DynView<'a> {
        self.get(name).expect("the input was given")
    }
}

/// Gives a check, to be made without the GIL, that earlier calls have found no bad index so far.
pub(super) fn earlier_faults(py: Python<'_>) -> impl FnOnce() -> Result<()> + Send + use<> {
    let queues = queues_to_poll(py);
    move || match queues.iter().try_for_each(|queue| queue.stream.poll_fault()) {
        Err(error @ selvedge::Error::Index { .. }) => {
            let message = format!("{error}. That was in an earlier call, and this one has not run");
            Err(pyo3::exceptions::PyIndexError::new_err(message).into())
        }
        outcome => Ok(outcome?),
    }
}
