//! Plans for sizes that are too large to run on the emulator.

use super::{
    elements,
    plan::{
        self, Arrays,
        ScatterVariant::{self, *},
        Schedule,
    },
    problem::{Options, Problem},
    reduce::Reduce::{self, *},
};
use crate::{
    Device,
    ElementType::{self, *},
    Emulator,
    runtime::Allocation,
    tensor::{RawLayout, RawView},
};

const M: usize = 1 << 20;

/// The shapes of the data and the updates, the axis, and whether one index serves each row.
type Shapes<'a> = (&'a [usize], &'a [usize], usize, bool);

const ROWS: Shapes = (&[8192, 8192], &[8192, 8192], 1, false);
const COLUMNS: Shapes = (&[8192, 8192], &[8192, 8192], 0, false);
const GRAPH: Shapes = (&[100_000, 64], &[M, 64], 0, true);
const WIDE_GRAPH: Shapes = (&[200_000, 128], &[2 * M, 128], 0, true);
const SMALL_GRAPH: Shapes = (&[1000, 100], &[60_000, 100], 0, true);
const ODD_POOLS: Shapes = (&[100, 147], &[100_000, 147], 0, true);
const FLAT: Shapes = (&[16 * M], &[64 * M], 0, false);
const HOT: Shapes = (&[256], &[64 * M], 0, false);
const SPARSE: Shapes = (&[512, 32_000], &[512, 50], 1, false);

fn problem(
    (data, updates, axis, broadcast): Shapes<'_>,
    element: ElementType,
    index: ElementType,
) -> Problem {
    let allocation = Allocation::empty(&Device::emulated());
    let view = |shape: &[usize], element| {
        let layout = RawLayout::contiguous("test", shape).unwrap();
        RawView { allocation: &allocation, address: 1 << 40, element, layout }
    };
    let stored = if broadcast { &[updates[0], 1] } else { updates };
    let indices = view(stored, index).broadcast_to("test", "indices", updates).unwrap();
    let data = view(data, element);
    elements::problem(axis, [&data, &indices, &view(updates, element)], &data)
}

fn choose(
    card: Emulator,
    problem: &Problem,
    reduce: Reduce,
    deterministic: bool,
) -> (ScatterVariant, Schedule) {
    let options = Options { reduce, deterministic, ..Options::default() };
    plan::choose("test", problem, options, card.device().info(), Option::None).unwrap()
}

#[test]
fn the_shapes_decide_the_strategy() {
    // On a Hopper card, on the smallest card, and deterministic on either.
    let expectations = [
        (ROWS, None, [Tile, Tile, Ordered]),
        (ROWS, Add, [Tile, Tile, Ordered]),
        (COLUMNS, Add, [Tile, Atomic, Ordered]),
        (GRAPH, Add, [Vector, SortedRows, SortedRows]),
        (WIDE_GRAPH, Add, [SortedRows; 3]),
        (GRAPH, Max, [SortedRows; 3]),
        (SMALL_GRAPH, Max, [Striped; 3]),
        (ODD_POOLS, Add, [Striped, Striped, SortedRows]),
        (FLAT, Add, [Atomic, Atomic, Sorted]),
        (HOT, Add, [Bins, Bins, OrderedBins]),
        (HOT, Mean, [Sorted; 3]),
        (SPARSE, Add, [Atomic, Atomic, Sorted]),
    ];
    let (large, small) = (Emulator::new(), Emulator::new().smallest_card());
    for (shapes, reduce, [on_large, on_small, in_order]) in expectations {
        let problem = problem(shapes, F32, I64);
        let runs = [(&large, false), (&small, false), (&large, true), (&small, true)];
        let chosen =
            runs.map(|(card, in_order)| choose(card.clone(), &problem, reduce, in_order).0);
        assert_eq!(chosen, [on_large, on_small, in_order, in_order], "{reduce} of {shapes:?}");
    }
}

#[test]
fn scratch_is_at_most_twice_the_operands_and_four_mebibytes() {
    let narrow_rows: Shapes = (&[64 * M, 16], &[64 * M, 16], 0, true);
    let few_rows: Shapes = (&[3, 16], &[64 * M, 16], 0, true);
    for shapes in [ROWS, COLUMNS, GRAPH, FLAT, HOT, SPARSE, narrow_rows, few_rows] {
        for (element, index) in
            [(U8, I32), (F16, I32), (F32, I32), (I64, I32), (U8, I64), (F64, I64)]
        {
            let [outputs, updates] =
                [shapes.0, shapes.1].map(|shape| shape.iter().product::<usize>());
            let indices = if shapes.3 { shapes.1[0] } else { updates };
            let limit = 2 * (indices * index.size() + (updates + outputs) * element.size()) + 4 * M;
            for (reduce, in_order) in [(None, true), (Add, true), (Add, false), (Mean, true)] {
                let scratch = match choose(
                    Emulator::new(),
                    &problem(shapes, element, index),
                    reduce,
                    in_order,
                )
                .1
                {
                    Schedule::Sorted(sorted) => Arrays::bytes(|arrays| sorted.scratch(arrays)),
                    Schedule::Tiled(tiling) if tiling.ordered => {
                        outputs * tiling.shares() * element.wide().size()
                    }
                    Schedule::Widened(_) => outputs * size_of::<u32>(),
                    _ => 0,
                };
                assert!(
                    scratch <= limit,
                    "{reduce} of {element} at {index}, {shapes:?}: {scratch}"
                );
            }
        }
    }
}

#[test]
fn targets_past_the_cache_are_cut_into_strips_unless_they_are_rows() {
    for (is_row, is_cut) in [(true, false), (false, true)] {
        let problem = problem((&[90_000, 300], &[90_000, 300], 0, is_row), F32, I64);
        let limits = plan::Limits::of(Emulator::new().device().info());
        let mut launches = 0;
        let count = &mut |_: &_| {
            launches += 1;
            Ok(())
        };
        plan::Direct::new(&problem, &[], limits).for_each_part(count).unwrap();
        assert_eq!(launches > 1, is_cut);
    }
}
