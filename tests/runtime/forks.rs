//! A process that is forked after its parent has used the GPU.

use super::doubler;
use crate::support;
use selvedge::{Device, Error, Result, Scatter};
use std::{
    panic::{self, AssertUnwindSafe},
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
};

unsafe extern "C" {
    fn fork() -> i32;
    fn waitpid(child: i32, status: &mut i32, options: i32) -> i32;
    safe fn alarm(seconds: u32) -> u32;
    safe fn _exit(status: i32) -> !;
}

/// Fails if `work` panics, crashes or hangs in a forked process.
fn in_child(work: impl FnOnce()) {
    let mut status = -1;
    // SAFETY: the child allocates, which the C library allows, and ends without returning.
    unsafe {
        let child = fork();
        if child == 0 {
            alarm(20);
            _exit(panic::catch_unwind(AssertUnwindSafe(work)).is_err().into());
        }
        assert_eq!(waitpid(child, &mut status, 0), child);
    }
    assert_eq!(status, 0);
}

#[track_caller]
fn assert_forked<T>(outcome: Result<T>) {
    assert!(outcome.is_err_and(|error| {
        matches!(error, Error::Forked { .. }) && error.to_string().contains("forked")
    }));
}

fn the_emulator_works() {
    let stream = Device::emulated().stream().unwrap();
    let doubled = doubler().apply::<u8>(&stream, &stream.upload(&[4], [1, 1]).unwrap());
    assert_eq!(stream.download(&doubled.unwrap()).unwrap(), [8]);
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn every_use_is_refused_though_another_thread_was_at_work() -> Result<()> {
    if !support::is_own_process(&[]) {
        return Ok(());
    }
    let (device, double, done) = (support::device(), doubler(), AtomicBool::new(false));
    let (stream, image) = (device.stream()?, device.stream()?.upload(&[1u8; 4], [2, 2])?);
    let indices = stream.zeros::<i32>([2, 2])?;
    let scatter = || Scatter::along(0).apply(&stream, &image, &indices, &image);
    let work = || double.apply::<u8>(&stream, &scatter()?);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(SeqCst) {
                stream.download(&work().unwrap()).unwrap();
            }
        });
        let forks = (0..20).try_for_each(|_| {
            let (own, mut output, buffer) = (device.stream()?, work()?, device.pinned::<u8>(4)?);
            let (event, transfer) = (own.record()?, own.download_async(&image, buffer)?);
            let (graph, ()) = device.capture(|stream| stream.fill(1, &mut output))?;
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
                in_child(|| {
                    assert_forked(Device::list());
                    assert_forked(Device::cuda(0));
                    assert_forked(device.stream());
                    assert_forked(device.pinned::<u8>(1));
                    assert_forked(device.trim_pool());
                    assert_forked(device.bytes_in_use());
                    assert_forked(scatter());
                    assert_forked(double.run(&stream, &image, &mut output));
                    assert_forked(graph.replay(&own, &mut output));
                    assert_forked(stream.download(&image));
                    assert_forked(stream.synchronize());
                    assert_forked(stream.poll_fault());
                    assert_forked(event.synchronize());
                    assert_forked(transfer.wait());
                    drop((graph, output, event, own));
                    the_emulator_works();
                })
            }));
            done.fetch_or(outcome.is_err(), SeqCst);
            outcome.unwrap_or_else(|panic| panic::resume_unwind(panic));
            Ok::<_, Error>(())
        });
        done.store(true, SeqCst);
        forks
    })?;
    assert_eq!(stream.download(&work()?)?, [2; 4]);
    Ok(())
}

#[test]
fn a_fork_before_any_use_of_the_gpu_is_harmless() {
    if support::is_own_process(&[]) {
        the_emulator_works();
        in_child(|| {
            let stream = support::stream();
            assert_eq!(stream.download(&stream.upload(&[4], [1]).unwrap()).unwrap(), [4]);
        });
    }
}
