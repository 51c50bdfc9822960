//! Merges axes that step evenly from one into the next, so that kernels count fewer of them.

use super::MAX_RANK;
use std::ops::{Deref, DerefMut};

/// A length, and the stride in each of several views.
pub(crate) type JointAxis<const VIEWS: usize> = (usize, [i64; VIEWS]);

/// The fewest axes that visit some positions of several views in the same order, the fastest first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MergedAxes<const VIEWS: usize> {
    axes: [JointAxis<VIEWS>; MAX_RANK],
    rank: usize,
}

impl<const VIEWS: usize> MergedAxes<VIEWS> {
    /// From up to `MAX_RANK` axes, the fastest first. It drops those that are never stepped along.
    /// An axis joins the one before it if, in every view, it goes on where that one ends.
    pub fn new(axes: impl IntoIterator<Item = JointAxis<VIEWS>>) -> Self {
        let mut merged = Self { axes: [(1, [0; VIEWS]); MAX_RANK], rank: 0 };
        let end =
            |(len, strides): JointAxis<VIEWS>| strides.map(|step| step.wrapping_mul(len as i64));
        for (len, strides) in axes.into_iter().filter(|&(len, _)| len > 1) {
            match merged.last_mut() {
                Some(inner) if end(*inner) == strides => inner.0 *= len,
                _ => {
                    merged.axes[merged.rank] = (len, strides);
                    merged.rank += 1;
                }
            }
        }
        merged
    }

    pub fn remove(&mut self, axis: usize) -> JointAxis<VIEWS> {
        self[axis..].rotate_left(1);
        self.rank -= 1;
        self.axes[self.rank]
    }
}

impl<const VIEWS: usize> Deref for MergedAxes<VIEWS> {
    type Target = [JointAxis<VIEWS>];

    fn deref(&self) -> &Self::Target {
        &self.axes[..self.rank]
    }
}

impl<const VIEWS: usize> DerefMut for MergedAxes<VIEWS> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.axes[..self.rank]
    }
}
