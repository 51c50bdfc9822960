//! How a kernel reports a bad index without a trap.
//!
//! A record is four words, all zero while nothing is reported. Each holds the inverted ordinal
//! above a quarter of the index. An atomic maximum on each then leaves the lowest ordinal with
//! its own index, and needs no lock.

use crate::{Global, atomic};

/// The words of a record.
pub const RECORD_WORDS: usize = 4;
const QUARTER_BITS: usize = 16;
/// No launch could visit more ordinals than this.
const ORDINALS: u64 = (1 << 48) - 1;

/// Where the kernels of one operation report bad indices.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct FaultSink {
    /// In device memory.
    pub record: Global<u64>,
    /// In host memory, so that the host learns of success without a copy.
    pub flag: Global<u32>,
}

impl FaultSink {
    /// Reports the index at an *ordinal*, or row-major position, of the index tensor. Of all reports, the one with
    /// the lowest ordinal is kept. Any thread may call this, in any branch.
    ///
    /// # Safety
    /// The sink's check is among the launch's accesses.
    #[inline(always)]
    pub unsafe fn report(self, ordinal: u64, index: i64) {
        let first = word(ordinal, index, 0);
        // Most reports end at this load, so millions of them do not queue at one address.
        if atomic::load(self.record) >= first {
            return;
        }
        let previous = atomic::max_u64(self.record, first);
        if previous >= first {
            return;
        }
        atomic::max_u64(self.record.add(1), word(ordinal, index, 1));
        atomic::max_u64(self.record.add(2), word(ordinal, index, 2));
        atomic::max_u64(self.record.add(3), word(ordinal, index, 3));
        if previous == 0 {
            self.flag.store(1);
        }
    }

    /// Whether an earlier launch reported anything. Reports of this launch may or may not be seen.
    ///
    /// # Safety
    /// As [`report`](Self::report).
    #[inline(always)]
    pub unsafe fn is_reported(self) -> bool {
        atomic::load(self.record) != 0
    }
}

#[inline(always)]
fn word(ordinal: u64, index: i64, quarter: usize) -> u64 {
    let rank = ORDINALS - ordinal.min(ORDINALS - 1);
    rank << QUARTER_BITS | u64::from((index >> (quarter * QUARTER_BITS)) as u16)
}

/// The ordinal and index in a record, unless it is empty or a report is half written.
#[cfg(not(target_arch = "nvptx64"))]
pub fn decode(record: [u64; RECORD_WORDS]) -> Option<(u64, i64)> {
    let rank = record[0] >> QUARTER_BITS;
    let is_whole = rank != 0 && record.iter().all(|word| word >> QUARTER_BITS == rank);
    let index = record.iter().rfold(0, |high, &word| high << QUARTER_BITS | i64::from(word as u16));
    is_whole.then_some((ORDINALS - rank, index))
}
