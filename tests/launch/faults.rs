//! A bad index of a scatter is carried through a user's kernel.

use super::{accumulate, sum};
use crate::support;
use selvedge::{Error, Result, Scatter, Stream, Tensor};
use std::fmt::Debug;

/// The result of a scatter with the index 9, whose stream has not been waited for.
fn faulty(stream: &Stream) -> Tensor<i32> {
    let data = stream.upload(&[1, 2], [2]).unwrap();
    let indices = stream.upload(&[0, 9], [2]).unwrap();
    Scatter::along(0).apply(stream, &data, &indices, &data).unwrap()
}

#[track_caller]
fn assert_bad_index(outcome: Result<impl Debug>) {
    assert!(matches!(outcome, Err(Error::Index { index: 9, .. })), "{outcome:?}");
}

#[test]
fn a_faulty_input_makes_the_outputs_faulty_on_any_stream() {
    let stream = support::stream();
    let other = stream.device().stream().unwrap();
    let [clean, mut written, mut updated] = [(); 3].map(|()| stream.upload(&[5, 6], [2]).unwrap());
    let input = faulty(&stream);
    let mut inputs = [clean.view(); 9];
    inputs[8] = input.view();
    sum(&other, &inputs, written.span()).unwrap();
    accumulate(&other, input.view(), updated.span()).unwrap();
    assert_bad_index(other.synchronize());
    assert_bad_index(other.download(&written));
    assert_bad_index(other.download(&updated));
    assert_eq!(other.download(&clean).unwrap(), [5, 6]);
}

#[test]
fn writes_clears_a_fault_but_updates_and_an_empty_grid_keep_it() {
    let stream = support::stream();
    let (clean, empty) = (stream.upload(&[5, 6], [2]).unwrap(), stream.zeros([0]).unwrap());
    let mut output = faulty(&stream);
    assert_bad_index(stream.synchronize());
    for input in [&empty, &clean] {
        accumulate(&stream, input.view(), output.span()).unwrap();
        assert_bad_index(stream.download(&output));
    }
    sum(&stream, &[clean.view()], output.span()).unwrap();
    assert_eq!(stream.download(&output).unwrap(), [5, 6]);
}

#[test]
fn each_replay_carries_the_fault_that_its_input_has_then() {
    let stream = support::stream();
    let mut output = stream.zeros([2]).unwrap();
    let mut input = faulty(&stream);
    assert_bad_index(stream.synchronize());
    let (graph, ()) =
        stream.device().capture(|stream| sum(stream, &[input.view()], output.span())).unwrap();
    graph.replay(&stream, &mut output).unwrap();
    assert_bad_index(stream.download(&output));
    stream.fill(3, &mut input).unwrap();
    graph.replay(&stream, &mut output).unwrap();
    assert_eq!(stream.download(&output).unwrap(), [3, 3]);
}
