use super::layouts::{Window, assert_holds, assert_one_launch, random_shape};
use crate::support;
use fastrand::Rng;
use selvedge::{Error, Float, Stream, bf16, f16};

/// The values are small multiples of a quarter, so that every sum is exact in `f32`.
fn check<T: Float + Into<f64>>(
    stream: &Stream,
    rng: &mut Rng,
    [from, to]: &[Window; 2],
    [alpha, beta]: [f64; 2],
    narrow: fn(f64) -> T,
) {
    let mut element =
        |factor| narrow(if factor == 0.0 { f64::INFINITY } else { rng.i8(..).into() });
    let (mut x, mut x_array) = from.parents(stream, || element(alpha));
    let (mut output, mut expected) = to.parents(stream, || element(beta));
    stream.axpby(alpha, from.of_tensor(&mut x), beta, to.of_tensor(&mut output)).unwrap();
    let term = |factor: f64, value: T| if factor == 0.0 { 0.0 } else { factor * value.into() };
    to.of_array(&mut expected).zip_mut_with(&from.of_array(&mut x_array), |old, &x| {
        *old = narrow(term(alpha, x) + term(beta, *old));
    });
    assert_holds(stream, &output, &expected);
}

fn check_types(stream: &Stream, rng: &mut Rng, windows: &[Window; 2], factors: [f64; 2]) {
    check(stream, rng, windows, factors, f16::from_f64);
    check(stream, rng, windows, factors, bf16::from_f64);
    check(stream, rng, windows, factors, |value| value as f32);
    check(stream, rng, windows, factors, |value| value);
}

#[test]
fn broadcast_sums_on_random_layouts_match_ndarray() {
    support::for_seeds(100, |stream, rng| {
        let shape = random_shape(rng, 3000);
        let own =
            shape.iter().skip(rng.usize(..2)).map(|&len| if rng.u8(..3) == 0 { 1 } else { len });
        let own = Vec::from_iter(own);
        let windows = match rng.bool() {
            true => [Window::random(&own, rng), Window::random(&shape, rng)],
            false => [Window::dense(&own), Window::dense(&shape)],
        };
        let factors = [(); 2].map(|()| [0.0, 1.0, -0.75, 3.0][rng.usize(..4)]);
        check_types(stream, rng, &windows, factors);
    });
}

#[test]
fn a_transposed_x_takes_one_launch() {
    support::for_seeds(8, |stream, rng| {
        let shape = [rng.usize(140..200), [3, 64, 131, 150][rng.usize(..4)]];
        let windows @ [from, to] = &[Window::ordered(&shape, &[1, 0]), Window::dense(&shape)];
        for beta in [0.0, 3.0] {
            check_types(stream, rng, windows, [-0.75, beta]);
        }
        let [mut x, mut output] =
            windows.each_ref().map(|window| window.parents(stream, || 0f32).0);
        assert_one_launch(stream, "axpby_tiles", |stream| {
            stream.axpby(1.0, from.of_tensor(&mut x), 1.0, to.of_tensor(&mut output))
        });
    });
}

#[test]
fn a_shape_that_does_not_broadcast_changes_nothing() {
    let stream = support::stream();
    let (x, mut output) =
        (stream.zeros::<f32>([2]).unwrap(), stream.upload(&[1.0; 6], [2, 3]).unwrap());
    assert!(matches!(stream.axpby(1.0, &x, 0.0, &mut output), Err(Error::Shape { .. })));
    assert_eq!(stream.download(&output).unwrap(), [1.0; 6]);
}
