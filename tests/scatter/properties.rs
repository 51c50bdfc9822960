//! Every strategy against a serial loop, over random types, layouts and heavy collisions.

use super::{
    declined,
    operand::{Operand, download_bits},
    reference::{Allowed, REDUCTIONS, sample},
    strategies,
};
use crate::{support::for_seeds, tensor::layouts::random_shape};
use fastrand::Rng;
use ndarray::Dimension;
use selvedge::{
    Element, ElementType, Gather, IndexElement, Reduce, Scatter, ScatterNd, Stream, TensorView,
    bf16, f16,
    internals::{GatherVariant, ScatterVariant, forcing, reporting},
};
use std::collections::HashSet;

/// Calls `$check::<T, I>` with the element type of this number.
macro_rules! with_types {
    ($number:expr, $check:ident $arguments:tt) => {{
        let all = [
            $check::<u8, i32>, $check::<i8, i64>, $check::<u16, i64>, $check::<i16, i32>,
            $check::<u32, i32>, $check::<i32, i64>, $check::<i64, i32>, $check::<f16, i64>,
            $check::<bf16, i32>, $check::<f32, i64>, $check::<f64, i32>, $check::<f32, i32>,
        ];
        all[$number % all.len()] $arguments
    }};
}

/// Indices for a tensor of `shape`: along an axis, or else as tuples.
struct Indexing {
    shape: Vec<usize>,
    axis: Option<usize>,
    indices: Operand,
    update_shape: Vec<usize>,
    /// Whether the other operands are plain tensors rather than random views.
    dense: bool,
}

fn partly_broadcast(shape: &[usize], one_in: u8, rng: &mut Rng) -> Vec<usize> {
    shape.iter().map(|&len| if rng.u8(..one_in) == 0 { 1 } else { len }).collect()
}

fn random_index(len: usize, rng: &mut Rng) -> u64 {
    let reach = if rng.bool() { len.min(2) } else { len } as i64;
    rng.i64(-reach..reach) as u64
}

impl Indexing {
    fn along_an_axis(stream: &Stream, rng: &mut Rng) -> Self {
        let mut update_shape = match rng.u8(..8) {
            0 => (0..7).map(|_| rng.usize(1..4)).collect(),
            1 | 2 => vec![rng.usize(1..200), 4 * rng.usize(1..10)],
            _ => random_shape(rng, 1500),
        };
        update_shape.extend(update_shape.is_empty().then_some(1));
        let longest = (0..update_shape.len()).max_by_key(|&axis| update_shape[axis]).unwrap();
        let axis = if rng.bool() { longest } else { rng.usize(..update_shape.len()) };
        let mut shape: Vec<_> =
            update_shape.iter().map(|len| len + usize::from(rng.u8(..8) == 0)).collect();
        let limit = if rng.bool() { 5 } else { 2 * update_shape[axis] };
        shape[axis] = rng.usize(1..=limit);
        let mut stored = partly_broadcast(&update_shape, 2, rng);
        if rng.u8(..8) > 0 {
            stored[axis] = update_shape[axis];
        }
        let indices = Operand::new(stream, (&stored, &update_shape), false, rng, |rng| {
            random_index(shape[axis], rng)
        });
        Self { shape, axis: Some(axis), indices, update_shape, dense: false }
    }

    fn dense_rows(stream: &Stream, rng: &mut Rng) -> Self {
        let (count, len, columns) = (rng.usize(2..300), rng.usize(1..12), 8 * rng.usize(1..4));
        let (shape, update_shape) = (vec![len, columns], vec![count, columns]);
        let indices = Operand::new(stream, (&[count, 1], &update_shape), true, rng, |rng| {
            random_index(len, rng)
        });
        Self { shape, axis: Some(0), indices, update_shape, dense: true }
    }

    fn tuples(stream: &Stream, rng: &mut Rng) -> Self {
        let arity = rng.usize(..4);
        let mut shape: Vec<_> = (0..arity).map(|_| rng.usize(1..6)).collect();
        shape.extend((0..rng.usize(..3)).map(|_| [1, 2, 3, 8][rng.usize(..4)]));
        let batch: Vec<_> = (0..rng.usize(..3)).map(|_| rng.usize(1..20)).collect();
        let update_shape = [&batch, &shape[arity..]].concat();
        let [stored, full] =
            [partly_broadcast(&batch, 6, rng), batch].map(|batch| [&batch[..], &[arity]].concat());
        let mut indices = Operand::new(stream, (&stored, &full), false, rng, |_| 0);
        for (position, &place) in indices.places.indexed_iter() {
            indices.parent[place] = random_index(shape[position[full.len() - 1]], rng);
        }
        Self { shape, axis: None, indices, update_shape, dense: false }
    }

    fn target(&self, position: &[usize]) -> Vec<usize> {
        let resolve = |at: &[usize], axis: usize| {
            (self.indices.at(at) as i64).rem_euclid(self.shape[axis] as i64) as usize
        };
        if let Some(axis) = self.axis {
            let mut target = position.to_vec();
            target[axis] = resolve(position, axis);
            return target;
        }
        let (&arity, batch) = self.indices.shape().split_last().unwrap();
        let (batch, slice) = position.split_at(batch.len());
        let tuple = (0..arity).map(|axis| resolve(&[batch, &[axis]].concat(), axis));
        tuple.chain(slice.iter().copied()).collect()
    }
}

struct Case {
    indexing: Indexing,
    reduce: Reduce,
    deterministic: bool,
    data: Option<Operand>,
    updates: Operand,
    output: Operand,
    /// For every element of the output's parent.
    allowed: Vec<Allowed>,
}

impl Case {
    fn new(
        stream: &Stream,
        indexing: Indexing,
        element: ElementType,
        reduce: Reduce,
        rng: &mut Rng,
    ) -> Self {
        let operand = |shape: &[usize], may_repeat: bool, rng: &mut Rng| {
            // A sum of one value repeated would outgrow the short floats.
            let repeats =
                may_repeat && !indexing.dense && element.size() != 2 && reduce != Reduce::Mul;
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
            aimed[output.places[&indexing.target(position.slice())[..]]]
                .push(updates.parent[place]);
        }
        let deterministic = rng.u8(..3) == 0;
        let allowed = old
            .iter()
            .zip(&aimed)
            .map(|(&old, aimed)| Allowed::new(element, reduce, deterministic, old, aimed));
        Self { allowed: allowed.collect(), indexing, reduce, deterministic, data, updates, output }
    }
}

fn input<'a, T: Element>(
    operand: &Operand,
    parent: &'a mut selvedge::Tensor<T>,
) -> TensorView<'a, T> {
    TensorView::from(operand.span(parent)).broadcast_to(operand.shape()).unwrap()
}

fn check_scatter<T: Element, I: IndexElement>(
    stream: &Stream,
    indexing: Indexing,
    reduce: Reduce,
    rng: &mut Rng,
) -> Vec<ScatterVariant> {
    let case = Case::new(stream, indexing, T::TYPE, reduce, rng);
    let (mut indices, mut updates) =
        (case.indexing.indices.upload::<I>(stream), case.updates.upload::<T>(stream));
    let (indices, updates) =
        (input(&case.indexing.indices, &mut indices), input(&case.updates, &mut updates));
    let mut data = case.data.as_ref().map(|data| (data, data.upload::<T>(stream)));
    let data = data.as_mut().map(|(data, parent)| input(data, parent));
    let from_end = rng.usize(..2) * case.indexing.shape.len();
    let run = |strategy| {
        let mut parent = case.output.upload::<T>(stream);
        let output = case.output.span(&mut parent);
        let about = format!("{reduce} of {updates:?} at {indices:?} from {data:?} into {output:?}");
        macro_rules! run {
            ($scatter:expr) => {{
                let scatter = $scatter.reduce(case.reduce).deterministic(case.deterministic);
                let scatter = scatter.check_first(rng.u8(..4) == 0);
                match data {
                    Some(data) => scatter.run(stream, data, indices, updates, output),
                    None => scatter.run_in_place(stream, output, indices, updates),
                }
            }};
        }
        let scatter = || match case.indexing.axis {
            Some(axis) => run!(Scatter::along(axis as isize - from_end as isize)),
            None => run!(ScatterNd::new()),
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

/// Each pair of a type and a reduction comes up in every 72 seeds.
fn check_scatters(indexing: fn(&Stream, &mut Rng) -> Indexing) -> HashSet<ScatterVariant> {
    let is_fast = cfg!(feature = "cuda") && std::env::var_os("SELVEDGE_FEW_SEEDS").is_none();
    let seeds = if is_fast { 4 * 72 } else { 72 };
    let (mut number, mut used) = (0, HashSet::new());
    for_seeds(seeds, |stream, rng| {
        let (indexing, reduce) = (indexing(stream, rng), REDUCTIONS[(number + number / 12) % 6]);
        used.extend(with_types!(number, check_scatter(stream, indexing, reduce, rng)));
        number += 1;
    });
    used
}

#[test]
fn every_strategy_scatters_elements_like_a_serial_loop() {
    assert!(check_scatters(Indexing::along_an_axis).len() >= ScatterVariant::ALL.len() - 1);
}

/// Dense rows take the vector kernels, and long runs of them the partial results.
#[test]
fn every_strategy_scatters_dense_rows_like_a_serial_loop() {
    assert_eq!(check_scatters(Indexing::dense_rows), HashSet::from(ScatterVariant::ALL));
}

#[test]
fn every_strategy_scatters_slices_like_a_serial_loop() {
    assert_eq!(check_scatters(Indexing::tuples), HashSet::from(ScatterVariant::ALL));
}

fn check_gather<T: Element, I: IndexElement>(stream: &Stream, rng: &mut Rng) {
    let indexing = if rng.u8(..4) == 0 {
        Indexing::dense_rows(stream, rng)
    } else {
        Indexing::along_an_axis(stream, rng)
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
        expected[place] = data.at(&indexing.target(position.slice()));
    }

    let (mut from, mut indices) = (data.upload::<T>(stream), indexing.indices.upload::<I>(stream));
    let (from, indices) = (input(&data, &mut from), input(&indexing.indices, &mut indices));
    for variant in [None, Some(GatherVariant::InParts)] {
        let mut parent = output.upload::<T>(stream);
        let gather = Gather::along(indexing.axis.unwrap() as isize);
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
