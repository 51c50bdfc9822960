//! Visits the updates of any layout, and finds each one's target.
//!
//! A *position* is an update's number in its launch. In a *round*, a block takes consecutive ones,
//! striped over its threads, so that a warp's loads coalesce along the fastest axis:
//!
//! ```text
//! position   0 1 .. 255 | 256 257 .. 511 | 512 .. 767 | 768 .. 1023 | the next round's
//! thread     0 1 .. 255 |   0   1 .. 255 |   0 .. 255 |   0 ..  255 |
//! item            0     |        1       |      2     |      3      |
//!
//! position -------> index, update, offset      target = origin + offset + index * stride
//! ```

use super::{
    index::{Indices, read, resolve},
    policy::{DIRECT_ITEMS as ITEMS, ROUND_POSITIONS, THREADS},
    reduction::Reduction,
};
use selvedge_kernel::{
    Global, Plain, block::rank::NO_KEY, math, offsets::OffsetCalculator, thread, unroll,
};

/// The updates of one launch. A gather writes them rather than reads them.
///
/// # Safety
/// A kernel that takes it requires, besides what it says of the targets:
/// - Blocks have [`THREADS`] threads, and `count` is from 1 to 2^30.
/// - At each position, `offsets` lead to an aligned index and an aligned update in views of the
///   launch. The launch writes no index, nor any update that it reads.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Positions {
    /// The offsets of a position's index, of its update, and of its target for index 0.
    pub offsets: OffsetCalculator<3>,
    /// The ordinal of a position's index, less `first_ordinal`.
    pub ordinals: OffsetCalculator<1>,
    /// The ordinal of the first index.
    pub first_ordinal: i64,
    /// How to read the indices.
    pub indices: Indices,
    /// The first index.
    pub index: Global<u8>,
    /// The first update.
    pub updates: Global<u8>,
    /// The first position's target for index 0: an address, or a key for the sort.
    pub origin: u64,
    /// How far a target moves when its index grows by one.
    pub stride: i64,
    /// The lowest and the highest target that a scatter's launch serves.
    pub window: [u64; 2],
    /// The number of positions.
    pub count: u32,
    /// How updates combine.
    pub reduction: Reduction,
}

/// One thread's positions. Those past the end repeat the last, so that loads need no branch.
pub struct Items<'a> {
    of: &'a Positions,
    first: u32,
    offsets: [[i64; 3]; ITEMS],
}

impl<'a> Items<'a> {
    /// Of the block's positions from `round * ROUND_POSITIONS` on, which is below `count`.
    #[inline(always)]
    pub fn new(of: &'a Positions, round: u32) -> Self {
        let first = round * ROUND_POSITIONS + thread::index();
        let mut positions = [0; ITEMS];
        unroll!(ITEMS, |i| positions[i] = (first + i as u32 * THREADS).min(of.count - 1));
        Self { of, first, offsets: of.offsets.get_each(positions) }
    }

    #[inline(always)]
    pub fn position(&self, i: usize) -> u32 {
        self.first + i as u32 * THREADS
    }

    #[inline(always)]
    pub fn exists(&self, i: usize) -> bool {
        self.position(i) < self.of.count
    }

    #[inline(always)]
    pub fn update(&self, i: usize) -> Global<u8> {
        self.of.updates.byte_offset(self.offsets[i][1])
    }

    #[inline(always)]
    pub unsafe fn load_updates<T: Plain>(&self) -> [T; ITEMS] {
        let mut updates = [read::<T, true>(self.update(0)); ITEMS];
        unroll!(ITEMS - 1, |i| updates[i + 1] = read::<T, true>(self.update(i + 1)));
        updates
    }

    /// Each item's target as a *key*: its distance from the start of the window, in steps of
    /// `1 << shift`, of which the window has fewer than 2^32. An item that is not live, or is aimed
    /// outside the window, has [`NO_KEY`].
    #[inline(always)]
    pub unsafe fn keys(&self, shift: u32) -> [u32; ITEMS] {
        let ([low, high], targets) = (self.of.window, self.targets());
        let mut keys = [NO_KEY; ITEMS];
        unroll!(ITEMS, |i| {
            let distance = targets[i].0.wrapping_sub(low);
            if targets[i].1 & (distance <= high - low) {
                keys[i] = math::funnel_right(distance as u32, (distance >> 32) as u32, shift);
            }
        });
        keys
    }

    /// Each item's target, and whether it is *live*: the item exists and is not cancelled, and its
    /// index is valid and not ignored. Reports the first bad index.
    #[inline(always)]
    pub unsafe fn targets(&self) -> [(u64, bool); ITEMS] {
        let indices = self.of.indices;
        let loaded = indices.load::<ITEMS, true>(|i| self.of.index.byte_offset(self.offsets[i][0]));
        let wanted = !indices.cancelled();
        let (mut targets, mut bad) = ([(0, false); ITEMS], None);
        // Backwards, so that the first bad index is the one left in `bad`.
        unroll!(ITEMS, |from_end| {
            let i = ITEMS - 1 - from_end;
            let index = resolve(loaded[i], indices.len);
            let offset =
                (index as i64).wrapping_mul(self.of.stride).wrapping_add(self.offsets[i][2]);
            let target = self.of.origin.wrapping_add_signed(offset);
            let (valid, counts) = (index < indices.len, !indices.is_ignored(loaded[i]));
            targets[i] = (target, wanted & self.exists(i) & valid & counts);
            if !valid & counts {
                bad = Some((self.position(i).min(self.of.count - 1), self.offsets[i][0]));
            }
        });
        if let Some((position, offset)) = bad {
            let ordinal = self.of.first_ordinal + self.of.ordinals.get(position)[0];
            indices.report(ordinal, self.of.index.byte_offset(offset));
        }
        targets
    }
}
