//! The backward passes against serial loops.

use super::{
    cases::{Case, for_cases},
    input::{Input, Weigh, floats, inexact, random_operand},
    reference::{assert_close, softmax_gradient},
};
use crate::scatter::operand::Operand;
use fastrand::Rng;
use selvedge::{Float, GroupGradient, GroupSoftmax, Grouping, Reduce};

pub fn check_gradients<T: Float + Weigh>(case: &Case, reduce: Reduce, rng: &mut Rng) {
    let Case { stream, grouping, groups, dense, .. } = case;
    let input =
        Input::random::<T, i32>(case, (rng.u8(..3) > 0, rng.u8(..4) > 0), rng, inexact::<T>);
    let messages = input.messages(case);
    let shape = case.shape(grouping.groups());
    let gradient = random_operand(case, &shape, rng, inexact::<T>);
    let expected = messages.gradients(groups, reduce, &floats(T::TYPE, &gradient.values()));
    let winners = messages.reduce(groups, reduce).1.into_iter().map(|row| row as u64);
    let winners = Operand::holding(stream, &shape, *dense, rng, winners);

    let mut parents = (gradient.upload::<T>(stream), winners.upload::<i64>(stream));
    let (gradient, winners) = (gradient.view(&mut parents.0), winners.view(&mut parents.1));
    let mut weights = input.weights.as_ref().map(|own| (own, own.upload::<T>(stream)));
    let mut backward = match reduce {
        Reduce::Add => GroupGradient::of_sum(grouping, gradient),
        Reduce::Mean => GroupGradient::of_mean(grouping, gradient),
        _ => GroupGradient::of_winners(grouping, gradient, winners),
    };
    if let Some((weights, parent)) = &mut weights {
        backward = backward.weighted(weights.view(parent));
    }

    let about = |what| format!("{what} of the {reduce} of {input} by {case}");
    let got = case
        .poisoned(grouping.rows(), rng)
        .written::<T>(stream, |output| backward.to_rows(stream, output).unwrap());
    assert_close(T::TYPE, &got, &expected.rows, &about("to_rows"));
    if let Some(sources) = &input.sources {
        let (mut parent, len) = (sources.upload::<i32>(stream), input.table_len());
        let by_source =
            Grouping::from_indices_ignoring(stream, sources.view(&mut parent), len, len as i64);
        let got = case.poisoned(len, rng).written::<T>(stream, |output| {
            backward.to_table(stream, &by_source.unwrap(), output).unwrap();
        });
        assert_close(T::TYPE, &got, &expected.table, &about("to_table"));
    }
    if let Some(weights) = &input.weights {
        let output = Operand::poisoned(stream, weights.shape(), *dense, rng);
        let got = input.on_device::<T, i32, _>(case, |input| {
            output
                .written::<T>(stream, |output| backward.to_weights(stream, input, output).unwrap())
        });
        assert_close(T::TYPE, &got, &expected.weights, &about("to_weights"));
    }
}

#[test]
fn the_gradients_of_reductions_match_a_serial_loop() {
    for_cases(4 * 3, |kind, case, rng| {
        let reduce = [Reduce::Add, Reduce::Mean, Reduce::Max][kind / 4];
        with_floats!(kind, check_gradients(case, reduce, rng));
    });
}

pub fn check_softmax_gradient<T: Float>(case: &Case, rng: &mut Rng) {
    let Case { stream, grouping, .. } = case;
    // The formula holds for any output, and one that sums to 1 would hide a term that is left out.
    let operands =
        [(); 2].map(|()| random_operand(case, &case.shape(grouping.rows()), rng, inexact::<T>));
    let [output, gradient] = operands.each_ref().map(|own| floats(T::TYPE, &own.values()));
    let expected = softmax_gradient(&case.groups, case.columns(), &output, &gradient);

    let [mut output, mut gradient] = operands.each_ref().map(|own| own.upload::<T>(stream));
    let (output, gradient) = (operands[0].view(&mut output), operands[1].view(&mut gradient));
    let got = case.poisoned(grouping.rows(), rng).written::<T>(stream, |result| {
        GroupSoftmax::new().backward(stream, grouping, output, gradient, result).unwrap();
    });
    assert_close(T::TYPE, &got, &expected, &format!("softmax's gradient in {} by {case}", T::TYPE));
}

#[test]
fn the_gradient_of_softmax_matches_a_serial_loop() {
    for_cases(4, |kind, case, rng| with_floats!(kind, check_softmax_gradient(case, rng)));
}
