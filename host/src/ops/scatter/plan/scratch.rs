//! Lays out arrays in one allocation.

use selvedge_device::scatter::{Pairs, SortState};
use selvedge_kernel::Global;

/// Of each array, as of an allocation.
const ALIGNMENT: usize = 256;

/// Hands out arrays, one after another. Laid out from address 0, they end at the bytes to allocate.
pub struct Arrays {
    pub end: u64,
}

impl Arrays {
    /// The bytes of all that `lay_out` takes.
    pub fn bytes<T>(lay_out: impl FnOnce(&mut Self) -> T) -> usize {
        let mut arrays = Self { end: 0 };
        lay_out(&mut arrays);
        arrays.end as usize
    }

    pub fn take_bytes<T>(&mut self, bytes: usize) -> Global<T> {
        let start = self.end;
        // No device has this much, so the allocation fails.
        let bytes = bytes.min(isize::MAX as usize / 16);
        self.end += bytes.next_multiple_of(ALIGNMENT) as u64;
        Global::at(start)
    }

    pub fn take<T>(&mut self, count: usize) -> Global<T> {
        self.take_bytes(count.saturating_mul(size_of::<T>()))
    }

    pub fn take_pairs(&mut self, count: usize, value_bytes: usize) -> Pairs {
        Pairs { keys: self.take(count), values: self.take_bytes(count.saturating_mul(value_bytes)) }
    }

    pub fn take_state(&mut self) -> SortState {
        SortState(self.take(4))
    }
}
