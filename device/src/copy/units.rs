//! Any two layouts, one unit of 1 to 16 bytes at a time, with no shared memory.
//!
//! Units are numbered in the order of the destination, and striped over a block's threads, so that
//! stores coalesce. A thread loads all its units, and then stores them.
//!
//! ```text
//! unit     0 1 .. 255 | 256 257 .. 511 | 512 .. 767 | 768 .. 1023 | the next block's
//! thread   0 1 .. 255 |   0   1 .. 255 |   0 .. 255 |   0 ..  255 |
//! ```

use super::{
    policy::{THREADS, UNITS_PER_THREAD},
    source::Source,
};
use selvedge_kernel::{Global, Plain, offsets::OffsetCalculator, thread, unroll};

/// The parameters of `copy_units_*`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct UnitsParams {
    /// The first unit to read.
    pub from: Source,
    /// The first unit to write.
    pub to: Global<u8>,
    /// The units' offsets in both.
    pub offsets: OffsetCalculator<2>,
    /// How many there are.
    pub count: u32,
}

const N: usize = UNITS_PER_THREAD as usize;

/// # Safety
/// Blocks have [`THREADS`] threads and just cover `count`, which is the number of positions,
/// and at most 2^30. Each leads to an aligned unit in a view that the launch does not write (unless
/// it is a fill), and to one of its own in a view that it does.
#[inline(always)]
pub(super) unsafe fn copy<U: Plain>(params: &UnitsParams) {
    let first = thread::block_x() * (THREADS * N as u32) + thread::index();
    let mut positions = [0; N];
    unroll!(N, |i| positions[i] = first + i as u32 * THREADS);
    // Positions past the end wrap around to the start, so only the stores need a test.
    let offsets = params.offsets.get_each(positions);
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
