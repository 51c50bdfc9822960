//! A filter as a matrix product.
//!
//! A row of a warp tile has 128 outputs, in 16 *groups* of 8. A group reads a *patch* of 16 input
//! bytes, so the patches of neighbouring groups overlap:
//!
//! ```text
//! input byte   0       8       16      24      32
//! group 0      [--------------)
//! group 1              [--------------)
//! group 2                      [--------------)
//! ```
//!
//! One `mma` of 16x32 by 32x8 takes two patches for each group. The right matrix is a band matrix:
//! each of a group's outputs has the taps one byte further down. With taps `a b c` over `d e f`:
//!
//! ```text
//!              A: input                       B: taps            C: sums
//!              upper row   lower row          output 0 1 .. 7    output 0 .. 7
//! group 0    [  patch  |  patch  ]      [ a . .          ]   [ . . . . ]
//! group 1    [  patch  |  patch  ]      [ b a .   upper  ]   [ . . . . ]
//!   ..                                  x   [ c b a   ..     ] =     ..
//! group 15   [  patch  |  patch  ]      [----------------]   [ . . . . ]
//!                                           [ d . .   lower  ]
//!                                           [ e d .   ..     ]
//! ```
//!
//! So one instruction applies two rows of up to nine taps to 128 outputs. That is a *step*. Wider
//! taps take more patches, 16 bytes apart.
//!
//! Input rows are paired once, from the top. An odd output row uses the same pairs as the even row
//! above it, with its taps a row lower, so no register moves between products.

use super::policy::WARP_TILE_ROWS;
use selvedge_kernel::{
    Shared,
    mma::{FragmentA, FragmentB, FragmentC},
    unroll,
};

/// The outputs in a group: the columns of C.
pub const GROUP: u32 = 8;
/// The input bytes in a patch: half a row of A.
pub const PATCH: u32 = 16;
/// The outputs in a row of a warp tile: a group for each row of C.
pub const WARP_TILE_WIDTH: u32 = 16 * GROUP;
/// The pairs of output rows in a warp tile.
pub(super) const PAIRS: usize = WARP_TILE_ROWS / 2;

/// A lane's part of a warp tile's sums: a fragment for each row.
pub(super) type Sums<T> = [FragmentC<T>; WARP_TILE_ROWS];

/// A lane's part of a step's band matrices: for the even output rows, and for the odd ones.
pub(super) type StepBands = [FragmentB<i8>; 2];

/// From the words that the table holds.
#[inline(always)]
pub(super) fn step_bands([even, odd]: [[u32; 2]; 2]) -> StepBands {
    [FragmentB::from_words(even), FragmentB::from_words(odd)]
}

/// The bytes from the first group's patch to the first word that a lane holds of A.
#[inline(always)]
pub(super) fn input_offset(lane: u32) -> u32 {
    let [group, byte] = FragmentA::<u8>::position(lane, 0);
    group * GROUP + byte
}

/// The place in a warp tile's row of one of a lane's four sums.
#[inline(always)]
pub(super) fn output_offset(lane: u32, sum: usize) -> u32 {
    let [group, output] = FragmentC::<i32>::position(lane, sum);
    group * GROUP + output
}

/// Loads A. `halves` are the first group's two patches, each plus this lane's [`input_offset`].
#[inline(always)]
pub(super) unsafe fn load_patches(halves: [Shared<u8>; 2]) -> FragmentA<u8> {
    let mut words = [0; 4];
    unroll!(4, |word| {
        let [group, byte] = FragmentA::<u8>::position(0, word);
        words[word] = halves[(byte / PATCH) as usize].add(group * GROUP).cast().load();
    });
    FragmentA::from_words(words)
}

/// Loads A from the two input rows that start at `upper`.
#[inline(always)]
pub(super) unsafe fn load_pair(upper: Shared<u8>, pitch: u32) -> FragmentA<u8> {
    load_patches([upper, upper.add(pitch)])
}

/// Replaces each sum by a function of it.
#[inline(always)]
pub(super) fn map_sums<const ROWS: usize>(
    sums: &mut [FragmentC<i32>; ROWS],
    function: impl Fn(i32) -> i32,
) {
    unroll!(ROWS, |row| unroll!(4, |i| sums[row].0[i] = function(sums[row].0[i])));
}

/// Makes room for lower digits.
#[inline(always)]
pub(super) fn shift_left<const ROWS: usize>(sums: &mut [FragmentC<i32>; ROWS], bits: u32) {
    if bits != 0 {
        map_sums(sums, |sum| sum.wrapping_shl(bits));
    }
}
