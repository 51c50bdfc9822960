//! The rows that a reduction by group takes.

use crate::{DynView, Element, Float, IndexElement, TensorView, tensor::RawView};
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
    erased: DynGroupInput<'a>,
    element: PhantomData<T>,
}

/// A [`GroupInput`] whose types are known at run time. The operation that takes it checks them.
///
/// Whatever converts into a [`DynView`] converts into one, and so does a `GroupInput`.
#[derive(Clone, Copy)]
pub struct DynGroupInput<'a> {
    /// The rows, or their table.
    pub(super) rows: RawView<'a>,
    pub(super) sources: Option<RawView<'a>>,
    pub(super) weights: Option<RawView<'a>>,
}

impl<'a, T: Element> GroupInput<'a, T> {
    /// The rows of a tensor.
    pub fn new(rows: impl Into<TensorView<'a, T>>) -> Self {
        Self { erased: DynGroupInput::new(rows.into()), element: PhantomData }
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
        Self { erased: DynGroupInput::gather(table.into(), sources.into()), element: PhantomData }
    }
}

impl<'a, T: Float> GroupInput<'a, T> {
    /// Multiplies the rows by weights, whose shape is the start of the rows' shape. For rows of
    /// `[E, H, C]`, that is `[E]` for a weight to each row, or `[E, H]` for one to each head.
    #[must_use]
    pub fn weighted(mut self, weights: impl Into<TensorView<'a, T>>) -> Self {
        self.erased = self.erased.weighted(weights.into());
        self
    }
}

impl<'a> DynGroupInput<'a> {
    /// As [`GroupInput::new`].
    pub fn new(rows: impl Into<DynView<'a>>) -> Self {
        Self { rows: rows.into().raw, sources: None, weights: None }
    }

    /// As [`GroupInput::gather`]. The sources must be of an [`IndexElement`] type.
    pub fn gather(table: impl Into<DynView<'a>>, sources: impl Into<DynView<'a>>) -> Self {
        Self { sources: Some(sources.into().raw), ..Self::new(table) }
    }

    /// As [`GroupInput::weighted`]. The weights and the rows must be of one float type.
    #[must_use]
    pub fn weighted(self, weights: impl Into<DynView<'a>>) -> Self {
        Self { weights: Some(weights.into().raw), ..self }
    }

    fn describe(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(name)
            .field("rows", &self.rows.layout)
            .field("sources", &self.sources.map(|view| view.layout))
            .field("weights", &self.weights.map(|view| view.layout))
            .finish()
    }
}

impl<'a, V: Into<DynView<'a>>> From<V> for DynGroupInput<'a> {
    fn from(rows: V) -> Self {
        Self::new(rows)
    }
}

impl<'a, T: Element> From<GroupInput<'a, T>> for DynGroupInput<'a> {
    fn from(typed: GroupInput<'a, T>) -> Self {
        typed.erased
    }
}

impl<'a, T: Element, V: Into<TensorView<'a, T>>> From<V> for GroupInput<'a, T> {
    fn from(rows: V) -> Self {
        Self::new(rows)
    }
}

impl<T: Element> fmt::Debug for GroupInput<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.erased.describe("GroupInput", f)
    }
}

impl fmt::Debug for DynGroupInput<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe("DynGroupInput", f)
    }
}
