//! Each check of the emulator, tripped by a kernel that is broken on purpose.

use crate::{runtime::assert_fails_with, support};
use selvedge::{
    Emulator, Geometry, Global, Kernel, Launch, Result, Stream, Tensor, TensorSpan, TensorView,
};
use selvedge_test_kernels::{self as kernels, Params, broken, evict};
use std::collections::HashSet;

type Selftest = &'static Kernel<Params>;

const WORDS: usize = broken::THREADS as usize;
const POISON: u32 = 0xcdcd_cdcd;

/// # Safety
/// The device is an emulator, or the kernel keeps to these views and does not race.
unsafe fn launch_on(
    stream: &Stream,
    kernel: Selftest,
    geometry: Geometry,
    input: TensorView<'_, u32>,
    output: TensorSpan<'_, u32>,
) -> Result<()> {
    let mut launch = stream.launch(kernel);
    let params = Params { input: launch.reads(input), output: launch.updates(output) };
    // SAFETY: the caller's promise. An emulator stops a kernel before it breaks a rule.
    unsafe { launch.run(geometry, &params) }
}

/// The input is 100, 101 and so on.
fn launch(
    stream: &Stream,
    kernel: Selftest,
    blocks: u32,
    output: TensorSpan<'_, u32>,
) -> Result<()> {
    let input = stream.upload(&(100..).take(WORDS).collect::<Vec<u32>>(), [WORDS])?;
    let geometry = Geometry::new([blocks, 1, 1], broken::THREADS).shared(4 * broken::THREADS);
    // SAFETY: broken kernels go only to emulators, and the others have a word for each thread.
    unsafe { launch_on(stream, kernel, geometry, input.view(), output) }
}

fn run_on(stream: &Stream, kernel: Selftest, blocks: u32) -> Result<Vec<u32>> {
    let mut output = stream.zeros([WORDS])?;
    launch(stream, kernel, blocks, output.span())?;
    stream.download(&output)
}

fn run(emulator: Emulator, kernel: Selftest, blocks: u32) -> Result<Vec<u32>> {
    run_on(&emulator.device().stream()?, kernel, blocks)
}

#[test]
fn bad_accesses_and_barriers_are_reported() {
    let stream = Emulator::new().device().stream().unwrap();
    for (kernel, words) in [
        (&broken::read_past_the_end, "out of bounds of every view"),
        (&broken::read_before_the_start, "out of bounds of every view"),
        (&broken::shared_past_the_end, "out of bounds of shared memory"),
        (&broken::misaligned_load, "misaligned access"),
        (&broken::write_to_the_input, "write outside the output view"),
        (&broken::missed_barrier, "missed barrier"),
        (&broken::missed_shuffle, "missed barrier"),
        (&broken::divergent_barrier, "divergent barrier"),
    ] {
        let outcome = run_on(&stream, kernel, 1);
        assert_fails_with(outcome.clone(), words);
        assert_fails_with(outcome, kernel.entry.name);
    }
    assert_eq!(run_on(&stream, &broken::reverse_with_a_barrier, 1).unwrap()[0], 163);
}

#[test]
fn a_kernel_is_held_to_the_views_that_its_launch_declares() {
    let stream = Emulator::new().device().stream().unwrap();
    let [input, mut output] = [(); 2].map(|()| stream.upload(&[7u32; WORDS], [WORDS]).unwrap());
    let [from, to] = [&input, &output].map(|tensor| Global::at(tensor.device_pointer()));
    let geometry = Geometry::new([1; 3], broken::THREADS).shared(4 * broken::THREADS);
    // SAFETY: this is an emulator.
    let run = |launch: Launch<'_, Params>| unsafe {
        launch.run(geometry, &Params { input: from, output: to })
    };

    let mut without_input = stream.launch(&broken::reverse_with_a_barrier);
    without_input.writes(&mut output);
    assert_fails_with(run(without_input), "out of bounds of every view");

    let mut only_reading = stream.launch(&broken::reverse_with_a_barrier);
    only_reading.reads(&input);
    only_reading.reads(&output);
    assert_fails_with(run(only_reading), "write outside the output view");
}

#[test]
fn a_write_between_rows_is_stopped_before_it_happens() {
    let stream = Emulator::new().device().stream().unwrap();
    for kernel in [&broken::write_ignoring_the_pitch, &broken::atomic_changing_a_neighbour] {
        let mut parent: Tensor<u32> = stream.zeros([WORDS, 2]).unwrap();
        let outcome = launch(&stream, kernel, 1, parent.span().select(1, 0).unwrap());
        assert_fails_with(outcome, "write outside the output view");
        assert_eq!(stream.download(parent.view().select(1, 1).unwrap()).unwrap(), [0; WORDS]);
        run_on(&stream, kernel, 1).unwrap();
    }
}

#[test]
fn races_are_reported_in_any_order_when_asked_for() {
    for seed in 0..8 {
        let checking = Emulator::new().seed(seed).check_races(true);
        for (kernel, blocks, memory) in [
            (&broken::reverse_without_a_barrier, 1, "Shared"),
            (&broken::reverse_with_a_warp_barrier, 1, "Shared"),
            (&broken::count_without_atomics, 1, "Global"),
            (&broken::blocks_sharing_an_output, 2, "Global"),
        ] {
            let outcome = run(checking.clone(), kernel, blocks);
            assert_fails_with(outcome.clone(), "data race");
            assert_fails_with(outcome, memory);
            run(Emulator::new().seed(seed), kernel, blocks).unwrap();
        }
        let reversed: Vec<_> = (100..164).rev().collect();
        assert_eq!(run(checking.clone(), &broken::reverse_with_a_barrier, 1).unwrap(), reversed);
        run(checking, &broken::depend_on_the_order, 3).unwrap();
    }
}

#[test]
fn a_wide_load_that_takes_in_a_neighbouring_output_is_no_race() {
    let stream = Emulator::new().check_races(true).device().stream().unwrap();
    let mut both = stream.upload(&[1, 2, 3, 0, 0, 0], [6]).unwrap();
    let (input, output) = both.span().split_at(0, 3).unwrap();
    let geometry = Geometry::new([1; 3], 3);
    // SAFETY: this is an emulator.
    unsafe { launch_on(&stream, &broken::copy_with_wide_loads, geometry, input.view(), output) }
        .unwrap();
    assert_eq!(stream.download(&both).unwrap(), [1, 2, 3, 1, 2, 3]);
}

#[test]
fn undefined_shared_memory_is_poison() {
    for kernel in [&broken::read_fresh_shared_memory, &broken::read_before_the_copy_lands] {
        assert_eq!(run(Emulator::new(), kernel, 1).unwrap(), [POISON; WORDS]);
    }
}

#[test]
fn fresh_device_memory_is_poison() {
    let stream = Emulator::new().device().stream().unwrap();
    let tensor = stream.zeros::<u32>([1]).unwrap();
    let padding = std::ptr::with_exposed_provenance::<u32>(tensor.device_pointer() as usize + 4);
    // SAFETY: an emulator's allocations are host memory, padded to 16 bytes, and no work is running.
    assert_eq!(unsafe { padding.read() }, POISON);
}

#[test]
fn the_seed_decides_the_order_of_threads_and_blocks() {
    let last = |seed| run(Emulator::new().seed(seed), &broken::depend_on_the_order, 5).unwrap();
    let orders: Vec<_> = (0..16).map(last).collect();
    assert_eq!(orders, (0..16).map(last).collect::<Vec<_>>());
    for word in 0..2 {
        assert!(orders.iter().map(|order| order[word]).collect::<HashSet<_>>().len() > 2);
    }
}

#[test]
fn convergent_instructions_between_branches_give_right_values() {
    let stream = support::stream();
    let first_two = |kernel| run_on(&stream, kernel, 1).unwrap()[..2].to_vec();
    assert_eq!(first_two(&kernels::selftest_divergent_barrier), [100, 1]);
    assert_eq!(first_two(&kernels::selftest_divergent_shuffle), [1, 0]);
    // Lanes 0 to 3 hold 100, 1, 2 and 3 in two words of the first row each.
    assert_eq!(first_two(&kernels::selftest_divergent_mma), [2 * 106, 0]);
}

#[test]
fn the_benchmarks_eviction_reads_to_the_end_of_its_input() {
    let stream = support::stream();
    let (mut input, mut seen) =
        (stream.zeros([evict::BLOCK_BYTES / 2]).unwrap(), stream.zeros([1]).unwrap());
    stream.fill(7, input.span().select(0, evict::BLOCK_BYTES / 2 - 1).unwrap()).unwrap();
    let geometry = Geometry::new([2, 1, 1], evict::THREADS);
    // SAFETY: the input has a share for each block, and one thread finds something to write.
    unsafe { launch_on(&stream, &kernels::selftest_evict, geometry, input.view(), seen.span()) }
        .unwrap();
    assert_eq!(stream.download(&seen).unwrap(), [7]);
}

#[test]
fn a_queued_kernels_error_comes_from_the_next_wait() {
    let stream = Emulator::new().queue_work(true).device().stream().unwrap();
    let mut output = stream.zeros([WORDS]).unwrap();
    launch(&stream, &broken::missed_barrier, 1, output.span()).unwrap();
    assert_fails_with(stream.device().stream().unwrap().download(&output), "missed barrier");
    assert_fails_with(stream.synchronize(), "missed barrier");
    stream.synchronize().unwrap();
}
