//! The rows that a reduction by group takes.

use crate::{Element, Float, IndexElement, TensorView, tensor::RawView};
use std::{fmt, marker::PhantomData};

/// The rows that a [`GroupReduce`](crate::GroupReduce) takes, along axis 0: those of a tensor, or
/// rows gathered from a table, and either perhaps weighted. Nothing is computed or stored until the
/// reduction reads them.
///
/// Whatever converts into a [`TensorView`], as a `&Tensor` does, converts into one.
///
/// ```
/// use selvedge::{Device, GroupInput, GroupReduce, Grouping, Reduce};
///
/// let stream = Device::emulated().stream()?;
/// let nodes = stream.upload(&[1.0, 2.0, 10.0, 20.0], [2, 2])?;
/// let senders = stream.upload(&[0, 1, 1], [3])?;
/// let weights = stream.upload(&[2.0, 0.5, 1.0], [3])?;
/// let by_receiver = Grouping::from_indices(&stream, &stream.upload(&[1, 1, 0], [3])?, 2)?;
///
/// let messages = GroupInput::gather(&nodes, &senders).weighted(&weights);
/// let sums = GroupReduce::new(Reduce::Add).apply(&stream, &by_receiver, messages)?;
/// assert_eq!(stream.download(&sums)?, [10.0, 20.0, 7.0, 14.0]);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct GroupInput<'a, T: Element> {
    pub(super) raw: RawInput<'a>,
    element: PhantomData<T>,
}

#[derive(Clone, Copy)]
pub(super) struct RawInput<'a> {
    /// The rows, or their table.
    pub rows: RawView<'a>,
    pub sources: Option<RawView<'a>>,
    pub weights: Option<RawView<'a>>,
}

impl<'a, T: Element> GroupInput<'a, T> {
    /// The rows of a tensor.
    pub fn new(rows: impl Into<TensorView<'a, T>>) -> Self {
        Self {
            raw: RawInput { rows: rows.into().raw, sources: None, weights: None },
            element: PhantomData,
        }
    }

    /// Row `e` is row `sources[e]` of the table. The sources have rank 1, and a negative one counts
    /// from the end.
    ///
    /// A source out of range gives a row of zeros, and is reported as any bad index is. That of a
    /// row in no group is not looked at.
    pub fn gather<I: IndexElement>(
        table: impl Into<TensorView<'a, T>>,
        sources: impl Into<TensorView<'a, I>>,
    ) -> Self {
        let mut input = Self::new(table);
        input.raw.sources = Some(sources.into().raw);
        input
    }
}

impl<'a, T: Float> GroupInput<'a, T> {
    /// Multiplies the rows by weights, whose shape is the start of the rows' shape. For rows of
    /// `[E, H, C]`, that is `[E]` for a weight to each row, or `[E, H]` for one to each head.
    #[must_use]
    pub fn weighted(mut self, weights: impl Into<TensorView<'a, T>>) -> Self {
        self.raw.weights = Some(weights.into().raw);
        self
    }
}

impl<'a, T: Element, V: Into<TensorView<'a, T>>> From<V> for GroupInput<'a, T> {
    fn from(rows: V) -> Self {
        Self::new(rows)
    }
}

impl<T: Element> fmt::Debug for GroupInput<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let RawInput { rows, sources, weights } = self.raw;
        f.debug_struct("GroupInput")
            .field("rows", &rows.layout)
            .field("sources", &sources.map(|view| view.layout))
            .field("weights", &weights.map(|view| view.layout))
            .finish()
    }
}
