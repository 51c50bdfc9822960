//! Checks tuples of coordinates, and turns each into one index.

use super::{Indices, index::resolve, thread_number};
use crate::{arch::Global, unroll, walk::Walk};

/// Fewer than 2^31 tuples.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Tuples {
    /// The offset of a tuple, its place in the index tensor, and the offset of its result.
    pub walk: Walk<3>,
    /// How to read the coordinates. Its length is not used.
    pub indices: Indices,
    /// The first tuple.
    pub index: Global<u8>,
    /// Its place in the index tensor.
    pub first_place: i64,
    /// Its result, or null to check only. A bad tuple gives an index that is bad too.
    pub flat: Global<i64>,
    /// The bytes between the coordinates of a tuple.
    pub pitch: i64,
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

#[inline(always)]
pub unsafe fn flatten(params: &Tuples) {
    if thread_number() >= params.count.into() {
        return;
    }
    let [offset, place, result] = params.walk.offsets(thread_number() as u32);
    let coordinate = |axis: i64| params.index.byte_offset(offset + axis * params.pitch);
    let (mut flat, mut bad) = (params.origin, None);
    unroll!(8, |from_end| {
        let axis = 7 - from_end;
        if (axis as u32) < params.arity {
            let [index] = params.indices.load::<1, false>(|_| coordinate(axis as i64));
            let index = resolve(index, params.lens[axis]);
            flat = flat.wrapping_add((index as i64).wrapping_mul(params.weights[axis]));
            if index >= params.lens[axis] {
                bad = Some(axis as i64);
            }
        }
    });
    if let Some(axis) = bad {
        params.indices.report(params.first_place + place + axis, coordinate(axis));
        flat = i64::MAX;
    }
    if params.flat.address() != 0 {
        params.flat.byte_offset(result).store(flat);
    }
}
