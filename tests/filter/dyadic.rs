//! Taps that are multiples of a power of two. Their sums are exact, so each result has one right
//! value, and many of them are ties.

use super::reference::{Pixel, Spec, Taps};
use crate::{
    border::reference::{Embedded, random_border},
    support,
};
use fastrand::Rng;
use selvedge::{FilterOutput, Method, Stream};

/// `whole` says that the taps have no fraction.
fn random_spec(rng: &mut Rng, channels: usize, whole: bool) -> Spec {
    let draw = |count: usize, most_bits: u32, rng: &mut Rng| -> Vec<f32> {
        let bits = if whole { 0 } else { rng.u32(..=most_bits) };
        let largest = (3 << bits) / count as i32 + 1;
        (0..count)
            .map(|_| rng.i32(-largest / 3 - 1..=largest) as f32 / (1 << bits) as f32)
            .collect()
    };
    let (size, taps);
    if rng.bool() {
        size = [rng.usize(1..=9), rng.usize(1..=9)];
        taps = Taps::Factors { row: draw(size[1], 7, rng), column: draw(size[0], 7, rng) };
    } else {
        size = [rng.usize(2..=13), rng.usize(2..=13)];
        taps = Taps::Matrix(draw(size[0] * size[1], 13, rng));
    }
    let constant: Vec<f64> = (0..channels).map(|_| rng.u8(..).into()).collect();
    Spec {
        taps,
        size,
        anchor: size.map(|len| rng.usize(..len)),
        flipped: rng.bool(),
        gain: [1.0, 1.0, 1.0, 0.5, 2.0][rng.usize(..5)],
        delta: 0.0,
        border: random_border(rng, &constant),
        constant,
    }
}

/// Gives whether the planner chose an integer kernel.
fn check<U: Pixel + FilterOutput<u8>>(stream: &Stream, rng: &mut Rng, whole: bool) -> bool {
    let channels = rng.usize(1..=4);
    let shape = [1, rng.usize(1..70), rng.usize(4..300) / channels, channels];
    let spec = random_spec(rng, channels, whole);
    let mut input = Embedded::new(rng, shape, |rng| rng.u8(..));
    let exact = spec.apply(&input.elements(), shape);
    let mut from = input.upload(stream);
    let mut output = Embedded::new(rng, shape, |rng| U::random(rng, usize::MAX));
    let mut results = [Method::Auto, Method::Direct].map(|method| (method, output.upload(stream)));
    output.replace(exact.iter().map(|exact| exact.as_ref().map(|exact| U::round(exact.value))));
    for (method, to) in &mut results {
        let filter = spec.filter().method(*method);
        filter.run(stream, input.span(&mut from), output.span(to)).unwrap();
        let got = stream.download(&*to).unwrap();
        assert!(got == output.buffer.as_slice().unwrap(), "{method:?} on {shape:?}: {spec:?}");
    }
    let plan = stream.device().plan(|stream| {
        spec.filter().run(stream, input.span(&mut from), output.span(&mut results[0].1))
    });
    plan.unwrap().launches().iter().any(|launch| launch.name().starts_with("convolve"))
}

#[test]
fn integer_and_float_kernels_both_round_half_to_even() {
    let mut on_tensor_cores = [0; 2];
    support::for_seeds(40, |stream, rng| {
        on_tensor_cores[0] += usize::from(check::<u8>(stream, rng, false));
        on_tensor_cores[1] += usize::from(check::<i16>(stream, rng, true));
    });
    assert!(on_tensor_cores.iter().all(|&count| count >= 15), "{on_tensor_cores:?}");
}
