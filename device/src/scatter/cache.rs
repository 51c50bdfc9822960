//! A block's cache of targets in shared memory, which keeps a popular one from global memory.
//!
//! Atomics on one address are served one at a time, so skewed indices would queue there. Each key
//! has one slot that it can take. The first key to come claims the slot, for good:
//!
//! ```text
//! the slot's tag is   none          claim it, and update global memory
//!                     this key      a hit: update the slot's total
//!                     another key   update global memory
//! ```
//!
//! The more popular a key, the sooner it comes, so of `n` updates any one address gets about
//! `n / slots` at most. Uniform indices seldom hit, and leave next to nothing to flush.

use super::{arithmetic::Arithmetic, policy::THREADS, vectors::each};
use selvedge_kernel::{Shared, atomic, block::rank::NO_KEY, shared_layout, thread, unroll};

shared_layout! {
    /// A block's shared memory.
    pub struct CacheStorage(log_slots: u32, total_bytes: u32) {
        tags: [u32; 1 << log_slots],
        totals: [u8; total_bytes << log_slots],
    }
}

/// A key stands for `WIDTH` neighbouring targets, each with a total of its own.
pub struct Cache<T, const WIDTH: usize> {
    tags: Shared<u32>,
    totals: Shared<T>,
    log_slots: u32,
    identity: T,
}

impl<T: Arithmetic, const WIDTH: usize> Cache<T, WIDTH> {
    /// An empty one. A barrier must follow.
    #[inline(always)]
    pub unsafe fn new(log_slots: u32, identity: T) -> Self {
        let memory = CacheStorage::new(log_slots, size_of::<[T; WIDTH]>() as u32);
        let cache =
            Self { tags: memory.tags(), totals: memory.totals().cast(), log_slots, identity };
        cache.for_each_slot(|slot| {
            cache.tags.add(slot).store(NO_KEY);
            unroll!(WIDTH, |j| cache.total(slot, j).store(identity));
        });
        cache
    }

    #[inline(always)]
    pub fn total(&self, slot: u32, column: usize) -> Shared<T> {
        self.totals.add(((column as u32) << self.log_slots) + slot)
    }

    #[inline(always)]
    fn for_each_slot(&self, mut visit: impl FnMut(u32)) {
        let mut slot = thread::index();
        while slot < 1 << self.log_slots {
            visit(slot);
            slot += THREADS;
        }
    }

    /// Neighbouring keys get neighbouring slots, so that a row has no bank conflict. Two keys that
    /// meet in one block's cache do not meet in the next's.
    #[inline(always)]
    fn slot_of(&self, key: u32) -> u32 {
        const GOLDEN_RATIO: u32 = 0x9e37_79b1;
        let turn = (key >> self.log_slots ^ thread::block_x()).wrapping_mul(GOLDEN_RATIO) >> 16;
        key.wrapping_add(turn) & ((1 << self.log_slots) - 1)
    }

    /// Takes the hits out of `keys`, and gives their slots. The others have [`NO_KEY`] there.
    #[inline(always)]
    pub unsafe fn take_hits<const N: usize>(&self, keys: &mut [u32; N]) -> [u32; N] {
        let (mut tags, mut hits) = ([0; N], [NO_KEY; N]);
        unroll!(N, |i| if keys[i] != NO_KEY {
            tags[i] = atomic::load(self.tags.add(self.slot_of(keys[i])));
        });
        unroll!(N, |i| if tags[i] == NO_KEY {
            tags[i] =
                atomic::compare_swap_u32(self.tags.add(self.slot_of(keys[i])), NO_KEY, keys[i]);
        });
        unroll!(N, |i| if tags[i] == keys[i] {
            (hits[i], keys[i]) = (self.slot_of(keys[i]), NO_KEY);
        });
        hits
    }

    /// Visits the thread's share of the keys that have a total. A barrier must come first.
    #[inline(always)]
    pub unsafe fn flush(&self, mut visit: impl FnMut(u32, [T; WIDTH])) {
        self.for_each_slot(
            #[inline(always)]
            |slot| {
                let totals: [T; WIDTH] = each!(|j| self.total(slot, j).load());
                let mut is_used = false;
                unroll!(WIDTH, |j| is_used |= totals[j].bits() != self.identity.bits());
                if is_used {
                    visit(self.tags.add(slot).load(), totals);
                }
            },
        );
    }
}
