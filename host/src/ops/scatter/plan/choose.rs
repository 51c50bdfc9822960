//! The choice among the strategies.

use super::{
    direct::Direct, limits::Limits, sorting::Sorted, strategy::ScatterVariant, tiling::Tiling,
};
use crate::{
    DeviceInfo, ElementType, Error, Result,
    ops::{
        scatter::{
            problem::{Options, Problem},
            reduce::Reduce,
            space::Axis,
        },
        variant,
    },
};
use selvedge_device::scatter::{kernels::ATOMIC, policy};
use selvedge_kernel::WARP;

/// The kernels of a strategy, and how the work is cut up for them.
pub enum Schedule {
    Direct(Direct),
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
) -> Result<Choice> {
    let planner = Planner { problem, options, device, limits: Limits::of(device) };
    match variant::forced::<ScatterVariant>() {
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
        let flushes = reduce == Reduce::Add && element == ElementType::F32;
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
        match Sorted::rows(self.problem, self.limits) {
            Some(rows) => (ScatterVariant::SortedRows, rows),
            None => (ScatterVariant::Sorted, Sorted::elements(self.problem, self.limits)),
        }
    }

    fn sorted(&self) -> Choice {
        let (strategy, sorted) = self.sort();
        (strategy, Schedule::Sorted(sorted))
    }

    fn in_order(&self) -> Choice {
        let tiling = Tiling::ordered(self.problem).map(|tiling| self.filling(tiling));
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
        let tiling = Tiling::atomic(self.problem, self.device).map(|tiling| self.filling(tiling));
        if let Some(tiling) = tiling.filter(|tiling| self.tiles_pay(tiling)) {
            let strategy =
                if tiling.shares() > 1 { ScatterVariant::Bins } else { ScatterVariant::Tile };
            return (strategy, Schedule::Tiled(tiling));
        }
        match self.vector() {
            vector if self.sorting_pays(vector.is_some()) => self.sorted(),
            Some(vector) => (ScatterVariant::Vector, Schedule::Direct(vector)),
            None => (
                ScatterVariant::Atomic,
                Schedule::Direct(Direct::new(self.problem, &[], self.limits)),
            ),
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

    /// Sorting long rows costs little beside their atomics. Without a reduction it also spares
    /// the updates that lose, whose stores would queue at a few addresses.
    fn sorting_pays(&self, has_vectors: bool) -> bool {
        let Problem { space, element, .. } = self.problem;
        let columns = space.row().map_or(1, |row| row.len);
        let targets = self.problem.target_bytes() / element.size();
        let pays = match self.options.reduce {
            Reduce::None if columns >= policy::SORT_REPLACED_COLUMNS => {
                space.len() / policy::SORT_REPLACED_DUPLICATES >= targets
            }
            Reduce::None => targets <= policy::SORT_REPLACED_TARGETS,
            Reduce::Add if has_vectors => false,
            Reduce::Add if element.size() >= 4 => columns >= policy::SORT_ADDED_COLUMNS,
            _ => columns >= policy::SORT_OTHER_COLUMNS,
        };
        pays && space.len() >= policy::MANY_UPDATES
    }

    fn vector(&self) -> Option<Direct> {
        let vector_add = ATOMIC.find((self.problem.element.class(), 16));
        let adds_vectors =
            vector_add.is_some_and(|kernel| kernel.needs() <= self.device.compute_capability);
        let units: &[usize] = match self.options.reduce {
            Reduce::None => &[8, 4, 2],
            Reduce::Add if adds_vectors => &[16],
            _ => return None,
        };
        Some(Direct::new(self.problem, units, self.limits))
            .filter(|plan| plan.unit > self.problem.element.size())
    }

    fn forced(&self, strategy: ScatterVariant) -> Option<Schedule> {
        use ScatterVariant as S;
        let (problem, limits, tiny) = (self.problem, self.limits, Limits::tiny(self.problem));
        let in_shares = |tiling: Tiling| {
            let tiling = tiling.in_shares(tiling.along.len.div_ceil(9));
            (self.allows_shares() && tiling.shares() > 1).then_some(tiling)
        };
        let depends_on_order = self.options.reduce.depends_on_order(problem.element);
        Some(match strategy {
            S::Sorted => Schedule::Sorted(Sorted::elements(problem, limits)),
            S::SortedInParts => Schedule::Sorted(
                Sorted::rows(problem, tiny).unwrap_or_else(|| Sorted::elements(problem, tiny)),
            ),
            S::SortedRows => Schedule::Sorted(Sorted::rows(problem, limits)?),
            _ if self.options.reduce == Reduce::Mean => return None,
            S::Ordered | S::OrderedBins if !depends_on_order => return None,
            S::Ordered => Schedule::Tiled(Tiling::ordered(problem)?),
            S::OrderedBins => Schedule::Tiled(in_shares(Tiling::ordered(problem)?)?),
            _ if self.needs_order() => return None,
            S::Atomic => Schedule::Direct(Direct::new(problem, &[], limits)),
            S::AtomicInParts => Schedule::Direct(Direct::new(problem, &[], tiny)),
            S::Vector => Schedule::Direct(self.vector()?),
            S::Tile => Schedule::Tiled(Tiling::atomic(problem, self.device)?),
            S::Bins => Schedule::Tiled(in_shares(Tiling::atomic(problem, self.device)?)?),
        })
    }
}
