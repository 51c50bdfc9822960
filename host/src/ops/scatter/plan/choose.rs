//! The choice among the strategies.

use super::{
    direct::Direct, limits::Limits, nanoseconds, sorting::Sorted, strategy::ScatterVariant,
    tiling::Tiling,
};
use crate::{
    DeviceInfo, ElementType, Error, Result,
    ops::scatter::{
        problem::{Options, Problem},
        reduce::{Reduce, total_type},
        space::Axis,
    },
};
use selvedge_device::scatter::{kernels::VECTOR_ADD, policy};
use selvedge_kernel::{WARP, offsets::LAUNCH_POSITIONS};

/// The kernels of a strategy, and how the work is cut up for them.
pub enum Schedule {
    Direct(Direct),
    /// The same on wide totals in scratch, for narrow elements.
    Widened(Direct),
    Tiled(Tiling),
    Sorted(Sorted),
}

struct Planner<'a> {
    problem: &'a Problem,
    options: Options,
    device: &'a DeviceInfo,
    limits: Limits,
}

type Choice = (ScatterVariant, Schedule);

pub fn choose(
    operation: &'static str,
    problem: &Problem,
    options: Options,
    device: &DeviceInfo,
    forced: Option<ScatterVariant>,
) -> Result<Choice> {
    let planner = Planner { problem, options, device, limits: Limits::of(device) };
    match forced {
        None if options.reduce == Reduce::Mean => Ok(planner.sorted()),
        None if planner.needs_order() => Ok(planner.in_order()),
        None => Ok(planner.in_any_order()),
        Some(strategy) => planner.forced(strategy).map(|plan| (strategy, plan)).ok_or_else(|| {
            Error::argument(
                operation,
                "strategy",
                format!("{strategy:?}"),
                "one that suits the call",
            )
        }),
    }
}

impl Planner<'_> {
    fn needs_order(&self) -> bool {
        let (Options { reduce, deterministic, .. }, element) = (self.options, self.problem.element);
        let collides = self.problem.space.axes.iter().any(Axis::collides);
        // The atomic that adds `f32` flushes subnormals.
        let flushes =
            reduce == Reduce::Add && matches!(element, ElementType::F32 | ElementType::BF16);
        deterministic && (flushes || collides && reduce.depends_on_order(element))
    }

    /// Shares start from a value that changes nothing, which replacement lacks.
    fn allows_shares(&self) -> bool {
        self.options.reduce != Reduce::None
    }

    fn filling(&self, tiling: Tiling) -> Tiling {
        if self.allows_shares() { tiling.filling(self.device) } else { tiling }
    }

    fn sort(&self) -> (ScatterVariant, Sorted) {
        let (problem, reduce, limits) = (self.problem, self.options.reduce, self.limits);
        match Sorted::rows(problem, reduce, limits) {
            Some(rows) => (ScatterVariant::SortedRows, rows),
            None => (ScatterVariant::Sorted, Sorted::elements(problem, reduce, limits)),
        }
    }

    fn sorted(&self) -> Choice {
        let (strategy, sorted) = self.sort();
        (strategy, Schedule::Sorted(sorted))
    }

    fn in_order(&self) -> Choice {
        let tiling =
            Tiling::ordered(self.problem, self.options.reduce).map(|tiling| self.filling(tiling));
        match tiling.filter(|tiling| tiling.nanoseconds(self.device) <= self.sort().1.nanoseconds())
        {
            Some(tiling) if tiling.shares() > 1 => {
                (ScatterVariant::OrderedBins, Schedule::Tiled(tiling))
            }
            Some(tiling) => (ScatterVariant::Ordered, Schedule::Tiled(tiling)),
            None => self.sorted(),
        }
    }

    fn in_any_order(&self) -> Choice {
        let tiling = Tiling::atomic(self.problem, self.options.reduce, self.device)
            .map(|tiling| self.filling(tiling));
        if let Some(tiling) =
            tiling.filter(|tiling| self.tiles_pay(tiling) && !self.pools_rows(tiling))
        {
            let strategy =
                if tiling.shares() > 1 { ScatterVariant::Bins } else { ScatterVariant::Tile };
            return (strategy, Schedule::Tiled(tiling));
        }
        let (sorted_as, sorted) = self.sort();
        let direct = [
            (ScatterVariant::Vector, self.vector(self.limits)),
            (ScatterVariant::Striped, self.striped(self.limits)),
            (ScatterVariant::Atomic, self.atomic(self.limits)),
        ];
        let sorting = sorted.nanoseconds();
        let beating_the_sort = direct.into_iter().filter_map(|(strategy, schedule)| {
            let schedule = schedule?;
            let merges_columns =
                strategy != ScatterVariant::Atomic && self.options.reduce != Reduce::None;
            let lead = if merges_columns { policy::RUN_NANOSECONDS } else { 0 };
            let time = self.direct_nanoseconds(&schedule);
            (time <= sorting.saturating_add(lead)).then_some((time, (strategy, schedule)))
        });
        match beating_the_sort.min_by_key(|&(time, _)| time) {
            Some((_, choice)) => choice,
            None => (sorted_as, Schedule::Sorted(sorted)),
        }
    }

    fn tiles_pay(&self, tiling: &Tiling) -> bool {
        let Problem { space, target, element, .. } = self.problem;
        let is_dense = tiling.along.len * policy::TILE_ELEMENTS_PER_UPDATE >= target.len;
        let fills_card = policy::MULTIPROCESSORS_PER_TILE * tiling.blocks()
            >= self.device.multiprocessors as usize
            || tiling.block_updates() <= policy::FEW_UPDATES;
        let fills_warps = tiling.block_updates() >= policy::FEWEST_BLOCK_UPDATES
            || space.len() <= policy::FEW_UPDATES;
        let narrowest = match space.row() {
            Some(_) => policy::NARROWEST_ROW_TILE_BYTES,
            None => policy::NARROWEST_TILE_BYTES,
        };
        let coalesces = !tiling.interleaved
            || tiling.lines_in_tile >= tiling.lines.len.min(WARP as usize)
            || tiling.lines_in_tile * element.size() >= narrowest;
        is_dense && fills_card && fills_warps && coalesces
    }

    /// Whether many wide rows go to each target, as in pooling, and a thread can take several columns.
    /// On sorted indices a tile's threads would queue on one total, while direct ones merge their runs.
    fn pools_rows(&self, tiling: &Tiling) -> bool {
        let Problem { space, target, element, .. } = self.problem;
        space.row().is_some_and(|row| row.len >= policy::POOLED_COLUMNS)
            && space.len() > policy::FEW_UPDATES
            && (tiling.shares() > 1 || tiling.along.len / policy::POOLED_ROWS >= target.len)
            && self.options.reduce.striped_kernel(*element).is_some()
    }

    fn atomic(&self, limits: Limits) -> Option<Schedule> {
        self.direct(Direct::new(self.problem, &[], limits))
    }

    fn striped(&self, limits: Limits) -> Option<Schedule> {
        self.options.reduce.striped_kernel(self.problem.element)?;
        self.direct(Direct::new(self.problem, &[], limits).in_stripes()?)
    }

    fn vector(&self, limits: Limits) -> Option<Schedule> {
        let element = self.problem.element;
        let adds_vectors = VECTOR_ADD
            .find(element)
            .is_some_and(|kernel| kernel.needs() <= self.device.compute_capability);
        let units: &[usize] = match self.options.reduce {
            Reduce::None => &[8, 4, 2],
            Reduce::Add if adds_vectors => &[policy::DIRECT_COLUMNS * element.size()],
            _ => return None,
        };
        let plan = Some(Direct::new(self.problem, units, limits));
        self.direct(plan.filter(|plan| plan.unit > element.size())?)
    }

    /// Atomics in global memory, unless narrow elements have too many totals for scratch.
    fn direct(&self, plan: Direct) -> Option<Schedule> {
        let Problem { element, space, has_gaps, .. } = self.problem;
        let (total, targets) = (total_type(*element), self.problem.targets());
        if self.options.reduce == Reduce::None || total == *element {
            return Some(Schedule::Direct(plan));
        }
        let updates = space.len().saturating_mul(element.size() + size_of::<i32>());
        let operands = updates.saturating_add(targets.saturating_mul(element.size()));
        let fits = targets <= LAUNCH_POSITIONS
            && (targets * total.size()).saturating_sub(policy::COUNT_BYTES) / 2 <= operands;
        (fits && !has_gaps).then_some(Schedule::Widened(plan))
    }

    fn direct_nanoseconds(&self, schedule: &Schedule) -> usize {
        let Options { reduce, include_self, .. } = self.options;
        let once = match *schedule {
            Schedule::Direct(ref plan) => plan.nanoseconds(reduce),
            Schedule::Widened(ref plan) => {
                let folding = nanoseconds(self.problem.targets(), policy::FOLD_PICOSECONDS);
                let growth = size_of::<u32>() / self.problem.element.size();
                let atomics = plan.clone().with_wider_targets(growth).nanoseconds(reduce);
                atomics.saturating_add(folding + 2 * policy::LAUNCH_NANOSECONDS)
            }
            _ => usize::MAX,
        };
        // The old values are left out by a scatter of their own.
        if include_self || reduce == Reduce::None { once } else { once.saturating_mul(2) }
    }

    fn forced(&self, strategy: ScatterVariant) -> Option<Schedule> {
        use ScatterVariant as S;
        let (problem, limits, tiny) = (self.problem, self.limits, Limits::tiny(self.problem));
        let in_shares = |tiling: Tiling| {
            let tiling = tiling.in_shares(tiling.along.len.div_ceil(9));
            (self.allows_shares() && tiling.shares() > 1).then_some(tiling)
        };
        let reduce = self.options.reduce;
        let depends_on_order = reduce.depends_on_order(problem.element);
        Some(match strategy {
            S::Sorted => Schedule::Sorted(Sorted::elements(problem, reduce, limits)),
            S::SortedInParts => Schedule::Sorted(
                Sorted::rows(problem, reduce, tiny)
                    .unwrap_or_else(|| Sorted::elements(problem, reduce, tiny)),
            ),
            S::SortedRows => Schedule::Sorted(Sorted::rows(problem, reduce, limits)?),
            _ if self.options.reduce == Reduce::Mean => return None,
            S::Ordered | S::OrderedBins if !depends_on_order => return None,
            S::Ordered => Schedule::Tiled(Tiling::ordered(problem, reduce)?),
            S::OrderedBins => Schedule::Tiled(in_shares(Tiling::ordered(problem, reduce)?)?),
            _ if self.needs_order() => return None,
            S::Atomic => self.atomic(limits)?,
            S::AtomicInParts => self.atomic(tiny)?,
            S::Vector => self.vector(tiny)?,
            S::Striped => self.striped(tiny)?,
            S::Tile => Schedule::Tiled(Tiling::atomic(problem, reduce, self.device)?),
            S::Bins => Schedule::Tiled(in_shares(Tiling::atomic(problem, reduce, self.device)?)?),
        })
    }
}
