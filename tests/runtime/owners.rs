//! Foreign memory that has an owner, or is read-only.

use super::assert_fails_with;
use crate::support;
use selvedge::{DynForeignTensor, ElementType, Event, ForeignTensor, Stream, Tensor};
use std::sync::{Arc, Mutex, OnceLock};

#[derive(Default)]
struct Watch {
    /// One after each piece of work on the memory.
    ends: Mutex<Vec<Event>>,
    /// Whether all had happened, once the owner is dropped.
    dropped_in_time: OnceLock<bool>,
}

struct Owner {
    _memory: Tensor<u8>,
    watch: Arc<Watch>,
}

impl Drop for Owner {
    fn drop(&mut self) {
        let finished = self.watch.ends.lock().unwrap().iter().all(|end| end.is_finished().unwrap());
        self.watch.dropped_in_time.set(finished).unwrap();
    }
}

impl Watch {
    fn note_work(&self, stream: &Stream) {
        self.ends.lock().unwrap().push(stream.record().unwrap());
    }

    fn outcome(&self) -> Option<bool> {
        self.dropped_in_time.get().copied()
    }
}

/// The bytes 1, 2, 3, which only their owner keeps.
fn owned(stream: &Stream) -> (ForeignTensor<u8>, Arc<Watch>) {
    let (memory, watch) = (stream.upload(&[1, 2, 3], [3]).unwrap(), Arc::<Watch>::default());
    // SAFETY: the upload has finished, and the owner holds the memory, which nothing else uses.
    let foreign = unsafe { ForeignTensor::new(stream.device(), memory.device_pointer(), [3], [1]) };
    (foreign.unwrap().with_owner(Owner { _memory: memory, watch: watch.clone() }), watch)
}

#[test]
fn an_owner_with_no_work_left_is_dropped_with_its_tensor() {
    let stream = support::stream();
    for is_used in [false, true] {
        let (foreign, watch) = owned(&stream);
        if is_used {
            assert_eq!(stream.download(&foreign).unwrap(), [1, 2, 3]);
        }
        assert_eq!(watch.outcome(), None);
        drop(foreign);
        assert_eq!(watch.outcome(), Some(true));
    }
}

#[test]
fn any_wait_drops_an_owner_whose_work_has_finished() {
    /// It gives the stream back, unless dropping that is the wait.
    type Wait = fn(Stream, &Tensor<u8>) -> Option<Stream>;
    let waits: [Wait; 5] = [
        |stream, _| stream.synchronize().ok().map(|()| stream),
        |stream, copy| stream.download(copy).ok().map(|_| stream),
        |stream, _| stream.upload(&[0], [1]).ok().map(|_| stream),
        |stream, _| stream.record().unwrap().synchronize().ok().map(|()| stream),
        |_, _| None,
    ];
    for (number, wait) in waits.into_iter().enumerate() {
        let stream = support::stream();
        let (foreign, watch) = owned(&stream);
        support::keep_busy(&stream);
        let copy = stream.to_contiguous(&foreign).unwrap();
        watch.note_work(&stream);
        drop(foreign);
        let _stream = wait(stream, &copy);
        assert_eq!(watch.outcome(), Some(true), "wait {number}");
        assert_eq!(copy.device().stream().unwrap().download(&copy).unwrap(), [1, 2, 3]);
    }
}

#[test]
fn an_owner_outlasts_the_work_of_every_stream() {
    let device = support::device();
    let (idle, busy) = (device.stream().unwrap(), device.stream().unwrap());
    let (foreign, watch) = owned(&idle);
    support::keep_busy(&busy);
    let copies = [&idle, &busy].map(|stream| {
        let copy = stream.to_contiguous(&foreign).unwrap();
        watch.note_work(stream);
        copy
    });
    drop(foreign);
    idle.synchronize().unwrap();
    assert_eq!(busy.download(&copies[1]).unwrap(), [1, 2, 3]);
    assert_eq!(watch.outcome(), Some(true));
}

#[test]
fn an_owner_outlasts_a_graph_and_its_replays() {
    let stream = support::stream();
    let (foreign, watch) = owned(&stream);
    let (graph, mut copy) =
        stream.device().capture(|stream| stream.to_contiguous(&foreign)).unwrap();
    drop(foreign);
    stream.synchronize().unwrap();
    assert_eq!(watch.outcome(), None);

    support::keep_busy(&stream);
    graph.replay(&stream, &mut copy).unwrap();
    watch.note_work(&stream);
    drop(graph);
    assert_eq!(stream.download(&copy).unwrap(), [1, 2, 3]);
    assert_eq!(watch.outcome(), Some(true));
}

#[test]
fn read_only_memory_is_read_but_lends_no_span() {
    let stream = support::stream();
    let memory = stream.upload(&[1i16, 2], [2]).unwrap();
    let (device, pointer) = (stream.device(), memory.device_pointer());
    // SAFETY: the upload has finished, and `memory` outlives the downloads.
    let mut writable =
        unsafe { DynForeignTensor::new(device, pointer, [2], [1], ElementType::I16) }.unwrap();
    stream.fill_dyn(5, writable.span().unwrap().select(0, 1).unwrap()).unwrap();
    assert!(!writable.is_read_only());

    let mut erased = writable.into_read_only();
    assert_fails_with(erased.span(), "is read-only memory of type i16, but must be writable");
    let mut typed =
        erased.into_typed::<u16>().unwrap_err().into_inner().into_typed::<i16>().unwrap();
    assert!(typed.is_read_only());
    assert_fails_with(typed.span(), "read-only");
    assert_eq!(stream.download(&typed).unwrap(), [1, 5]);
}
