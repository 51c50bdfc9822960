//! `selvedge_kernel::math` on the device: against `std`, and bit for bit against the emulator.

use crate::support::stream;
use fastrand::Rng;
use selvedge::{Device, RunMap, Stream, bf16, f16};
use selvedge_test_kernels::closures::{FUNCTIONS, casts, function};

/// Any bits, numbers of every useful size, numbers near 1, halves, and the edges.
fn arguments() -> (Vec<f32>, Vec<f64>) {
    let mut rng = Rng::with_seed(3);
    let edges = [
        0.0,
        0.5,
        1.0,
        1.5,
        2.5,
        0.499_999_97,
        88.722_83,
        88.73,
        103.9,
        104.0,
        709.78,
        709.79,
        745.1,
        745.2,
    ];
    let edges = edges.into_iter().chain([
        0.5f64.next_down(),
        5e-324,
        1e-45,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ]);
    let mut pairs = Vec::from_iter(edges.flat_map(|edge| [edge, -edge]).map(|x| (x as f32, x)));
    for _ in 0..20_000 {
        let signed = 2.0 * rng.f64() - 1.0;
        let near_one = 1.0 + signed / f64::from(1 << rng.u8(..20));
        pairs.push((f32::from_bits(rng.u32(..)), f64::from_bits(rng.u64(..))));
        pairs.extend([((110.0 * signed) as f32, 750.0 * signed), (near_one as f32, near_one)]);
    }
    pairs.into_iter().unzip()
}

fn evaluate(
    stream: &Stream,
    number: u8,
    (singles, doubles): &(Vec<f32>, Vec<f64>),
) -> (Vec<f32>, Vec<f64>) {
    let shape = [singles.len()];
    let inputs = (&stream.upload(singles, shape).unwrap(), &stream.upload(doubles, shape).unwrap());
    let (first, second) = function.with(number).apply(stream, inputs).unwrap();
    (stream.download(&first).unwrap(), stream.download(&second).unwrap())
}

macro_rules! reference {
    ($number:expr, $x:expr) => {
        match ($number, $x) {
            (0, x) => x.exp(),
            (1, x) => x.ln(),
            (2, x) => x.sqrt(),
            (3, x) => x.abs(),
            (4, x) => x.floor(),
            (5, x) => x.ceil(),
            (6, x) => x.trunc(),
            (7, x) => x.round(),
            (8, x) => x.round_ties_even(),
            (9, x) => x.mul_add(x, x),
            (_, x) if x.is_nan() => x,
            (10, x) if x.is_sign_negative() => x,
            (11, x) if x.is_sign_positive() => x,
            _ => 0.0,
        }
    };
}

#[test]
fn functions_agree_with_std_and_with_the_emulator() {
    let (arguments, emulator) = (arguments(), Device::emulated().stream().unwrap());
    for number in 0..FUNCTIONS {
        let (singles, doubles) = evaluate(&stream(), number, &arguments);
        let emulated = evaluate(&emulator, number, &arguments);
        let slack = u64::from(number < 2);
        for (i, (&x, &y)) in arguments.0.iter().zip(&arguments.1).enumerate() {
            let want = if slack > 0 {
                reference!(number, f64::from(x)) as f32
            } else {
                reference!(number, x)
            };
            for (want, slack) in [(want, slack), (emulated.0[i], 0)] {
                let is_near = u64::from(singles[i].to_bits().abs_diff(want.to_bits())) <= slack;
                assert!(
                    is_near || want.is_nan() && singles[i].is_nan(),
                    "{number} of {x:e}: {}",
                    singles[i]
                );
            }
            for (want, slack) in [(reference!(number, y), slack), (emulated.1[i], 0)] {
                let is_near = doubles[i].to_bits().abs_diff(want.to_bits()) <= slack;
                assert!(
                    is_near || want.is_nan() && doubles[i].is_nan(),
                    "{number} of {y:e}: {}",
                    doubles[i]
                );
            }
        }
    }
}

/// The nearest finite `bf16`, found by search and exact arithmetic, with ties to even.
fn nearest_bf16(value: i64) -> bf16 {
    let guess = bf16::from_f32(value as f32).to_bits();
    let candidates = [guess.saturating_sub(1), guess, guess + 1].map(bf16::from_bits);
    let whole = candidates.into_iter().filter(|near| near.to_f64().fract() == 0.0);
    whole
        .min_by_key(|near| ((near.to_f64() as i128).abs_diff(value.into()), near.to_bits() % 2))
        .unwrap()
}

#[test]
fn casts_round_once_and_saturate() {
    let (mut rng, stream, doubles) = (Rng::with_seed(4), stream(), arguments().1);
    // Just off a tie, where rounding twice goes wrong.
    let integer = |_| ((rng.i64(-256..256) * 2 + 1) << rng.u8(..54)) + rng.i64(-1..=1);
    let integers = Vec::from_iter((0..doubles.len()).map(integer));
    let shape = [doubles.len()];
    let inputs =
        (&stream.upload(&integers, shape).unwrap(), &stream.upload(&doubles, shape).unwrap());
    // `Stream::cast` has tests of its own, against exact arithmetic.
    let brains = stream.download(&stream.cast::<bf16, _>(inputs.1).unwrap()).unwrap();
    let halves = stream.download(&stream.cast::<f16, _>(inputs.1).unwrap()).unwrap();
    for number in 0..4 {
        let (first, second) = casts.with(number).apply(&stream, inputs).unwrap();
        let results =
            stream.download(&first).unwrap().into_iter().zip(stream.download(&second).unwrap());
        for (i, got) in results.enumerate() {
            let (integer, double, whole) =
                (integers[i], doubles[i], (doubles[i] as f32).round_ties_even());
            let want = match number {
                0 => (double.round_ties_even() as i64, brains[i]),
                1 => ((whole as u32).into(), nearest_bf16(integer)),
                2 => ((whole as u8).into(), nearest_bf16((integer as i32).into())),
                _ => (integer.clamp(-32768, 32767), bf16::from_f32(halves[i].to_f32())),
            };
            let is_same = got.0 == want.0 && (got.1 == want.1 || got.1.is_nan() && want.1.is_nan());
            assert!(is_same, "{number} of {integer} and {double:e}: {got:?}, not {want:?}");
        }
    }
}
