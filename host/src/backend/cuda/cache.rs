//! Stream-ordered memory from plain allocations, for a device without memory pools.
//!
//! `cuMemFree` waits for the whole GPU. So a freed block is kept, with an event that follows its
//! last use, and serves a later allocation of its size.

use super::{allocator::Allocator, driver::call, event};
use crate::{
    Result,
    backend::{MemoryUsage, RawEvent, RawStream, Timing},
    sync::lock,
};
use std::{
    collections::{BTreeMap, VecDeque},
    iter, mem,
    sync::Mutex,
};

/// The driver maps memory in pages of this size.
const PAGE_BYTES: usize = 2 << 20;
/// How many of the latest frees of a size a stream searches for one of its own.
const SEARCH_DEPTH: usize = 64;

#[derive(Default)]
pub(super) struct Cache(Mutex<State>);

#[derive(Default)]
struct State {
    /// By [`block_bytes`], oldest first.
    freed: BTreeMap<usize, VecDeque<Block>>,
    frees: u64,
    usage: MemoryUsage,
    /// After a wait, it keeps freed blocks only while it holds no more than this.
    limit: u64,
}

struct Block {
    address: u64,
    stream: RawStream,
    last_use: RawEvent,
    /// Counts the frees before its own.
    number: u64,
}

/// Sizes are rounded up, so that nearly equal ones share their blocks.
fn block_bytes(bytes: usize) -> usize {
    if bytes < PAGE_BYTES { bytes.next_power_of_two() } else { bytes.next_multiple_of(PAGE_BYTES) }
}

impl Block {
    fn is_idle(&self) -> bool {
        event::has_happened(self.last_use).unwrap_or(false)
    }
}

impl Cache {
    /// A block that the stream need not wait for: the last that it freed, or one that is idle.
    fn reuse(&self, stream: RawStream, size: usize) -> Option<Block> {
        let mut state = lock(&self.0);
        let blocks = state.freed.get_mut(&size)?;
        let mut latest = (0..blocks.len()).rev().take(SEARCH_DEPTH);
        let own = latest.find(|&at| blocks[at].stream == stream).and_then(|at| blocks.remove(at));
        own.or_else(|| blocks.pop_front_if(|block| block.is_idle()))
    }

    /// Gives idle blocks back to the driver, longest unused first, until it holds no more than `bytes`.
    fn trim(&self, bytes: u64) {
        let mut released = Vec::new();
        {
            let State { freed, usage, .. } = &mut *lock(&self.0);
            if usage.held <= bytes {
                return;
            }
            let sized = |(size, blocks): (usize, VecDeque<Block>)| iter::repeat(size).zip(blocks);
            let mut all = Vec::from_iter(mem::take(freed).into_iter().flat_map(sized));
            all.sort_unstable_by_key(|(_, block)| block.number);
            for (size, block) in all {
                if usage.held > bytes && block.is_idle() {
                    usage.held -= size as u64;
                    released.push(block);
                } else {
                    freed.entry(size).or_default().push_back(block);
                }
            }
        }
        for Block { address, last_use, .. } in released {
            // SAFETY: the block's last use has finished, and nothing holds it or its event.
            unsafe {
                event::destroy(last_use);
                let _ = call!(cuMemFree_v2(address));
            }
        }
    }
}

impl Allocator for Cache {
    fn allocate(&self, stream: RawStream, bytes: usize) -> Result<u64> {
        let mut address = 0;
        if let Some(block) = self.reuse(stream, block_bytes(bytes)) {
            // Even on its own stream, since a new stream may have a destroyed one's handle.
            event::wait(stream, block.last_use)?;
            // SAFETY: nothing else holds the event.
            unsafe { event::destroy(block.last_use) };
            address = block.address;
        } else {
            // SAFETY: the out pointer is valid.
            unsafe { call!(cuMemAlloc_v2(&mut address, block_bytes(bytes)))? };
            lock(&self.0).usage.held += block_bytes(bytes) as u64;
        }
        lock(&self.0).usage.in_use += bytes as u64;
        Ok(address)
    }

    unsafe fn free(&self, stream: RawStream, address: u64, bytes: usize) {
        // Where the order cannot be made certain, a leak is the safe outcome.
        let Ok(last_use) = event::record(stream, Timing::Off) else { return };
        let (mut state, size) = (lock(&self.0), block_bytes(bytes));
        let block = Block { address, stream, last_use, number: state.frees };
        state.freed.entry(size).or_default().push_back(block);
        state.frees += 1;
        state.usage.in_use -= bytes as u64;
    }

    fn usage(&self) -> Result<MemoryUsage> {
        Ok(lock(&self.0).usage)
    }

    fn set_limit(&self, bytes: u64) -> Result<()> {
        lock(&self.0).limit = bytes;
        self.trim(bytes);
        Ok(())
    }

    fn after_wait(&self) {
        let limit = lock(&self.0).limit;
        self.trim(limit);
    }

    fn release_unused(&self) {
        self.trim(0);
    }

    unsafe fn close(&self) {
        for block in lock(&self.0).freed.values().flatten() {
            let _ = event::synchronize(block.last_use);
        }
        self.trim(0);
    }
}
