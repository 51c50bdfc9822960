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

use super::{arithmetic::Arithmetic, policy::THREADS};
use selvedge_kernel::{Shared, atomic, block::rank::NO_KEY, shared_layout, thread, unroll};

shared_layout! {
    /// A block's shared memory.
    pub struct CacheStorage(log_slots: u32, total_bytes: u32) {
        tags: [u32; 1 << log_slots],
        totals: [u8; total_bytes << log_slots],
    }
}

pub struct Cache<T> {
    tags: Shared<u32>,
    pub totals: Shared<T>,
    log_slots: u32,
    identity: T,
}

impl<T: Arithmetic> Cache<T> {
    /// An empty one. A barrier must follow.
    #[inline(always)]
    pub unsafe fn new(log_slots: u32, identity: T) -> Self {
        let memory = CacheStorage::new(log_slots, size_of::<T>() as u32);
        let cache =
            Self { tags: memory.tags(), totals: memory.totals().cast(), log_slots, identity };
        cache.for_each_slot(|slot| {
            cache.tags.add(slot).store(NO_KEY);
            cache.totals.add(slot).store(identity);
        });
        cache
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
    pub unsafe fn flush(&self, mut visit: impl FnMut(u32, T)) {
        self.for_each_slot(
            #[inline(always)]
            |slot| {
                let total = self.totals.add(slot).load();
                if total.bits() != self.identity.bits() {
                    visit(self.tags.add(slot).load(), total);
                }
            },
        );
    }
}
