use crate::support::stream;
use selvedge::{Device, Error, RunMap};
use selvedge_test_kernels::closures::{magnitude, moments, square};

#[track_caller]
fn assert_says<T: std::fmt::Debug>(outcome: selvedge::Result<T>, expected: &str) {
    assert_eq!(outcome.unwrap_err().to_string(), expected);
}

#[test]
fn shapes_that_do_not_broadcast_are_refused_before_any_write() {
    let stream = stream();
    let [x, y] = [[2, 3], [3, 2]].map(|shape| stream.zeros::<i16>(shape).unwrap());
    let mut out = stream.upload(&[7.0f32; 6], [2, 3]).unwrap();
    assert_says(
        magnitude.run(&stream, (&x, &y), &mut out),
        "magnitude: `input 1` is of shape [3, 2], but must be broadcastable to [2, 3]",
    );
    let together = "magnitude: `input 1` is of shape [3, 2], but must be broadcastable with the \
                    inputs before it, of shape [2, 3]";
    assert_says(magnitude.apply(&stream, (&x, &y)), together);
    assert_says(magnitude.sum().run(&stream, (&x, &y), &mut out), together);
    assert_says(
        magnitude.sum().over([0]).run(&stream, (&x, &x), &mut out),
        "magnitude: `output 0` is of shape [2, 3], but must be of shape [3]",
    );
    let (floats, mut other) = (stream.zeros([3]).unwrap(), stream.zeros([3]).unwrap());
    assert_says(
        moments.run(&stream, &floats, (&mut out, &mut other)),
        "moments: `output 1` is of shape [3], but must be of shape [2, 3]",
    );
    assert_eq!(stream.download(&out).unwrap(), [7.0; 6]);
}

#[test]
fn bad_axes_and_other_devices_are_refused() {
    let stream = stream();
    let x = stream.zeros::<f32>([2, 3]).unwrap();
    assert_says(
        square.sum().over([2]).apply(&stream, &x),
        "square: axis 2 is out of range for shape [2, 3]",
    );
    assert_says(
        square.sum().over([1, -1]).apply(&stream, &x),
        "square: `axes` is [1, -1], but must be different axes of shape [2, 3]",
    );
    let mut foreign = Device::emulated().stream().unwrap().zeros::<f32>([2, 3]).unwrap();
    assert!(matches!(
        square.apply(&stream, &foreign),
        Err(Error::WrongDevice { argument: "input 0", .. })
    ));
    assert!(matches!(
        square.run(&stream, &x, &mut foreign),
        Err(Error::WrongDevice { argument: "output 0", .. })
    ));
}

selvedge_kernel::map! {
    // Outside a library, so it has no PTX.
    fn ratio(a: i32, b: i32) -> i32 {
        a / b
    }

    fn launches_again(a: i32) -> i32 {
        let stream = Device::emulated().stream().unwrap();
        let one = stream.upload(&[a], [1]).unwrap();
        ratio.apply(&stream, (&one, &one)).is_err().into()
    }
}

#[test]
fn a_panic_on_the_emulator_is_an_error_and_the_stream_still_works() {
    let stream = Device::emulated().stream().unwrap();
    let values = stream.upload(&[6, 3, 0, 1, 1], [5]).unwrap();
    let Err(Error::Kernel { kernel, reason, .. }) = ratio.apply(&stream, (&values, &values)) else {
        panic!("expected a kernel's error");
    };
    assert!(kernel.starts_with("ratio") && reason.contains("divide by zero"), "{kernel}: {reason}");
    // The zero lies just past these, in the same vector, and the closure must not be given it.
    let some = values.view().narrow(0, ..2).unwrap();
    assert_eq!(stream.download(&ratio.apply(&stream, (some, some)).unwrap()).unwrap(), [1, 1]);
    assert_eq!(stream.download(&ratio.sum().apply(&stream, (some, some)).unwrap()).unwrap(), [2]);
}

#[test]
fn a_launch_from_inside_a_closure_is_an_error() {
    let stream = Device::emulated().stream().unwrap();
    let failed = launches_again.apply(&stream, &stream.upload(&[5], [1]).unwrap()).unwrap();
    assert_eq!(stream.download(&failed).unwrap(), [1]);
}

#[test]
#[cfg(cuda)]
fn a_closure_with_no_ptx_is_refused_on_a_gpu() {
    let stream = stream();
    let ones = stream.upload(&[1; 4], [4]).unwrap();
    let message = ratio.apply(&stream, (&ones, &ones)).unwrap_err().to_string();
    assert!(message.contains("it has no PTX"), "{message}");
}
