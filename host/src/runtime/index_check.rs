//! A check as an operation holds it.

use super::{
    allocation::{Access, Allocation},
    device::Device,
    fault::{Check, Describe},
    ordering::Usage,
};
use crate::{Result, backend::RawStream};
use selvedge_kernel::fault::FaultSink;
use std::sync::Arc;

/// The index check of one call of an operation. Its record is an allocation like any other, so the
/// launches that report into it are ordered, and a graph keeps it alive.
pub(crate) struct IndexCheck {
    record: Arc<Allocation>,
    sink: FaultSink,
    /// Runs once the call has made its last launch.
    at_end: Option<AtEnd>,
}

type AtEnd = Box<dyn FnOnce(&Arc<Allocation>) + Send + Sync>;

impl IndexCheck {
    /// For later work on `stream`, or with none, on any stream.
    pub(super) fn new(
        device: &Device,
        stream: Option<RawStream>,
        describe: Describe,
    ) -> Result<Self> {
        let sink = device.check_pool().take(device.context(), stream)?;
        Ok(Self {
            record: Allocation::for_check(device, Check::new(sink, describe)),
            sink,
            at_end: None,
        })
    }

    /// `at_end` is given the record as this is dropped.
    pub(super) fn at_end(
        mut self,
        at_end: impl FnOnce(&Arc<Allocation>) + Send + Sync + 'static,
    ) -> Self {
        self.at_end = Some(Box::new(at_end));
        self
    }

    /// For the kernels' parameters.
    pub fn sink(&self) -> FaultSink {
        self.sink
    }

    /// For every launch that is given the sink. It taints all that the launch writes.
    pub fn access(&self) -> Access<'_> {
        self.record.access(Usage::Update)
    }
}

impl Drop for IndexCheck {
    fn drop(&mut self) {
        if let Some(at_end) = self.at_end.take() {
            at_end(&self.record);
        }
    }
}
