//! Orders updates that go straight to global memory, so that their targets stay in L2.

use super::{limits::Limits, nanoseconds};
use crate::{
    Result,
    ops::scatter::{
        problem::Problem,
        reduce::Reduce,
        space::{Axis, Numbering, OUT, Space, UPDATE},
    },
};
use selvedge_device::scatter::policy::{
    self, DIRECT_COLUMNS, DIRECT_ITEMS, MOST_WINDOWS, SECTOR_BYTES, TARGET_BYTES_PER_UPDATE,
    THREADS,
};
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Direct {
    space: Space,
    /// The bytes that a position moves.
    pub unit: usize,
    /// Those of its target.
    target_unit: usize,
    /// Whether a thread takes a column from each stripe of a row.
    pub is_striped: bool,
    /// An axis, and the length of the strips that it is cut into.
    strips: Option<(usize, usize)>,
    target: Axis,
    /// The ranges of addresses that targets are cut into. Each has a pass over all the updates.
    windows: usize,
    /// The bytes of the targets that would be in use at once without strips and windows.
    live_bytes: usize,
    pub limits: Limits,
}

impl Direct {
    /// Takes elements together in the first of the `units` that the layout allows.
    pub fn new(problem: &Problem, units: &[usize], limits: Limits) -> Self {
        let target = &problem.target;
        let (space, unit) = problem.widest(units);
        let target_unit = unit / problem.element.size() * problem.target_bytes;
        let mut plan = Self {
            space,
            unit,
            target_unit,
            is_striped: false,
            strips: None,
            target: *target,
            windows: 1,
            live_bytes: 0,
            limits,
        };
        plan.fit_cache();
        plan
    }

    /// The same in stripes, if there are rows that are wide enough.
    pub fn in_stripes(self) -> Option<Self> {
        self.space.first_stripe()?;
        Some(Self { is_striped: true, ..self })
    }

    /// The same for the `totals` that stand in for its narrow targets.
    pub fn on(&self, totals: &Problem) -> Self {
        Self { is_striped: self.is_striped, ..Self::new(totals, &[self.unit], self.limits) }
    }

    /// About the plan that the same updates would have, with targets so many times as wide.
    pub fn with_wider_targets(mut self, growth: usize) -> Self {
        (self.target_unit, self.strips, self.windows) = (self.target_unit * growth, None, 1);
        self.fit_cache();
        self
    }

    /// Axes slower than the first that collides are already taken one after another. The targets
    /// of the faster ones are all in use at once.
    fn fit_cache(&mut self) {
        let (axes, target, limits) = (&self.space.axes, self.target, self.limits);
        let Some(first) = axes.iter().position(Axis::collides) else { return };
        let live = || (first..axes.len()).filter(|&axis| !axes[axis].collides());
        let live_bytes = live().fold(target.len.saturating_mul(self.target_unit), |bytes, axis| {
            bytes.saturating_mul(axes[axis].len)
        });
        self.live_bytes = live_bytes;
        let updates: usize = axes[first..].iter().map(|axis| axis.len).product();
        let revisits_sectors = updates.saturating_mul(TARGET_BYTES_PER_UPDATE) >= live_bytes;
        if live_bytes <= limits.whole_bytes() || !revisits_sectors {
            return;
        }
        // Strips of a row measured up to four times slower than missing the cache.
        let row = self.space.row().map(|_| axes.len() - 1);
        if let Some(axis) = live().next().filter(|&axis| Some(axis) != row) {
            let Axis { len, strides } = axes[axis];
            let step = limits.cache_bytes / (live_bytes / len);
            if step.saturating_mul(strides[UPDATE].unsigned_abs().max(self.unit as u64) as usize)
                >= limits.strip_bytes
            {
                self.strips = Some((axis, 1 << step.ilog2()));
                return;
            }
        }
        let count = live_bytes.div_ceil(limits.cache_bytes);
        if first == 0 && count <= MOST_WINDOWS && row.is_none() {
            self.windows = count;
        }
    }

    /// The rounds of each block in a launch of so many positions, and the slots in its cache,
    /// where the totals of one have `slot_bytes`.
    pub fn rounds_and_slots(&self, positions: usize, slot_bytes: usize) -> (usize, usize) {
        let rounds = (positions / THREADS as usize)
            .div_ceil(self.limits.direct_blocks)
            .clamp(self.limits.fewest_rounds, policy::MOST_ROUNDS);
        let updates = rounds.next_power_of_two() * THREADS as usize * DIRECT_ITEMS;
        (rounds, (self.limits.total_cache_bytes / slot_bytes).min(updates))
    }

    /// Roughly how long it takes.
    pub fn nanoseconds(&self, reduce: Reduce) -> usize {
        let (mut positions, row) = (self.space.len(), self.space.row().map_or(1, |row| row.len));
        let (rows, row_bytes) = (positions / row, row * self.target_unit);
        let mut sectors = rows.saturating_mul(row_bytes.div_ceil(SECTOR_BYTES));
        if self.is_striped {
            // Each stripe has an atomic of its own, which may start anywhere in a sector.
            let reached = row_bytes + DIRECT_COLUMNS * (SECTOR_BYTES - self.target_unit);
            (positions, sectors) =
                (positions / DIRECT_COLUMNS, rows.saturating_mul(reached) / SECTOR_BYTES);
        }
        let looks = matches!(reduce, Reduce::Mul | Reduce::Max | Reduce::Min);
        let visit = policy::POSITION_PICOSECONDS + usize::from(looks) * policy::LOOK_PICOSECONDS;
        // A product waits for its swap too.
        let atomic = policy::ATOMIC_PICOSECONDS * if reduce == Reduce::Mul { 2 } else { 1 };
        // The share of the targets that is past L2 is read and written back, unless cuts keep them
        // there, at a cost.
        let hits = self.limits.whole_bytes().min(self.live_bytes);
        let misses = match (self.strips, self.windows) {
            (None, 1) => {
                let round_trip = 2 * policy::SECTOR_PICOSECONDS;
                round_trip - (round_trip * hits).checked_div(self.live_bytes).unwrap_or(round_trip)
            }
            _ => policy::SECTOR_PICOSECONDS,
        };
        let visits = nanoseconds(positions, self.windows * visit);
        (visits.max(nanoseconds(sectors, atomic)))
            .saturating_add(nanoseconds(sectors, misses))
            .saturating_add(policy::LAUNCH_NANOSECONDS)
    }

    /// Visits the updates of each launch of a gather, which has no windows.
    pub fn for_each_part(&self, launch: &mut dyn FnMut(&Space) -> Result<()>) -> Result<()> {
        self.for_each_strip(&self.space, &mut |strip| {
            strip.for_each_part(self.limits.launch_positions, launch)
        })
    }

    /// Visits each launch of a scatter: its updates and the indexed axis, with targets counted in
    /// keys, what those stand for, and the ones that it serves.
    pub fn for_each_window(
        &self,
        mut launch: impl FnMut(&Space, &Axis, Numbering, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let (mut space, mut target) = (self.space.clone(), self.target);
        let keys = Numbering::apply(OUT, &mut space, &mut target);
        let width = keys.count.div_ceil(self.windows).min(self.limits.window_keys);
        self.for_each_strip(&space, &mut |strip| {
            (0..keys.count).step_by(width).try_for_each(|first| {
                strip.for_each_part(self.limits.launch_positions, &mut |part| {
                    launch(part, &target, keys, first..first + width)
                })
            })
        })
    }

    fn for_each_strip(
        &self,
        space: &Space,
        visit: &mut dyn FnMut(&Space) -> Result<()>,
    ) -> Result<()> {
        match self.strips {
            Some((axis, step)) => space.cut(axis, step).try_for_each(|strip| visit(&strip)),
            None => visit(space),
        }
    }
}
