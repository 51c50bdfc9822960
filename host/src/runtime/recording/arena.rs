//! The memory of the tensors and scratch that recorded work makes.
//!
//! A tensor's address goes into the steps at once, before anyone knows how long it will live or what
//! will follow. So each takes a whole *block* that a dropped one has left, or a new one:
//!
//! ```text
//! steps    1     2     3     4     5     6
//! block 0  |--a--|     |--c--|     |--e------- returned
//! block 1        |--b--|     |--d--|
//! ```
//!
//! A block's *tenants* follow each other in the order of the steps. Each is an allocation of its own,
//! with its own taints, and only the last can outlive the recording. A replay writes all of that one,
//! so it is lent and ordered for the whole block. Nothing runs in a block that is still to be passed
//! on, which therefore holds the zeros that it was made with.
//!
//! Blocks of fixed sizes would be outgrown again and again, and the steps keep every one. So a block
//! reserves addresses to spare, and is given more memory when a larger tenant comes.

use crate::{
    Result,
    runtime::{
        allocation::{Allocation, Lease},
        device::Device,
        ordering::Timeline,
        range::Range,
    },
    sync::lock,
};
use std::sync::{Arc, Mutex};

/// A block is at most this many times the size of its tenant, which may be returned and keep all of
/// it. Four lets `u8` follow `f32`.
const LARGEST_BLOCK: usize = 4;
/// Only one tenant at a time has a block over this many times its size. Otherwise each small result
/// that is kept would take a large temporary's block, and the next temporary a new one.
const ROOMY_BLOCK: usize = 2;
/// A block can grow to this many times its first size. The blocks that a growing chain leaves behind
/// then add a fifteenth at most to its last two.
const GROWTH: usize = 16;

#[derive(Default)]
pub(in crate::runtime) struct Arena(Mutex<Vec<Block>>);

struct Block {
    memory: Arc<Allocation>,
    /// The latest.
    tenant: Arc<Lease>,
    tenant_bytes: usize,
}

impl Arena {
    /// Zeros, for the recording on `timeline`.
    pub fn allocate(
        &self,
        device: &Device,
        timeline: &Arc<Timeline>,
        bytes: usize,
    ) -> Result<Arc<Allocation>> {
        if bytes == 0 {
            return Ok(Allocation::empty(device));
        }
        let mut blocks = lock(&self.0);
        let is_roomy = |block: &Block| {
            !block.tenant.is_abandoned() && block.size().div_ceil(ROOMY_BLOCK) > block.tenant_bytes
        };
        let ratio = if blocks.iter().any(is_roomy) { ROOMY_BLOCK } else { LARGEST_BLOCK };
        // The smallest that is large enough, or else the one that need grow least.
        let vacant = blocks.iter().enumerate().filter(|(_, block)| block.can_take(bytes, ratio));
        let best =
            vacant.min_by_key(|(_, block)| (block.size() < bytes, block.size().abs_diff(bytes)));
        let memory = match best {
            Some((best, _)) => blocks.swap_remove(best).memory,
            None => new_memory(device, bytes)?,
        };
        memory.range().map_or(Ok(()), |range| range.grow(device, bytes))?;
        let tenant = Allocation::tenant(&memory, timeline, bytes);
        blocks.push(Block { memory, tenant: tenant.lease(), tenant_bytes: bytes });
        Ok(tenant)
    }

    /// No less than its tenants ever held at once.
    pub fn bytes(&self) -> usize {
        lock(&self.0).iter().map(Block::size).sum()
    }
}

impl Block {
    /// The memory that it has now.
    fn size(&self) -> usize {
        self.memory.range().map_or(self.memory.bytes(), |range| range.raw().mapped)
    }

    fn can_take(&self, bytes: usize, ratio: usize) -> bool {
        bytes <= self.memory.bytes()
            && self.size().div_ceil(ratio) <= bytes
            && self.tenant.is_abandoned()
    }
}

/// A range with no memory yet or, where none will serve, zeros of a fixed size.
fn new_memory(device: &Device, bytes: usize) -> Result<Arc<Allocation>> {
    if device.backend().ranges().is_some_and(|ranges| bytes < ranges.page_bytes()) {
        // Rounded up, so that nearly equal sizes share their blocks.
        return Allocation::zeroed(device, bytes.next_power_of_two());
    }
    let most = bytes.saturating_mul(GROWTH).min(device.info().memory_bytes() as usize);
    match (bytes <= most).then(|| Range::reserve(device, most)).flatten() {
        Some(range) => Ok(Allocation::of_range(device, range)),
        None => Allocation::zeroed(device, bytes),
    }
}
