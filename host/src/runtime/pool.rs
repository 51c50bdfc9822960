//! What a device's memory pool holds, and how much it may keep.

use super::device::Device;
use crate::{Result, backend::MemoryUsage};

impl Device {
    /// The device memory that its tensors, tables and scratch take up. A dropped tensor counts until
    /// the work on it has been waited for. What the pool keeps for later does not count, nor does
    /// what came from a [`ForeignAllocator`](crate::ForeignAllocator).
    ///
    /// # Errors
    /// [`Driver`](crate::Error::Driver) if the driver fails.
    pub fn bytes_in_use(&self) -> Result<u64> {
        Ok(self.usage()?.in_use)
    }

    /// All that the pool has taken from the driver: the [`bytes_in_use`](Self::bytes_in_use), and
    /// the freed memory that it keeps for later. The emulator keeps none.
    ///
    /// # Errors
    /// [`Driver`](crate::Error::Driver) if the driver fails.
    pub fn pool_bytes(&self) -> Result<u64> {
        Ok(self.usage()?.held)
    }

    /// Has the pool give freed memory back, now and after each wait for a stream, until its
    /// [`pool_bytes`](Self::pool_bytes) are within this limit. The default is a quarter of the card.
    /// Live tensors count towards it, but may pass it. Calls that allocate are then slower, since the
    /// driver maps memory for them anew.
    ///
    /// # Errors
    /// [`Driver`](crate::Error::Driver) if the driver fails.
    pub fn set_pool_limit(&self, bytes: u64) -> Result<()> {
        self.backend().set_limit(bytes)
    }

    /// Gives the driver back all the freed memory that it can, for other libraries to use. It first
    /// waits for the streams that have dropped tensors left to free.
    ///
    /// Like the calls that count bytes, it may finish drops that another library's capture put off.
    /// Those run owners' destructors and [`ForeignAllocator::free`](crate::ForeignAllocator::free), so
    /// hold no lock that they take.
    ///
    /// # Errors
    /// [`Driver`](crate::Error::Driver) if the driver fails.
    pub fn trim_pool(&self) -> Result<()> {
        self.check_process()?;
        self.context().drop_postponed();
        self.context().reclaim()
    }

    fn usage(&self) -> Result<MemoryUsage> {
        self.check_process()?;
        self.context().drop_postponed();
        self.backend().synchronize(self.service_stream())?;
        self.backend().usage()
    }
}
