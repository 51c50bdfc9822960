//! What every kernel of the family does with its slice: load, multiply, store.

use super::{panel::Slice, params::Params};
use selvedge_kernel::{Plain, shared, thread};

/// Brings the block's slices of `a`, `b` and `out` in, has `multiply` work on that many products,
/// and writes `out` back. `T` is the element type.
///
/// # Safety
/// - The grid has a block of `THREADS` for each slice at each outer position, and `storage.bytes()`
///   of shared memory.
/// - Every matrix of `a` and `b` lies in a view that the launch reads. Every matrix of `out` lies in
///   one that it writes, or with `reads_out` updates, and no two of them overlap.
/// - Each panel keeps the conditions of [`Panel`](super::Panel), and its array of `storage` holds a
///   vector more than `slice` matrices at its pitches.
#[inline(always)]
pub(super) unsafe fn with_slices<T: Plain>(
    params: &Params,
    multiply: impl FnOnce(&[Slice<'_>; 3], u32),
) {
    let (slice, outer) = params.outer_len.split(thread::block_x());
    let start = slice * params.slice;
    let products = params.slice.min(params.batch - start);
    let offsets = params.outer.get(outer);
    let a = Slice::new(&params.a, params.storage.a(), offsets[0], start, products);
    let b = Slice::new(&params.b, params.storage.b(), offsets[1], start, products);
    let out = Slice::new(&params.out, params.storage.out(), offsets[2], start, products);

    // 1. Load.
    a.load();
    b.load();
    if params.reads_out {
        out.load_exactly::<T>();
    }
    shared::commit_copies();
    shared::wait_copies::<0>();
    thread::sync_threads();

    // 2. Multiply, from shared memory to shared memory.
    multiply(&[a, b, out], products);
    thread::sync_threads();

    // 3. Store.
    out.store::<T>();
}
