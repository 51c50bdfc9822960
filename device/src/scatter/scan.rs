//! Prefix sums and matching across a warp or a block.

use crate::{
    arch::{Shared, WARP, thread, warp},
    unroll,
};

#[inline(always)]
pub fn lane() -> u32 {
    thread::index() % WARP
}

/// Moves a value of up to 64 bits between lanes with a shuffle of 32.
#[inline(always)]
pub fn shuffled(bits: u64, wide: bool, shuffle: impl Fn(u32) -> u32) -> u64 {
    let high = if wide { shuffle((bits >> 32) as u32) } else { 0 };
    u64::from(high) << 32 | u64::from(shuffle(bits as u32))
}

/// The sum of the lanes before this one, and of all.
#[inline(always)]
pub unsafe fn warp_sums<const WIDE: bool>(value: u64) -> (u64, u64) {
    let mut sum = value;
    unroll!(5, |step| {
        let below = shuffled(sum, WIDE, |word| warp::shuffle_up(word, 1 << step));
        sum += if lane() >= 1 << step { below } else { 0 };
    });
    (sum - value, shuffled(sum, WIDE, |word| warp::shuffle(word, WARP - 1)))
}

/// The sum of the threads before this one, and of all. `room` holds a sum for each warp, and a
/// barrier must come before its next use.
#[inline(always)]
pub unsafe fn block_sums<const WIDE: bool>(value: u64, room: Shared<u64>) -> (u64, u64) {
    let own = thread::index() / WARP;
    let (before, total) = warp_sums::<WIDE>(value);
    if lane() == 0 {
        room.add(own).store(total);
    }
    thread::sync_threads();
    let total = if lane() < thread::block_size() / WARP { room.add(lane()).load() } else { 0 };
    let (warps_before, total) = warp_sums::<WIDE>(total);
    (before + shuffled(warps_before, WIDE, |word| warp::shuffle(word, own)), total)
}

/// For each key, the lanes whose key agrees with this lane's in the bits `first..end`. A key of
/// all ones agrees with none. A vote for each bit measures faster than `match.any`.
#[inline(always)]
pub unsafe fn peers<const N: usize>(keys: &[u32; N], first: u32, end: u32) -> [u32; N] {
    let mut peers = [0; N];
    unroll!(N, |i| {
        let present = warp::ballot(keys[i] != u32::MAX);
        peers[i] = if keys[i] != u32::MAX { present } else { 0 };
    });
    for bit in first..end {
        unroll!(N, |i| {
            let set = keys[i] & (1 << bit) != 0;
            peers[i] &= warp::ballot(set) ^ if set { 0 } else { u32::MAX };
        });
    }
    peers
}
