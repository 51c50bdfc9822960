//! Finding and opening devices, and what goes wrong with it.

use super::{assert_fails_with, doubler};
use crate::support;
use selvedge::{Device, Emulator, Error};

#[test]
fn a_missing_gpu_is_named_with_the_reason() {
    let ordinal = Device::list().unwrap().len();
    let reason = if cfg!(cuda) { "numbered 0 to" } else { "without its `cuda` feature" };
    assert_fails_with(Device::cuda(ordinal), reason);
    assert!(matches!(Device::cuda(usize::MAX), Err(Error::NoDevice { ordinal: usize::MAX, .. })));
}

#[test]
fn things_of_another_device_are_refused() {
    let stream = support::stream();
    let other = support::device_apart(Emulator::new()).stream().unwrap();
    let mut ours = stream.upload(&[7u8; 4], [2, 2]).unwrap();
    let mut theirs = other.zeros::<u8>([2, 2]).unwrap();
    let (graph, ()) = other.device().capture(|stream| stream.fill(1, &mut theirs)).unwrap();
    let event = other.record().unwrap();

    assert_fails_with(doubler().run(&stream, &theirs, &mut ours), "`input` is on another device");
    assert_fails_with(stream.download(&theirs), "another device");
    assert_fails_with(stream.clear_fault(&mut theirs), "another device");
    assert_fails_with(stream.lend(&theirs, drop), "another device");
    assert_fails_with(stream.wait(&event), "`event` is on another device");
    assert_fails_with(stream.record().unwrap().elapsed_since(&event), "another device");
    assert_fails_with(graph.replay(&stream, &mut theirs), "`graph` is on another device");
    assert_eq!(stream.download(&ours).unwrap(), [7; 4]);
}

#[test]
fn one_operation_serves_several_devices() {
    let operation = doubler();
    let devices = [support::device(), support::device_apart(Emulator::new()), Device::emulated()];
    for (value, device) in (1..).zip(devices.iter().chain(&devices)) {
        let stream = device.stream().unwrap();
        let doubled = operation.apply::<u8>(&stream, &stream.upload(&[value; 4], [2, 2]).unwrap());
        assert_eq!(stream.download(&doubled.unwrap()).unwrap(), [2 * value; 4]);
    }
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn the_listing_describes_the_gpu_that_opens() {
    let (listed, device) = (&Device::list().unwrap()[0], support::device());
    assert_eq!(listed, device.info());
    assert_eq!(Device::cuda(0).unwrap(), device);
    assert!(listed.name().contains("NVIDIA") && listed.memory_bytes() > 1 << 30);
    assert!(listed.compute_capability() >= (7, 5));
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn a_driver_with_no_gpu_says_so() {
    if support::is_own_process(&[("CUDA_VISIBLE_DEVICES", "")]) {
        assert_eq!(Device::list().unwrap(), []);
        assert_fails_with(Device::cuda(0), "CUDA device 0 cannot be used: the driver finds no GPU");
    }
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn rejected_ptx_gives_the_versions_and_the_log() {
    #[cfg(cuda)]
    for (version, body, code, words) in [
        ("7.8", "no_such_instruction;", "CUDA_ERROR_INVALID_PTX (218)", "no_such_instruction"),
        ("99.9", "ret;", "CUDA_ERROR_UNSUPPORTED_PTX_VERSION (222)", "Unsupported .version"),
    ] {
        let _open = support::device();
        let ptx = format!(
            ".version {version}\n.target sm_75\n.address_size 64\n.entry bad() {{ {body} }}"
        );
        let outcome = selvedge::compile_ptx(0, "bad", &ptx);
        for words in [code, &format!("PTX ISA {version} for sm_75"), "supports CUDA 1", words] {
            assert_fails_with(outcome.clone(), words);
        }
    }
}
