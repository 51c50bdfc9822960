//! Sixteen bytes at any address, shifted out of the aligned pieces that hold them.
//!
//! ```text
//! aligned pieces   |  8 bytes  |  8 bytes  |  8 bytes  |
//! wanted                 |<----- 16 bytes ----->|
//! ```

use crate::{Shared, math, unroll};
use core::hint::select_unpredictable;

/// The aligned pieces of 8 bytes that hold the first, the ninth and the last of 16 bytes.
pub(super) type Pieces = [[u32; 2]; 3];

/// The 16 bytes that start `skip` bytes into `low` and run on into `high`. `skip` is below 16.
#[inline(always)]
pub fn realign(low: [u32; 4], high: [u32; 4], skip: u32) -> [u32; 4] {
    let words = [low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]];
    let mut pieces = [[0; 2]; 3];
    unroll!(6, |i| pieces[i / 2][i % 2] =
        select_unpredictable(skip & 8 != 0, words[i + 2], words[i]));
    realign_pieces(pieces, skip)
}

/// The 16 bytes at `address`, of which only the low three bits matter.
#[inline(always)]
pub(super) fn realign_pieces([first, second, last]: Pieces, address: u32) -> [u32; 4] {
    let mut words = [first[0], first[1], second[0], second[1], last[0], last[1]];
    // Selects, since an index known only at run time would send the words to local memory.
    unroll!(5, |i| words[i] = select_unpredictable(address & 4 != 0, words[i + 1], words[i]));
    let mut shifted = [0; 4];
    unroll!(4, |i| shifted[i] = math::funnel_right(words[i], words[i + 1], address << 3));
    shifted
}

/// The 16 bytes at any address in shared memory.
///
/// # Safety
/// As a load of the aligned pieces that hold them.
#[inline(always)]
pub(super) unsafe fn load_unaligned(from: Shared<u8>) -> [u32; 4] {
    let piece = |byte: u32| Shared::<[u32; 2]>::at((from.address() + byte) & !7);
    realign_pieces([piece(0).load(), piece(0).add(1).load(), piece(15).load()], from.address())
}
