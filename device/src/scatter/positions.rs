//! Visits every update of any layout, and finds its target.

use super::{
    Indices, Rule, THREADS,
    index::{read, resolve},
};
use crate::{
    arch::{Global, Plain, thread},
    unroll,
    walk::Walk,
};

/// The updates that each thread takes.
pub const POSITIONS_PER_THREAD: usize = 4;
const BATCH: usize = POSITIONS_PER_THREAD;

/// Fewer than 2^31 updates. A gather writes them rather than reads them.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Positions {
    /// The offsets of a position's index, its update and its target for index 0.
    pub walk: Walk<3>,
    /// The row-major place of a position's index in its tensor, less `first_place`.
    pub places: Walk<1>,
    /// The place of the first index.
    pub first_place: i64,
    /// How to read the indices.
    pub indices: Indices,
    /// The first index.
    pub index: Global<u8>,
    /// The first update.
    pub updates: Global<u8>,
    /// What is added to a target's offset: an address, or the first key of a sort.
    pub origin: u64,
    /// The step of a target's offset for each step of its index.
    pub stride: i64,
    /// The first and the last target that this launch serves.
    pub window: [u64; 2],
    /// The number of positions.
    pub count: u32,
    /// The reduction.
    pub rule: Rule,
}

/// One thread's positions. Those past the end repeat the last, so that loads need no branch.
pub struct Batch<'a> {
    of: &'a Positions,
    first: u32,
    offsets: [[i64; 3]; BATCH],
}

impl<'a> Batch<'a> {
    #[inline(always)]
    pub fn new(of: &'a Positions) -> Self {
        let first = thread::block_x() * (THREADS * BATCH as u32) + thread::index();
        let mut positions = [0; BATCH];
        unroll!(BATCH, |i| positions[i] = (first + i as u32 * THREADS).min(of.count - 1));
        Self { of, first, offsets: of.walk.offsets_of(positions) }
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
    pub unsafe fn load_updates<T: Plain>(&self) -> [T; BATCH] {
        let mut updates = [read::<T, true>(self.update(0)); BATCH];
        unroll!(BATCH - 1, |i| updates[i + 1] = read::<T, true>(self.update(i + 1)));
        updates
    }

    /// Each position's target, and whether it is to be touched. Reports the first bad index.
    #[inline(always)]
    pub unsafe fn targets(&self) -> [(u64, bool); BATCH] {
        let Positions { indices, window: [low, high], .. } = *self.of;
        let loaded = indices.load::<BATCH, true>(|i| self.of.index.byte_offset(self.offsets[i][0]));
        let wanted = !indices.cancelled();
        let (mut targets, mut bad) = ([(0, false); BATCH], None);
        unroll!(BATCH, |from_end| {
            let i = BATCH - 1 - from_end;
            let index = resolve(loaded[i], indices.len);
            let offset =
                (index as i64).wrapping_mul(self.of.stride).wrapping_add(self.offsets[i][2]);
            let target = self.of.origin.wrapping_add_signed(offset);
            let valid = index < indices.len;
            targets[i] =
                (target, wanted & self.exists(i) & valid & (low <= target) & (target <= high));
            if !valid {
                bad = Some((self.position(i).min(self.of.count - 1), self.offsets[i][0]));
            }
        });
        if let Some((position, offset)) = bad {
            let place = self.of.first_place + self.of.places.offsets(position)[0];
            indices.report(place, self.of.index.byte_offset(offset));
        }
        targets
    }
}
