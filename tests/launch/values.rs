//! What a launch computes.

use super::{accumulate, covering, sum, sum_with};
use crate::support;
use selvedge::{ForeignTensor, Tensor};
use selvedge_test_kernels::{selftest_sum_on_hopper, sum::MAX_INPUTS};

#[test]
fn any_number_of_views_reach_the_kernel_at_their_own_offsets() {
    let mut counts = (0..=MAX_INPUTS).cycle();
    support::for_seeds(20, |stream, rng| {
        let (count, len) = (counts.next().unwrap(), rng.usize(1..200));
        let rows = Vec::from_iter(
            (0..count).map(|_| Vec::from_iter((0..len + 3).map(|_| rng.i32(-99..99)))),
        );
        // Separate tensors, so that no view lies within the bounds of another.
        let tensors = Vec::from_iter(rows.iter().map(|row| stream.upload(row, [len + 3]).unwrap()));
        let inputs = Vec::from_iter(tensors.iter().map(|row| row.view().narrow(0, 3..).unwrap()));
        let mut output = stream.upload(&vec![-1; len + 2], [len + 2]).unwrap();
        sum(stream, &inputs, output.span().narrow(0, 1..=len).unwrap()).unwrap();
        let sums = (3..len + 3).map(|at| rows.iter().map(|row| row[at]).sum());
        assert_eq!(
            stream.download(&output).unwrap(),
            Vec::from_iter([-1].into_iter().chain(sums).chain([-1]))
        );
    });
}

#[test]
fn the_halves_of_a_split_tensor_can_be_an_input_and_an_output() {
    let stream = support::stream();
    let mut both = stream.upload(&[1, 2, 3, 10, 20, 30], [6]).unwrap();
    let (input, total) = both.span().split_at(0, 3).unwrap();
    accumulate(&stream, input.view(), total).unwrap();
    assert_eq!(stream.download(&both).unwrap(), [1, 2, 3, 11, 22, 33]);
}

#[test]
fn foreign_memory_can_be_declared() {
    let stream = support::stream();
    let [input, theirs] = [[1, 2], [10, 20]].map(|values| stream.upload(&values, [2]).unwrap());
    // SAFETY: the upload has finished, `theirs` outlives the work, and all of it is on one stream.
    let mut foreign =
        unsafe { ForeignTensor::new(stream.device(), theirs.device_pointer(), [2], [1]) }.unwrap();
    accumulate(&stream, input.view(), foreign.span().unwrap()).unwrap();
    assert_eq!(stream.download(&foreign).unwrap(), [11, 22]);
}

#[test]
fn an_empty_grid_runs_nothing() {
    let stream = support::stream();
    let [empty, mut also_empty]: [Tensor<i32>; 2] = [(); 2].map(|()| stream.zeros([0]).unwrap());
    let mut total = stream.upload(&[5], [1]).unwrap();
    sum(&stream, &[empty.view()], also_empty.span()).unwrap();
    accumulate(&stream, empty.view(), total.span()).unwrap();
    assert_eq!(stream.download(&total).unwrap(), [5]);
    let plan = stream.device().plan(|stream| accumulate(stream, empty.view(), total.span()));
    assert!(plan.unwrap().launches().is_empty());
}

#[test]
fn a_kernel_for_a_later_card_runs_just_where_it_can() {
    let stream = support::stream();
    let (input, mut output) = (stream.upload(&[3], [1]).unwrap(), stream.zeros([1]).unwrap());
    let launch = stream.launch(&selftest_sum_on_hopper);
    let ran = sum_with(launch, covering(1), &[input.view(); 2], output.span()).is_ok();
    assert_eq!(ran, stream.device().info().compute_capability() >= (9, 0));
    assert_eq!(stream.download(&output).unwrap(), [if ran { 6 } else { 0 }]);
}
