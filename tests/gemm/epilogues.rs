//! Biases, activations and `f32` results, where random problems do not reach.

use super::problem::gelu;
use crate::support;
use selvedge::{
    Activation, Error, Float, Gemm, f16,
    internals::{GemmVariant, forcing},
};

/// Each of `values`, as the results of a product whose sums are zero and whose bias they are.
fn activated<T: Float + Into<f64>>(activation: Activation, values: &[T], depth: usize) -> Vec<f64> {
    let stream = support::stream();
    let a = stream.zeros::<T>([8, depth]).unwrap();
    let b = stream.zeros([depth, values.len()]).unwrap();
    let bias = stream.upload(values, [values.len()]).unwrap();
    let results =
        Gemm::new().activation(activation).apply_with_bias(&stream, &a, &b, &bias).unwrap();
    let last = stream.download(results.view().select(0, 7).unwrap()).unwrap();
    last.into_iter().map(Into::into).collect()
}

fn each_way(mut check: impl FnMut(GemmVariant, usize)) {
    GemmVariant::all().for_each(|variant| forcing(variant, || check(variant, 8)));
    check(GemmVariant::Dots, 0);
}

/// The formula, by Python's `math`.
const GELU: [(f64, f64); 4] = [
    (-3.0, -0.003_637_392_081_772_994_3),
    (-1.0, -0.158_808_009_391_723_24),
    (1.0, 0.841_191_990_608_276_8),
    (2.0, 1.954_597_694_087_775),
];

#[test]
fn gelu_is_the_tanh_form_in_every_variant() {
    for (x, expected) in GELU {
        assert!((gelu(x) - expected).abs() < 1e-15);
    }
    let values = Vec::from_iter((-32..32).map(|step| f64::from(step) / 4.0));
    let singles = Vec::from_iter(values.iter().map(|&x| x as f32));
    each_way(|variant, depth| {
        let results = [
            (activated(Activation::Gelu, &values, depth), 1e-15),
            (activated(Activation::Gelu, &singles, depth), 1e-5),
        ];
        for (results, tolerance) in results {
            for (&x, got) in values.iter().zip(results) {
                assert!((got - gelu(x)).abs() <= tolerance * x.abs(), "{variant:?}: {got} of {x}");
            }
        }
    });
}

#[test]
fn activations_keep_nans_and_infinity_in_every_variant() {
    let values = [f32::NAN, f32::INFINITY, 60_000.0, -60_000.0, 0.0, 0.0, 0.0, 0.0];
    each_way(|variant, depth| {
        for activation in [Activation::Relu, Activation::Gelu] {
            for results in [
                activated(activation, &values.map(f16::from_f32), depth),
                activated(activation, &values, depth),
                activated(activation, &values.map(f64::from), depth),
            ] {
                let is_right =
                    results[0].is_nan() && results[1..5] == [f64::INFINITY, 6e4, 0.0, 0.0];
                assert!(is_right, "{variant:?}, {activation:?}: {results:?}");
            }
        }
    });
}

#[test]
fn an_activation_applies_to_the_old_results_when_the_product_is_not_read() {
    let stream = support::stream();
    let nan = stream.upload(&[f32::NAN; 4], [2, 2]).unwrap();
    let mut output = stream.upload(&[1.0, -2.0, 3.0, -4.0], [2, 2]).unwrap();
    let gemm = Gemm::new().alpha(0.0).activation(Activation::Relu);
    gemm.clone().beta(-2.0).run(&stream, &nan, &nan, &mut output).unwrap();
    assert_eq!(stream.download(&output).unwrap(), [0.0, 4.0, 0.0, 8.0]);
    assert_eq!(stream.download(&gemm.apply(&stream, &nan, &nan).unwrap()).unwrap(), [0.0; 4]);
}

#[test]
fn halves_give_f32_with_or_without_a_bias() {
    let stream = support::stream();
    let a = stream.upload(&[300.0, 1.0].map(f16::from_f32), [1, 2]).unwrap();
    let (gemm, bias) = (Gemm::new().transpose_b(true), stream.upload(&[0.25], [1]).unwrap());
    let plain = gemm.apply_to_f32(&stream, &a, &a).unwrap();
    let biased = gemm.apply_with_bias_to_f32(&stream, &a, &a, &bias).unwrap();
    assert_eq!(
        [plain, biased].map(|sums| stream.download(&sums).unwrap()),
        [[90001.0], [90001.25]]
    );
}

#[test]
fn erased_halves_give_their_own_type_or_f32_and_no_other() {
    let (stream, gemm) = (support::stream(), Gemm::new());
    let a = stream.upload(&[f16::from_f32(300.0)], [1, 1]).unwrap();
    let mut single = stream.upload(&[7f32], [1, 1]).unwrap();
    let mut double = stream.upload(&[7f64], [1, 1]).unwrap();
    let errors = [
        gemm.run_dyn(&stream, &a, &a, &mut double),
        gemm.run_with_bias_dyn(&stream, &a, &a, &a, &mut single),
    ];
    let expected = [
        "Gemm: `output` is of type f64, but must be of type f16 or f32",
        "Gemm: `bias` is of type f16, but must be of type f32, as `output` is",
    ];
    assert_eq!(errors.map(|error| error.unwrap_err().to_string()), expected);
    assert_eq!(stream.download(&double).unwrap(), [7.0]);
    let made = [
        gemm.apply_to_f32_dyn(&stream, &a, &a),
        gemm.apply_with_bias_to_f32_dyn(&stream, &a, &a, &single),
    ];
    let made =
        made.map(|sums| stream.download(&sums.unwrap().into_typed::<f32>().unwrap()).unwrap());
    assert_eq!(made, [[90000.0], [90007.0]]);
    gemm.beta(1.0).run_dyn(&stream, &a, &a, &mut single).unwrap();
    assert_eq!(stream.download(&single).unwrap(), [90007.0]);
}

#[test]
fn doubles_do_not_give_f32() {
    let stream = support::stream();
    let (a, mut output) =
        (stream.zeros::<f64>([1, 1]).unwrap(), stream.upload(&[7.0], [1, 1]).unwrap());
    let error = Gemm::new().run_to_f32(&stream, &a, &a, &mut output).unwrap_err();
    assert!(matches!(error, Error::Type { .. }));
    assert!(
        error.to_string().contains("`a` is of type f64, but must be of type f16, bf16 or f32"),
        "{error}"
    );
    assert_eq!(stream.download(&output).unwrap(), [7.0]);
}
