//! Order between streams. Each scenario keeps one stream busy, so that work on another would
//! overtake it if nothing held that back, and says whether its results were right.

use crate::support;
use selvedge::{Device, Emulator, Result, Stream, Tensor};
use std::{sync::Mutex, thread, time::Duration};

pub const LEN: usize = 1000;

type Scenario = fn(Stream, Stream, Tensor<u8>) -> Result<bool>;

/// The scenario gets two streams, and a tensor of ones.
fn play(device: &Device, scenario: Scenario) -> bool {
    let (busy, idle) = (device.stream().unwrap(), device.stream().unwrap());
    let ones = busy.upload(&[1; LEN], [LEN]).unwrap();
    scenario(busy, idle, ones).unwrap()
}

/// It must come out right, and wrong once the waits are taken away.
#[track_caller]
pub fn check(scenario: Scenario) {
    let emulators = || (0..8).map(|seed| Emulator::new().seed(seed).queue_work(true));
    assert!(emulators().all(|emulator| play(&support::device_or(emulator), scenario)));
    assert!(!emulators().all(|emulator| play(&emulator.ignore_waits().device(), scenario)));
}

macro_rules! scenarios {
    ($($name:ident = $scenario:expr;)*) => {$(
        #[test]
        fn $name() {
            check($scenario);
        }
    )*};
}

scenarios! {
    a_read_follows_another_streams_write = |busy, idle, mut tensor| {
        support::keep_busy(&busy);
        busy.fill(2, &mut tensor)?;
        Ok(idle.download(&tensor)? == [2; LEN])
    };

    a_write_follows_another_streams_read = |busy, idle, mut tensor| {
        let mut copy = busy.zeros([LEN])?;
        support::keep_busy(&busy);
        busy.copy(&tensor, &mut copy)?;
        idle.fill(2, &mut tensor)?;
        Ok(busy.download(&copy)? == [1; LEN])
    };

    a_write_follows_another_streams_write = |busy, idle, mut tensor| {
        support::keep_busy(&busy);
        busy.fill(3, &mut tensor)?;
        idle.fill(4, &mut tensor)?;
        Ok(busy.download(&tensor)? == [4; LEN])
    };

    a_tensor_may_be_dropped_while_other_streams_read_it = |idle, busy, tensor| {
        let (mut copy, later) = (busy.zeros([LEN])?, idle.device().stream()?);
        support::keep_busy(&busy);
        busy.copy(&tensor, &mut copy)?;
        // The free goes to the last stream that used the tensor.
        let _early_copy = later.to_contiguous(&tensor)?;
        drop(tensor);
        let _successors = (0..16).map(|_| later.zeros::<u8>([LEN])).collect::<Result<Vec<_>>>()?;
        Ok(busy.download(&copy)? == [1; LEN])
    };

    a_replay_follows_the_write_of_its_input = |busy, idle, mut input| {
        let mut output = idle.zeros([LEN])?;
        let (graph, ()) = idle.device().capture(|stream| stream.copy(&input, &mut output))?;
        support::keep_busy(&busy);
        busy.fill(2, &mut input)?;
        graph.replay(&idle, &mut output)?;
        Ok(idle.download(&output)? == [2; LEN])
    };

    a_replay_precedes_the_next_write_of_its_input = |busy, idle, mut input| {
        let mut output = busy.zeros([LEN])?;
        let (graph, ()) = idle.device().capture(|stream| stream.copy(&input, &mut output))?;
        support::keep_busy(&busy);
        graph.replay(&busy, &mut output)?;
        idle.fill(4, &mut input)?;
        drop(graph);
        Ok(busy.download(&output)? == [1; LEN])
    };

    events_order_and_time_work = |busy, idle, _| {
        let start = busy.record()?;
        support::keep_busy(&busy);
        let end = busy.record()?;
        idle.wait(&end)?;
        idle.synchronize()?;
        Ok(end.is_finished()?
            && end.elapsed_since(&start)? > Duration::ZERO
            && start.elapsed_since(&end)? == Duration::ZERO)
    };

    a_forgotten_stream_leaves_its_tensors_in_order = |busy, idle, mut tensor| {
        support::keep_busy(&busy);
        busy.fill(2, &mut tensor)?;
        std::mem::forget(busy);
        Ok(idle.download(&tensor)? == [2; LEN])
    };
}

#[test]
fn tensors_outlive_their_handles_and_cross_to_a_fresh_thread() {
    let tensor = {
        let stream = support::device_apart(Emulator::new().queue_work(true)).stream().unwrap();
        let mut tensor = stream.zeros::<u8>([LEN]).unwrap();
        support::keep_busy(&stream);
        stream.fill(5, &mut tensor).unwrap();
        tensor
    };
    let read_and_drop = move || tensor.device().stream()?.download(tensor.view().flip(0)?);
    assert_eq!(thread::spawn(read_and_drop).join().unwrap().unwrap(), [5; LEN]);
}

/// `run sanitize` tracks stream-ordered races in this. The tool must see every order that is relied
/// on: waits by the host, queries of streams and events, and streams that are newer than a wait.
#[test]
fn threads_with_many_streams_share_copy_download_and_drop_tensors() {
    let device = support::device();
    let first = std::sync::Arc::new(device.stream().unwrap().upload(&[7u8; LEN], [LEN]).unwrap());
    // Each with the value of its elements, so that reused memory shows.
    let shared = Mutex::new(vec![(first, 7); 4]);
    // When threads allocate at once, initcheck forgets writes to half of a tensor.
    let turns = std::env::var_os("SELVEDGE_INITCHECK").map(|_| Mutex::new(()));
    let work = |seed| -> Result<()> {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut streams = (0..12).map(|_| device.stream()).collect::<Result<Vec<_>>>()?;
        for _ in 0..300 {
            let _turn = turns.as_ref().map(|turns| turns.lock().unwrap());
            let ((tensor, value), at) =
                (shared.lock().unwrap()[rng.usize(..4)].clone(), rng.usize(..12));
            let stream = &streams[at];
            match rng.u8(..8) {
                0 => assert_eq!(stream.download(tensor.view().flip(0)?)?, [value; LEN]),
                1 => streams[at] = device.stream()?,
                2 => {
                    let event = stream.record()?;
                    while !event.is_finished()? {}
                }
                3 => {
                    let copy = stream.to_contiguous(tensor.view().flip(0)?)?;
                    shared.lock().unwrap()[rng.usize(..4)] = (copy.into(), value);
                }
                4 => {
                    let (mut fresh, value) = (stream.zeros([LEN])?, rng.u8(1..));
                    stream.fill(value, &mut fresh)?;
                    shared.lock().unwrap()[rng.usize(..4)] = (fresh.into(), value);
                }
                _ => drop(stream.to_contiguous(tensor.view().flip(0)?)?),
            }
        }
        Ok(())
    };
    thread::scope(|scope| {
        for seed in 0..3 {
            scope.spawn(move || work(seed).unwrap());
        }
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn a_device_without_memory_pools_keeps_the_same_order() {
    if support::is_own_process(&[("SELVEDGE_NO_POOLS", "1")]) {
        a_tensor_may_be_dropped_while_other_streams_read_it();
        threads_with_many_streams_share_copy_download_and_drop_tensors();
        assert_eq!(support::device().bytes_in_use().unwrap(), 0);
    }
}
