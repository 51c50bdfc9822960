//! Order between streams, on a device where it can go wrong. Each test keeps one stream busy, so
//! that work on another would overtake it if nothing held that back.

use crate::support;
use selvedge::{Stream, Tensor};
use std::time::Duration;

const LEN: usize = 1000;

/// Gives the stream some milliseconds of work on a GPU.
fn keep_busy(stream: &Stream) {
    let mut ballast =
        stream.zeros::<u8>([if cfg!(feature = "cuda") { 512 << 20 } else { 1 }]).unwrap();
    for _ in 0..50 {
        stream.fill(0, &mut ballast).unwrap();
    }
}

fn setting() -> (Stream, Stream, Tensor<u8>) {
    let device = support::device();
    let (busy, idle) = (device.stream().unwrap(), device.stream().unwrap());
    let ones = busy.upload(&[1; LEN], [LEN]).unwrap();
    (busy, idle, ones)
}

#[test]
fn a_read_follows_another_streams_write() {
    let (busy, idle, mut tensor) = setting();
    keep_busy(&busy);
    busy.fill(2, &mut tensor).unwrap();
    assert_eq!(idle.download(&tensor).unwrap(), [2; LEN]);
}

#[test]
fn a_write_follows_another_streams_read_and_write() {
    let (busy, idle, mut tensor) = setting();
    let mut copy = busy.zeros([LEN]).unwrap();
    keep_busy(&busy);
    busy.copy(&tensor, &mut copy).unwrap();
    idle.fill(2, &mut tensor).unwrap();
    assert_eq!(busy.download(&copy).unwrap(), [1; LEN]);

    keep_busy(&busy);
    busy.fill(3, &mut tensor).unwrap();
    idle.fill(4, &mut tensor).unwrap();
    assert_eq!(busy.download(&tensor).unwrap(), [4; LEN]);
}

#[test]
fn a_tensor_may_be_dropped_while_another_stream_reads_it() {
    let (idle, busy, tensor) = setting();
    let mut copy = busy.zeros([LEN]).unwrap();
    keep_busy(&busy);
    busy.copy(&tensor, &mut copy).unwrap();
    drop(tensor);
    let _successors: Vec<_> = (0..16).map(|_| idle.zeros::<u8>([LEN]).unwrap()).collect();
    assert_eq!(busy.download(&copy).unwrap(), [1; LEN]);
}

#[test]
fn a_replay_follows_the_write_of_its_input_and_precedes_the_next() {
    let (busy, idle, mut input) = setting();
    let mut output = idle.zeros([LEN]).unwrap();
    let (graph, ()) = idle.device().capture(|stream| stream.copy(&input, &mut output)).unwrap();
    keep_busy(&busy);
    busy.fill(2, &mut input).unwrap();
    graph.replay(&idle, &mut output).unwrap();
    assert_eq!(idle.download(&output).unwrap(), [2; LEN]);

    busy.fill(3, &mut input).unwrap();
    keep_busy(&busy);
    graph.replay(&busy, &mut output).unwrap();
    idle.fill(4, &mut input).unwrap();
    drop(graph);
    assert_eq!(idle.download(&output).unwrap(), [3; LEN]);
}

#[test]
fn events_order_and_time_work() {
    let (busy, idle, _) = setting();
    let start = busy.record().unwrap();
    keep_busy(&busy);
    let end = busy.record().unwrap();
    idle.wait(&end).unwrap();
    idle.synchronize().unwrap();
    assert!(end.is_finished().unwrap());
    assert!(end.elapsed_since(&start).unwrap() > Duration::ZERO);
    assert_eq!(start.elapsed_since(&end).unwrap(), Duration::ZERO);
}

#[test]
fn a_forgotten_stream_leaves_its_tensors_in_order() {
    let (busy, idle, mut tensor) = setting();
    keep_busy(&busy);
    busy.fill(2, &mut tensor).unwrap();
    std::mem::forget(busy);
    assert_eq!(idle.download(&tensor).unwrap(), [2; LEN]);
}

#[test]
fn tensors_outlive_their_handles_and_cross_to_a_fresh_thread() {
    let tensor = {
        let stream = support::device_apart(Default::default()).stream().unwrap();
        let mut tensor = stream.zeros::<u8>([LEN]).unwrap();
        keep_busy(&stream);
        stream.fill(5, &mut tensor).unwrap();
        tensor
    };
    let read_and_drop = move || tensor.device().stream()?.download(tensor.view().flip(0)?);
    assert_eq!(std::thread::spawn(read_and_drop).join().unwrap().unwrap(), [5; LEN]);
}
