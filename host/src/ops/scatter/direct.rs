//! Updates that go straight to global memory, in an order that keeps their targets in L2.

use super::{
    indices::blocks_for,
    job::{Job, Problem},
    plan::Limits,
    space::{Axis, INDEX, OUT, PLACE, Space, UPDATE},
};
use crate::{ElementType, Result, runtime::Geometry};
use selvedge_device::{
    arch::Global,
    scatter::{Indices, Operator, POSITIONS_PER_THREAD, Positions, Rule, kernels},
};

/// Each window reads every update again, so more would cost what the cache saves.
const MOST_WINDOWS: usize = 8;
const SECTOR_BYTES: usize = 32;
const EVERYWHERE: [u64; 2] = [0, u64::MAX];

#[derive(Debug)]
pub(super) struct Direct {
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
        let revisits_sectors = updates.saturating_mul(SECTOR_BYTES / 4) >= live_bytes;
        // Cutting has a cost too, so a little too much is left whole.
        if live_bytes <= limits.cache_bytes / 3 * 4 || !revisits_sectors {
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

/// A launch that visits every position of `part`.
pub(super) fn positions(
    part: &Space,
    target: &Axis,
    indices: Indices,
    rule: Rule,
    window: [u64; 2],
) -> (Geometry, Positions) {
    let params = Positions {
        walk: part.walk([INDEX, UPDATE, OUT]),
        places: part.walk([PLACE]),
        first_place: part.origins[PLACE] as i64,
        indices,
        index: Global::at(part.origins[INDEX]),
        updates: Global::at(part.origins[UPDATE]),
        origin: part.origins[OUT],
        stride: target.strides[OUT],
        window,
        count: part.len() as u32,
        rule,
    };
    (blocks_for(part.len().div_ceil(POSITIONS_PER_THREAD)), params)
}

pub(super) fn scatter(job: &mut Job<'_>, plan: &Direct) -> Result<()> {
    job.continue_in_place()?;
    let rule = job.rule();
    let kernel = if plan.unit == 16 {
        match job.problem.element {
            ElementType::F16 => &kernels::scatter_atomic_f16x8_sm90,
            ElementType::BF16 => &kernels::scatter_atomic_bf16x8_sm90,
            _ => &kernels::scatter_atomic_f32x4_sm90,
        }
    } else if rule.operator == Operator::Replace {
        kernel_for!(width plan.unit; scatter_atomic_u8 scatter_atomic_u16 scatter_atomic_u32 scatter_atomic_u64)
    } else {
        kernel_for!(job.problem.element;
            scatter_atomic_f16 scatter_atomic_bf16 scatter_atomic_f32 scatter_atomic_f64
            else scatter_atomic_u8 scatter_atomic_u16 scatter_atomic_u32 scatter_atomic_u64)
    };
    plan.for_each_launch(&mut |part, window| {
        let (geometry, params) = positions(part, &job.problem.target, job.indices, rule, window);
        // SAFETY: only a checked index is followed, and the output is touched only by atomics.
        unsafe { job.launch_on_output(kernel).run(geometry, &params) }
    })
}
