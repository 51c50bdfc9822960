//! The sets of taps of one pipeline.

use crate::runtime::TableCache;
use selvedge_kernel::block::tile::Linear;

/// One set, in the order in which it is applied.
#[derive(Debug)]
pub(crate) struct TapSet {
    /// Height and width.
    pub size: [usize; 2],
    /// The rows above and the columns left of an output that it covers.
    pub reach: [usize; 2],
    /// The column and the row, or `None` for a matrix.
    pub factors: Option<[Vec<f32>; 2]>,
    /// A matrix, by rows.
    pub matrix: Vec<f32>,
    /// For each plane.
    pub scaling: Vec<Linear>,
}

impl TapSet {
    /// As a matrix has it.
    pub(super) fn tap(&self, y: usize, x: usize) -> f32 {
        self.factors
            .as_ref()
            .map_or_else(|| self.matrix[y * self.size[1] + x], |[column, row]| column[y] * row[x])
    }

    /// Those that an output takes a product with.
    pub(super) fn count(&self) -> usize {
        let [height, width] = self.size;
        if self.factors.is_some() { height + width } else { height * width }
    }
}

#[derive(Debug)]
pub(crate) struct TapSets {
    pub(super) sets: Vec<TapSet>,
    /// The tile kernel's.
    pub(super) table: TableCache<()>,
}

impl TapSets {
    pub fn new(sets: Vec<TapSet>) -> Self {
        Self { sets, table: TableCache::default() }
    }

    /// How far any set reaches along an axis: before an output, and after it.
    pub fn halo(&self, axis: usize) -> [usize; 2] {
        self.sets.iter().fold([0; 2], |[before, after], set| {
            [before.max(set.reach[axis]), after.max(set.size[axis] - 1 - set.reach[axis])]
        })
    }

    /// The height and width that they cover together.
    pub fn size(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.halo(axis).iter().sum::<usize>() + 1)
    }
}
