//! Bad indices, which are found on the device after their operation's call has returned.
//!
//! An operation's kernels report into a slot. Until they have finished, what they wrote carries a
//! [`Taint`]: it may be wrong. Later work passes the taint from what it reads to what it writes,
//! and to its stream. Once the work is known to have finished, the taint settles as clean, or as
//! an error.

mod loans;
mod marks;
mod slots;
mod taint;
mod watch;

pub(super) use loans::Loans;
pub(super) use marks::Marks;
pub(super) use slots::Slots;
pub(super) use taint::{Causes, Taint};
pub(super) use watch::Watch;

use super::{Access, Allocation, Device, Stream, Usage};
use crate::{Error, Result};
use selvedge_kernel::fault::FaultSink;
use std::sync::Arc;

type Describe = Arc<dyn Fn(u64, i64) -> Error + Send + Sync>;

/// The index check of one call of an operation.
pub(crate) struct IndexCheck {
    record: Arc<Allocation>,
    sink: FaultSink,
}

/// What makes an allocation the record of a check.
pub(super) struct Check {
    pub sink: FaultSink,
    describe: Describe,
}

impl IndexCheck {
    fn new(stream: &Stream, describe: Describe) -> Result<Self> {
        let device = stream.device();
        let sink = device.fault_slots().take(stream)?;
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

impl Check {
    /// A new check, for work on `stream`, that describes errors as this one does.
    pub fn another(&self, stream: &Stream) -> Result<IndexCheck> {
        IndexCheck::new(stream, self.describe.clone())
    }

    /// The error for what finished work has reported, if anything.
    fn verdict(&self, device: &Device) -> Option<Error> {
        let report = slots::read(device, self.sink).transpose()?;
        Some(
            report.map_or_else(|error| error, |(position, index)| (self.describe)(position, index)),
        )
    }
}

impl Stream {
    /// A new check. `describe` makes the error from a reported position and index.
    pub(crate) fn index_check(
        &self,
        describe: impl Fn(u64, i64) -> Error + Send + Sync + 'static,
    ) -> Result<IndexCheck> {
        IndexCheck::new(self, Arc::new(describe))
    }

    /// Passes taint on to what the work numbered `work` writes, and to this stream.
    pub(super) fn spread(
        &self,
        accesses: &[Access<'_>],
        causes: Causes,
        work: u64,
    ) -> Option<Taint> {
        let taint = causes.into_taint(&self.timeline, work);
        for access in accesses {
            if access.usage != Usage::Read && access.allocation.check().is_none() {
                access.allocation.marks.replace(access, taint.as_ref());
            }
        }
        if let Some(taint) = &taint {
            self.watch.add(&self.timeline, work, taint);
        }
        taint
    }
}
