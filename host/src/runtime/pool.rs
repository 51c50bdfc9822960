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

    /// Has the pool keep no more than this much freed memory once a stream has been waited for. The
    /// default is a quarter of the card. It does not limit what tensors may take. With too little,
    /// calls that allocate are slower, since the driver maps memory for them anew.
    ///
    /// # Errors
    /// [`Driver`](crate::Error::Driver) if the driver fails.
    pub fn set_pool_limit(&self, bytes: u64) -> Result<()> {
        self.backend().set_limit(bytes)
    }

    /// Gives the driver back all the freed memory that it can, for other libraries to use. It first
    /// waits for the streams that have dropped tensors left to free.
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
