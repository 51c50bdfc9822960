//! Views that own a share of their tensor.

use crate::{runtime::assert_fails_with, support};
use selvedge::{DynSharedTensor, ElementType};

#[test]
fn a_share_keeps_its_elements_after_its_source_is_gone() {
    let stream = support::stream();
    let source = stream.upload(&Vec::from_iter(0..12u16), [12]).unwrap().into_shared();
    let (top, bottom) = source.clone().reshape([3, 4]).unwrap().split_at(0, 1).unwrap();
    assert_eq!(top.device_pointer(), source.device_pointer());
    let bytes = DynSharedTensor::from(top).reinterpret(ElementType::U8).unwrap();
    let columns = bottom.flip(1).unwrap().step_by(1, 3).unwrap().transpose(0, 1).unwrap();
    drop(source);
    // It would take the memory, if that were free.
    let _next = stream.upload(&[99u16; 12], [12]).unwrap();
    assert_eq!(stream.download_dyn(&bytes).unwrap(), [0, 0, 1, 0, 2, 0, 3, 0]);
    let elsewhere = std::thread::spawn(move || stream.download(&columns).unwrap());
    assert_eq!(elsewhere.join().unwrap(), [7, 11, 4, 8]);
}

#[test]
fn only_the_last_share_can_be_written_again() {
    let stream = support::stream();
    let source = stream.upload(&[1, 2, 3, 4], [4]).unwrap().into_shared();
    let refused = source.clone().narrow(0, 1..3).unwrap().into_tensor().unwrap_err();
    assert!(refused.to_string().contains("one of several shares"), "{refused}");
    drop(source);
    let mut middle = refused.into_inner().into_tensor().unwrap();
    stream.fill(7, middle.span().select(0, 1).unwrap()).unwrap();
    assert_eq!(stream.download(&middle).unwrap(), [2, 7]);

    let repeated = middle.into_shared().broadcast_to([2, 2]).unwrap();
    assert_fails_with(repeated.into_tensor().map_err(Into::into), "free of overlap");
}

#[test]
fn a_graph_cannot_write_under_a_share() {
    let stream = support::stream();
    let mut tensor = stream.upload(&[1, 2], [2]).unwrap();
    let (graph, ()) = stream.device().capture(|stream| stream.fill(7, &mut tensor)).unwrap();
    let share = tensor.into_shared();
    assert_fails_with(graph.replay(&stream, ()), "missing a view of shape [2]");
    assert_eq!(stream.download(&share).unwrap(), [1, 2]);

    let mut tensor = share.into_tensor().unwrap();
    graph.replay(&stream, &mut tensor).unwrap();
    assert_eq!(stream.download(&tensor).unwrap(), [7, 7]);
}
