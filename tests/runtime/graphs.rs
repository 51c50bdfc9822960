//! Capture and replay.

use super::{assert_fails_with, doubler};
use crate::support;
use selvedge::{Border, Convolution, Error, FillBorder, Gemm, Scatter};
use std::{panic, thread};

#[test]
fn a_graph_keeps_its_memory_and_sees_new_input() {
    let stream = support::stream();
    let mut input = stream.zeros::<u8>([2, 3]).unwrap();
    let mut output = stream.upload(&[-1i16; 6], [3, 2]).unwrap();
    let mut marker = stream.zeros::<f32>([2]).unwrap();
    let capture = stream.device().capture(|stream| {
        let doubled = doubler().apply::<u8>(stream, &input)?;
        doubler().run(stream, doubled.view().transpose(0, 1)?, &mut output)?;
        stream.fill(1.5, &mut marker)
    });
    let (graph, ()) = capture.unwrap();
    assert_eq!(stream.download(&output).unwrap(), [-1; 6]);

    for step in 1..4 {
        stream.upload_into(&[0, 1, 2, 3, 4, 5].map(|x| x * step), &mut input).unwrap();
        graph.replay(&stream, (&mut marker, &mut output)).unwrap();
        let expected = [0, 3, 1, 4, 2, 5].map(|x| 4 * x * i16::from(step));
        assert_eq!(stream.download(&output).unwrap(), expected);
    }
    assert_eq!(stream.download(&marker).unwrap(), [1.5; 2]);

    drop((input, marker));
    let _successors: Vec<_> = (0..8).map(|_| stream.zeros::<u8>([2, 3]).unwrap()).collect();
    stream.fill(0, &mut output).unwrap();
    graph.replay(&stream, &mut output).unwrap();
    assert_eq!(stream.download(&output).unwrap(), [0, 36, 12, 48, 24, 60]);
}

#[test]
fn a_replay_needs_just_what_it_writes() {
    let stream = support::stream();
    let [mut input, mut output, mut other] =
        [1u8, 2, 3].map(|x| stream.upload(&[x; 4], [2, 2]).unwrap());
    let capture = |stream: &_| {
        selvedge::Stream::copy(stream, input.view().select(0, 0)?, output.span().select(1, 0)?)
    };
    let (graph, ()) = stream.device().capture(capture).unwrap();

    assert_fails_with(graph.replay(&stream, ()), "missing a view");
    assert_fails_with(graph.replay(&stream, output.span().select(1, 1).unwrap()), "missing a view");
    assert_fails_with(graph.replay(&stream, output.span().select(0, 0).unwrap()), "missing a view");
    assert_fails_with(graph.replay(&stream, &mut other), "not written");
    assert_fails_with(graph.replay(&stream, vec![&mut output, &mut input]), "not written");
    assert_eq!(stream.download(&output).unwrap(), [2; 4]);

    graph.replay(&stream, output.span().select(1, 0).unwrap()).unwrap();
    assert_eq!(stream.download(&output).unwrap(), [1, 2, 1, 2]);
}

#[test]
fn products_replay_into_a_tensor_made_by_the_capture() {
    // One size for the kernel of small matrices, and one for cuBLAS.
    for side in [4, 70] {
        let stream = support::stream();
        let mut input = stream.zeros::<f32>([3, side, side]).unwrap();
        let capture = stream.device().capture(|stream| {
            let mut cubes = stream.zeros_pitched(input.shape(), -2)?;
            Gemm::new().run(stream, &stream.matmul(&input, &input)?, &input, &mut cubes)?;
            Ok(cubes)
        });
        let (graph, mut cubes) = capture.unwrap();
        for value in [1.0, 2.0] {
            stream.fill(value, &mut input).unwrap();
            graph.replay(&stream.device().stream().unwrap(), &mut cubes).unwrap();
            let expected = value * value * value * (side * side) as f32;
            assert_eq!(stream.download(&cubes).unwrap(), vec![expected; input.len()]);
        }
        assert_fails_with(graph.replay(&stream, ()), "missing a view");
    }
}

#[test]
fn an_output_that_is_left_unchanged_is_still_an_output() {
    let stream = support::stream();
    let (input, none) = (stream.zeros::<u8>([2, 2]).unwrap(), stream.zeros::<i32>([0, 2]).unwrap());
    let [mut filtered, mut filled, mut scattered] =
        [0; 3].map(|_| stream.upload(&[7u8; 4], [2, 2]).unwrap());
    let capture = stream.device().capture(|stream| {
        Convolution::new([[1; 3]; 3])?.border(Border::Undefined).run(
            stream,
            &input,
            &mut filtered,
        )?;
        let fill = FillBorder::new([1, 0], [0, 0], Border::Undefined);
        fill.run_in_place(stream, &mut filled, [1..2, 0..2])?;
        Scatter::along(0).run_in_place(stream, &mut scattered, &none, input.view().narrow(0, ..0)?)
    });
    let (graph, ()) = capture.unwrap();
    graph.replay(&stream, (&mut filtered, &mut filled, &mut scattered.span())).unwrap();
    for output in [filtered, filled, scattered] {
        assert_eq!(stream.download(&output).unwrap(), [7; 4]);
    }
}

#[test]
fn two_graphs_share_a_dropped_tensor() {
    let device = support::device();
    let stream = device.stream().unwrap();
    let [mut between, mut output] = [0; 2].map(|_| stream.zeros::<u8>([2]).unwrap());
    let (first, ()) = device.capture(|stream| stream.fill(7, &mut between)).unwrap();
    let (second, ()) = device.capture(|stream| stream.copy(&between, &mut output)).unwrap();
    drop(between);
    first.replay(&stream, ()).unwrap();
    second.replay(&device.stream().unwrap(), &mut output).unwrap();
    assert_eq!(stream.download(&output).unwrap(), [7; 2]);
}

#[test]
fn a_capture_that_fails_or_panics_leaves_the_device_working() {
    let device = support::device();
    let stream = device.stream().unwrap();
    let mut tensor = stream.zeros::<u8>([2]).unwrap();
    let failed = device.capture(|stream| {
        stream.fill(1, &mut tensor)?;
        stream.zeros::<u8>([1; 9]).map(drop)
    });
    assert!(matches!(failed, Err(Error::Shape { .. })));
    let panics = || {
        device.capture::<()>(|stream| {
            stream.fill(2, &mut tensor)?;
            panic::resume_unwind(Box::new(()))
        })
    };
    assert!(panic::catch_unwind(panic::AssertUnwindSafe(panics)).is_err());
    device.capture(|_| Ok(())).unwrap().0.replay(&stream, ()).unwrap();
    assert_eq!(stream.download(&tensor).unwrap(), [0; 2]);
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn another_library_may_synchronise_the_device_during_a_capture() {
    if !support::is_own_process(&[]) {
        return;
    }
    let (stream, theirs) = (support::stream(), cudarc::driver::CudaContext::new(0).unwrap());
    let mut tensor = stream.zeros::<u8>([2]).unwrap();
    let graph = stream.device().capture(|stream| {
        stream.fill(1, &mut tensor)?;
        theirs.synchronize().unwrap();
        Ok(())
    });
    graph.unwrap().0.replay(&stream, &mut tensor).unwrap();
    assert_eq!(stream.download(&tensor).unwrap(), [1; 2]);
}

#[test]
fn a_replay_never_sees_half_of_another_threads_write() {
    let len = if cfg!(cuda) { 16 << 20 } else { 64 };
    let device = support::device();
    let stream = device.stream().unwrap();
    let [mut input, mut output] = [0; 2].map(|_| stream.zeros::<u8>([2, len]).unwrap());
    let graph = device.capture(|stream| {
        (0..2).try_for_each(|row| {
            stream.copy(input.view().select(0, row)?, output.span().select(0, row)?)
        })
    });
    let (graph, ()) = graph.unwrap();
    thread::scope(|scope| {
        let writer = device.stream().unwrap();
        scope.spawn(move || {
            for value in 1..=200 {
                writer.fill(value, &mut input).and_then(|()| writer.synchronize()).unwrap();
            }
        });
        for _ in 0..100 {
            graph.replay(&stream, &mut output).unwrap();
            let ends = stream.download(output.view().select(1, len - 1).unwrap()).unwrap();
            assert_eq!(ends[0], ends[1]);
        }
    });
}
