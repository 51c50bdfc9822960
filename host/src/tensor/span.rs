//! A writable view without its element type.

use super::{RawLayout, RawView, transform::one_to_one_changes};
use crate::{
    Result,
    runtime::{Access, Usage},
};
use std::ops::Deref;

/// Elements that an operation may write: it has borrowed them exclusively, and no two positions
/// share one. Only a [`TensorSpan`](super::TensorSpan) or an exclusively borrowed tensor gives one,
/// and no change of layout here repeats an element.
///
/// It is `Copy`, since the launches of one operation are in order on one stream.
#[derive(Clone, Copy)]
pub(crate) struct RawSpan<'a>(RawView<'a>);

impl<'a> RawSpan<'a> {
    /// `view` is borrowed exclusively, and does not overlap itself.
    pub(super) fn new(view: RawView<'a>) -> Self {
        Self(view)
    }

    /// The same elements, for reading.
    pub fn view(self) -> RawView<'a> {
        self.0
    }

    /// For work that replaces every element.
    pub fn written(&self) -> Access<'_> {
        self.0.access(Usage::Write)
    }

    /// For work that changes only some elements, or depends on what they held.
    pub fn updated(&self) -> Access<'_> {
        self.0.access(Usage::Update)
    }

    /// As [`RawView::with_layout`], with a layout that does not overlap itself.
    pub(super) fn with_layout(self, layout: RawLayout, offset: isize) -> Self {
        Self(self.0.with_layout(layout, offset))
    }

    /// `change` repeats no element.
    fn changed(self, change: impl FnOnce(RawView<'a>) -> Result<RawView<'a>>) -> Result<Self> {
        change(self.0).map(Self)
    }

    one_to_one_changes!();

    pub fn split_at(self, axis: isize, index: usize) -> Result<(Self, Self)> {
        self.0.split_at(axis, index).map(|(before, after)| (Self(before), Self(after)))
    }

    pub fn reshape(self, shape: &[usize]) -> Result<Self> {
        self.0.reshape(shape).map(Self)
    }
}

impl<'a> Deref for RawSpan<'a> {
    type Target = RawView<'a>;

    fn deref(&self) -> &RawView<'a> {
        &self.0
    }
}
