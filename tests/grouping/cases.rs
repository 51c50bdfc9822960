//! The groupings and the shapes of rows that every property is checked on.

use super::{groups::Groups, in_each_variant};
use crate::{
    scatter::{indices::Distribution, operand::Operand},
    support::for_seeds,
};
use fastrand::Rng;
use selvedge::{Grouping, Stream, internals::GroupVariant};
use std::fmt;

/// The rows, the groups, how the rows fall into them, and the shape of one row.
pub type Size = (usize, usize, Distribution, &'static [usize]);

const ROW_SHAPES: [&[usize]; 14] = [
    &[],
    &[1],
    &[2],
    &[3],
    &[4],
    &[5],
    &[8],
    &[33],
    &[100],
    &[128],
    &[2, 4],
    &[4, 8],
    &[3, 5],
    &[2, 3, 2],
];

const EXTREMES: [Size; 12] = [
    (0, 3, Distribution::Uniform, &[4]),
    (0, 0, Distribution::Uniform, &[]),
    (5, 0, Distribution::Uniform, &[3]),
    (9, 4, Distribution::Uniform, &[0]),
    (9, 4, Distribution::Uniform, &[2, 0]),
    (1, 1, Distribution::Uniform, &[]),
    (33, 1, Distribution::OneTarget, &[8]),
    (160, 5, Distribution::Skewed, &[2, 20]),
    (9000, 40, Distribution::Skewed, &[]),
    (100, 3000, Distribution::Uniform, &[2]),
    (3000, 700, Distribution::Runs, &[]),
    (7, 3, Distribution::Skewed, &[1030]),
];

pub struct Case<'a> {
    pub stream: &'a Stream,
    pub groups: Groups,
    pub grouping: Grouping,
    pub row_shape: &'static [usize],
    /// Whether the operands are plain tensors rather than random views.
    pub dense: bool,
    variant: Option<GroupVariant>,
}

impl<'a> Case<'a> {
    pub fn new(
        stream: &'a Stream,
        (rows, count, distribution, row_shape): Size,
        variant: Option<GroupVariant>,
        rng: &mut Rng,
    ) -> Self {
        let (groups, grouping) = Groups::random(stream, (rows, count), distribution, rng);
        Self { stream, groups, grouping, row_shape, dense: rng.bool(), variant }
    }

    pub fn columns(&self) -> usize {
        self.row_shape.iter().product()
    }

    /// The shape of so many rows.
    pub fn shape(&self, rows: usize) -> Vec<usize> {
        [&[rows], self.row_shape].concat()
    }

    /// An output of so many rows.
    pub fn poisoned(&self, rows: usize, rng: &mut Rng) -> Operand {
        Operand::poisoned(self.stream, &self.shape(rows), self.dense, rng)
    }
}

impl fmt::Display for Case<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { grouping, row_shape, dense, variant, .. } = self;
        write!(f, "{grouping:?}, rows of {row_shape:?}, dense {dense}, {variant:?}")
    }
}

fn random_size(rng: &mut Rng) -> Size {
    let row_shape = rng.choice(ROW_SHAPES).unwrap();
    let most = (2500 / row_shape.iter().product::<usize>()).clamp(50, 400);
    let rows = rng.usize(1..most);
    let limit = if rng.bool() { 4 } else { rows + 2 };
    (rows, rng.usize(1..limit), Distribution::random(rng), row_shape)
}

/// Checks each of `kinds` numbered kinds of call at random sizes, and then some at extreme ones.
pub fn for_cases(kinds: usize, mut check: impl FnMut(usize, &Case, &mut Rng)) {
    let rounds = if cfg!(cuda) { 4 } else { 1 };
    let (mut number, random) = (0usize, kinds.max(40).next_multiple_of(kinds) * rounds);
    for_seeds((random + EXTREMES.len() * rounds) as u64, |stream, rng| {
        in_each_variant(|variant| {
            let (kind, size) = match number.checked_sub(random) {
                None => (number % kinds, random_size(rng)),
                Some(extreme) => (rng.usize(..kinds), EXTREMES[extreme % EXTREMES.len()]),
            };
            check(kind, &Case::new(stream, size, variant, rng), rng);
        });
        number += 1;
    });
}
