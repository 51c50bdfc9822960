//! Chooses a strategy from shapes, strides and the device. Values play no part.

use super::{
    Reduce,
    direct::Direct,
    indices::LAUNCH_POSITIONS,
    job::{Options, Problem},
    sorting::Sorted,
    space::Axis,
    tiling::Tiling,
};
use crate::{
    DeviceInfo, ElementType, Error, Result,
    ops::variant::{self, Variant},
};

/// A way to run a scatter. A call that a forced one cannot take fails with `Error::Argument`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(not(feature = "internals"), allow(dead_code))]
pub enum ScatterStrategy {
    /// An atomic in global memory for each update.
    Atomic,
    /// The same in strips, windows and several launches, as if the problem were huge.
    AtomicInParts,
    /// An atomic for several neighbours that share an index.
    Vector,
    /// Each block holds a tile of the output in shared memory.
    Tile,
    /// Several blocks hold private bins for one tile.
    Bins,
    /// Each warp holds a tile, and updates it in order.
    Ordered,
    /// Several warps share a tile's updates, and their results are combined in order.
    OrderedBins,
    /// The updates are sorted by target.
    Sorted,
    /// The same in windows and several launches, as if the problem were huge.
    SortedInParts,
    /// Rows of updates that share an index are sorted by target.
    SortedRows,
}

impl Variant for ScatterStrategy {}

impl ScatterStrategy {
    /// Every strategy.
    #[cfg(feature = "internals")]
    pub const ALL: [Self; 10] = [
        Self::Atomic,
        Self::AtomicInParts,
        Self::Vector,
        Self::Tile,
        Self::Bins,
        Self::Ordered,
        Self::OrderedBins,
        Self::Sorted,
        Self::SortedInParts,
        Self::SortedRows,
    ];
}

pub(super) enum Plan {
    Direct(Direct),
    Tiled(Tiling),
    Sorted(Sorted),
}

/// The sizes at which work is cut up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    /// The targets that stay in L2 while updates stream past.
    pub cache_bytes: usize,
    /// The narrowest strip of updates that is worth reading.
    pub strip_bytes: usize,
    pub launch_positions: usize,
    /// The targets that one sort can tell apart.
    pub window_keys: usize,
    pub sort_blocks: usize,
}

impl Limits {
    pub fn of(device: &DeviceInfo) -> Self {
        Self {
            cache_bytes: device.l2_bytes as usize / 8 * 3,
            strip_bytes: 64,
            launch_positions: LAUNCH_POSITIONS,
            window_keys: u32::MAX as usize,
            sort_blocks: 1 << 20,
        }
    }

    /// Limits that cut this problem into a few parts.
    pub fn tiny(problem: &Problem) -> Self {
        let Problem { space, target, element, .. } = problem;
        let [low, high] = space.reach(target);
        Self {
            cache_bytes: problem.target_bytes().div_ceil(3),
            strip_bytes: 1,
            launch_positions: space.len().div_ceil(3),
            window_keys: (high - low).unsigned_abs() as usize / element.size() / 2 + 1,
            sort_blocks: 2,
        }
    }
}

struct Planner<'a> {
    problem: &'a Problem,
    options: Options,
    device: &'a DeviceInfo,
    limits: Limits,
}

type Choice = (ScatterStrategy, Plan);

pub(super) fn choose(
    operation: &'static str,
    problem: &Problem,
    options: Options,
    device: &DeviceInfo,
) -> Result<Choice> {
    let planner = Planner { problem, options, device, limits: Limits::of(device) };
    match variant::forced::<ScatterStrategy>() {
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

/// Below this many updates, launches cost more than any strategy saves.
const FEW_UPDATES: usize = 1 << 14;
/// From this many on, a sort's dozen launches can pay.
const MANY_UPDATES: usize = 1 << 22;

impl Planner<'_> {
    fn needs_order(&self) -> bool {
        let (Options { reduce, deterministic, .. }, element) = (self.options, self.problem.element);
        let collides = self.problem.space.axes.iter().any(Axis::collides);
        // The atomic that adds `f32` flushes subnormals.
        let flushes = reduce == Reduce::Add && element == ElementType::F32;
        deterministic && (flushes || collides && reduce.depends_on_order(element))
    }

    /// Pieces start from a value that changes nothing, which replacement lacks.
    fn allows_pieces(&self) -> bool {
        self.options.reduce != Reduce::None
    }

    fn filling(&self, tiling: Tiling) -> Tiling {
        if self.allows_pieces() { tiling.filling(self.device) } else { tiling }
    }

    fn sort(&self) -> (ScatterStrategy, Sorted) {
        match Sorted::rows(self.problem, self.limits) {
            Some(rows) => (ScatterStrategy::SortedRows, rows),
            None => (ScatterStrategy::Sorted, Sorted::elements(self.problem, self.limits)),
        }
    }

    fn sorted(&self) -> Choice {
        let (strategy, sorted) = self.sort();
        (strategy, Plan::Sorted(sorted))
    }

    fn in_order(&self) -> Choice {
        let tiling = Tiling::ordered(self.problem).map(|tiling| self.filling(tiling));
        match tiling.filter(|tiling| tiling.nanoseconds(self.device) <= self.sort().1.nanoseconds())
        {
            Some(tiling) if tiling.pieces() > 1 => {
                (ScatterStrategy::OrderedBins, Plan::Tiled(tiling))
            }
            Some(tiling) => (ScatterStrategy::Ordered, Plan::Tiled(tiling)),
            None => self.sorted(),
        }
    }

    fn in_any_order(&self) -> Choice {
        let tiling = Tiling::atomic(self.problem, self.device).map(|tiling| self.filling(tiling));
        if let Some(tiling) = tiling.filter(|tiling| self.tiles_pay(tiling)) {
            let strategy =
                if tiling.pieces() > 1 { ScatterStrategy::Bins } else { ScatterStrategy::Tile };
            return (strategy, Plan::Tiled(tiling));
        }
        match self.vector() {
            vector if self.sorting_pays(vector.is_some()) => self.sorted(),
            Some(vector) => (ScatterStrategy::Vector, Plan::Direct(vector)),
            None => {
                (ScatterStrategy::Atomic, Plan::Direct(Direct::new(self.problem, &[], self.limits)))
            }
        }
    }

    fn tiles_pay(&self, tiling: &Tiling) -> bool {
        let is_dense = tiling.along.len * 8 >= self.problem.target.len;
        let is_spread = 2 * tiling.blocks() >= self.device.multiprocessors as usize
            || tiling.block_updates() <= FEW_UPDATES;
        let fills_warps = tiling.block_updates() >= 128 || self.problem.space.len() <= FEW_UPDATES;
        // Whole rows are read at full speed by the other strategies.
        let narrowest = if self.problem.space.row().is_some() { 128 } else { 16 };
        let reads_well = !tiling.across
            || tiling.lines_in_tile >= tiling.lines.len.min(32)
            || tiling.lines_in_tile * self.problem.element.size() >= narrowest;
        is_dense && is_spread && fills_warps && reads_well
    }

    /// Sorting long rows costs little beside their atomics. Without a reduction it also spares
    /// the updates that lose, whose stores would queue at a few addresses.
    fn sorting_pays(&self, has_vectors: bool) -> bool {
        let Problem { space, element, .. } = self.problem;
        let columns = space.row().map_or(1, |row| row.len);
        let targets = self.problem.target_bytes() / element.size();
        let pays = match self.options.reduce {
            Reduce::None if columns >= 32 => space.len() / 4 >= targets,
            Reduce::None => targets <= 1024,
            Reduce::Add if has_vectors => false,
            Reduce::Add if element.size() >= 4 => columns >= 48,
            _ => columns >= 16,
        };
        pays && space.len() >= MANY_UPDATES
    }

    fn vector(&self) -> Option<Direct> {
        let adds_vectors =
            matches!(self.problem.element, ElementType::F16 | ElementType::BF16 | ElementType::F32)
                && self.device.compute_capability >= (9, 0);
        let units: &[usize] = match self.options.reduce {
            Reduce::None => &[8, 4, 2],
            Reduce::Add if adds_vectors => &[16],
            _ => return None,
        };
        Some(Direct::new(self.problem, units, self.limits))
            .filter(|plan| plan.unit > self.problem.element.size())
    }

    fn forced(&self, strategy: ScatterStrategy) -> Option<Plan> {
        use ScatterStrategy as S;
        let (problem, limits, tiny) = (self.problem, self.limits, Limits::tiny(self.problem));
        let in_pieces = |tiling: Tiling| {
            let tiling = tiling.in_pieces(tiling.along.len.div_ceil(9));
            (self.allows_pieces() && tiling.pieces() > 1).then_some(tiling)
        };
        let depends_on_order = self.options.reduce.depends_on_order(problem.element);
        Some(match strategy {
            S::Sorted => Plan::Sorted(Sorted::elements(problem, limits)),
            S::SortedInParts => Plan::Sorted(
                Sorted::rows(problem, tiny).unwrap_or_else(|| Sorted::elements(problem, tiny)),
            ),
            S::SortedRows => Plan::Sorted(Sorted::rows(problem, limits)?),
            _ if self.options.reduce == Reduce::Mean => return None,
            S::Ordered | S::OrderedBins if !depends_on_order => return None,
            S::Ordered => Plan::Tiled(Tiling::ordered(problem)?),
            S::OrderedBins => Plan::Tiled(in_pieces(Tiling::ordered(problem)?)?),
            _ if self.needs_order() => return None,
            S::Atomic => Plan::Direct(Direct::new(problem, &[], limits)),
            S::AtomicInParts => Plan::Direct(Direct::new(problem, &[], tiny)),
            S::Vector => Plan::Direct(self.vector()?),
            S::Tile => Plan::Tiled(Tiling::atomic(problem, self.device)?),
            S::Bins => Plan::Tiled(in_pieces(Tiling::atomic(problem, self.device)?)?),
        })
    }
}
