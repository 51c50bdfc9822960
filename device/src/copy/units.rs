//! Any two layouts, one unit of 1 to 16 bytes at a time.

use super::{Source, THREADS};
use crate::{
    arch::{Global, Plain, thread},
    unroll,
    walk::Walk,
};

/// The parameters of `copy_units_*`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct UnitsParams {
    /// The first unit to read.
    pub from: Source,
    /// The first unit to write.
    pub to: Global<u8>,
    /// The units' places in both.
    pub walk: Walk<2>,
    /// How many there are.
    pub count: u32,
}

/// The units that a thread of `copy_units_*` moves.
pub const UNITS_PER_THREAD: u32 = 4;
const N: usize = UNITS_PER_THREAD as usize;

/// # Safety
/// Every unit of the walk is aligned and lies in its view.
#[inline(always)]
pub(super) unsafe fn copy<U: Plain>(params: &UnitsParams) {
    let first = thread::block_x() * (THREADS * N as u32) + thread::index();
    let mut positions = [0; N];
    unroll!(N, |i| positions[i] = first + i as u32 * THREADS);
    // Positions past the end wrap around to the start, so only the stores need a test.
    let offsets = params.walk.offsets_of(positions);
    let mut values: [U; N] = [core::mem::transmute_copy(&params.from.pattern); N];
    if !params.from.is_fill() {
        unroll!(N, |i| {
            values[i] = params.from.view.byte_offset(offsets[i][0]).cast::<U>().load_readonly();
        });
    }
    unroll!(N, |i| if positions[i] < params.count {
        params.to.byte_offset(offsets[i][1]).cast().store(values[i]);
    });
}
