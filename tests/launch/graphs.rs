//! A launch in a plan and in a graph.

use super::{accumulate, sum};
use crate::{runtime::assert_fails_with, support};

#[test]
fn a_plan_lists_the_launch_and_runs_nothing() {
    let stream = support::stream();
    let (input, mut output) =
        (stream.upload(&[1; 130], [130]).unwrap(), stream.zeros([130]).unwrap());
    let plan = stream.device().plan(|stream| sum(stream, &[input.view()], output.span())).unwrap();
    let [launch] = plan.launches() else { panic!("{plan:?}") };
    assert_eq!((launch.name(), launch.grid(), launch.threads()), ("selftest_sum", [3, 1, 1], 64));
    assert_eq!(
        launch.ptx().is_some_and(|ptx| ptx.contains(".entry selftest_sum(")),
        cfg!(feature = "ptx")
    );
    plan.load().unwrap();
    assert_eq!(stream.download(&output).unwrap(), [0; 130]);
}

#[test]
fn a_graph_replays_launches_between_operations_on_new_input() {
    let stream = support::stream();
    let (mut input, mut total) = (stream.upload(&[1, 2], [2]).unwrap(), stream.zeros([2]).unwrap());
    let capture = stream.device().capture(|stream| {
        let (flipped, mut sums) =
            (stream.to_contiguous(input.view().flip(0)?)?, stream.zeros([2])?);
        sum(stream, &[input.view(), flipped.view(), flipped.view()], sums.span())?;
        accumulate(stream, sums.view(), total.span())
    });
    let (graph, ()) = capture.unwrap();
    assert_eq!(stream.download(&total).unwrap(), [0, 0]);
    graph.replay(&stream, &mut total).unwrap();
    stream.upload_into(&[100, 0], &mut input).unwrap();
    drop(input);
    graph.replay(&stream.device().stream().unwrap(), &mut total).unwrap();
    assert_eq!(stream.download(&total).unwrap(), [105, 204]);
}

#[test]
fn a_replay_must_be_lent_what_is_written_or_updated_even_by_an_empty_grid() {
    let stream = support::stream();
    for len in [2, 0] {
        let [mut input, mut written, mut updated] =
            [len, 2, 2].map(|len| stream.zeros::<i32>([len]).unwrap());
        let capture = stream.device().capture(|stream| {
            sum(stream, &[], written.span())?;
            accumulate(stream, input.view(), updated.span())
        });
        let (graph, ()) = capture.unwrap();
        assert_fails_with(graph.replay(&stream, &mut written), "missing a view");
        assert_fails_with(graph.replay(&stream, &mut updated), "missing a view");
        if len > 0 {
            assert_fails_with(
                graph.replay(&stream, (&mut input, &mut written, &mut updated)),
                "not written",
            );
        }
        graph.replay(&stream, (&mut written, &mut updated)).unwrap();
    }
}
