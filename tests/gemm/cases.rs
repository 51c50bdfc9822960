use crate::support;
use selvedge::{
    Element, Gemm, Result, Stream, Tensor, f16,
    internals::{GemmVariant, forcing},
};

fn filled<T: Element>(stream: &Stream, shape: &[usize], value: T) -> Tensor<T> {
    let mut tensor = stream.zeros(shape).unwrap();
    stream.fill(value, &mut tensor).unwrap();
    tensor
}

/// Runs a check with the planner's choice, and then with cuBLAS.
fn both_ways(mut check: impl FnMut(Gemm)) {
    check(Gemm::new());
    forcing(GemmVariant::Library, || check(Gemm::new()));
}

/// Our own kernels that `work` launches. Every copy of a strided view is one.
fn kernels<R>(stream: &Stream, work: impl FnOnce(&Stream) -> Result<R>) -> Vec<&'static str> {
    stream.device().plan(work).unwrap().launches().iter().map(|launch| launch.name()).collect()
}

#[test]
fn an_empty_sum_gives_zeros() {
    let stream = support::stream();
    let (a, b) = (filled(&stream, &[10, 1, 0], 1.0), filled(&stream, &[10, 0, 43200], 1.0));
    let mut output = filled(&stream, &[10, 1, 43200], f32::NAN);
    Gemm::new().run(&stream, &a, &b, &mut output).unwrap();
    assert!(stream.download(&output).unwrap().iter().all(|&sum| sum == 0.0));
    assert_eq!(
        stream.matmul(&filled(&stream, &[0, 10, 3, 0], 1.0), &b).unwrap().shape(),
        [0, 10, 3, 43200]
    );
}

#[test]
fn what_has_a_factor_of_zero_is_not_read() {
    let stream = support::stream();
    let [a, b, nan] = [2.0, 3.0, f32::NAN].map(|value| filled(&stream, &[1, 1], value));
    both_ways(|gemm| {
        let mut output = filled(&stream, &[1, 1], f32::NAN);
        gemm.run(&stream, &a, &b, &mut output).unwrap();
        assert_eq!(stream.download(&output).unwrap(), [6.0]);
        gemm.clone().alpha(0.0).beta(2.0).run(&stream, &nan, &nan, &mut output).unwrap();
        assert_eq!(stream.download(&output).unwrap(), [12.0]);
        let biased = gemm.clone().beta(0.0).apply_with_bias(&stream, &a, &b, &nan).unwrap();
        assert_eq!(stream.download(&biased).unwrap(), [6.0]);
        let biased = gemm.apply_with_bias(&stream, &a, &b, &a).unwrap();
        assert_eq!(stream.download(&biased).unwrap(), [8.0]);
    });
}

#[test]
fn padded_rows_need_no_copy() {
    let stream = support::stream();
    let wide = stream.upload(&[1.0f32, 2.0, 9.0, 3.0, 4.0, 9.0], [2, 3]).unwrap();
    let a = wide.view().narrow(1, ..2).unwrap();
    let identity = stream.upload(&[1.0, 0.0, 0.0, 1.0], [2, 2]).unwrap();
    let mut expected = [&["gemm_f32_2x2"][..], &[]].into_iter();
    both_ways(|gemm| {
        let product = gemm.apply(&stream, a, &identity).unwrap();
        assert_eq!(stream.download(&product).unwrap(), [1.0, 2.0, 3.0, 4.0]);
        assert_eq!(
            kernels(&stream, |stream| gemm.apply(stream, a, &identity)),
            expected.next().unwrap()
        );
    });
}

#[test]
fn only_matrices_without_dense_lines_are_copied() {
    let stream = support::stream();
    let tensor = filled(&stream, &[3, 20, 2, 20], 1.0f32);
    let heads = tensor.view().permute([0, 2, 1, 3]).unwrap();
    let copies = |b| {
        let kernels = kernels(&stream, |stream| stream.matmul(heads, b));
        kernels.iter().filter(|name| !name.starts_with("gemm")).count()
    };
    assert_eq!(copies(heads.transpose(-1, -2).unwrap()), 0);
    assert_eq!(copies(heads.select(0, 1).unwrap()), 0);
    assert_eq!(copies(heads.narrow(1, 1..).unwrap()), 0);
    assert_eq!(copies(heads.flip(-1).unwrap()), 1);
}

#[test]
fn either_operand_broadcasts_over_a_batch() {
    let stream = support::stream();
    let (one, many) = (filled(&stream, &[1, 32, 32], 1.0f32), filled(&stream, &[32, 32, 32], 1.0));
    for (a, b) in [(&one, &many), (&many, &one)] {
        let mut output = filled(&stream, &[32, 32, 32], f32::NAN);
        Gemm::new().run(&stream, a, b, &mut output).unwrap();
        assert!(stream.download(&output).unwrap().iter().all(|&sum| sum == 32.0));
    }
}

#[test]
fn a_batch_may_be_longer_than_65535() {
    let (stream, batch) = (support::stream(), 70_000);
    let a = Vec::from_iter((0..batch).flat_map(|i| [i as f32, 1.0]));
    let a = stream.upload(&a, [batch, 1, 2]).unwrap();
    let b = stream.upload(&[2.0, 3.0].repeat(batch), [batch, 2, 1]).unwrap();
    both_ways(|gemm| {
        let sums = stream.download(&gemm.apply(&stream, &a, &b).unwrap()).unwrap();
        assert!(sums.into_iter().eq((0..batch).map(|i| 2.0 * i as f32 + 3.0)));
    });
}

#[test]
fn vectors_gain_an_axis_and_lose_it_again() {
    let stream = support::stream();
    let vector = stream.upload(&[1.0, 10.0], [2]).unwrap();
    let matrices = stream.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0], [2, 2, 2]).unwrap();
    both_ways(|gemm| {
        let check = |gemm: &Gemm, a, b, shape: &[usize], expected: &[f64]| {
            let product = gemm.apply(&stream, a, b).unwrap();
            assert_eq!(
                (product.shape(), &stream.download(&product).unwrap()[..]),
                (shape, expected)
            );
        };
        check(&gemm, &vector, &vector, &[], &[101.0]);
        check(&gemm, &vector, &matrices, &[2, 2], &[31.0, 42.0, 75.0, 86.0]);
        check(&gemm, &matrices, &vector, &[2, 2], &[21.0, 43.0, 65.0, 87.0]);
        let transposing = gemm.transpose_a(true).transpose_b(true);
        check(&transposing, &matrices, &vector, &[2, 2], &[31.0, 42.0, 75.0, 86.0]);
    });
}

#[test]
fn halves_are_summed_in_f32() {
    let stream = support::stream();
    for depth in [16, 20_000] {
        // The partial sums pass the largest `f16`, and come back.
        let terms = Vec::from_iter(
            (0..depth).map(|i| f16::from_f32(if i <= depth / 2 { 256.0 } else { -256.0 })),
        );
        let (a, b) = (
            stream.upload(&terms, [depth]).unwrap(),
            filled(&stream, &[depth, 8], f16::from_f32(64.0)),
        );
        let sums = stream.download(&stream.matmul(&a, &b).unwrap()).unwrap();
        assert_eq!(sums, [f16::from_f32(32768.0); 8]);
    }
}

/// The sums are 2049, which is no `f16`. Rounded before the output is added, they would give 2048.
#[test]
fn halves_that_are_added_through_cublas_are_rounded_once() {
    let stream = support::stream();
    let mut row = [f16::ZERO; 128];
    (row[0], row[1]) = (f16::from_f32(2048.0), f16::ONE);
    let (a, b) = (
        stream.upload(&row.repeat(128), [128, 128]).unwrap(),
        filled(&stream, &[128, 128], f16::ONE),
    );
    let mut output = filled(&stream, &[128, 128], f16::ONE);
    let gemm = Gemm::new().beta(1.0);
    let (graph, ()) =
        stream.device().capture(|stream| gemm.run(stream, &a, &b, &mut output)).unwrap();
    graph.replay(&stream, &mut output).unwrap();
    let biased = gemm.apply_with_bias(&stream, &a, &b, &b).unwrap();
    for sums in [output, biased] {
        assert_eq!(stream.download(&sums).unwrap(), [f16::from_f32(2050.0); 128 * 128]);
    }
}

/// A product whose exact result needs 16 fraction bits.
fn fine_product(gemm: Gemm) -> f32 {
    let stream = support::stream();
    let (a, b) =
        (filled(&stream, &[128, 128], 1.0 + 2f32.powi(-16)), filled(&stream, &[128, 128], 1.0));
    stream.download(&gemm.apply(&stream, &a, &b).unwrap()).unwrap()[0]
}

#[test]
fn tf32_is_off_by_default() {
    assert_eq!(fine_product(Gemm::new()), 128.0 + 2f32.powi(-9));
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn tf32_is_used_on_request() {
    let has_tf32 = support::device().info().compute_capability() >= (8, 0);
    let expected = if has_tf32 { 128.0 } else { 128.0 + 2f32.powi(-9) };
    assert_eq!(fine_product(Gemm::new().allow_tf32(true)), expected);
}

#[test]
fn a_graph_replays_products_on_new_inputs() {
    let stream = support::stream();
    for side in [4, 70] {
        let mut a = filled(&stream, &[3, side, side], 1.0f32);
        let mut output = filled(&stream, &[3, side, side], 0.0);
        let gemm = Gemm::new().beta(1.0);
        let (graph, ()) =
            stream.device().capture(|stream| gemm.run(stream, &a, &a, &mut output)).unwrap();
        graph.replay(&stream, &mut output).unwrap();
        stream.fill(2.0, &mut a).unwrap();
        graph.replay(&stream, &mut output).unwrap();
        assert_eq!(stream.download(&output).unwrap(), vec![5.0 * side as f32; output.len()]);
    }
}

#[test]
fn threads_multiply_at_once() {
    let device = support::device();
    std::thread::scope(|scope| {
        for thread in 1..=4u8 {
            let stream = device.stream().unwrap();
            scope.spawn(move || {
                let a = filled(&stream, &[70, 70], f32::from(thread));
                for _ in 0..10 {
                    let sums = stream.download(&stream.matmul(&a, &a).unwrap()).unwrap();
                    assert_eq!(sums, [70.0 * f32::from(thread * thread); 4900]);
                }
            });
        }
    });
}

#[test]
fn nans_beside_the_operands_stay_out() {
    let stream = support::stream();
    for (variant, side) in
        GemmVariant::all().flat_map(|variant| [3, 10].map(|side| (variant, side)))
    {
        let mut parent = filled(&stream, &[5, side + 1, side + 2], f16::NAN);
        let mut ones = parent.span().narrow(1, ..side).unwrap().narrow(2, ..side).unwrap();
        stream.fill(f16::ONE, &mut ones).unwrap();
        let sums = forcing(variant, || stream.matmul(&ones, &ones)).unwrap();
        assert_eq!(stream.download(&sums).unwrap(), vec![f16::from_f32(side as f32); sums.len()]);
    }
}

#[test]
fn a_lone_result_is_added_to_once() {
    let (stream, one) = (support::stream(), f16::ONE);
    let a = filled(&stream, &[9, 9], one);
    for variant in GemmVariant::all() {
        let mut output = filled(&stream, &[9, 9], one);
        forcing(variant, || Gemm::new().beta(2.0).run(&stream, &a, &a, &mut output)).unwrap();
        assert_eq!(stream.download(&output).unwrap(), [f16::from_f32(11.0); 81]);
    }
}
