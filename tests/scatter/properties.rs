//! Every strategy against a serial loop, over random types, layouts and heavy collisions.

use super::{
    declined,
    indexing::{Addressing, Indexing, MakeIndexing},
    indices::{Distribution, IndexStyle},
    operand::{Operand, download_bits, partly_broadcast, with_types},
    reference::{Allowed, REDUCTIONS, Rule, sample},
    strategies,
};
use crate::support::for_seeds;
use fastrand::Rng;
use ndarray::Dimension;
use selvedge::{
    Element, Gather, IndexElement, Reduce, Scatter, ScatterNd, Stream, bf16, f16,
    internals::{GatherVariant, ScatterVariant, forcing, reporting},
};
use std::collections::HashSet;

struct Case {
    indexing: Indexing,
    deterministic: bool,
    data: Option<Operand>,
    updates: Operand,
    output: Operand,
    /// For every element of the output's parent.
    allowed: Vec<Allowed>,
}

impl Case {
    fn new(stream: &Stream, indexing: Indexing, rule: Rule, rng: &mut Rng) -> Self {
        let Rule { element, reduce, .. } = rule;
        let operand = |shape: &[usize], may_repeat: bool, rng: &mut Rng| {
            // A product of one value repeated would overflow.
            let repeats = may_repeat && !indexing.dense && reduce != Reduce::Mul;
            let stored = if repeats { partly_broadcast(shape, 10, rng) } else { shape.to_vec() };
            Operand::new(stream, (&stored, shape), indexing.dense, rng, |rng| {
                sample(element, reduce, rng)
            })
        };
        let data = rng.bool().then(|| operand(&indexing.shape, true, rng));
        let updates = operand(&indexing.update_shape, true, rng);
        let output = operand(&indexing.shape, false, rng);

        let mut old = output.parent.clone();
        if let Some(data) = &data {
            output
                .places
                .iter()
                .zip(&data.places)
                .for_each(|(&to, &from)| old[to] = data.parent[from]);
        }
        let mut aimed = vec![Vec::new(); old.len()];
        for (position, &place) in updates.places.indexed_iter() {
            if let Some(target) = indexing.target(position.slice()) {
                aimed[output.places[&target[..]]].push(updates.parent[place]);
            }
        }
        let deterministic = rng.u8(..3) == 0;
        let allowed = old
            .iter()
            .zip(&aimed)
            .map(|(&old, aimed)| Allowed::new(&rule, deterministic, old, aimed));
        Self { allowed: allowed.collect(), indexing, deterministic, data, updates, output }
    }
}

fn check_scatter<T: Element, I: IndexElement>(
    stream: &Stream,
    indexing: MakeIndexing,
    (reduce, distribution): (Reduce, Distribution),
    rng: &mut Rng,
) -> Vec<ScatterVariant> {
    let style = IndexStyle::random(I::TYPE, distribution, rng);
    let rule = Rule::random(T::TYPE, reduce, rng);
    let case = Case::new(stream, indexing(stream, style, rng), rule, rng);
    let (mut indices, mut updates) =
        (case.indexing.indices.upload::<I>(stream), case.updates.upload::<T>(stream));
    let (indices, updates) =
        (case.indexing.indices.view(&mut indices), case.updates.view(&mut updates));
    let mut data = case.data.as_ref().map(|data| (data, data.upload::<T>(stream)));
    let data = data.as_mut().map(|(data, parent)| data.view(parent));
    let from_end = (rng.usize(..2) * case.indexing.shape.len()) as isize;
    let run = |strategy| {
        let mut parent = case.output.upload::<T>(stream);
        let output = case.output.span(&mut parent);
        let about = format!(
            "{rule:?} of {updates:?} at {indices:?} in {style:?} from {data:?} into {output:?}"
        );
        macro_rules! run {
            ($scatter:expr) => {{
                let scatter = $scatter.reduce(reduce).deterministic(case.deterministic);
                let scatter = scatter.include_self(rule.include_self).alpha(rule.alpha);
                let mut scatter = scatter.check_first(rng.u8(..4) == 0);
                if let Some(index) = style.ignored {
                    scatter = scatter.ignore_index(index);
                }
                match data {
                    Some(data) => scatter.run(stream, data, indices, updates, output),
                    None => scatter.run_in_place(stream, output, indices, updates),
                }
            }};
        }
        let scatter = || match case.indexing.addressing {
            Addressing::Along(axis) => run!(Scatter::along(axis as isize - from_end)),
            Addressing::Rows(axis) => run!(Scatter::rows(axis as isize - from_end)),
            Addressing::Tuples => run!(ScatterNd::new()),
        };
        // None is used if there is nothing to scatter.
        let (outcome, used) = reporting(|| forcing(strategy, scatter));
        if declined(&outcome) {
            return None;
        }
        outcome.unwrap_or_else(|error| panic!("{strategy:?}, {about}: {error}"));
        for (place, (got, allowed)) in
            download_bits(stream, &parent).into_iter().zip(&case.allowed).enumerate()
        {
            allowed
                .check(got)
                .unwrap_or_else(|wrong| panic!("{used:?}, {about}: element {place} {wrong}"));
        }
        used
    };
    strategies().filter_map(run).collect()
}

/// Each pair of a type and a reduction comes up in every so many seeds.
const ALL_PAIRS: u64 = 72;

/// A GPU has the time for more seeds than these.
fn check_scatters(seeds: u64, indexing: MakeIndexing) -> HashSet<ScatterVariant> {
    let is_fast = cfg!(cuda) && std::env::var_os("SELVEDGE_FEW_SEEDS").is_none();
    let (mut number, mut used) = (0, HashSet::new());
    for_seeds(if is_fast { 4 * seeds } else { seeds }, |stream, rng| {
        let reduce = REDUCTIONS[(number + number / 12) % 6];
        // A test with few seeds still gets indices that are spread out.
        let distribution = *Distribution::ALL.get(number).unwrap_or(&Distribution::random(rng));
        used.extend(with_types!(
            number,
            check_scatter(stream, indexing, (reduce, distribution), rng)
        ));
        number += 1;
    });
    used
}

#[test]
fn every_strategy_scatters_elements_like_a_serial_loop() {
    let used = check_scatters(ALL_PAIRS, Indexing::along_an_axis);
    let needs_rows = [ScatterVariant::Vector, ScatterVariant::Striped];
    assert!(ScatterVariant::ALL.iter().all(|way| used.contains(way) || needs_rows.contains(way)));
}

/// Dense rows take the vector kernels, and long runs of them the partial results.
#[test]
fn every_strategy_scatters_dense_rows_like_a_serial_loop() {
    assert_eq!(check_scatters(ALL_PAIRS, Indexing::dense_rows), HashSet::from(ScatterVariant::ALL));
}

#[test]
fn every_strategy_scatters_slices_like_a_serial_loop() {
    assert_eq!(check_scatters(ALL_PAIRS, Indexing::tuples), HashSet::from(ScatterVariant::ALL));
}

#[test]
fn every_strategy_scatters_rows_on_any_axis_like_a_serial_loop() {
    assert_eq!(check_scatters(ALL_PAIRS / 2, Indexing::rows), HashSet::from(ScatterVariant::ALL));
}

#[test]
fn floats_in_stripes_match_a_serial_loop_at_any_width() {
    let (mut distributions, mut striped) = (Distribution::ALL.into_iter().cycle(), HashSet::new());
    for_seeds(2, |stream, rng| {
        for reduce in [Reduce::Add, Reduce::Max, Reduce::Min] {
            let checks =
                [check_scatter::<f16, i64>, check_scatter::<bf16, u8>, check_scatter::<f32, i32>];
            for (check, distribution) in checks.into_iter().zip(&mut distributions) {
                let used = check(stream, Indexing::odd_rows, (reduce, distribution), rng);
                // A deterministic sum declines it.
                assert!(used.contains(&ScatterVariant::Striped) || reduce == Reduce::Add);
                striped.extend(used.contains(&ScatterVariant::Striped).then_some(reduce));
            }
        }
    });
    assert!(striped.contains(&Reduce::Add), "no sum ran in stripes");
}

#[test]
fn rows_can_be_wider_than_a_block() {
    assert!(check_scatters(4, Indexing::wide_rows).contains(&ScatterVariant::SortedRows));
}

#[test]
fn targets_can_far_outnumber_the_updates() {
    assert!(check_scatters(3, Indexing::many_targets).contains(&ScatterVariant::Sorted));
}

fn check_gather<T: Element, I: IndexElement>(stream: &Stream, rng: &mut Rng) {
    let style = IndexStyle::random(I::TYPE, Distribution::random(rng), rng);
    let indexing = match rng.u8(..50) {
        0 => Indexing::wide_rows(stream, style, rng),
        1..15 => Indexing::rows(stream, style, rng),
        15..25 => Indexing::dense_rows(stream, style, rng),
        _ => Indexing::along_an_axis(stream, style, rng),
    };
    let random = |rng: &mut Rng| sample(T::TYPE, Reduce::None, rng);
    let stored = partly_broadcast(&indexing.shape, 10, rng);
    let data = Operand::new(stream, (&stored, &indexing.shape), indexing.dense, rng, random);
    let output = Operand::new(
        stream,
        (&indexing.update_shape, &indexing.update_shape),
        indexing.dense,
        rng,
        random,
    );
    let mut expected = output.parent.clone();
    for (position, &place) in output.places.indexed_iter() {
        expected[place] = indexing.target(position.slice()).map_or(0, |target| data.at(&target));
    }

    let (mut from, mut indices) = (data.upload::<T>(stream), indexing.indices.upload::<I>(stream));
    let (from, indices) = (data.view(&mut from), indexing.indices.view(&mut indices));
    let mut gather = match indexing.addressing {
        Addressing::Along(axis) => Gather::along(axis as isize),
        Addressing::Rows(axis) => Gather::rows(axis as isize),
        Addressing::Tuples => unreachable!(),
    };
    if let Some(index) = style.ignored {
        gather = gather.ignore_index(index);
    }
    for variant in [None, Some(GatherVariant::InParts)] {
        let mut parent = output.upload::<T>(stream);
        forcing(variant, || gather.run(stream, from, indices, output.span(&mut parent))).unwrap();
        assert!(
            download_bits(stream, &parent) == expected,
            "{gather:?} by {variant:?} of {from:?} at {indices:?}"
        );
    }
}

#[test]
fn gather_matches_a_serial_loop() {
    for_seeds(200, |stream, rng| with_types!(rng.usize(..), check_gather(stream, rng)));
}
