//! Bad input is refused alike by a stream that runs, plans or captures.

use super::{accumulate, covering, sum, sum_with};
use crate::support;
use selvedge::{Device, Emulator, Error, Geometry, Result, Stream, Tensor};
use selvedge_test_kernels::{selftest_sum, selftest_sum_on_hopper};

/// Gives `work` a tensor of `len` elements on each kind of stream, and returns the one error.
#[track_caller]
fn refusal(
    device: &Device,
    len: usize,
    work: impl Fn(&Stream, &mut Tensor<i32>) -> Result<()>,
) -> Error {
    let stream = device.stream().unwrap();
    let mut output = stream.upload(&vec![7; len], [len]).unwrap();
    let error = work(&stream, &mut output).unwrap_err();
    let planned = device.plan(|stream| work(stream, &mut output)).unwrap_err();
    let captured = device.capture(|stream| work(stream, &mut output)).unwrap_err();
    assert_eq!([planned.to_string(), captured.to_string()], [error.to_string(), error.to_string()]);
    assert_eq!(stream.download(&output).unwrap(), vec![7; len]);
    error
}

#[track_caller]
fn assert_says(error: Error, start: &str) {
    assert!(
        matches!(error, Error::Argument { .. }) && error.to_string().starts_with(start),
        "{error}"
    );
}

#[test]
fn a_geometry_past_the_kernels_or_the_cards_limits() {
    for len in [1, 0] {
        let good @ Geometry { grid: [x, ..], .. } = covering(len);
        let grids = [[1 << 31, x, 1], [x, 65_536, 1], [x, 1, 65_536]].map(|grid| {
            (
                Geometry::new(grid, good.threads),
                format!("`grid` is {grid:?}, but must be at most [2147483647, 65535, 65535]"),
            )
        });
        let blocks = [0, 65].map(|threads| {
            (
                Geometry::new(good.grid, threads),
                format!("`threads` is {threads}, but must be from 1 to 64"),
            )
        });
        let shared =
            (good.shared(1 << 20), "`shared_bytes` is 1048576, but must be at most".into());
        for (geometry, message) in grids.into_iter().chain(blocks).chain([shared]) {
            let error = refusal(&support::device(), len, |stream, output| {
                sum_with(stream.launch(&selftest_sum), geometry, &[], output.span())
            });
            assert_says(error, &format!("selftest_sum: {message}"));
        }
    }
}

#[test]
fn shared_memory_ends_at_the_limit_of_the_card() {
    let device = Emulator::new().smallest_card().device();
    let with = |shared_bytes| {
        move |stream: &Stream, output: &mut Tensor<i32>| {
            sum_with(
                stream.launch(&selftest_sum),
                covering(1).shared(shared_bytes),
                &[],
                output.span(),
            )
        }
    };
    let stream = device.stream().unwrap();
    with(64 << 10)(&stream, &mut stream.zeros([1]).unwrap()).unwrap();
    assert_says(
        refusal(&device, 1, with((64 << 10) + 1)),
        "selftest_sum: `shared_bytes` is 65537, but must be at most 65536",
    );
}

#[test]
fn a_kernel_that_needs_a_newer_card() {
    let device = Emulator::new().smallest_card().device();
    for len in [1, 0] {
        let error = refusal(&device, len, |stream, output| {
            sum_with(stream.launch(&selftest_sum_on_hopper), covering(len), &[], output.span())
        });
        assert!(error.to_string().ends_with("compute capability 9.0 or later"), "{error}");
        assert_says(
            error,
            "selftest_sum_on_hopper: `stream` is on a card of compute capability 7.5",
        );
    }
}

#[test]
fn an_empty_grid_cannot_replace_a_span() {
    let error = refusal(&support::device(), 3, |stream, output| {
        sum_with(stream.launch(&selftest_sum), covering(0), &[], output.span())
    });
    assert_says(
        error,
        "selftest_sum: `grid` is [0, 1, 1], but must be at least one block, since it `writes` a span of shape [3]",
    );
}

#[test]
fn a_tensor_of_another_device() {
    let (device, elsewhere) = (support::device(), Device::emulated().stream().unwrap());
    for len in [1, 0] {
        let far = || elsewhere.zeros::<i32>([len]).unwrap();
        for (error, method) in [
            (
                refusal(&device, len, |stream, own| sum(stream, &[far().view()], own.span())),
                "reads",
            ),
            (
                refusal(&device, len, |stream, own| sum(stream, &[own.view()], far().span())),
                "writes",
            ),
            (
                refusal(&device, len, |stream, own| accumulate(stream, own.view(), far().span())),
                "updates",
            ),
        ] {
            let is_named = matches!(error, Error::WrongDevice { operation: "selftest_sum", argument, .. } if argument == method);
            assert!(is_named, "{error}");
        }
    }
}
