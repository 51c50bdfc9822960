//! Checks tuples of coordinates, and turns each into one index, as NumPy's `ravel_multi_index` does.
//!
//! A thread takes one tuple:
//!
//! ```text
//! (c0, c1, ..)  -->  origin + c0 * weights[0] + c1 * weights[1] + ..     if each is within its length
//!                    i64::MAX, which is a bad index too, and a report    if not
//!                    i64::MAX, and no report                             if any is the ignored index
//! ```
//!
//! With one coordinate and no result, it is the pass that checks a scatter's indices first.

use super::{
    grid::thread_in_grid,
    index::{CACHED, Indices, resolve},
};
use selvedge_kernel::{Global, offsets::OffsetCalculator, unroll};

/// The tuples of one launch.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TupleParams {
    /// The offset of a tuple, its ordinal, and the offset of its result.
    pub offsets: OffsetCalculator<3>,
    /// How to read the coordinates. Its length is not used.
    pub indices: Indices,
    /// The first tuple.
    pub index: Global<u8>,
    /// Its ordinal.
    pub first_ordinal: i64,
    /// Its result, or null to check only.
    pub flat: Global<i64>,
    /// The bytes between the coordinates of a tuple.
    pub stride: i64,
    /// The length of each coordinate's axis.
    pub lens: [u64; 8],
    /// What each step of a coordinate adds to the result.
    pub weights: [i64; 8],
    /// The result for coordinates that are all zero.
    pub origin: i64,
    /// The coordinates in a tuple.
    pub arity: u32,
    /// The number of tuples.
    pub count: u32,
}

/// # Safety
/// Blocks have [`THREADS`](super::policy::THREADS) threads, and `count` is below 2^31. For each
/// tuple, `offsets` lead to `arity` aligned coordinates in a view that the launch does not write and,
/// unless `flat` is null, to an `i64` of its own in one that it does.
#[inline(always)]
pub unsafe fn flatten(params: &TupleParams) {
    if thread_in_grid() >= params.count.into() {
        return;
    }
    let [offset, ordinal, result] = params.offsets.get(thread_in_grid() as u32);
    let coordinate = |axis: i64| params.index.byte_offset(offset + axis * params.stride);
    let (mut flat, mut bad, mut is_ignored) = (params.origin, None, false);
    // Backwards, so that the first bad coordinate is the one left in `bad`.
    unroll!(8, |from_end| {
        let axis = 7 - from_end;
        if (axis as u32) < params.arity {
            let [index] = params.indices.load::<1, CACHED>(|_| coordinate(axis as i64));
            is_ignored |= params.indices.is_ignored(index);
            let index = resolve(index, params.lens[axis]);
            flat = flat.wrapping_add((index as i64).wrapping_mul(params.weights[axis]));
            if index >= params.lens[axis] {
                bad = Some(axis as i64);
            }
        }
    });
    if let (Some(axis), false) = (bad, is_ignored) {
        params.indices.report(params.first_ordinal + ordinal + axis, coordinate(axis));
    }
    let flat = if bad.is_some() || is_ignored { i64::MAX } else { flat };
    if params.flat.address() != 0 {
        params.flat.byte_offset(result).store(flat);
    }
}
