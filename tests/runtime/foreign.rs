//! Other libraries' memory and streams.

use super::{assert_fails_with, doubler};
use crate::support;
use selvedge::{ForeignTensor, Result};
use std::sync::Arc;

#[test]
fn foreign_memory_is_read_and_written_through_any_strides() {
    let stream = support::stream();
    let source = stream.upload(&[1u8, 2, 3, 4, 5, 6], [6]).unwrap();
    let target = stream.upload(&[9u8; 8], [8]).unwrap();
    // SAFETY: both lie in tensors that outlive them, and only this stream is used.
    let (input, mut output) = unsafe {
        let wrap =
            |pointer, strides| ForeignTensor::<u8>::new(stream.device(), pointer, [2, 3], strides);
        (
            wrap(source.device_pointer() + 3, [-3, 1]).unwrap(),
            wrap(target.device_pointer(), [4, 1]).unwrap(),
        )
    };
    doubler().run(&stream, &input, output.span().unwrap()).unwrap();
    drop((input, output));
    assert_eq!(stream.download(&target).unwrap(), [8, 10, 12, 9, 2, 4, 6, 9]);
}

#[test]
fn impossible_layouts_are_refused() {
    let device = support::device();
    let wrap = |pointer, shape: &[usize], strides: &[isize]| -> Result<ForeignTensor<f32>> {
        // SAFETY: no work is given on any of them.
        unsafe { ForeignTensor::new(&device, pointer, shape, strides) }
    };
    assert_fails_with(wrap(0, &[1], &[1]), "`pointer` is 0x0");
    assert_fails_with(wrap(4098, &[1], &[1]), "a multiple of 4");
    assert_fails_with(wrap(4096, &[2, 2], &[1]), "one for each axis");
    assert_fails_with(wrap(4096, &[1; 9], &[1; 9]), "rank 8 or less");
    assert_fails_with(wrap(4096, &[2], &[-1024]), "address space");
    assert_fails_with(wrap(4096, &[1 << 62], &[isize::MAX]), "address space");
    for strides in [[0, 1], [2, 1], [-2, 1], [1, 1]] {
        assert_fails_with(wrap(4096, &[2, 3], &strides).unwrap().span(), "overlap");
    }
    wrap(4096, &[2, 1, 3], &[1, isize::MIN, -2]).unwrap().span().unwrap();
    assert!(wrap(0, &[0, 3], &[0, 0]).unwrap().span().unwrap().is_empty());
}

#[test]
fn an_adopted_stream_keeps_its_owner_for_as_long_as_it_is_needed() {
    let theirs = Arc::new(support::stream());
    // SAFETY: the owner keeps the stream alive.
    let adopted = unsafe { theirs.device().adopt_stream(theirs.as_raw(), theirs.clone()) }.unwrap();
    let tensor = adopted.upload(&[1, 2], [2]).unwrap();
    drop(adopted);
    assert_eq!(Arc::strong_count(&theirs), 2);
    drop(tensor);
    assert_eq!(Arc::strong_count(&theirs), 1);
    assert_eq!(theirs.download(&theirs.zeros::<u8>([1]).unwrap()).unwrap(), [0]);
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn the_legacy_stream_can_be_adopted_but_not_the_per_thread_one() {
    let device = support::device();
    // SAFETY: the driver's own streams are always live.
    let adopt =
        |handle| unsafe { device.adopt_stream(std::ptr::without_provenance_mut(handle), ()) };
    let legacy = adopt(0).unwrap();
    let doubled = doubler().apply::<u8>(&legacy, &legacy.upload(&[4], [1, 1]).unwrap()).unwrap();
    assert_eq!(support::stream().download(&doubled).unwrap(), [8]);
    assert_fails_with(adopt(2), "CU_STREAM_PER_THREAD");
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn the_primary_context_is_left_as_it_was_found() {
    use cudarc::driver::{result, sys};
    if !support::is_own_process(&[]) {
        return;
    }
    let state = || {
        let (mut flags, mut active) = (0, 0);
        // SAFETY: the driver is initialised, and the out pointers are valid.
        unsafe { sys::cuDevicePrimaryCtxGetState(0, &mut flags, &mut active) }.result().unwrap();
        (flags, active, result::ctx::get_current().unwrap())
    };
    result::init().unwrap();
    let blocking = sys::CUctx_flags::CU_CTX_SCHED_BLOCKING_SYNC as u32;
    // SAFETY: the driver is initialised.
    unsafe { sys::cuDevicePrimaryCtxSetFlags_v2(0, blocking) }.result().unwrap();
    let before = state();

    let stream = selvedge::Device::cuda(0).unwrap().stream().unwrap();
    let doubled = doubler().apply::<u8>(&stream, &stream.upload(&[4], [1, 1]).unwrap()).unwrap();
    assert_eq!(stream.download(&doubled).unwrap(), [8]);
    assert_eq!(state(), (before.0, 1, None));
    drop((stream, doubled));
    assert_eq!(state().1, 0);
}
