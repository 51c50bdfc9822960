//! Reductions, winners and softmax against serial loops.

use super::{
    REDUCTIONS,
    cases::{Case, for_cases},
    input::{Input, Weigh, floats, random_operand},
    reference::{assert_close, is_same, softmax},
};
use crate::scatter::{
    operand::with_types,
    reference::{float_bits, sample},
};
use fastrand::Rng;
use selvedge::{Float, GroupReduce, GroupSoftmax, IndexElement, Reduce};

pub fn check_reduce<T: Weigh, I: IndexElement>(
    case: &Case,
    reduce: Reduce,
    with_winners: bool,
    rng: &mut Rng,
) {
    let Case { stream, grouping, .. } = case;
    // A small stock of values makes ties.
    let stock: Vec<_> =
        (0..rng.choice([3, 20, 500]).unwrap()).map(|_| sample(T::TYPE, reduce, rng)).collect();
    let value = |rng: &mut Rng| stock[rng.usize(..stock.len())];
    let input = Input::random::<T, I>(case, (rng.bool(), rng.bool()), rng, value);
    let (expected, expected_winners) = input.messages(case).reduce(&case.groups, reduce);

    let about = format!("{reduce} of {input} by {case}");
    let [output, winners] = [(); 2].map(|()| case.poisoned(grouping.groups(), rng));
    let operation = GroupReduce::new(reduce);
    let got = input.on_device::<T, I, _>(case, |input| {
        output.written::<T>(stream, |output| {
            if !with_winners {
                return operation.run(stream, grouping, input, output).unwrap();
            }
            let got = winners.written::<i64>(stream, |winners| {
                operation.run_with_winners(stream, grouping, input, output, winners).unwrap();
            });
            for (at, (&got, &expected)) in got.iter().zip(&expected_winners).enumerate() {
                assert_eq!(got as i64, expected, "{about}: winner {at}");
            }
        })
    });
    for (at, (&got, &expected)) in got.iter().zip(&expected).enumerate() {
        let same = is_same(T::TYPE, got, expected);
        assert!(same, "{about}: element {at} is {got:#x}, not {expected:#x}");
    }
}

#[test]
fn reductions_match_a_serial_loop() {
    for_cases(12 * 4, |kind, case, rng| {
        with_types!(kind, check_reduce(case, REDUCTIONS[kind / 12], false, rng));
    });
}

#[test]
fn the_winner_is_the_first_row_that_equals_the_result() {
    for_cases(12 * 2, |kind, case, rng| {
        with_types!(kind, check_reduce(case, [Reduce::Max, Reduce::Min][kind / 12], true, rng));
    });
}

pub fn check_softmax<T: Float>(case: &Case, rng: &mut Rng) {
    let Case { stream, grouping, .. } = case;
    // Far from zero, `exp` fails unless the maximum is taken out first.
    let (centre, masked) = (rng.choice([0.0, 1000.0, -1000.0]).unwrap(), rng.bool());
    let input = random_operand(case, &case.shape(grouping.rows()), rng, |rng| {
        let is_masked = masked && rng.u8(..3) == 0;
        float_bits(T::TYPE, if is_masked { f64::NEG_INFINITY } else { centre + 12.0 * rng.f64() })
    });
    let expected = softmax(&case.groups, case.columns(), &floats(T::TYPE, &input.values()));
    let mut parent = input.upload::<T>(stream);
    let got = case.poisoned(grouping.rows(), rng).written::<T>(stream, |output| {
        GroupSoftmax::new().run(stream, grouping, input.view(&mut parent), output).unwrap();
    });
    assert_close(T::TYPE, &got, &expected, &format!("softmax of {} by {case}", T::TYPE));
}

#[test]
fn softmax_matches_a_serial_loop() {
    for_cases(4, |kind, case, rng| with_floats!(kind, check_softmax(case, rng)));
}
