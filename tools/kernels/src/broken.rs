//! Kernels with one deliberate bug each, to show that the emulator finds it. None is built for a GPU.
//!
//! All expect blocks of [`THREADS`], with a word of input, output and shared memory for each thread.

use crate::params::Params;
use selvedge_kernel::{Global, Shared, atomic, shared, thread, warp};

/// Two warps.
pub const THREADS: u32 = 64;

selvedge_kernel::kernels! {
    read_past_the_end(Params) threads THREADS blocks 1 => |params: &Params| {
        write(params, params.input.add(own() + 1).load());
    };
    read_before_the_start(Params) threads THREADS blocks 1 => |params: &Params| {
        write(params, params.input.add(own()).offset(-1).load());
    };
    shared_past_the_end(Params) threads THREADS blocks 1 => |_| word_of(thread::index() + 1).store(1);
    misaligned_load(Params) threads THREADS blocks 1 => |params: &Params| {
        write(params, params.input.add(1).cast::<[u32; 4]>().load()[0]);
    };
    write_to_the_input(Params) threads THREADS blocks 1 => |params: &Params| params.input.add(own()).store(1);
    /// Wrong only for an output with gaps between its rows.
    write_ignoring_the_pitch(Params) threads THREADS blocks 1 => |params| write(params, 1);
    /// Wrong only for an output whose first word is followed by a gap.
    atomic_changing_a_neighbour(Params) threads THREADS blocks 1 => |params: &Params| {
        atomic::add_u64(params.output.cast(), 1 << 32);
    };
    missed_barrier(Params) threads THREADS blocks 1 => |_| {
        if thread::index() > 0 {
            thread::sync_threads();
        }
    };
    missed_shuffle(Params) threads THREADS blocks 1 => |params| {
        if thread::index() > 0 {
            write(params, warp::shuffle_xor(1, 1));
        }
    };
    divergent_barrier(Params) threads THREADS blocks 1 => |params| {
        if thread::index() < 32 {
            thread::sync_threads();
        } else {
            write(params, 1);
            thread::sync_threads();
        }
    };
    reverse_without_a_barrier(Params) threads THREADS blocks 1 => |params| reverse(params, || {});
    reverse_with_a_warp_barrier(Params) threads THREADS blocks 1 => |params| reverse(params, || warp::sync());
    /// A control: it has no bug.
    reverse_with_a_barrier(Params) threads THREADS blocks 1 => |params| reverse(params, || thread::sync_threads());
    /// Wrong only with several blocks, which all write the same words.
    blocks_sharing_an_output(Params) threads THREADS blocks 1 => |params| write(params, thread::block_x());
    count_without_atomics(Params) threads THREADS blocks 1 => |params: &Params| {
        params.output.store(params.output.load() + 1);
    };
    /// A control: it loads 16 bytes around each word of the input, whatever else they hold.
    copy_with_wide_loads(Params) threads THREADS blocks 1 => |params: &Params| {
        let word = params.input.add(own()).address();
        write(params, Global::<[u32; 4]>::at(word & !15).load()[word as usize % 16 / 4]);
    };
    read_fresh_shared_memory(Params) threads THREADS blocks 1 => |params| {
        write(params, word_of(thread::index()).load());
    };
    read_before_the_copy_lands(Params) threads THREADS blocks 1 => |params: &Params| {
        word_of(thread::index()).store(0);
        shared::copy_async(word_of(thread::index()), params.input.add(own()));
        shared::commit_copies();
        write(params, word_of(thread::index()).load());
    };
    /// The first two words name the thread and the block that ran last.
    depend_on_the_order(Params) threads THREADS blocks 1 => |params: &Params| {
        atomic::exchange_u32(params.output, thread::index());
        atomic::exchange_u32(params.output.add(1), thread::block_x());
    };
}

fn own() -> u64 {
    thread::index().into()
}

fn word_of(thread: u32) -> Shared<u32> {
    shared::base().add(thread)
}

unsafe fn write(params: &Params, value: u32) {
    params.output.add(own()).store(value);
}

unsafe fn reverse(params: &Params, barrier: impl FnOnce()) {
    word_of(thread::index()).store(params.input.add(own()).load());
    barrier();
    write(params, word_of(THREADS - 1 - thread::index()).load());
}
