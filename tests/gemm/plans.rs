//! What runs, as the plans for an emulated card show it.

use selvedge::{Activation, Device, Emulator, Float, Gemm, PlanStep, Result, Stream, f16};

/// A card whose tensors take no memory.
fn device() -> Device {
    Emulator::new().run_nothing().device()
}

/// A word for each step of some work.
fn steps<R>(work: impl FnOnce(&Stream) -> Result<R>, device: &Device) -> Vec<&'static str> {
    let word = |step: &PlanStep| match step {
        PlanStep::Launch(launch) if launch.name().ends_with("_dots") => "dots",
        PlanStep::Launch(launch) if launch.name().ends_with("_epilogue") => "epilogue",
        PlanStep::Launch(launch) if launch.name().starts_with("gemm_") => "slices",
        PlanStep::Cublas { .. } => "cuBLAS",
        _ => "copy",
    };
    device.plan(work).unwrap().steps().iter().map(word).collect()
}

fn product<T: Float>(gemm: &Gemm, a: &[usize], b: &[usize], bias: &[usize]) -> Vec<&'static str> {
    let device = device();
    let stream = device.stream().unwrap();
    let has_bias = !bias.is_empty();
    let [a, b, bias] = [a, b, bias].map(|shape| stream.zeros::<T>(shape).unwrap());
    let work = |stream: &Stream| match has_bias {
        true => gemm.apply_with_bias(stream, &a, &b, &bias),
        false => gemm.apply(stream, &a, &b),
    };
    steps(work, &device)
}

#[test]
fn each_kind_of_product_is_one_step() {
    let cases: [(&[usize], &[usize], &str); 9] = [
        (&[9000, 32, 32], &[9000, 32, 32], "slices"),
        (&[9000, 24, 24], &[9000, 24, 24], "slices"),
        (&[500, 4096, 3], &[500, 3, 3], "slices"),
        (&[3, 3], &[3, 1 << 20], "slices"),
        (&[2, 1080, 1920, 3], &[3], "slices"),
        (&[90_000, 1, 64], &[90_000, 64, 1], "dots"),
        (&[4096, 4096], &[4096], "dots"),
        (&[1 << 24], &[1 << 24], "cuBLAS"),
        (&[8, 500, 300], &[300, 200], "cuBLAS"),
    ];
    for (a, b, expected) in cases {
        assert_eq!(product::<f32>(&Gemm::new(), a, b, &[]), [expected], "{a:?} by {b:?}");
        assert_eq!(product::<f16>(&Gemm::new(), a, b, &[]), [expected], "{a:?} by {b:?}");
    }
}

#[test]
fn matrices_with_no_side_above_16_never_need_cublas() {
    for sizes in 0..16 * 16 * 16 {
        let [m, n, k] = [sizes / 256, sizes / 16 % 16, sizes % 16].map(|size| size + 1);
        let (a, b) = [(1, 1), (1, 700), (700, 1), (700, 700)][sizes % 5 % 4];
        let steps = product::<f64>(&Gemm::new(), &[3, 1, a, m, k], &[5, b, k, n], &[]);
        assert!(!steps.contains(&"cuBLAS"), "{a} and {b} of {m}x{n}x{k}");
    }
}

#[test]
fn a_row_of_bias_and_an_activation_cost_no_step() {
    for activation in [Activation::None, Activation::Relu, Activation::Gelu] {
        let gemm = Gemm::new().activation(activation);
        assert_eq!(product::<f32>(&gemm, &[4, 512, 256], &[256, 128], &[128]), ["cuBLAS"]);
        assert_eq!(product::<f16>(&gemm, &[900, 20, 20], &[900, 20, 20], &[20]), ["slices"]);
        assert_eq!(product::<f16>(&gemm, &[900, 20, 20], &[900, 20, 20], &[20, 1]), ["slices"]);
    }
}

#[test]
fn what_cublas_cannot_add_or_apply_is_a_step_of_its_own() {
    let (square, gelu) = ([128, 128], Gemm::new().activation(Activation::Gelu));
    assert_eq!(product::<f32>(&gelu, &square, &square, &square), ["copy", "cuBLAS"]);
    assert_eq!(
        product::<f32>(&Gemm::new().beta(2.0), &square, &square, &[128]),
        ["copy", "cuBLAS"]
    );
    assert_eq!(product::<f64>(&gelu, &square, &square, &[128]), ["cuBLAS", "epilogue"]);
}
