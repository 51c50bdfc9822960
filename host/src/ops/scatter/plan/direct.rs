//! Orders updates that go straight to global memory, so that their targets stay in L2.

use super::limits::Limits;
use crate::{
    Result,
    ops::scatter::{
        problem::Problem,
        space::{Axis, OUT, Space, UPDATE},
    },
};
use selvedge_device::scatter::policy::{
    self, MOST_WINDOWS, ROUND_POSITIONS, SECTOR_BYTES, TARGET_BYTES_PER_UPDATE, UNCUT_THIRDS,
};

#[derive(Debug)]
pub struct Direct {
    space: Space,
    /// The bytes that a position moves.
    pub unit: usize,
    /// Those of its target.
    target_unit: usize,
    /// An axis, and the length of the strips that it is cut into.
    strips: Option<(usize, usize)>,
    /// The address of the lowest target, and the targets from there to the highest.
    reach: (u64, usize),
    /// The ranges of addresses that they are cut into. Each has a pass over all the updates.
    windows: usize,
    limits: Limits,
}

impl Direct {
    /// Takes elements together in the first of the `units` that the layout allows.
    pub fn new(problem: &Problem, units: &[usize], limits: Limits) -> Self {
        let (size, target) = (problem.element.size(), &problem.target);
        let mut wider = units.iter().filter(|&&unit| unit > size);
        let widened =
            wider.find_map(|&unit| Some((problem.space.widened(size, unit, target)?, unit)));
        let (space, unit) = widened.unwrap_or_else(|| (problem.space.clone(), size));
        let (target_unit, [low, high]) = (unit.max(problem.target_bytes), space.reach(OUT, target));
        let reach =
            (space.origins[OUT].wrapping_add_signed(low), (high - low) as usize / target_unit + 1);
        let windows = reach.1.div_ceil(limits.window_keys);
        let mut plan = Self { space, unit, target_unit, strips: None, reach, windows, limits };
        plan.fit_cache(target, limits);
        plan
    }

    /// Axes slower than the first that collides are already taken one after another. The targets
    /// of the faster ones are all in use at once.
    fn fit_cache(&mut self, target: &Axis, limits: Limits) {
        let axes = &self.space.axes;
        let Some(first) = axes.iter().position(Axis::collides) else { return };
        let live = || (first..axes.len()).filter(|&axis| !axes[axis].collides());
        let live_bytes = live().fold(target.len.saturating_mul(self.target_unit), |bytes, axis| {
            bytes.saturating_mul(axes[axis].len)
        });
        let updates: usize = axes[first..].iter().map(|axis| axis.len).product();
        let revisits_sectors = updates.saturating_mul(TARGET_BYTES_PER_UPDATE) >= live_bytes;
        if live_bytes <= limits.cache_bytes / 3 * UNCUT_THIRDS || !revisits_sectors {
            return;
        }
        if let Some(axis) = live().next() {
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
        if first == 0 && count <= MOST_WINDOWS && self.space.row().is_none() {
            self.windows = self.windows.max(count);
        }
    }

    pub fn without_windows(self) -> Self {
        Self { windows: 1, ..self }
    }

    /// The rounds of each block in a launch of so many positions, and the slots in its cache.
    pub fn rounds_and_slots(&self, positions: usize) -> (usize, usize) {
        let round = ROUND_POSITIONS as usize;
        let rounds =
            (positions / round).div_ceil(self.limits.direct_blocks).clamp(1, policy::MOST_ROUNDS);
        (rounds, self.limits.cache_slots.min(rounds.next_power_of_two() * round))
    }

    /// Roughly how long it takes, where an update makes so many `trips` to its target.
    pub fn nanoseconds(&self, trips: usize) -> usize {
        let (positions, row) = (self.space.len(), self.space.row().map_or(1, |row| row.len));
        let sectors =
            (positions / row).saturating_mul((row * self.target_unit).div_ceil(SECTOR_BYTES));
        let visits = (positions / 1000).saturating_mul(self.windows * policy::POSITION_PICOSECONDS);
        let atomics = (sectors / 1000).saturating_mul(trips * policy::ATOMIC_PICOSECONDS);
        visits.max(atomics).saturating_add(policy::LAUNCH_NANOSECONDS)
    }

    pub fn for_each_launch(
        &self,
        launch: &mut dyn FnMut(&Space, [u64; 2]) -> Result<()>,
    ) -> Result<()> {
        let ((lowest, targets), width) = (self.reach, self.reach.1.div_ceil(self.windows));
        let address = |target: usize| lowest.wrapping_add((target * self.target_unit) as u64);
        let mut run = |strip: &Space| {
            (0..targets).step_by(width).try_for_each(|first| {
                let window = [address(first), address(first + width - 1)];
                strip.for_each_part(self.limits.launch_positions, &mut |part| launch(part, window))
            })
        };
        match self.strips {
            Some((axis, step)) => self.space.cut(axis, step).try_for_each(|strip| run(&strip)),
            None => run(&self.space),
        }
    }
}
