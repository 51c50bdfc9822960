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
}

impl IndexCheck {
    /// For later work on `stream`, or with none, on any stream.
    pub(super) fn new(
        device: &Device,
        stream: Option<RawStream>,
        describe: Describe,
    ) -> Result<Self> {
        let sink = device.check_pool().take(device.context(), stream)?;
        Ok(Self { record: Allocation::for_check(device, Check { sink, describe }), sink })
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
