//! The ways that only Turing takes, at the sizes that call for them. On a GPU they are taken if it
//! poses as a T4, and any other must give the same results.

use crate::support;
use fastrand::Rng;
use selvedge::{
    Device, Emulator, Error, Gemm, Generation, PlanStep, Reduce, Scatter, Stream, bf16,
    internals::{ScatterVariant, forcing},
};

fn turing() -> Emulator {
    Emulator::new().generation(Generation::Turing).check_races(true)
}

fn stream() -> Stream {
    support::device_or(turing()).stream().unwrap()
}

#[test]
fn ordered_lines_past_64_kib_give_the_bits_of_a_larger_card() {
    let (mut rng, len) = (Rng::with_seed(1), 20_000);
    // Crowds at both ends, and on both sides of the first window's end.
    let mut index = || [0, 16_382, len - 4][rng.usize(..3)] + rng.i32(0..4) - len * rng.i32(0..2);
    let indices = Vec::from_iter((0..3000).map(|_| index()));
    let mut values =
        |count| Vec::from_iter((0..count).map(|_| rng.f32() * 2f32.powi(rng.i32(-9..9))));
    let (data, updates) = (values(len), values(3000));
    let mut exact = Vec::from_iter(data.iter().map(|&value| f64::from(value)));
    for (index, &update) in indices.iter().zip(&updates) {
        exact[index.rem_euclid(len) as usize] += f64::from(update);
    }
    let sum = Scatter::along(0).reduce(Reduce::Add).deterministic(true);
    for strategy in [ScatterVariant::Ordered, ScatterVariant::OrderedBins] {
        let [small, large] = [stream(), Device::emulated().stream().unwrap()].map(|stream| {
            let [data, updates] = [&data, &updates].map(|v| stream.upload(v, [v.len()]).unwrap());
            let indices = stream.upload(&indices, [3000]).unwrap();
            let sums = forcing(strategy, || sum.apply(&stream, &data, &indices, &updates));
            stream.download(&sums.unwrap()).unwrap()
        });
        assert!(small == large, "{strategy:?}");
        let is_near = |(&got, exact): (&f32, &f64)| (f64::from(got) - exact).abs() <= 1e-5 * exact;
        assert!(small.iter().zip(&exact).all(is_near), "{strategy:?}");
    }
}

#[test]
fn a_bad_index_in_such_a_line_is_reported() {
    let stream = stream();
    let mut data = stream.zeros::<f32>([20_000]).unwrap();
    let indices = stream.upload(&[19_999, 20_000], [2]).unwrap();
    let (updates, sum) = (stream.zeros::<f32>([2]).unwrap(), Scatter::along(0).reduce(Reduce::Add));
    forcing(ScatterVariant::Ordered, || sum.run_in_place(&stream, &mut data, &indices, &updates))
        .unwrap();
    let error: Error = stream.synchronize().unwrap_err();
    assert!(error.to_string().contains("20000"), "{error}");
}

/// The first has digits of 9 bits in one launch, and the second several tiles of a radix sort.
#[test]
fn sorts_of_wide_digits_and_wide_values_keep_the_last_duplicate() {
    let (stream, mut rng) = (stream(), Rng::with_seed(2));
    for (strategy, len, count) in
        [(ScatterVariant::Sorted, 500, 60), (ScatterVariant::SortedInParts, 300, 9000)]
    {
        let indices = Vec::from_iter((0..count).map(|_| rng.i32(0..len as i32)));
        let updates = Vec::from_iter((0..count).map(|_| rng.i64(..)));
        let mut expected = vec![0; len];
        indices
            .iter()
            .zip(&updates)
            .for_each(|(&index, &update)| expected[index as usize] = update);
        let data = stream.zeros::<i64>([len]).unwrap();
        let (indices, updates) =
            (stream.upload(&indices, [count]).unwrap(), stream.upload(&updates, [count]).unwrap());
        let replace = Scatter::along(0).deterministic(true);
        let got = forcing(strategy, || replace.apply(&stream, &data, &indices, &updates));
        assert_eq!(stream.download(&got.unwrap()).unwrap(), expected, "{strategy:?}");
    }
}

#[test]
fn large_products_of_bf16_are_widened_for_cublas() {
    let device = turing().run_nothing().device();
    let matrix = device.stream().unwrap().zeros::<bf16>([300, 300]).unwrap();
    let plan = device.plan(|stream| Gemm::new().apply(stream, &matrix, &matrix)).unwrap();
    let word = |step: &PlanStep| match step {
        PlanStep::Launch(launch) => launch.name().split('_').next().unwrap(),
        PlanStep::Cublas { .. } => "cuBLAS",
        _ => "other",
    };
    assert_eq!(
        Vec::from_iter(plan.steps().iter().map(word)),
        ["convert", "convert", "cuBLAS", "gemm"]
    );
}

#[test]
fn a_plan_shows_the_module_that_its_card_would_load() {
    let has_turing = cfg!(all(feature = "ptx", feature = "turing"));
    for (card, target, exists) in [
        (turing(), ".target sm_75", has_turing),
        (Emulator::new(), ".target sm_80", cfg!(feature = "ptx")),
    ] {
        let device = card.device();
        let bytes = device.stream().unwrap().zeros::<u8>([9]).unwrap();
        let plan = device.plan(|stream| stream.cast::<f32, _>(&bytes)).unwrap();
        assert_eq!(
            plan.launches()[0].ptx().map(|ptx| ptx.contains(target)),
            exists.then_some(true)
        );
    }
}
