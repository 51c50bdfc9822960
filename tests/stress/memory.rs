//! Running out of memory, and not leaking it.

use crate::support;
use selvedge::{Convolution, Device, Emulator, Error, Filter, Reduce, Scatter, Stream};
use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

const ROUNDS: usize = if cfg!(cuda) { 100_000 } else { 10_000 };

#[test]
fn out_of_memory_gives_the_sizes_and_the_device_works_afterwards() {
    let device = support::device_apart(Emulator::new().memory_bytes(1 << 20));
    let (stream, all) = (device.stream().unwrap(), device.info().memory_bytes());
    let kept = stream.upload(&[1, 2, 3], [3]).unwrap();
    for bytes in [all + 4096, 1 << 62] {
        let error = stream.zeros::<u8>([bytes as usize]).unwrap_err();
        let Error::OutOfMemory { requested, free, total, .. } = error else { panic!("{error}") };
        assert!(requested == bytes && 0 < free && free < total && total == all, "{error}");
        assert_eq!(stream.download(&stream.to_contiguous(&kept).unwrap()).unwrap(), [1, 2, 3]);
    }
}

/// For a test that takes the whole card, which would fail any that ran beside it.
fn with_whole_card(test: impl FnOnce(&Device, usize)) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let device = support::device_apart(Emulator::new().memory_bytes(1 << 20).queue_work(true));
    let Err(Error::OutOfMemory { free, .. }) = device.stream().unwrap().zeros::<u8>([1 << 62])
    else {
        panic!("no card is that large");
    };
    test(&device, free as usize);
}

#[test]
#[cfg_attr(cuda, ignore = "needs the GPU to itself: run it with --ignored")]
fn a_full_device_recovers_when_tensors_are_dropped() {
    with_whole_card(|device, free| {
        let stream = device.stream().unwrap();
        let allocate = || stream.zeros::<u8>([free / 7]);
        let mut held: Vec<_> = std::iter::from_fn(|| allocate().ok()).take(8).collect();
        assert!(matches!(allocate(), Err(Error::OutOfMemory { .. })));
        held.pop().unwrap();
        let again = allocate().unwrap();
        assert_eq!(stream.download(again.view().select(0, again.len() - 1).unwrap()).unwrap(), [0]);
    });
}

#[test]
#[cfg_attr(cuda, ignore = "needs the GPU to itself: run it with --ignored")]
fn memory_that_a_busy_stream_has_yet_to_free_serves_another() {
    with_whole_card(|device, free| {
        let (busy, other) = (device.stream().unwrap(), device.stream().unwrap());
        let mut first = busy.zeros::<u8>([free / 10 * 6]).unwrap();
        (0..20).for_each(|value| busy.fill(value, &mut first).unwrap());
        drop(first);
        let second = other.zeros::<u8>([free / 10 * 8]).unwrap();
        assert_eq!(
            other.download(second.view().select(0, second.len() - 1).unwrap()).unwrap(),
            [0]
        );
    });
}

#[test]
#[ignore = "needs a GPU to itself: run it with --ignored"]
#[cfg(cuda)]
fn the_first_product_on_a_full_card_is_out_of_memory_until_there_is_room() {
    with_whole_card(|device, free| {
        let stream = device.stream().unwrap();
        let ones = stream.upload(&[1f32; 96 * 96], [96, 96]).unwrap();
        let (mut output, mut held) = (stream.zeros([96, 96]).unwrap(), Vec::new());
        for bytes in (20..=free.ilog2()).rev().map(|bits| 1 << bits) {
            held.extend(std::iter::from_fn(|| stream.zeros::<u8>([bytes]).ok()));
        }
        let mut multiply = || selvedge::Gemm::new().run(&stream, &ones, &ones, &mut output);
        let error = multiply().unwrap_err();
        assert!(matches!(error, Error::OutOfMemory { .. }), "{error}");
        // The pool now holds this memory, and must give it up.
        drop(held);
        multiply().unwrap();
        assert_eq!(stream.download(&output).unwrap(), [96.0; 96 * 96]);
    });
}

#[test]
fn a_dropped_clone_with_another_anchor_leaves_no_table() {
    let stream = support::device_apart(Emulator::new()).stream().unwrap();
    let image = stream.zeros::<u8>([4, 4]).unwrap();
    let (exact, float) =
        (Convolution::new([[1; 5]; 5]).unwrap(), Filter::new([[0.25; 5]; 5]).unwrap());
    let bytes_after = |exact: Convolution, float: Filter| {
        exact.apply::<u8>(&stream, &image).unwrap();
        float.apply::<u8, _>(&stream, &image).unwrap();
        drop((exact, float));
        stream.synchronize().unwrap();
        stream.device().bytes_in_use().unwrap()
    };
    let before = stream.synchronize().and_then(|()| stream.device().bytes_in_use()).unwrap();
    let shared = bytes_after(exact.clone(), float.clone());
    assert!(shared > before, "plain clones share their tables");
    for anchor in (0..25).map(|at| [at / 5, at % 5]) {
        assert_eq!(bytes_after(exact.clone().anchor(anchor), float.clone().anchor(anchor)), shared);
    }
}

/// The system's allocator, with a count of the bytes that are in use.
struct Counted(AtomicUsize);

#[global_allocator]
static HEAP: Counted = Counted(AtomicUsize::new(0));

// SAFETY: every call is passed on unchanged.
unsafe impl GlobalAlloc for Counted {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// Unlike the count, this sees the driver's memory, and the heap's fragmentation.
fn resident_bytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim().strip_suffix(" kB").unwrap().parse::<usize>().unwrap() << 10
}

/// Compares the memory in use after a warm-up and after all rounds, with no wait between rounds.
fn assert_flat(device: &Device, streams: &[&Stream], mut round: impl FnMut()) {
    let mut after = |rounds| {
        (0..rounds).for_each(|_| round());
        let (heap, resident) = (HEAP.0.load(Relaxed), resident_bytes());
        streams.iter().for_each(|stream| stream.synchronize().unwrap());
        [heap, resident, device.bytes_in_use().unwrap() as usize]
    };
    let (before, after) = (after(ROUNDS / 10), after(ROUNDS));
    // There is room for the work in flight, and none for the smallest allocation in each round.
    let slack = [8 * ROUNDS, 8 << 20, 64 << 10];
    let is_flat = (0..3).all(|kind| after[kind] < before[kind] + slack[kind]);
    assert!(is_flat, "heap, resident and device bytes went from {before:?} to {after:?}");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn memory_stays_flat() {
    if !support::is_own_process(&[]) {
        return;
    }
    // Work at once, since a queue would hold more in flight than the slack allows for.
    let device = support::device_or(Emulator::new());
    let (first, second) = (device.stream().unwrap(), device.stream().unwrap());
    let (index, one) = (first.upload(&[1], [1]).unwrap(), first.upload(&[1], [1]).unwrap());
    let add = Scatter::along(0).reduce(Reduce::Add);

    let mut total = first.zeros::<i32>([2]).unwrap();
    assert_flat(&device, &[&first], || add.run_in_place(&first, &mut total, &index, &one).unwrap());
    assert_eq!(first.download(&total).unwrap(), [0, (ROUNDS + ROUNDS / 10) as i32]);

    assert_flat(&device, &[&first, &second], || {
        let mut fresh = first.zeros::<i32>([2]).unwrap();
        add.run_in_place(&second, &mut fresh, &index, &one).unwrap();
    });
}
