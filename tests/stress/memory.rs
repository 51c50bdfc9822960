//! Running out of memory, and not leaking it.

use crate::support;
use selvedge::{Device, Emulator, Error, Reduce, Scatter, Stream};
use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

const ROUNDS: usize = if cfg!(feature = "cuda") { 100_000 } else { 10_000 };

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

/// It takes the whole card for a moment, which would fail the tests that run beside it.
#[test]
#[cfg_attr(feature = "cuda", ignore = "needs the GPU to itself: run it with --ignored")]
fn a_full_device_recovers_when_tensors_are_dropped() {
    let device = support::device_apart(Emulator::new().memory_bytes(1 << 20));
    let stream = device.stream().unwrap();
    let allocate = || stream.zeros::<u8>([device.info().memory_bytes() as usize / 7]);
    let mut held: Vec<_> = std::iter::from_fn(|| allocate().ok()).take(8).collect();
    assert!(matches!(allocate(), Err(Error::OutOfMemory { .. })));
    held.pop().unwrap();
    let again = allocate().unwrap();
    assert_eq!(stream.download(again.view().select(0, again.len() - 1).unwrap()).unwrap(), [0]);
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
    let device = support::device();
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
