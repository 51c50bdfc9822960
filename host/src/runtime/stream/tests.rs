//! The order between streams, read from the calls that reach the back end.

use super::queue::Stream;
use crate::{
    Device, Emulator, Tensor,
    backend::trace::{CALLS, Call},
};

fn streams<const N: usize>() -> [Stream; N] {
    let device = Device::emulated();
    std::array::from_fn(|_| device.stream().unwrap())
}

fn calls_of(action: impl FnOnce()) -> Vec<Call> {
    CALLS.take();
    action();
    CALLS.take()
}

fn follows(waiter: &Stream, source: &Stream) -> [Call; 2] {
    [Call::Record(source.timeline.raw), Call::Wait(waiter.timeline.raw)]
}

fn fresh(stream: &Stream) -> Tensor<u8> {
    stream.zeros([4]).unwrap()
}

fn read(stream: &Stream, tensor: &Tensor<u8>) {
    stream.lend(tensor, drop).unwrap();
}

#[test]
fn one_stream_needs_no_events() {
    let [a] = streams();
    let calls = calls_of(|| {
        let mut tensor = fresh(&a);
        read(&a, &tensor);
        a.fill(1, &mut tensor).unwrap();
    });
    assert_eq!(calls, [Call::Free(a.timeline.raw)]);
}

#[test]
fn a_read_waits_once_for_a_write_and_never_for_a_read() {
    let [a, b] = streams();
    let mut tensor = fresh(&a);
    assert_eq!(calls_of(|| read(&b, &tensor)), follows(&b, &a));
    assert_eq!(calls_of(|| [&a, &b].into_iter().for_each(|stream| read(stream, &tensor))), []);
    assert_eq!(calls_of(|| a.fill(1, &mut tensor).unwrap()), follows(&a, &b));
    assert_eq!(calls_of(|| read(&b, &tensor)), follows(&b, &a));
}

#[test]
fn finished_work_is_not_waited_for() {
    let [a, b] = streams();
    let mut tensor = fresh(&a);
    a.synchronize().unwrap();
    assert_eq!(calls_of(|| b.fill(1, &mut tensor).unwrap()), []);
    b.record().unwrap().synchronize().unwrap();
    assert!(matches!(calls_of(|| drop(tensor))[..], [Call::Free(_)]));
}

#[test]
fn a_free_follows_every_reader() {
    let [a, b, c] = streams();
    let tensor = fresh(&a);
    a.synchronize().unwrap();
    read(&b, &tensor);
    read(&c, &tensor);
    let expected = [&follows(&c, &b)[..], &[Call::Free(c.timeline.raw)]].concat();
    assert_eq!(calls_of(|| drop(tensor)), expected);
}

#[test]
fn a_read_follows_the_writers_of_every_part() {
    let [a, b, c] = streams();
    let mut tensor = fresh(&a);
    b.fill(1, tensor.span().narrow(0, 2..).unwrap()).unwrap();
    a.fill(2, tensor.span().narrow(0, ..2).unwrap()).unwrap();
    let waits = calls_of(|| read(&c, &tensor));
    assert_eq!(waits.iter().filter(|&&call| call == Call::Wait(c.timeline.raw)).count(), 2);
}

#[test]
fn a_stream_waits_for_its_own_upload_and_not_for_later_ones() {
    let [a, b] = streams();
    let mut frames = [fresh(&a), fresh(&a)];
    let _uploads = (frames.each_mut())
        .map(|frame| a.upload_async(a.device().pinned(4).unwrap(), frame).unwrap());
    for frame in &frames {
        assert_eq!(calls_of(|| read(&b, frame)), [Call::Wait(b.timeline.raw)]);
    }
}

#[test]
fn a_replay_is_ordered_like_its_operations() {
    let [a, b] = streams();
    let (mut input, mut output) = (fresh(&a), fresh(&a));
    let (graph, ()) = a.device().capture(|stream| stream.copy(&input, &mut output)).unwrap();
    assert_eq!(calls_of(|| graph.replay(&b, &mut output).unwrap()), follows(&b, &a));
    assert_eq!(calls_of(|| read(&a, &input)), []);
    assert_eq!(calls_of(|| a.fill(1, &mut input).unwrap()), follows(&a, &b));
    assert_eq!(calls_of(|| graph.replay(&b, &mut output).unwrap()), follows(&b, &a));
    assert_eq!(calls_of(|| read(&a, &output)), follows(&a, &b));
    assert_eq!(calls_of(|| drop((input, output))), []);
}

#[test]
fn a_download_of_checked_work_does_not_wait_for_its_stream() {
    let [a, b] = streams();
    let (mut data, indices) = (fresh(&a), a.zeros::<i32>([4]).unwrap());
    crate::Scatter::along(0).run_in_place(&a, &mut data, &indices, &fresh(&a)).unwrap();
    let transfer = b.download_async(&data, b.device().pinned(4).unwrap()).unwrap();
    let calls = calls_of(|| drop(transfer.wait().unwrap()));
    assert!(!calls.contains(&Call::Synchronize(a.timeline.raw)), "{calls:?}");
}

#[test]
fn any_number_of_index_checks_start_without_a_wait_by_the_host() {
    let stream = Emulator::new().queue_work(true).device().stream().unwrap();
    let (mut data, indices, updates) =
        (fresh(&stream), stream.zeros::<i32>([4]).unwrap(), fresh(&stream));
    let scatter =
        |_| crate::Scatter::along(0).run_in_place(&stream, &mut data, &indices, &updates).unwrap();
    let calls = calls_of(|| (0..600).for_each(scatter));
    assert!(!calls.iter().any(|call| matches!(call, Call::Synchronize(_))), "{calls:?}");
}

/// Taints that stayed would make every later read slow.
#[test]
fn one_read_clears_the_taints_that_resolved_as_clean() {
    for rows in [20, 27, 45] {
        let stream = Emulator::new().queue_work(true).device().stream().unwrap();
        let mut data = stream.zeros::<u8>([rows, 2]).unwrap();
        let (index, update) = (stream.zeros::<i32>([1]).unwrap(), stream.zeros([1]).unwrap());
        for row in 0..rows {
            let row = data.span().select(0, row).unwrap();
            crate::Scatter::along(0).run_in_place(&stream, row, &index, &update).unwrap();
        }
        let is_tainted = || !data.view().raw.allocation.taints.is_empty();
        assert!(is_tainted());
        stream.synchronize().unwrap();
        read(&stream, &data);
        assert!(!is_tainted());
    }
}
