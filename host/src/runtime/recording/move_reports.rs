//! The kernel that follows the replay of a graph that checks indices. `build.rs` compiles this file
//! alone for the GPU.
//!
//! A graph's kernels report into the same records on every replay. Moving the reports to fresh
//! records gives each replay faults of its own, however many are in flight.

use selvedge_kernel::{
    fault::{FaultSink, RECORD_WORDS},
    kernels, thread,
};

/// The most reports that one launch moves.
pub const MOVES: usize = 32;

/// Thread `i` makes move `i`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// Each from a graph's sink to an empty one.
    pub moves: [[FaultSink; 2]; MOVES],
}

kernels! {
    replay_move_reports(Params) threads MOVES blocks 1 => move_reports;
}

/// # Safety
/// Both checks of each thread's move are among the launch's accesses.
#[inline(always)]
unsafe fn move_reports(params: &Params) {
    let [mut from, mut to] = params.moves[0];
    // An index known only at run time would put the parameters in local memory.
    for candidate in 1..MOVES {
        if thread::index() == candidate as u32 {
            [from, to] = params.moves[candidate];
        }
    }
    // SAFETY: the caller's promise, and no other thread has these two records.
    unsafe {
        if from.is_reported() {
            for word in 0..RECORD_WORDS as u64 {
                to.record.add(word).store(from.record.add(word).load());
                from.record.add(word).store(0);
            }
            to.flag.store(1);
        }
    }
}
