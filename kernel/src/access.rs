//! Loads and stores.

use crate::{Global, Plain, Shared, arch::memory};

impl<T: Plain> Global<T> {
    /// Reads the value.
    ///
    /// # Safety
    /// The address is aligned and lies in a view of the launch, and no other thread writes it
    /// without a barrier between.
    #[inline(always)]
    pub unsafe fn load(self) -> T {
        memory::load_global(self)
    }

    /// Reads the value through the read-only cache, which lets the compiler move the load.
    ///
    /// # Safety
    /// As [`load`](Self::load), and nothing in this launch writes the address.
    #[inline(always)]
    pub unsafe fn load_readonly(self) -> T {
        memory::load_readonly(self)
    }

    /// As [`load_readonly`](Self::load_readonly), and hints that the rest of its 128-byte line will be
    /// read soon.
    ///
    /// # Safety
    /// As [`load_readonly`](Self::load_readonly).
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn load_with_line(self) -> T {
        memory::load_with_line(self)
    }

    /// Reads the value, and marks its cache line as the first to evict.
    ///
    /// # Safety
    /// As [`load`](Self::load).
    #[inline(always)]
    pub unsafe fn load_streaming(self) -> T {
        memory::load_streaming(self)
    }

    /// Writes the value.
    ///
    /// # Safety
    /// The address is aligned and lies in an output view of the launch, and no other thread
    /// accesses it without a barrier between.
    #[inline(always)]
    pub unsafe fn store(self, value: T) {
        memory::store_global(self, value);
    }

    /// Writes the value, and marks its cache line as the first to evict.
    ///
    /// # Safety
    /// As [`store`](Self::store).
    #[inline(always)]
    pub unsafe fn store_streaming(self, value: T) {
        memory::store_streaming(self, value);
    }
}

impl<T: Plain> Shared<T> {
    /// Reads the value.
    ///
    /// # Safety
    /// The address is aligned and lies in the launch's shared memory, and no other thread writes
    /// it without a barrier between.
    #[inline(always)]
    pub unsafe fn load(self) -> T {
        memory::load_shared(self)
    }

    /// As [`load`](Self::load), but the compiler drops it if nothing uses the value.
    ///
    /// # Safety
    /// As [`load`](Self::load).
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn load_if_used(self) -> T {
        memory::load_if_used(self)
    }

    /// Writes the value.
    ///
    /// # Safety
    /// As [`load`](Self::load), and no other thread reads it without a barrier between.
    #[inline(always)]
    pub unsafe fn store(self, value: T) {
        memory::store_shared(self, value);
    }
}
