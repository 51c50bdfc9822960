//! Other libraries' work on our tensors, inside `lend` and `lend_mut`.

use super::assert_fails_with;
use crate::support;
use selvedge::{ForeignTensor, Result, Scatter, Stream, Tensor};
use std::{sync::Barrier, thread};

const BAD_INDEX: &str = "index 9";

fn faulty(stream: &Stream) -> Tensor<i32> {
    let (mut data, nine) = (stream.zeros([2]).unwrap(), stream.upload(&[9], [1]).unwrap());
    Scatter::along(0).run_in_place(stream, &mut data, &nine, &nine).unwrap();
    data
}

/// Its elements, as a stream with no error of its own to report gives them.
fn download(tensor: &Tensor<i32>) -> Result<Vec<i32>> {
    tensor.device().stream()?.download(tensor)
}

/// # Safety
/// It is used only on the stream that lends the pointer, while it does.
unsafe fn wrap(stream: &Stream, pointer: u64) -> ForeignTensor<i32> {
    // SAFETY: the caller's promise.
    unsafe { ForeignTensor::new(stream.device(), pointer, [2], [1]) }.unwrap()
}

type Computation = fn(&Stream, &Tensor<i32>, &mut Tensor<i32>) -> Result<()>;

/// Ways in which an output may come to rest on an input.
const COMPUTATIONS: [Computation; 7] = [
    |stream, input, output| stream.lend(input, |_| stream.lend_mut(output, drop))?,
    |stream, input, output| stream.lend_mut(output, |_| stream.lend(input, drop))?,
    |stream, input, output| {
        stream.lend(input, |_| stream.device().stream()?.lend_mut(output, drop))?
    },
    |stream, input, output| {
        let elsewhere =
            |_| thread::scope(|scope| scope.spawn(|| stream.lend_mut(output, drop)).join());
        stream.lend(input, elsewhere)?.unwrap()
    },
    |stream, input, output| {
        // SAFETY: this stream lends the pointer.
        stream.lend(input, |from| stream.copy(&unsafe { wrap(stream, from) }, output))?
    },
    |stream, input, output| {
        // SAFETY: this stream lends the pointer.
        stream.lend_mut(output, |to| stream.copy(input, unsafe { wrap(stream, to) }.span()?))?
    },
    |stream, input, output| {
        stream.lend(input, |from| {
            // SAFETY: this stream lends the pointer, and replays the graph.
            let from = unsafe { wrap(stream, from) };
            let (graph, ()) = stream.device().capture(|stream| stream.copy(&from, &mut *output))?;
            graph.replay(stream, output)
        })?
    },
];

#[test]
fn what_is_computed_from_a_faulty_loan_is_faulty() {
    for compute in COMPUTATIONS {
        let stream = support::stream();
        let [good, mut output] = [0; 2].map(|_| stream.zeros([2]).unwrap());
        compute(&stream, &good, &mut output).unwrap();
        assert_eq!(download(&output).unwrap(), [0, 0]);
        compute(&stream, &faulty(&stream), &mut output).unwrap();
        assert_fails_with(download(&output), BAD_INDEX);
    }
}

#[test]
fn a_fault_reaches_neither_other_inputs_nor_our_own_operations_nor_later_loans() {
    let stream = support::stream();
    let bad = faulty(&stream);
    let [input, mut copy, mut later] = [0; 3].map(|_| stream.zeros([2]).unwrap());
    let inner = |_| stream.lend(&input, |_| stream.copy(&input, &mut copy));
    stream.lend(&bad, inner).unwrap().unwrap().unwrap();
    stream.lend_mut(&mut later, drop).unwrap();
    for tensor in [&input, &copy, &later] {
        assert_eq!(download(tensor).unwrap(), [0, 0]);
    }
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn the_context_is_current_for_just_as_long_as_the_loan() {
    use cudarc::driver::{result::ctx, sys};
    let stream = support::stream();
    let mut tensor = stream.zeros::<u8>([3]).unwrap();
    let set = |pointer| {
        assert!(ctx::get_current().unwrap().is_some());
        // SAFETY: the pointer is to three bytes, which are lent to work on this stream.
        unsafe { sys::cuMemsetD8Async(pointer, 7, 3, stream.as_raw().cast()) }.result().unwrap();
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            stream.lend_mut(&mut tensor, set).unwrap();
            assert_eq!(ctx::get_current().unwrap(), None);
        });
    });
    assert_eq!(stream.download(&tensor).unwrap(), [7; 3]);
}

#[test]
fn other_threads_loans_on_the_stream_do_not_wipe_out_a_fault() {
    let stream = support::stream();
    let (good, bad) = (stream.zeros::<i32>([2]).unwrap(), faulty(&stream));
    for _ in 0..300 {
        let mut output = stream.zeros([2]).unwrap();
        let start = Barrier::new(4);
        let lend_often = |tensor, times| {
            start.wait();
            (0..times).for_each(|_| stream.lend(tensor, drop).unwrap());
        };
        let inside = |_| {
            thread::scope(|scope| {
                (0..3).for_each(|_| drop(scope.spawn(|| lend_often(&good, 20))));
                lend_often(&bad, 1);
            });
        };
        stream.lend_mut(&mut output, inside).unwrap();
        assert_fails_with(download(&output), BAD_INDEX);
    }
}
