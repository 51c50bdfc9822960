//! Every wrong type in every argument gives an error that says what is allowed, and writes nothing.

use super::{FILTER_TYPES, FLOATS, INDICES, POISON, all_types, assert_holds, poisoned, tensor};
use crate::{runtime::assert_fails_with, support};
use selvedge::{
    Border, Convolution, DepthwiseFilter, DeviceTaps, DynGroupGradient, DynGroupInput, DynSpan,
    DynView, ElementType, ElementType::*, Error, Filter, Gather, Gemm, GroupReduce, GroupSoftmax,
    Grouping, Pad, Reduce, Reshape, Result, RunMap, Scatter, ScatterNd, Stream, VolumeFilter,
};
use selvedge_test_kernels::closures::{magnitude, moments};

/// An argument: its name, its shape, and the types that it can have while the others have their first.
type Argument<'a> = (&'a str, &'a [usize], &'a [ElementType]);

/// The call works with the first type of each argument. It is then given each wrong one in turn.
#[track_caller]
fn check<const I: usize, const O: usize>(
    stream: &Stream,
    inputs: [Argument; I],
    outputs: [Argument; O],
    call: impl Fn([DynView; I], [DynSpan; O]) -> Result<()>,
) {
    let attempt = |wrong: Option<(&str, ElementType)>| {
        let type_of = |(name, _, types): Argument| {
            wrong.filter(|wrong| wrong.0 == name).map_or(types[0], |wrong| wrong.1)
        };
        let inputs = inputs.map(|input| stream.zeros_dyn(input.1, type_of(input)).unwrap());
        let mut outputs = outputs.map(|output| poisoned(stream, type_of(output), output.1));
        let outcome =
            call(inputs.each_ref().map(DynView::from), outputs.each_mut().map(DynSpan::from));
        for output in outputs.iter().filter(|_| outcome.is_err()) {
            assert_holds(stream, output, output.element_type(), &vec![POISON; output.len()]);
        }
        outcome
    };
    attempt(None).unwrap();
    for (name, _, allowed) in inputs.into_iter().chain(outputs) {
        for wrong in all_types().into_iter().filter(|element| !allowed.contains(element)) {
            let error = attempt(Some((name, wrong))).expect_err(&format!("`{name}` of {wrong}"));
            // Of two that differ, either may be blamed. Both are named, with their types.
            let message = error.to_string();
            let words = Vec::from_iter(message.split([' ', ',']));
            let mut types = allowed.iter().chain([&wrong]).map(ElementType::to_string);
            assert!(matches!(error, Error::Type { .. }), "{message}");
            assert!(message.contains(&format!("`{name}`")), "`{name}` of {wrong}: {message}");
            assert!(types.all(|name| words.contains(&&*name)), "`{name}` of {wrong}: {message}");
        }
    }
}

const SQUARE: &[usize] = &[2, 2];

fn single(name: &str) -> Argument<'_> {
    (name, SQUARE, &[F32])
}

#[test]
fn copies_borders_and_axpby() {
    let stream = &support::stream();
    check(stream, [single("from")], [single("to")], |[from], [to]| stream.copy_dyn(from, to));
    let (reshape, pad) = (Reshape::new([2, 2]), Pad::new([0, 0], [0, 0], Border::Wrap));
    let (input, output) = ([single("input")], [single("output")]);
    check(stream, input, output, |[from], [to]| reshape.run_dyn(stream, from, to));
    check(stream, input, output, |[from], [to]| pad.run_dyn(stream, from, to));
    for alpha in [0.0, 1.0] {
        check(stream, [single("x")], output, |[x], [to]| stream.axpby_dyn(alpha, x, 0.0, to));
    }
    check(stream, [("x", SQUARE, &FLOATS)], [], |[x], []| {
        stream.axpby_dyn(1.0, x, 1.0, &mut stream.to_contiguous_dyn(x)?)
    });
}

#[test]
fn gradients() {
    let stream = &support::stream();
    let (filter, depthwise) =
        (Filter::box_blur([3, 3]).unwrap(), DepthwiseFilter::new([2, 2]).unwrap());
    let volume = VolumeFilter::gaussian([3; 3], [0.0; 3]).unwrap();
    let names = ["gradient", "input_gradient", "taps", "taps_gradient"];
    let [gradient, result, taps, matrix] = names.map(|name| (name, SQUARE, &FLOATS[..]));
    let names = ["vertical", "horizontal", "factor_gradients"];
    let [column, row, factor] = names.map(|name| (name, &[2][..], &FLOATS[..]));
    let input = ("input", SQUARE, &FILTER_TYPES[..]);

    check(stream, [gradient], [result], |[from], [to]| filter.backward_dyn(stream, from, to));
    check(stream, [gradient], [result], |[from], [to]| {
        volume.backward_dyn(stream, from.unsqueeze(0)?, to.unsqueeze(0)?)
    });
    check(stream, [taps, gradient], [result], |[taps, from], [to]| {
        depthwise.backward_dyn(stream, DeviceTaps::matrix(taps), from, to)
    });
    check(stream, [input, gradient], [matrix], |[input, from], [to]| {
        depthwise.backward_matrix_dyn(stream, input, from, to)
    });
    check(stream, [input, column, row, gradient], [factor; 2], |[input, column, row, from], to| {
        depthwise.backward_separable_dyn(stream, input, [column, row], from, to)
    });
}

#[test]
fn filters() {
    let stream = &support::stream();
    let (filter, exact) = (Filter::box_blur([3, 3]).unwrap(), Convolution::new([[1]]).unwrap());
    let depthwise = DepthwiseFilter::new([2, 2]).unwrap();
    let volume = VolumeFilter::gaussian([3; 3], [0.0; 3]).unwrap();
    // An empty image launches nothing, and is checked all the same.
    for shape in [SQUARE, &[0, 2]] {
        let [input, output] = ["input", "output"].map(|name| (name, shape, &FILTER_TYPES[..]));
        check(stream, [input], [output], |[from], [to]| filter.run_dyn(stream, from, to));
        check(stream, [input], [output], |[from], [to]| {
            filter.apply_dyn(stream, from, to.element_type()).map(drop)
        });

        let matrix = ("taps", SQUARE, &FLOATS[..]);
        let [column, row] = ["vertical", "horizontal"].map(|name| (name, &[2][..], &FLOATS[..]));
        check(stream, [input, matrix], [output], |[from, taps], [to]| {
            depthwise.run_dyn(stream, from, DeviceTaps::matrix(taps), to)
        });
        check(stream, [input, column, row], [output], |[from, column, row], [to]| {
            let taps = DeviceTaps::separable(column, row);
            depthwise.apply_dyn(stream, from, taps, to.element_type()).map(drop)
        });

        check(stream, [input], [output], |[from], [to]| {
            volume.run_dyn(stream, from.unsqueeze(0)?, to.unsqueeze(0)?)
        });
        check(stream, [input], [output], |[from], [to]| {
            volume.apply_dyn(stream, from.unsqueeze(0)?, to.element_type()).map(drop)
        });

        let (input, output): (Argument, Argument) =
            (("input", shape, &[U8]), ("output", shape, &[U8, I16]));
        check(stream, [input], [output], |[from], [to]| exact.run_dyn(stream, from, to));
        check(stream, [input], [output], |[from], [to]| {
            exact.apply_dyn(stream, from, to.element_type()).map(drop)
        });
    }
}

#[test]
fn products() {
    let (stream, gemm) = (&support::stream(), Gemm::new());
    let [a, b, bias, output] = ["a", "b", "bias", "output"].map(single);
    check(stream, [a, b], [output], |[a, b], [to]| gemm.run_dyn(stream, a, b, to));
    check(stream, [a, b, bias], [output], |[a, b, bias], [to]| {
        gemm.run_with_bias_dyn(stream, a, b, bias, to)
    });
    check(stream, [a, b, bias], [], |[a, b, bias], []| {
        gemm.apply_with_bias_dyn(stream, a, b, bias).map(drop)
    });
    check(stream, [("a", SQUARE, &FLOATS)], [], |[a], []| stream.matmul_dyn(a, a).map(drop));
}

#[test]
fn scatters_and_gathers() {
    let stream = &support::stream();
    let (scatter, nd, gather) = (Scatter::along(0), ScatterNd::new(), Gather::along(0));
    let (data, output) = (single("data"), single("output"));
    for rows in [2, 0] {
        let (shape, tuples) = (&[rows, 2][..], &[rows, 1][..]);
        let (indices, updates): (Argument, Argument) =
            (("indices", shape, &INDICES), ("updates", shape, &[F32]));
        check(stream, [data, indices, updates], [output], |[data, indices, updates], [to]| {
            scatter.run_dyn(stream, data, indices, updates, to)
        });
        check(stream, [indices, updates], [data], |[indices, updates], [to]| {
            scatter.run_in_place_dyn(stream, to, indices, updates)
        });
        check(stream, [data, indices, updates], [], |[data, indices, updates], []| {
            scatter.apply_dyn(stream, data, indices, updates).map(drop)
        });
        check(
            stream,
            [data, ("indices", tuples, &INDICES), updates],
            [output],
            |[data, indices, updates], [to]| nd.run_dyn(stream, data, indices, updates, to),
        );
        check(stream, [data, indices], [("output", shape, &[F32])], |[data, indices], [to]| {
            gather.run_dyn(stream, data, indices, to)
        });
    }
}

#[test]
fn groupings() {
    let stream = &support::stream();
    for shape in [&[2], &[0]] {
        check(stream, [("indices", shape, &INDICES)], [], |[indices], []| {
            Grouping::from_indices_dyn(stream, indices, 1).map(drop)
        });
    }
    check(stream, [("offsets", &[2], &INDICES)], [], |[offsets], []| {
        Grouping::from_offsets_dyn(stream, offsets, 0).map(drop)
    });
}

#[test]
fn operations_on_groups() {
    let stream = &support::stream();
    let groups =
        &Grouping::from_indices_dyn(stream, &tensor(stream, U8, &[1, 0], &[2]), 2).unwrap();
    let [input, table, weights, gradient, output] =
        ["input", "table", "weights", "gradient", "output"].map(single);
    let (sources, winners): (Argument, Argument) =
        (("sources", &[2], &INDICES), ("winners", SQUARE, &[I64]));
    let floats = |name| (name, SQUARE, &FLOATS[..]);

    let max = GroupReduce::new(Reduce::Max);
    check(
        stream,
        [input, sources, weights],
        [output, winners],
        |[rows, sources, weights], [to, winners]| {
            let input = DynGroupInput::gather(rows, sources).weighted(weights);
            max.run_with_winners_dyn(stream, groups, input, to, winners)
        },
    );
    check(stream, [input], [output], |[rows], [to]| max.run_dyn(stream, groups, rows, to));
    check(stream, [floats("input")], [], |[rows], []| {
        max.apply_dyn(stream, groups, DynGroupInput::new(rows).weighted(rows)).map(drop)
    });

    let softmax = GroupSoftmax::new();
    check(stream, [input], [output], |[rows], [to]| softmax.run_dyn(stream, groups, rows, to));
    check(stream, [floats("input")], [], |[rows], []| {
        softmax.apply_dyn(stream, groups, rows).map(drop)
    });
    check(stream, [output, gradient], [single("input_gradient")], |[output, gradient], [to]| {
        softmax.backward_dyn(stream, groups, output, gradient, to)
    });

    check(stream, [gradient, winners, weights], [output], |[gradient, winners, weights], [to]| {
        DynGroupGradient::of_winners(groups, gradient, winners)
            .weighted(weights)
            .to_rows(stream, to)
    });
    check(stream, [gradient], [output], |[gradient], [to]| {
        DynGroupGradient::of_mean(groups, gradient).to_table(stream, groups, to)
    });
    check(stream, [gradient, table, sources], [output], |[gradient, table, sources], [to]| {
        DynGroupGradient::of_sum(groups, gradient).to_weights(
            stream,
            DynGroupInput::gather(table, sources),
            to,
        )
    });
    check(stream, [floats("gradient")], [], |[gradient], []| {
        DynGroupGradient::of_sum(groups, gradient)
            .to_rows(stream, &mut stream.to_contiguous_dyn(gradient)?)
    });
}

#[test]
fn closures() {
    let stream = &support::stream();
    let inputs: [Argument; 2] = [("input 0", SQUARE, &[I16]), ("input 1", SQUARE, &[I16])];
    check(stream, inputs, [single("output 0")], |from, mut to| {
        magnitude.run_dyn(stream, &from, &mut to)
    });
    let sums: [Argument; 2] = [("output 0", &[], &[F32]), ("output 1", &[], &[F64])];
    check(stream, [single("input 0")], sums, |from, mut to| {
        moments.sum().run_dyn(stream, &from, &mut to)
    });

    let x = stream.zeros_dyn([2], I16).unwrap();
    for count in [0, 1, 3, 5] {
        let words =
            format!("`inputs` is of length {count}, but must be of length 2, with types i16, i16");
        assert_fails_with(magnitude.apply_dyn(stream, &vec![x.view(); count]), &words);
        assert_fails_with(magnitude.max().apply_dyn(stream, &vec![x.view(); count]), &words);
    }
    let words = "`outputs` is of length 0, but must be of length 1, with types f32";
    assert_fails_with(magnitude.run_dyn(stream, &[x.view(); 2], &mut []), words);
    assert_fails_with(magnitude.sum().run_dyn(stream, &[x.view(); 2], &mut []), words);
}
