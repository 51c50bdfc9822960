//! A histogram of bytes. Each block counts into bins of its own in shared memory, where atomics are
//! cheap, and adds them to the result once.
//!
//! ```text
//!   pixels   | block 0: t0 t1 .. t255 | block 1: t0 t1 .. | .. | block 0 again | ..
//!                       \  atomics  /
//!   shared            bins[0..256]       thread i clears bin i, and later flushes it
//! ```

use selvedge_kernel::{Global, atomic, shared_layout, thread};

/// One for each value of a byte.
pub const BINS: u32 = 256;
/// One for each bin.
pub const THREADS: u32 = BINS;

/// The kernel's argument.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Params {
    /// The bytes to count, side by side.
    pub pixels: Global<u8>,
    /// [`BINS`] counts, which are added to.
    pub bins: Global<u32>,
    /// The number of pixels.
    pub len: u64,
}

shared_layout! {
    /// A block's shared memory.
    pub struct Storage {
        bins: [u32; BINS],
    }
}

/// # Safety
/// The pointers hold what [`Params`] says. A block has [`THREADS`] threads and its [`Storage`].
#[inline(always)]
pub unsafe fn run(params: &Params) {
    // SAFETY: the caller's promise. Every thread reaches both barriers, which part the phases.
    unsafe {
        clear();
        thread::sync_threads();
        count(params);
        thread::sync_threads();
        flush(params);
    }
}

/// # Safety
/// As [`run`], and a barrier follows.
#[inline(always)]
pub unsafe fn clear() {
    // SAFETY: each thread has a bin of its own.
    unsafe { Storage::new().bins().add(thread::index()).store(0) }
}

/// # Safety
/// As [`run`], between two barriers.
#[inline(always)]
pub unsafe fn count(params: &Params) {
    let mut at = u64::from(thread::block_x()) * u64::from(THREADS) + u64::from(thread::index());
    while at < params.len {
        // SAFETY: the pixel exists, there is a bin for any byte, and bins change only by atomics.
        unsafe {
            atomic::add_u32(Storage::new().bins().add(params.pixels.add(at).load().into()), 1)
        };
        at += u64::from(thread::grid_x()) * u64::from(THREADS);
    }
}

/// # Safety
/// As [`run`], after a barrier.
#[inline(always)]
pub unsafe fn flush(params: &Params) {
    let bin = thread::index();
    // SAFETY: the block has finished counting, and other blocks add to the result only by atomics.
    unsafe { atomic::add_u32(params.bins.add(bin.into()), Storage::new().bins().add(bin).load()) };
}
