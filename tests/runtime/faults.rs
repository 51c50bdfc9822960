//! Where the error of a bad index surfaces, and what it makes faulty.

use crate::support;
use selvedge::{Error, Gather, Gemm, Reduce, Result, Scatter, Stream, Tensor, TensorSpan};
use std::fmt::Debug;

/// Adds 1 at `index` of a span of rank 1, and does not wait.
struct Adder {
    indices: Tensor<i64>,
    ones: Tensor<i32>,
}

impl Adder {
    fn at(stream: &Stream, index: i64) -> Self {
        Self {
            indices: stream.upload(&[index], [1]).unwrap(),
            ones: stream.upload(&[1], [1]).unwrap(),
        }
    }

    fn run(&self, stream: &Stream, data: TensorSpan<'_, i32>) -> Result<()> {
        Scatter::along(0).reduce(Reduce::Add).run_in_place(stream, data, &self.indices, &self.ones)
    }
}

#[track_caller]
fn assert_bad_index<T: Debug>(outcome: Result<T>, expected: i64) {
    assert!(matches!(outcome, Err(Error::Index { index, .. }) if index == expected), "{outcome:?}");
}

fn two_streams() -> (Stream, Stream) {
    let device = support::device();
    (device.stream().unwrap(), device.stream().unwrap())
}

#[test]
fn a_stream_reports_once_but_the_output_fails_until_it_is_cleared() {
    let (stream, other) = two_streams();
    let mut data = stream.zeros([4]).unwrap();
    Adder::at(&stream, i64::MIN + 5).run(&stream, data.span()).unwrap();
    other.synchronize().unwrap();
    assert_bad_index(stream.synchronize(), i64::MIN + 5);
    stream.synchronize().unwrap();

    Adder::at(&stream, 1).run(&stream, data.span()).unwrap();
    for stream in [&stream, &other, &other] {
        assert_bad_index(stream.download(&data), i64::MIN + 5);
        let transfer = stream.download_async(&data, stream.device().pinned(4).unwrap());
        assert_bad_index(transfer.unwrap().wait(), i64::MIN + 5);
        stream.synchronize().unwrap();
    }
    other.clear_fault(&mut data).unwrap();
    assert_eq!(stream.download(&data).unwrap(), [0, 1, 0, 0]);
}

#[test]
fn any_download_on_the_stream_reports_it() {
    let stream = support::stream();
    let [mut data, bystander] = [0; 2].map(|_| stream.zeros([2]).unwrap());
    Adder::at(&stream, 2).run(&stream, data.span()).unwrap();
    assert_bad_index(stream.download(&bystander), 2);
    assert_eq!(stream.download(&bystander).unwrap(), [0, 0]);
}

#[test]
fn it_flows_to_results_and_streams_and_no_further() {
    let (stream, other) = two_streams();
    let (good, bad) = (Adder::at(&stream, 0), Adder::at(&stream, 9));
    let [mut before, mut faulty, mut after] = [0; 3].map(|_| stream.zeros([4]).unwrap());
    good.run(&stream, before.span()).unwrap();
    bad.run(&stream, faulty.span()).unwrap();
    good.run(&stream, after.span()).unwrap();

    let floats: Tensor<f32> = other.cast(&faulty).unwrap();
    let square = floats.view().reshape([2, 2]).unwrap();
    let product = Gemm::new().apply(&other, square, square).unwrap();
    drop((faulty, floats));
    assert_bad_index(other.synchronize(), 9);
    for tensor in [&before, &after] {
        assert_eq!(other.download(tensor).unwrap(), [1, 0, 0, 0]);
    }
    drop(stream);
    assert_bad_index(other.download(product.view().transpose(0, 1).unwrap()), 9);
}

#[test]
fn only_the_view_written_is_faulty_and_only_until_all_of_it_is_overwritten() {
    let stream = support::stream();
    let bad = Adder::at(&stream, -7);
    for axis in 0..2 {
        let mut data = stream.zeros([3, 3]).unwrap();
        bad.run(&stream, data.span().select(axis, 1).unwrap()).unwrap();
        assert_bad_index(stream.synchronize(), -7);
        assert_eq!(stream.download(data.view().select(axis, 2).unwrap()).unwrap(), [0; 3]);
        stream.fill(5, data.span().select(axis, 0).unwrap()).unwrap();
        stream.fill(5, data.span().narrow(1 - axis, 1..).unwrap()).unwrap();
        assert_bad_index(stream.download(&data), -7);
        stream.fill(5, data.span().narrow(axis, 1..).unwrap()).unwrap();
        assert_eq!(stream.download(&data).unwrap(), [5; 9]);
    }

    let mut data = stream.zeros([3]).unwrap();
    bad.run(&stream, data.span()).unwrap();
    for at in [1, 0, 2] {
        assert_bad_index(stream.download(&data), -7);
        stream.upload_into(&[at as i32], data.span().select(0, at).unwrap()).unwrap();
    }
    assert_eq!(stream.download(&data).unwrap(), [0, 1, 2]);
}

#[test]
fn of_many_bad_indices_the_one_reported_is_at_the_position_reported() {
    support::for_seeds(6, |stream, rng| {
        let len = if cfg!(cuda) { 1 << 20 } else { 3000 };
        let indices: Vec<_> =
            (0..len).map(|_| rng.i64(..) | 1 << 40).map(|index| index & !(1 << 41)).collect();
        let on_device = stream.upload(&indices, [len]).unwrap();
        let mut output =
            Gather::along(0).apply(stream, &stream.zeros::<u8>([4]).unwrap(), &on_device).unwrap();
        let Err(Error::Index { index, position, .. }) = stream.synchronize() else { panic!() };
        assert_eq!(index, indices[position[0]]);
        // What was skipped must not show what the memory held before.
        stream.clear_fault(&mut output).unwrap();
        assert!(stream.download(&output).unwrap().iter().all(|&element| element == 0));
    });
}

#[test]
fn each_replay_has_its_own_verdict() {
    let (stream, other) = two_streams();
    let (mut adder, good) = (Adder::at(&stream, 0), Adder::at(&stream, 1));
    let [mut data, mut unrelated] = [0; 2].map(|_| stream.zeros([2]).unwrap());
    let graph = stream.device().capture(|stream| {
        stream.fill(0, &mut data)?;
        // More checks than one launch moves.
        (0..40).try_for_each(|_| good.run(stream, unrelated.span()))?;
        adder.run(stream, data.span())
    });
    let (graph, ()) = graph.unwrap();
    let results = [0, 5, 1, 6, 0].map(|index| {
        stream.fill(index, &mut adder.indices).unwrap();
        graph.replay(&stream, (&mut data, &mut unrelated)).unwrap();
        (index, stream.to_contiguous(&data).unwrap())
    });
    assert_bad_index(stream.synchronize(), 5);
    for (index, result) in results {
        match index {
            0 | 1 => assert_eq!(other.download(&result).unwrap(), [1 - index as i32, index as i32]),
            _ => assert_bad_index(other.download(&result), index),
        }
    }
    assert_eq!(other.download(&unrelated).unwrap(), [0, 200]);
}

#[test]
fn a_graphs_scratch_does_not_keep_a_fault() {
    let stream = support::stream();
    let mut indices = stream.zeros::<i32>([3000]).unwrap();
    let updates = stream.upload(&[0.5f32; 3000], [3000]).unwrap();
    let (data, mut output) = (stream.zeros([20_000]).unwrap(), stream.zeros([20_000]).unwrap());
    let mean = Scatter::along(0).reduce(Reduce::Mean).deterministic(true);
    let graph =
        stream.device().capture(|stream| mean.run(stream, &data, &indices, &updates, &mut output));
    let (graph, ()) = graph.unwrap();
    stream.fill(20_000, &mut indices).unwrap();
    graph.replay(&stream, &mut output).unwrap();
    assert_bad_index(stream.download(&output), 20_000);
    stream.fill(1, &mut indices).unwrap();
    graph.replay(&stream, &mut output).unwrap();
    assert_eq!(stream.download(&output).unwrap()[..2], [0.0, 1500.0 / 3001.0]);
}

#[test]
fn it_flows_through_a_graph_that_checks_nothing() {
    let stream = support::stream();
    let [mut input, mut output] = [0; 2].map(|_| stream.zeros([2]).unwrap());
    let graph =
        stream.device().capture(|stream| stream.copy(&stream.to_contiguous(&input)?, &mut output));
    let (graph, ()) = graph.unwrap();
    Adder::at(&stream, 2).run(&stream, input.span()).unwrap();
    assert_bad_index(stream.synchronize(), 2);
    graph.replay(&stream, &mut output).unwrap();
    stream.fill(3, &mut input).unwrap();
    assert_bad_index(stream.synchronize(), 2);
    assert_bad_index(stream.download(&output), 2);
    graph.replay(&stream, &mut output).unwrap();
    assert_eq!(stream.download(&output).unwrap(), [3, 3]);
}

#[test]
fn one_bad_call_is_remembered_through_a_long_loop_with_no_wait() {
    let stream = support::stream();
    let (good, bad) = (Adder::at(&stream, 0), Adder::at(&stream, 3));
    let [mut clean, mut faulty] = [0; 2].map(|_| stream.zeros([2]).unwrap());
    for round in 0..400 {
        good.run(&stream, clean.span()).unwrap();
        (if round == 70 { &bad } else { &good }).run(&stream, faulty.span()).unwrap();
    }
    assert_bad_index(stream.synchronize(), 3);
    assert_bad_index(stream.download(&faulty), 3);
    assert_eq!(stream.download(&clean).unwrap(), [400, 0]);
}

#[test]
fn a_pitched_tensor_is_good_once_each_row_is_overwritten() {
    let stream = support::stream();
    let bad = stream.upload(&[9], [1, 1]).unwrap();
    for order in [[0, 1, 2], [2, 0, 1]] {
        let mut data = stream.zeros_pitched::<i32>([3, 2], 0).unwrap();
        Scatter::along(0).run_in_place(&stream, &mut data, &bad, &bad).unwrap();
        for row in order {
            assert_bad_index(stream.download(&data), 9);
            stream.fill(5, data.span().select(0, row).unwrap()).unwrap();
        }
        assert_eq!(stream.download(&data).unwrap(), [5; 6]);
    }
}

#[test]
fn among_hundreds_of_rows_or_columns_in_flight_only_the_bad_ones_are_faulty() {
    const LINES: usize = 600;
    let (stream, other) = two_streams();
    let (good, bad) = (Adder::at(&stream, 1), Adder::at(&stream, 5));
    let is_bad = |line: usize| line % 257 == 100;
    for (axis, shape) in [(0, [LINES, 2]), (1, [2, LINES])] {
        let mut data = stream.zeros(shape).unwrap();
        support::keep_busy(&stream);
        for line in 0..LINES {
            let adder = if is_bad(line) { &bad } else { &good };
            adder.run(&stream, data.span().select(axis, line).unwrap()).unwrap();
        }
        for line in 0..LINES {
            match other.download(data.view().select(axis, line).unwrap()) {
                outcome if is_bad(line) => assert_bad_index(outcome, 5),
                outcome => assert_eq!(outcome.unwrap(), [0, 1]),
            }
        }
        assert_bad_index(stream.synchronize(), 5);
    }
}
