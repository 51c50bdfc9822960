//! Gives each thread of a launch its items among some updates.
//!
//! `device/src/scatter/positions.rs` draws them.

use super::{
    grid::blocks_for,
    plan::Limits,
    space::{Axis, INDEX, ORDINAL, OUT, Space, UPDATE},
};
use selvedge_device::scatter::{
    Indices, PairParams, Pairs, Positions, SortState,
    policy::{DIRECT_ITEMS as ITEMS, FEWEST_SPANS},
};
use selvedge_kernel::{Geometry, Global, offsets::OffsetCalculator};
use std::ops::Range;

pub(super) struct ItemMap<'a> {
    part: &'a Space,
    /// The axis that a thread's items lie along. One past the last stands for one of length 1.
    along: usize,
    is_blocked: bool,
    pub steps: usize,
}

impl<'a> ItemMap<'a> {
    /// Along the longest axis, which leaves the fewest threads short of items.
    pub fn striped(part: &'a Space) -> Self {
        let along = (0..part.axes.len()).max_by_key(|&axis| part.axes[axis].len).unwrap_or(0);
        Self { part, along, is_blocked: false, steps: 1 }
    }

    /// Along the axis of runs, if there is one.
    pub fn blocked(part: &'a Space) -> Self {
        match part.run_axis() {
            Some(along) => Self { part, along, is_blocked: true, steps: 1 },
            None => Self::striped(part),
        }
    }

    /// Gives each thread its items of so many `steps` in a row, so that it can merge longer runs. That
    /// needs rows, whose threads read sectors together, and enough items along the axis.
    pub fn spanned(self, steps: usize, update_bytes: usize, limits: Limits) -> Self {
        let row = self.part.collision_distance();
        let is_wide = row > 1 && row.saturating_mul(update_bytes) >= limits.span_bytes;
        let is_long = self.axis().len / FEWEST_SPANS >= steps * ITEMS;
        if self.is_blocked && is_wide && is_long { Self { steps, ..self } } else { self }
    }

    /// The threads along the items' axis.
    fn threads_along(&self) -> usize {
        self.axis().len.div_ceil(self.steps * ITEMS)
    }

    fn axis(&self) -> Axis {
        self.part.axes.get(self.along).copied().unwrap_or(Axis::UNIT)
    }

    pub fn threads(&self) -> usize {
        self.part.len() / self.axis().len * self.threads_along()
    }

    /// A launch with a thread for each position.
    pub fn geometry(&self) -> Geometry {
        blocks_for(self.threads())
    }

    /// The offsets of each thread's first item, and the strides to its next, given those of each axis.
    fn offsets<const N: usize>(
        &self,
        strides: impl Fn(usize) -> [i64; N],
    ) -> (OffsetCalculator<N>, [i64; N]) {
        let threads = self.threads_along();
        let (thread_step, item_step) =
            if self.is_blocked { (self.steps * ITEMS, 1) } else { (1, threads) };
        let times = |axis: usize, step: usize| strides(axis).map(|stride| stride * step as i64);
        let axes = self.part.axes.iter().enumerate().rev().map(|(number, axis)| {
            if number == self.along {
                (threads, times(number, thread_step))
            } else {
                (axis.len, strides(number))
            }
        });
        let item_strides =
            if self.part.axes.is_empty() { [1; N] } else { times(self.along, item_step) };
        (OffsetCalculator::new(axes), item_strides)
    }

    /// For targets as the part has them, and loads of one item at a time.
    pub fn positions(&self, target: &Axis, indices: Indices) -> Positions {
        let Space { origins, axes } = self.part;
        let (offsets, item_strides) = self.offsets(|axis| {
            let strides = axes[axis].strides;
            [strides[INDEX], strides[UPDATE], strides[OUT], (axis == self.along).into()]
        });
        let (ordinals, [ordinal_stride]) = self.offsets(|axis| [axes[axis].strides[ORDINAL]]);
        Positions {
            offsets,
            item_strides,
            ordinals,
            first_ordinal: origins[ORDINAL] as i64,
            ordinal_stride,
            indices,
            index: Global::at(origins[INDEX]),
            updates: Global::at(origins[UPDATE]),
            origin: origins[OUT],
            stride: target.strides[OUT],
            item_len: self.axis().len as u32,
            steps: self.steps as u32,
            count: self.threads() as u32,
            key_count: 0,
            is_packed: false,
        }
    }

    /// The same where targets are keys, of which the launch serves a window.
    pub fn keyed(&self, target: &Axis, indices: Indices, window: &Range<usize>) -> Positions {
        let positions = self.positions(target, indices);
        let origin = positions.origin.wrapping_sub(window.start as u64);
        Positions { origin, key_count: window.len() as u32, ..positions }
    }

    /// Whether a thread can load its updates, and its indices, each in one piece.
    pub fn is_packed(&self, update_bytes: usize, index_bytes: usize) -> bool {
        let is_dense = |view: usize, bytes: usize| {
            let others = self.part.axes.iter().enumerate().filter(|&(axis, _)| axis != self.along);
            let mut starts =
                others.map(|(_, axis)| axis.strides[view]).chain([self.part.origins[view] as i64]);
            self.axis().strides[view] == bytes as i64
                && starts.all(|start| start % (ITEMS * bytes).min(16) as i64 == 0)
        };
        self.is_blocked
            && self.steps == 1
            && index_bytes >= 4
            && is_dense(UPDATE, update_bytes)
            && is_dense(INDEX, index_bytes)
    }

    /// For a launch that makes a pair of each item, in row-major order.
    pub fn pairs(&self, positions: Positions, pairs: Pairs, state: SortState) -> PairParams {
        let faster =
            |axis: usize| self.part.axes[axis + 1..].iter().map(|axis| axis.len as i64).product();
        let (numbers, [item_stride]) = self.offsets(|axis| [faster(axis)]);
        PairParams { positions, numbers, item_stride, pairs, state }
    }
}
