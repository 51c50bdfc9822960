//! Each operation in every type that it takes, against results written out in full.

use super::{FILTER_TYPES, FLOATS, INDICES, POISON, all_types, assert_holds, poisoned, tensor};
use crate::{runtime::assert_fails_with, support};
use selvedge::{
    Border, Convolution, DepthwiseFilter, DeviceTaps, DynGroupGradient, DynGroupInput, DynSpan,
    DynTensor, ElementType, ElementType::*, Error, FillBorder, Filter, Gather, Gemm, GroupReduce,
    GroupSoftmax, Grouping, Pad, Reduce, Reshape, Result, RunMap, Scatter, ScatterNd, Stream,
    VolumeFilter,
};
use selvedge_test_kernels::closures::{magnitude, moments};

/// The new tensor holds `values`, and `run` writes the same to a poisoned one.
#[track_caller]
fn check(
    stream: &Stream,
    (element, values): (ElementType, &[u8]),
    new: Result<DynTensor>,
    run: impl FnOnce(DynSpan) -> Result<()>,
) {
    let new = new.unwrap();
    assert_holds(stream, &new, element, values);
    check_run(stream, (element, values), new.shape(), run);
}

#[track_caller]
fn check_run(
    stream: &Stream,
    (element, values): (ElementType, &[u8]),
    shape: &[usize],
    run: impl FnOnce(DynSpan) -> Result<()>,
) {
    let mut output = poisoned(stream, element, shape);
    run(output.span()).unwrap();
    assert_holds(stream, &output, element, values);
}

#[test]
fn copies_casts_and_reshapes() {
    let stream = &support::stream();
    for element in all_types() {
        let matrix = tensor(stream, element, &[1, 2, 3, 4, 5, 6], &[2, 3]);
        let (view, values) = (matrix.transpose(0, 1).unwrap(), &[1, 4, 2, 5, 3, 6][..]);
        check(stream, (element, values), stream.to_contiguous_dyn(view), |to| {
            stream.copy_dyn(view, to)
        });
        for to in all_types() {
            check(stream, (to, values), stream.cast_dyn(view, to), |to| {
                stream.cast_into_dyn(view, to)
            });
        }
        let flat = Reshape::new([-1]);
        check(stream, (element, values), flat.apply_dyn(stream, view), |to| {
            flat.run_dyn(stream, view, to)
        });
        assert!(flat.view_dyn(view).unwrap().is_none());
        assert_eq!(flat.view_dyn(&matrix).unwrap().unwrap().shape(), [6]);

        let mut pitched = stream.zeros_pitched_dyn([3, 2], 0, element).unwrap();
        assert_eq!(pitched.strides(), [128 / element.size() as isize, 1]);
        stream.copy_dyn(view, &mut pitched).unwrap();
        flat.run_in_place_dyn(stream, &mut pitched).unwrap();
        assert_eq!(pitched.shape(), [6]);
        assert_holds(stream, &pitched, element, values);
        pitched.resize(stream, [2]).unwrap();
        assert_holds(stream, &pitched, element, &[0, 0]);
    }
}

#[test]
fn a_fill_takes_any_value_that_the_type_holds() {
    let stream = &support::stream();
    for element in all_types() {
        check_run(stream, (element, &[7; 3]), &[3], |to| stream.fill_dyn(7, to));
        check_run(stream, (element, &[7; 3]), &[3], |to| stream.fill_dyn(7.0, to));
    }
    for (element, value) in [(U8, 256.0), (U32, -1.0), (I32, 0.5), (I64, f64::NAN), (F16, 1e5)] {
        let mut output = poisoned(stream, element, &[2]);
        let words = format!("`value` is {value}, but must be a value of {element}");
        assert_fails_with(stream.fill_dyn(value, &mut output), &words);
        assert_holds(stream, &output, element, &[POISON; 2]);
    }
    let mut single = stream.zeros_dyn([], F32).unwrap();
    stream.fill_dyn(0.1, &mut single).unwrap();
    assert_eq!(stream.download_dyn(&single).unwrap(), 0.1f32.to_le_bytes());
    let signalling = f32::from_bits(0x7f80_0001);
    stream.fill_dyn(signalling, &mut single).unwrap();
    assert_eq!(stream.download_dyn(&single).unwrap(), signalling.to_le_bytes());
}

#[test]
fn borders() {
    let stream = &support::stream();
    for element in all_types() {
        let image = tensor(stream, element, &[1, 2], &[1, 2]);
        let pad = Pad::new([0, 0], [1, 2], Border::constant(7));
        let padded = pad.apply_dyn(stream, &image);
        check(stream, (element, &[7, 1, 2, 7, 7]), padded, |to| pad.run_dyn(stream, &image, to));
        let unwritten = Pad::new([0, 0], [1, 0], Border::Undefined).apply_dyn(stream, &image);
        assert_holds(stream, &unwritten.unwrap(), element, &[0, 1, 2]);

        let mut framed = tensor(stream, element, &[9, 9, 1, 2, 9], &[1, 5]);
        let fill = FillBorder::new([0, 0], [1, 1], Border::Wrap);
        fill.run_in_place_dyn(stream, &mut framed, [0..1, 2..4]).unwrap();
        assert_holds(stream, &framed, element, &[9, 2, 1, 2, 1]);
    }
}

#[test]
fn filters() {
    let (stream, sums) = (&support::stream(), &[5, 9, 14][..]);
    let filter = Filter::new([[1.0, 2.0, 1.0]]).unwrap().border(Border::Replicate);
    let depthwise = DepthwiseFilter::new([1, 3]).unwrap().border(Border::Replicate);
    let volume = VolumeFilter::separable([1.0, 2.0, 1.0], [1.0], [1.0]).unwrap();
    let volume = volume.border(Border::Replicate);
    for input in FILTER_TYPES {
        let image = tensor(stream, input, &[1, 2, 4], &[1, 3]);
        let slices = image.view().reshape([3, 1, 1]).unwrap();
        for (output, taps) in FILTER_TYPES.into_iter().zip(FLOATS.into_iter().cycle()) {
            let new = filter.apply_dyn(stream, &image, output);
            check(stream, (output, sums), new, |to| filter.run_dyn(stream, &image, to));
            let taps = tensor(stream, taps, &[1, 2, 1], &[1, 3]);
            let taps = DeviceTaps::matrix(&taps);
            let new = depthwise.apply_dyn(stream, &image, taps, output);
            check(stream, (output, sums), new, |to| depthwise.run_dyn(stream, &image, taps, to));
            let new = volume.apply_dyn(stream, slices, output);
            check(stream, (output, sums), new, |to| volume.run_dyn(stream, slices, to));
        }
    }
    let exact = Convolution::new([[1, 2, 1]]).unwrap().scale(1).border(Border::Replicate);
    let image = tensor(stream, U8, &[1, 2, 4], &[1, 3]);
    for output in [U8, I16] {
        let new = exact.apply_dyn(stream, &image, output);
        check(stream, (output, sums), new, |to| exact.run_dyn(stream, &image, to));
    }
}

#[test]
fn products_and_axpby() {
    let stream = &support::stream();
    for element in FLOATS {
        let a = &tensor(stream, element, &[1, 2, 3, 4], &[2, 2]);
        let (b, bias) = (a.transpose(0, 1).unwrap(), &tensor(stream, element, &[10, 20], &[2]));
        let gemm = Gemm::new().alpha(2.0);
        assert_holds(stream, &stream.matmul_dyn(a, b).unwrap(), element, &[5, 11, 11, 25]);
        let new = gemm.apply_dyn(stream, a, b);
        check(stream, (element, &[10, 22, 22, 50]), new, |to| gemm.run_dyn(stream, a, b, to));
        let new = gemm.apply_with_bias_dyn(stream, a, b, bias);
        check(stream, (element, &[20, 42, 32, 70]), new, |to| {
            gemm.run_with_bias_dyn(stream, a, b, bias, to)
        });
        let adding = Gemm::new().beta(1.0);
        check_run(stream, (element, &[104, 110, 110, 124]), &[2, 2], |to| {
            adding.run_dyn(stream, a, b, to)
        });
        check_run(stream, (element, &[119, 139]), &[2], |to| stream.axpby_dyn(2.0, bias, 1.0, to));
    }
}

#[test]
fn scatters_and_gathers() {
    let stream = &support::stream();
    let (scatter, nd) =
        (Scatter::along(0).reduce(Reduce::Add), ScatterNd::new().reduce(Reduce::Max));
    for (element, index) in
        all_types().into_iter().flat_map(|element| INDICES.map(|index| (element, index)))
    {
        let data = &tensor(stream, element, &[1, 2, 3], &[3]);
        let indices = &tensor(stream, index, &[2, 0, 2], &[3]);
        let updates = &tensor(stream, element, &[4, 5, 6], &[3]);
        let new = scatter.apply_dyn(stream, data, indices, updates);
        check(stream, (element, &[6, 2, 13]), new, |to| {
            scatter.run_dyn(stream, data, indices, updates, to)
        });
        check_run(stream, (element, &[104, 99, 109]), &[3], |to| {
            scatter.run_in_place_dyn(stream, to, indices, updates)
        });
        let tuples = indices.view().unsqueeze(1).unwrap();
        let new = nd.apply_dyn(stream, data, tuples, updates);
        check(stream, (element, &[5, 2, 6]), new, |to| {
            nd.run_dyn(stream, data, tuples, updates, to)
        });
        let gather = Gather::along(0);
        let new = gather.apply_dyn(stream, data, indices);
        check(stream, (element, &[3, 1, 3]), new, |to| gather.run_dyn(stream, data, indices, to));
    }
}

#[test]
fn a_bad_index_is_reported_and_cleared() {
    let stream = &support::stream();
    let (data, indices) = (tensor(stream, F16, &[1, 2], &[2]), tensor(stream, U8, &[1, 7], &[2]));
    let mut output = Gather::along(0).apply_dyn(stream, &data, &indices).unwrap();
    assert_fails_with(stream.download_dyn(&output), "index 7 at position [1]");
    stream.clear_fault_dyn(&mut output).unwrap();
    assert_holds(stream, &output, F16, &[2, 0]);
}

#[test]
fn reductions_by_group() {
    let stream = &support::stream();
    let (sum, max) = (GroupReduce::new(Reduce::Add), GroupReduce::new(Reduce::Max));
    for (element, index) in all_types().into_iter().zip(INDICES.into_iter().cycle()) {
        let (rows, indices) =
            (&tensor(stream, element, &[4, 5, 6], &[3]), &tensor(stream, index, &[1, 0, 1], &[3]));
        let groups = &Grouping::from_indices_dyn(stream, indices, 2).unwrap();
        let new = sum.apply_dyn(stream, groups, rows);
        check(stream, (element, &[5, 10]), new, |to| sum.run_dyn(stream, groups, rows, to));
        let mut winners = poisoned(stream, I64, &[2]);
        check_run(stream, (element, &[5, 6]), &[2], |to| {
            max.run_with_winners_dyn(stream, groups, rows, to, &mut winners)
        });
        assert_holds(stream, &winners, I64, &[1, 2]);

        let ignoring = Grouping::from_indices_ignoring_dyn(stream, indices, 2, 0).unwrap();
        assert_holds(stream, &sum.apply_dyn(stream, &ignoring, rows).unwrap(), element, &[0, 10]);
        let csr = Grouping::from_offsets_dyn(stream, &tensor(stream, index, &[0, 2, 3], &[3]), 3)
            .unwrap();
        let gathered = sum.apply_dyn(stream, &csr, DynGroupInput::gather(rows, indices));
        assert_holds(stream, &gathered.unwrap(), element, &[9, 5]);
    }
}

#[test]
fn weights_softmax_and_gradients_by_group() {
    let stream = &support::stream();
    let groups =
        &Grouping::from_indices_dyn(stream, &tensor(stream, U8, &[1, 0, 1], &[3]), 2).unwrap();
    let sources = &tensor(stream, I32, &[0, 0, 1], &[3]);
    let by_source = &Grouping::from_indices_dyn(stream, sources, 2).unwrap();
    for element in FLOATS {
        let vector = |values: &[u8]| tensor(stream, element, values, &[values.len()]);
        let (table, weights, gradient) = (&vector(&[4, 5]), &vector(&[1, 2, 3]), &vector(&[2, 6]));
        let input = DynGroupInput::gather(table, sources).weighted(weights);
        let sums = GroupReduce::new(Reduce::Add).apply_dyn(stream, groups, input);
        assert_holds(stream, &sums.unwrap(), element, &[8, 19]);

        let of_sum = DynGroupGradient::of_sum(groups, gradient).weighted(weights);
        check_run(stream, (element, &[6, 4, 18]), &[3], |to| of_sum.to_rows(stream, to));
        check_run(stream, (element, &[10, 18]), &[2], |to| of_sum.to_table(stream, by_source, to));
        check_run(stream, (element, &[24, 8, 30]), &[3], |to| of_sum.to_weights(stream, input, to));
        let of_mean = DynGroupGradient::of_mean(groups, gradient);
        check_run(stream, (element, &[3, 2, 3]), &[3], |to| of_mean.to_rows(stream, to));
        let winners = tensor(stream, I64, &[1, 2], &[2]);
        let of_max = DynGroupGradient::of_winners(groups, gradient, &winners);
        check_run(stream, (element, &[0, 2, 6]), &[3], |to| of_max.to_rows(stream, to));

        // No type has a trace of e^-1000.
        let (softmax, mut scores) = (GroupSoftmax::new(), vector(&[0, 0, 0]));
        stream.axpby_dyn(1000.0, &vector(&[0, 1, 1]), 0.0, &mut scores).unwrap();
        let new = softmax.apply_dyn(stream, groups, &scores);
        check(stream, (element, &[0, 1, 1]), new, |to| {
            softmax.run_dyn(stream, groups, &scores, to)
        });
        // Each is `output * (gradient - dot)`, where the second group's dot is 2.
        let (mut output, gradient) = (vector(&[1, 1, 0]), &vector(&[2, 3, 0]));
        stream.fill_dyn(-1, output.span().select(0, 2).unwrap()).unwrap();
        let output = &output;
        check_run(stream, (element, &[0, 0, 2]), &[3], |to| {
            softmax.backward_dyn(stream, groups, output, gradient, to)
        });
    }
}

#[test]
fn closures() {
    let stream = &support::stream();
    let (x, y) = (tensor(stream, I16, &[3, 6], &[2]), tensor(stream, I16, &[4, 8], &[2]));
    let inputs = &[x.view(), y.view()];
    let new = magnitude.apply_dyn(stream, inputs).map(|mut outputs| outputs.remove(0));
    check(stream, (F32, &[5, 10]), new, |to| magnitude.run_dyn(stream, inputs, &mut [to]));
    check_run(stream, (F32, &[15]), &[], |to| magnitude.sum().run_dyn(stream, inputs, &mut [to]));
    let sums =
        moments.sum().apply_dyn(stream, &[tensor(stream, F32, &[2, 3], &[2]).view()]).unwrap();
    assert_holds(stream, &sums[0], F32, &[5]);
    assert_holds(stream, &sums[1], F64, &[13]);
}

#[test]
fn a_binding_can_make_the_outputs_itself() {
    let gemm = Gemm::new().transpose_b(true);
    assert_eq!(gemm.output_shape([7, 1, 2, 3], [5, 4, 3]).unwrap(), [7, 5, 2, 4]);
    assert_eq!(gemm.output_shape([2, 3], [3]).unwrap(), [2]);
    assert!(matches!(gemm.output_shape([2, 3], [3, 4]), Err(Error::Shape { argument: "b", .. })));
    assert_eq!(Gather::along(1).output_shape([2, 3], [1, 9]).unwrap(), [1, 9]);
    assert!(matches!(Gather::rows(2).output_shape([2, 3], [9]), Err(Error::Axis { .. })));

    let (stream, gather) = (crate::support::stream(), Gather::rows(-1));
    let data = stream.upload(&[1u8, 2, 3, 4, 5, 6], [2, 3]).unwrap();
    let indices = stream.upload(&[2, 0], [2]).unwrap();
    let shape = gather.output_shape(data.shape(), indices.shape()).unwrap();
    // SAFETY: the gather writes all of it.
    let mut output = unsafe { stream.uninitialized_dyn(shape, ElementType::U8) }.unwrap();
    gather.run_dyn(&stream, &data, &indices, &mut output).unwrap();
    assert_eq!(stream.download_dyn(&output).unwrap(), [3, 1, 6, 4]);
}
