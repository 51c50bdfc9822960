//! The block's shared memory, and asynchronous copies into it.

use crate::engine::{self, Place, Touch};
use crate::{Global, Plain, Shared};

/// The start of the launch's shared memory, aligned to 16 bytes. Its contents start undefined.
pub fn base<T>() -> Shared<T> {
    Shared::at(engine::SHARED_BASE)
}

/// Starts a copy of 4, 8 or 16 bytes. The destination is undefined until [`wait_copies`].
///
/// On Turing it is a load and a store, which no later work overlaps.
///
/// # Safety
/// As a load from `from` and a store to `to`, at any moment up to that wait.
pub unsafe fn copy_async<T: Plain>(to: Shared<T>, from: Global<T>) {
    const { assert!(matches!(size_of::<T>(), 4 | 8 | 16)) };
    let mut bytes = [0; 16];
    bytes.as_mut_ptr().cast::<T>().write_unaligned(from.load());
    start_copy(to, bytes);
}

unsafe fn start_copy<T: Plain>(to: Shared<T>, bytes: [u8; 16]) {
    engine::access(Place::from(to), size_of::<T>(), Touch::Write)
        .write_bytes(engine::POISON, size_of::<T>());
    engine::with_block(|block| block.copies().start(to.address(), size_of::<T>(), bytes));
}

/// As [`copy_async`], and hints that the rest of its 128-byte line will be read soon, as it is by
/// the next tile of an image.
///
/// # Safety
/// As [`copy_async`].
#[doc(hidden)]
pub unsafe fn copy_with_line<T: Plain>(to: Shared<T>, from: Global<T>) {
    copy_async(to, from);
}

/// As [`copy_with_line`], but a source whose top bit is set stands for zeros.
///
/// # Safety
/// As [`copy_async`], though such a source is not read.
#[doc(hidden)]
pub unsafe fn copy_or_zero<T: Plain>(to: Shared<T>, from: Global<T>) {
    if from.address() as i64 >= 0 { copy_async(to, from) } else { start_copy(to, [0; 16]) }
}

/// Closes the group of this thread's copies started since the last call.
///
/// # Safety
/// It runs in a kernel.
pub unsafe fn commit_copies() {
    engine::with_block(|block| block.copies().commit());
}

/// Waits until at most the latest `PENDING` of this thread's groups are unfinished. Other threads
/// see the data after a barrier.
///
/// # Safety
/// It runs in a kernel.
pub unsafe fn wait_copies<const PENDING: usize>() {
    while let Some(copy) = engine::with_block(|block| block.copies().finish_one(PENDING)) {
        engine::access(Place::Shared(copy.to), copy.len, Touch::Write)
            .copy_from(copy.bytes.as_ptr(), copy.len);
    }
}
