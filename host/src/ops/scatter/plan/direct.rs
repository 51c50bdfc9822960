//! Orders updates that go straight to global memory, so that their targets stay in L2.

use super::limits::Limits;
use crate::{
    Result,
    ops::scatter::{
        problem::Problem,
        space::{Axis, OUT, Space, UPDATE},
    },
};
use selvedge_device::scatter::policy::{MOST_WINDOWS, TARGET_BYTES_PER_UPDATE, UNCUT_THIRDS};

const EVERYWHERE: [u64; 2] = [0, u64::MAX];

#[derive(Debug)]
pub struct Direct {
    space: Space,
    /// The bytes that a position moves.
    pub unit: usize,
    /// An axis, and the length of the strips that it is cut into.
    strips: Option<(usize, usize)>,
    /// Ranges of addresses. Each has a pass over all the updates.
    windows: Vec<[u64; 2]>,
    launch_positions: usize,
}

impl Direct {
    /// Takes elements together in the first of the `units` that the layout allows.
    pub fn new(problem: &Problem, units: &[usize], limits: Limits) -> Self {
        let (size, target) = (problem.element.size(), &problem.target);
        let mut wider = units.iter().filter(|&&unit| unit > size);
        let widened =
            wider.find_map(|&unit| Some((problem.space.widened(size, unit, target)?, unit)));
        let (space, unit) = widened.unwrap_or_else(|| (problem.space.clone(), size));
        let (windows, launch_positions) = (vec![EVERYWHERE], limits.launch_positions);
        let mut plan = Self { space, unit, strips: None, windows, launch_positions };
        plan.fit_cache(target, limits);
        plan
    }

    /// Axes slower than the first that collides are already taken one after another. The targets
    /// of the faster ones are all in use at once.
    fn fit_cache(&mut self, target: &Axis, limits: Limits) {
        let axes = &self.space.axes;
        let Some(first) = axes.iter().position(Axis::collides) else { return };
        let live = || (first..axes.len()).filter(|&axis| !axes[axis].collides());
        let live_bytes = live().fold(target.len.saturating_mul(self.unit), |bytes, axis| {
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
            let [low, high] = self.space.reach(target);
            let (start, width) = (
                self.space.origins[OUT].wrapping_add_signed(low),
                (high - low) as u64 / count as u64 + 1,
            );
            self.windows = (0..count as u64)
                .map(|n| [start + n * width, start + (n + 1) * width - 1])
                .collect();
        }
    }

    pub fn without_windows(self) -> Self {
        Self { windows: vec![EVERYWHERE], ..self }
    }

    pub fn for_each_launch(
        &self,
        launch: &mut dyn FnMut(&Space, [u64; 2]) -> Result<()>,
    ) -> Result<()> {
        let mut run = |strip: &Space| {
            self.windows.iter().try_for_each(|&window| {
                strip.for_each_part(self.launch_positions, &mut |part| launch(part, window))
            })
        };
        match self.strips {
            Some((axis, step)) => self.space.cut(axis, step).try_for_each(|strip| run(&strip)),
            None => run(&self.space),
        }
    }
}
