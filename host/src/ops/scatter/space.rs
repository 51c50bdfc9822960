//! The positions of an operation's updates, reduced to the fewest axes.

use crate::{Result, tensor::MergedAxes};
use selvedge_device::scatter::policy::{DIRECT_COLUMNS, DIRECT_ITEMS};
use selvedge_kernel::offsets::OffsetCalculator;

/// What has an offset at each position: its index, that index's row-major number in its tensor,
/// its update, and its target for index 0 in the data and in the output. Ordinals count elements, and
/// the others bytes.
pub(super) const INDEX: usize = 0;
pub(super) const ORDINAL: usize = 1;
pub(super) const UPDATE: usize = 2;
pub(super) const DATA: usize = 3;
pub(super) const OUT: usize = 4;
const VIEWS: usize = 5;

#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub len: usize,
    pub strides: [i64; VIEWS],
}

impl Axis {
    pub const UNIT: Self = Self { len: 1, strides: [0; VIEWS] };

    /// Whether positions along it can share a target.
    pub fn collides(&self) -> bool {
        self.strides[OUT] == 0
    }
}

#[derive(Clone, Debug)]
pub(super) struct Space {
    pub origins: [u64; VIEWS],
    /// The slowest first. None has length 0 or 1. Those that collide keep their row-major order.
    pub axes: Vec<Axis>,
}

impl Space {
    pub fn new(origins: [u64; VIEWS], axes: impl IntoIterator<Item = Axis>) -> Self {
        let given: Vec<_> = axes.into_iter().filter(|axis| axis.len > 1).collect();
        let mut axes = given.clone();
        axes.sort_by_key(|axis| -(axis.strides[UPDATE].abs() + axis.strides[INDEX].abs()));
        let colliding = given.into_iter().filter(Axis::collides);
        for (slot, axis) in axes.iter_mut().filter(|axis| axis.collides()).zip(colliding) {
            *slot = axis;
        }
        let merged = MergedAxes::new(axes.drain(..).rev().map(|axis| (axis.len, axis.strides)));
        axes.extend(merged.iter().rev().map(|&(len, strides)| Axis { len, strides }));
        Self { origins, axes }
    }

    pub fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.len).product()
    }

    pub fn offsets<const N: usize>(&self, views: [usize; N]) -> OffsetCalculator<N> {
        OffsetCalculator::new(
            self.axes.iter().rev().map(|axis| (axis.len, views.map(|view| axis.strides[view]))),
        )
    }

    /// The fastest axis, if one index serves all of it and its targets differ.
    pub fn row(&self) -> Option<Axis> {
        self.axes.last().copied().filter(|axis| axis.strides[INDEX] == 0 && !axis.collides())
    }

    /// How far apart the nearest positions are that can share a target.
    pub fn collision_distance(&self) -> usize {
        self.axes.iter().rev().take_while(|axis| !axis.collides()).map(|axis| axis.len).product()
    }

    /// The same bytes with `factor` neighbours as one position, if rows and alignment allow. An
    /// update has `element` bytes, and a target `target_bytes`.
    pub fn widened(
        &self,
        factor: usize,
        [element, target_bytes]: [usize; 2],
        target: &Axis,
    ) -> Option<Self> {
        let (row, others) = (self.row()?, &self.axes[..self.axes.len() - 1]);
        let fits = |view: usize, narrow: usize| {
            let mut strides = others.iter().chain([target]).map(|axis| axis.strides[view]);
            row.strides[view] == narrow as i64
                && self.origins[view].is_multiple_of((factor * narrow) as u64)
                && strides.all(|stride| stride % (factor * narrow) as i64 == 0)
        };
        (row.len.is_multiple_of(factor) && fits(UPDATE, element) && fits(OUT, target_bytes)).then(
            || {
                let strides = row.strides.map(|stride| stride * factor as i64);
                let row = Some(Axis { len: row.len / factor, strides }).filter(|row| row.len > 1);
                Self { origins: self.origins, axes: others.iter().copied().chain(row).collect() }
            },
        )
    }

    /// The fastest axis that collides, where a run of equal indices would lie, if it has room for a
    /// thread's items.
    pub fn run_axis(&self) -> Option<usize> {
        self.axes
            .iter()
            .rposition(Axis::collides)
            .filter(|&axis| self.axes[axis].len >= DIRECT_ITEMS)
    }

    /// The first of the stripes that cover each row, if all but the last fit side by side, and there
    /// is an axis of runs.
    pub fn first_stripe(&self) -> Option<Self> {
        let row = self.run_axis().and(self.row())?.len;
        let len = row.div_ceil(DIRECT_COLUMNS);
        let fits = len > 1 && (DIRECT_COLUMNS - 1) * len <= row;
        self.cut(self.axes.len() - 1, len).next().filter(|_| fits)
    }

    /// Cuts an axis into lengths of `step`.
    pub fn cut(&self, axis: usize, step: usize) -> impl Iterator<Item = Self> {
        let Axis { len, strides } = self.axes[axis];
        (0..len).step_by(step).map(move |start| {
            let mut part = self.clone();
            for (origin, stride) in part.origins.iter_mut().zip(strides) {
                *origin = origin.wrapping_add_signed(stride * start as i64);
            }
            part.axes[axis].len = step.min(len - start);
            part.axes.retain(|axis| axis.len > 1);
            part
        })
    }

    /// Covers the positions, in order, with parts of at most `limit`.
    pub fn for_each_part(
        &self,
        limit: usize,
        visit: &mut dyn FnMut(&Self) -> Result<()>,
    ) -> Result<()> {
        if self.len() <= limit {
            return visit(self);
        }
        let step = (limit / (self.len() / self.axes[0].len)).max(1);
        self.cut(0, step).try_for_each(|part| part.for_each_part(limit, visit))
    }

    /// The offsets in a view of the lowest and the highest position, at any index, from the first.
    pub fn reach(&self, view: usize, target: &Axis) -> [i64; 2] {
        let ends =
            self.axes.iter().chain([target]).map(|axis| axis.strides[view] * (axis.len as i64 - 1));
        ends.fold([0, 0], |[low, high], end| [low + end.min(0), high + end.max(0)])
    }
}

/// Numbers the addresses that some axes reach in a view, from the lowest up.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Numbering {
    pub lowest: u64,
    /// The bytes from one number to the next.
    pub step: i64,
    pub count: usize,
}

impl Numbering {
    /// Turns the view's origin and strides from bytes into numbers.
    pub fn apply(view: usize, space: &mut Space, target: &mut Axis) -> Self {
        let step = common_step(space.axes.iter().chain([&*target]).map(|axis| axis.strides[view]));
        let [low, high] = space.reach(view, target);
        let lowest = space.origins[view].wrapping_add_signed(low);
        space.origins[view] = (-low / step) as u64;
        space.axes.iter_mut().chain([target]).for_each(|axis| axis.strides[view] /= step);
        Self { lowest, step, count: ((high - low) / step) as usize + 1 }
    }

    pub fn address(&self, number: usize) -> u64 {
        self.lowest.wrapping_add_signed(self.step * number as i64)
    }
}

/// The largest step that divides every stride, or 1 if all are zero.
pub(super) fn common_step(strides: impl IntoIterator<Item = i64>) -> i64 {
    fn gcd(a: i64, b: i64) -> i64 {
        if b == 0 { a.abs() } else { gcd(b, a % b) }
    }
    strides.into_iter().fold(0, gcd).max(1)
}
