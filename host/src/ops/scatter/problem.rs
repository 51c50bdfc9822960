//! All that planning looks at.

use super::{
    reduce::Reduce,
    space::{Axis, Space},
};
use crate::ElementType;

#[derive(Clone, Copy, Debug)]
pub(super) struct Options {
    pub reduce: Reduce,
    pub deterministic: bool,
    pub check_first: bool,
    pub include_self: bool,
    pub alpha: f64,
    pub ignored: Option<i64>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            reduce: Reduce::None,
            deterministic: false,
            check_first: false,
            include_self: true,
            alpha: 1.0,
            ignored: None,
        }
    }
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
    /// The size of a target: that of an element, unless the output is wider totals.
    pub target_bytes: usize,
    /// Whether the caller's indices are `i64`.
    pub has_i64_indices: bool,
}

impl Problem {
    /// The positions in the first of `units` that is wider than an element and that they allow, or
    /// else as they are; and the bytes of that unit.
    pub fn widest(&self, units: &[usize]) -> (Space, usize) {
        let element = self.element.size();
        let widened = units.iter().filter(|&&unit| unit > element).find_map(|&unit| {
            let sizes = [element, self.target_bytes];
            Some((self.space.widened(unit / element, sizes, &self.target)?, unit))
        });
        widened.unwrap_or_else(|| (self.space.clone(), element))
    }

    /// How many elements could be targets.
    pub fn targets(&self) -> usize {
        let lines = self.space.axes.iter().filter(|axis| !axis.collides()).map(|axis| axis.len);
        lines.fold(self.target.len, usize::saturating_mul)
    }
}
