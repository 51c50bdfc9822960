//! All that planning looks at.

use super::{
    reduce::Reduce,
    space::{Axis, Space},
};
use crate::ElementType;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Options {
    pub reduce: Reduce,
    pub deterministic: bool,
    pub check_first: bool,
}

/// The shapes, strides and types of a call.
#[derive(Clone, Debug)]
pub(super) struct Problem {
    pub space: Space,
    /// What an index steps along, in the data and the output.
    pub target: Axis,
    /// Whether some steps of `target` fall between elements. No valid index names them.
    pub has_gaps: bool,
    /// Whether every element of the output can be a target.
    pub covers_output: bool,
    pub element: ElementType,
    /// Whether the caller's indices are `i64`.
    pub has_i64_indices: bool,
}

impl Problem {
    /// The bytes of all the elements that could be targets.
    pub fn target_bytes(&self) -> usize {
        let lines = self.space.axes.iter().filter(|axis| !axis.collides()).map(|axis| axis.len);
        lines.fold(self.target.len.saturating_mul(self.element.size()), usize::saturating_mul)
    }
}
