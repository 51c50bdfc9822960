//! The kernels' tuning constants, and where each comes from.

use super::{
    pixel::{bytes, channels},
    stages::Signature,
};
use crate::WARP;

/// The side of each rolling kernel's window, and whether it takes matrices. `fused!` declares them in
/// this order. Each adds to a user's build.
#[rustfmt::skip]
pub const WINDOWS: [(usize, bool); 12] = [
    (3, false), (5, false), (7, false), (9, false), (11, false), (13, false), (15, false),
    (19, false), (25, false), (31, false),
    (3, true), (5, true),
];
/// The most taps of all sets in any of those: eight matrices. Factors run out of registers sooner.
pub const WINDOW_TAPS: usize = 200;

/// How many rows past the one that it fetches a rolling kernel prefetches. On an H200, 1 to 5 were alike, and
/// none cost a tenth.
pub const ROWS_AHEAD: usize = 3;

/// The pixels of a group in a tile: one vector of a plane.
pub const TILE_GROUP: usize = 4;
/// The most threads of a tile's block, and the blocks of that size for which it leaves registers. A limit: a
/// cell takes about 100.
pub const TILE_THREADS: u32 = 256;
/// See [`TILE_THREADS`].
pub const TILE_BLOCKS: u32 = 2;

/// The warps for which a rolling kernel may leave registers, from the best.
const RESIDENT_WARPS: [u32; 5] = [24, 20, 16, 12, 8];
/// Longer groups are not worth fewer than these. On an H200, twice the group with 12 warps cost a fifth.
const ENOUGH_WARPS: u32 = 16;
/// The registers of a multiprocessor.
const REGISTERS: u32 = 1 << 16;

/// The most shared memory for a warp's rows of input. Four warps then fit on any card but Turing, which holds two.
const MAX_DELAY_FLOATS: u32 = 6 << 10;

/// The shared memory in which those rows wait for the epilogue.
pub const fn delay_floats(signature: &Signature, side: usize, group: usize) -> u32 {
    WARP * ((side / 2 + 1) * group * bytes(signature.inputs) / 4) as u32
}

/// The size of a rolling kernel.
#[derive(Clone, Copy, Debug)]
pub struct Rolling {
    /// The pixels of a group.
    pub group: usize,
    /// Those that run on a multiprocessor at once.
    pub warps: u32,
    /// Whether its sums fit in registers. If not, it is an empty kernel that is never launched.
    pub exists: bool,
}

/// The longest groups that leave room for enough warps. Longer ones spend less on each row.
pub const fn rolling(signature: &Signature, window: usize) -> Rolling {
    let side = WINDOWS[window].0;
    let (mut widest, mut largest, mut bytes, mut nth) = (1, 1, 0, 0);
    while let Some(format) = signature.image(nth) {
        widest = if format.element.size() > widest { format.element.size() } else { widest };
        largest = if format.bytes() > largest { format.bytes() } else { largest };
        (bytes, nth) = (bytes + format.bytes(), nth + 1);
    }
    let (mut group, channels) = (16, channels(signature.inputs) + channels(signature.outputs));
    loop {
        // Past a vector for each channel, the lanes of one access would share few sectors.
        let is_dense = group * widest <= 16 && group * largest <= 32;
        // The sums, a line of one plane, the pixels in flight, and each view's pointers. Fitted to ptxas.
        let sums = group * signature.sums() * side;
        let warps =
            resident_warps(sums + group + side + group * bytes / 4 + channels + 6 * nth + 6);
        if group == 4 || is_dense && warps >= ENOUGH_WARPS {
            return Rolling {
                group,
                warps: if warps == 0 { 1 } else { warps },
                exists: warps > 0 && delay_floats(signature, side, group) <= MAX_DELAY_FLOATS,
            };
        }
        group /= 2;
    }
}

/// 0 if not even the fewest have so many registers.
const fn resident_warps(registers: usize) -> u32 {
    let mut tiers = RESIDENT_WARPS.as_slice();
    while let [warps, rest @ ..] = tiers {
        if registers as u32 <= REGISTERS / (*warps * WARP) / 8 * 8 {
            return *warps;
        }
        tiers = rest;
    }
    0
}
