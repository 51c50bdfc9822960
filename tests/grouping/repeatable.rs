//! Inexact sums give the same bits however the threads are scheduled.

use super::{in_each_variant, vector};
use crate::{
    scatter::{indices::Distribution, operand::download_bits},
    support::{for_seeds, stream},
};
use selvedge::{GroupGradient, GroupInput, GroupReduce, GroupSoftmax, Grouping, Reduce, Result};
use std::collections::HashMap;

#[test]
fn a_layer_and_its_gradients_give_the_same_bits_on_every_run() {
    let (edges, nodes) = if cfg!(cuda) { (200_000, 500) } else { (500, 9) };
    let rng = &mut fastrand::Rng::with_seed(0);
    let [receivers, senders] = [(); 2].map(|()| {
        Vec::from_iter(Distribution::Skewed.draw(edges, nodes, rng).iter().map(|&at| at as u32))
    });
    let [scores, features] = [edges, 3 * nodes]
        .map(|len| Vec::from_iter((0..len).map(|_| (rng.f32() - 0.5) * 2f32.powi(rng.i32(-8..4)))));

    let mut first = HashMap::new();
    for_seeds(12, |stream, _| {
        let run = || -> Result<_> {
            let (senders, scores) = (vector(stream, &senders), vector(stream, &scores));
            let features = stream.upload(&features, [nodes, 3])?;
            let by_receiver = Grouping::from_indices(stream, &vector(stream, &receivers), nodes)?;
            let by_sender = Grouping::from_indices(stream, &senders, nodes)?;
            let weights = GroupSoftmax::new().apply(stream, &by_receiver, &scores)?;
            let input = GroupInput::gather(&features, &senders).weighted(&weights);
            let sums = GroupReduce::new(Reduce::Add).apply(stream, &by_receiver, input)?;

            let mut of_features = stream.zeros([nodes, 3])?;
            let (mut of_weights, mut of_scores) = (stream.zeros([edges])?, stream.zeros([edges])?);
            let backward = GroupGradient::of_sum(&by_receiver, &sums).weighted(&weights);
            backward.to_table(stream, &by_sender, &mut of_features)?;
            backward.to_weights(stream, input, &mut of_weights)?;
            GroupSoftmax::new().backward(
                stream,
                &by_receiver,
                &weights,
                &of_weights,
                &mut of_scores,
            )?;
            Ok([&weights, &sums, &of_features, &of_scores].map(|all| download_bits(stream, all)))
        };
        in_each_variant(|variant| {
            let bits = run().unwrap();
            let first = first.entry(variant.is_some()).or_insert_with(|| bits.clone());
            assert!(*first == bits, "{variant:?}");
        });
    });
}

/// Aligned rows take another kernel, with more columns for each thread.
#[test]
fn the_layout_does_not_change_a_sum() {
    const ROWS: usize = 5000;
    let (stream, mut rng) = (stream(), fastrand::Rng::with_seed(1));
    let indices: Vec<_> = (0..ROWS).map(|_| (rng.f32().powi(6) * 20.0) as i32).collect();
    let grouping =
        Grouping::from_indices(&stream, &stream.upload(&indices, [ROWS]).unwrap(), 20).unwrap();
    let values: Vec<_> = (0..ROWS * 8).map(|_| rng.f32()).collect();
    let aligned = stream.upload(&values, [ROWS, 8]).unwrap();
    let shifted = stream.upload(&[&[0.0], &values[..]].concat(), [1 + ROWS * 8]).unwrap();
    let shifted = shifted.view().narrow(0, 1..).unwrap().reshape([ROWS, 8]).unwrap();
    let [first, second] = [aligned.view(), shifted].map(|rows| {
        let sums = GroupReduce::new(Reduce::Add).apply(&stream, &grouping, rows).unwrap();
        stream.download(&sums).unwrap()
    });
    assert_eq!(first, second);
}
