//! What every kernel of the family does with its slice: load, multiply, store.

use super::{panel::Slice, params::Params};
use selvedge_kernel::{Global, Plain, shared, thread};

/// What a block has of each operand.
pub(super) struct Slices<'a> {
    pub a: Slice<'a>,
    pub b: Slice<'a>,
    pub out: Slice<'a>,
    /// How many products that is.
    pub products: u32,
}

impl Slices<'_> {
    /// The bias of one of the products, and its length. A spare product has that of the last.
    ///
    /// # Safety
    /// The slices have been loaded.
    #[inline(always)]
    pub unsafe fn bias(&self, params: &Params, product: u32) -> (Global<u8>, u32) {
        let (bias, product) = (&params.bias, product.min(self.products - 1));
        let first = Global::at(params.storage.bias().load());
        let is_last = self.out.is_last && product == self.products - 1;
        let len = if is_last { bias.last_len } else { bias.len };
        (first.byte_offset(i64::from(product) * bias.matrix_stride), len)
    }
}

/// Brings the block's slices of `a`, `b` and `out` in, has `multiply` work on them, and writes
/// `out` back. `T` is the operands' type.
///
/// # Safety
/// - The grid has a block of `THREADS` for each slice at each outer position, and `storage.bytes()`
///   of shared memory.
/// - Every matrix of `a` and `b`, and every bias, lies in a view that the launch reads. Every matrix of
///   `out` lies in one that it writes, or with `reads_out` updates, and no two of them overlap.
/// - Each panel keeps the conditions of [`Panel`](super::Panel), and its array of `storage` holds a
///   vector more than `slice` matrices at its pitches.
#[inline(always)]
pub(super) unsafe fn with_slices<T: Plain>(params: &Params, multiply: impl FnOnce(&Slices<'_>)) {
    let (slice, outer) = params.outer_len.split(thread::block_x());
    let start = slice * params.slice;
    let products = params.slice.min(params.batch - start);
    let (offsets, range) = (params.outer.get(outer), [start, products, params.batch]);
    let a = Slice::new(&params.a, params.storage.a(), offsets[0], range);
    let b = Slice::new(&params.b, params.storage.b(), offsets[1], range);
    let out = Slice::new(&params.out, params.storage.out(), offsets[3], range);
    if thread::index() == 0 {
        let offset = offsets[2] + i64::from(start) * params.bias.matrix_stride;
        params.storage.bias().store(params.bias.first.byte_offset(offset).address());
    }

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
    multiply(&Slices { a, b, out, products });
    thread::sync_threads();

    // 3. Store.
    out.store::<T>();
}
