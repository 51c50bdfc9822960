//! Other streams and threads, and the calls that a capture cannot hold.

use super::{Adopted, adopt, capture, with_adopted};
use crate::{
    runtime::{assert_fails_with, doubler},
    support,
};
use cudarc::driver::{
    result,
    sys::{self, CUstreamCaptureMode},
};
use selvedge::Result;
use std::{ptr, thread};

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn what_cannot_be_captured_is_refused_and_the_capture_goes_on() {
    with_adopted(|device, adopted| {
        let (other, mut tensor) = (device.stream()?, adopted.stream.zeros::<u8>([2, 2])?);
        let (own_graph, ()) = device.capture(|stream| stream.fill(9, &mut tensor))?;
        let (event, earlier) = (other.record()?, adopted.stream.record()?);
        let mut unfinished = adopted.stream.zeros::<u8>([2])?;
        let (graph, ()) = adopted.capture(|stream| {
            let refused =
                |outcome| assert_fails_with::<()>(outcome, "under another library's capture");
            refused(stream.synchronize());
            refused(stream.record().map(drop));
            refused(stream.wait(&event));
            refused(stream.upload(&[1], [1]).map(drop));
            refused(stream.upload_into(&[1; 4], &mut tensor));
            refused(stream.download(&tensor).map(drop));
            refused(stream.download_async(&tensor, device.pinned(4)?).map(drop));
            refused(stream.upload_async(device.pinned(4)?, &mut tensor).map(drop));
            refused(own_graph.replay(stream, &mut tensor));
            refused(tensor.resize(stream, [99, 99]));
            assert_fails_with(other.fill(1, &mut unfinished), "`synchronize` before the capture");
            earlier.synchronize()?;
            stream.poll_fault()?;
            adopt(device, &adopted.theirs).fill(5, &mut tensor)
        });
        assert_eq!(adopted.stream.download(&tensor)?, [0; 4]);
        graph.launch().unwrap();
        assert_eq!(adopted.stream.download(&tensor)?, [5; 4]);
        other.fill(1, &mut unfinished)
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn a_graph_follows_earlier_work_on_other_streams() {
    with_adopted(|device, adopted| {
        let other = device.stream()?;
        let [mut input, mut output] = [(); 2].map(|()| other.zeros::<u8>([64]).unwrap());
        other.synchronize()?;
        (0..10).for_each(|_| support::keep_busy(&other));
        other.fill(3, &mut input)?;
        let (graph, ()) = adopted.capture(|stream| stream.copy(&input, &mut output));
        graph.launch().unwrap();
        assert_eq!(adopted.stream.download(&output)?, [3; 64]);
        Ok(())
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn two_streams_in_one_capture_order_themselves() {
    with_adopted(|device, adopted| {
        let side = Adopted::new(device);
        let mut value = adopted.stream.zeros::<u8>([1, 1])?;
        let (graph, doubled) = adopted.capture(|stream| {
            side.theirs.join(&adopted.theirs).unwrap();
            support::keep_busy(stream);
            stream.fill(4, &mut value)?;
            let doubled = doubler().apply::<u8>(&side.stream, &value)?;
            adopted.theirs.join(&side.theirs).unwrap();
            Ok(doubled)
        });
        graph.launch().unwrap();
        assert_eq!(adopted.stream.download(&doubled)?, [8]);
        Ok(())
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn their_work_on_a_lent_tensor_is_captured_too() {
    with_adopted(|_, adopted| {
        let (graph, doubled) = adopted.capture(|stream| {
            let mut lent = stream.zeros::<u8>([2, 2])?;
            // SAFETY: the tensor is this large, and the work goes on the stream that it is lent to.
            let set = |to| unsafe { result::memset_d8_async(to, 7, 4, stream.as_raw().cast()) };
            stream.lend_mut(&mut lent, set)?.unwrap();
            doubler().apply::<u8>(stream, &lent)
        });
        graph.launch().unwrap();
        assert_eq!(adopted.stream.download(&doubled)?, [14; 4]);
        Ok(())
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn work_on_our_own_streams_does_not_break_it() {
    with_adopted(|device, adopted| {
        let work = || -> Result<()> {
            let stream = device.stream()?;
            let ones = stream.upload(&vec![1.0f32; 1 << 16], [256, 256])?;
            let (graph, mut square) = device.capture(|stream| stream.matmul(&ones, &ones))?;
            graph.replay(&stream, &mut square)?;
            let sums = stream.download_async(&square, device.pinned(1 << 16)?)?.wait()?;
            assert!(sums.iter().all(|&sum| sum == 256.0));
            Ok(())
        };
        let (graph, zeros) = adopted.capture(|stream| {
            thread::scope(|scope| scope.spawn(work).join().unwrap())?;
            work().and_then(|()| stream.zeros::<u8>([1]))
        });
        graph.launch().unwrap();
        assert_eq!(adopted.stream.download(&zeros)?, [0]);

        // The thread's mode is as it was found.
        let mut mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL;
        // SAFETY: the pointer is valid.
        unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut mode) }.result().unwrap();
        assert_eq!(mode, CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL);
        Ok(())
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn the_legacy_stream_is_refused_while_a_blocking_one_is_captured() {
    with_adopted(|device, adopted| {
        adopted.theirs.context().bind_to_thread().unwrap();
        let blocking = result::stream::create(result::stream::StreamKind::Default).unwrap();
        // SAFETY: the driver's own streams are always live.
        let legacy = unsafe { device.adopt_stream(ptr::null_mut(), ())? };
        let (mut tensor, dropped) = (legacy.zeros::<u8>([1])?, legacy.zeros::<u8>([1])?);
        // SAFETY: the stream is live.
        unsafe {
            result::stream::begin_capture(
                blocking,
                CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL,
            )
            .unwrap();
            assert_fails_with(
                legacy.fill(1, &mut tensor),
                "would break a blocking stream's capture",
            );
            drop(dropped);
            result::stream::end_capture(blocking).unwrap();
        }
        legacy.fill(2, &mut tensor)?;
        assert_eq!(legacy.download(&tensor)?, [2]);
        Ok(())
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn a_capture_that_they_broke_is_named() {
    with_adopted(|_, adopted| {
        let Adopted { theirs, stream } = adopted;
        theirs.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
        let mut tensor = stream.zeros::<u8>([2])?;
        theirs.synchronize().unwrap_err();
        assert_fails_with(stream.fill(1, &mut tensor), "a capture that has already failed");
        assert!(theirs.end_capture(sys::CUgraphInstantiate_flags(0)).is_err());

        let (graph, ()) = capture(&theirs, || stream.fill(2, &mut tensor));
        graph.launch().unwrap();
        assert_eq!(stream.download(&tensor)?, [2; 2]);
        Ok(())
    });
}
