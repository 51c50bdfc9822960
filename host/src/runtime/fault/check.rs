//! One call's index check, and how the host reads it.

use crate::{Error, Result, runtime::ordering::Context};
use selvedge_kernel::fault::{self, FaultSink, RECORD_WORDS};
use std::sync::Arc;

pub(super) const RECORD_BYTES: usize = RECORD_WORDS * size_of::<u64>();
/// A report is half written for a few instructions, and one read takes longer than that.
const READ_ATTEMPTS: usize = 1000;

/// Makes the error from a reported position and index.
pub(in crate::runtime) type Describe = Arc<dyn Fn(u64, i64) -> Error + Send + Sync>;

pub(in crate::runtime) struct Check {
    /// From the device's pool, to which it has not been given back.
    pub sink: FaultSink,
    pub describe: Describe,
}

impl Check {
    /// What finished work has reported, if anything.
    pub fn fault(&self, context: &Context) -> Option<Error> {
        let report = read(context, self.sink).transpose()?;
        Some(
            report.map_or_else(|error| error, |(position, index)| (self.describe)(position, index)),
        )
    }
}

/// The position and index that finished work has reported.
fn read(context: &Context, sink: FaultSink) -> Result<Option<(u64, i64)>> {
    let (backend, service) = (&*context.backend, context.service);
    // SAFETY: a check's memory lives as long as its device.
    if !unsafe { backend.is_raised(sink.flag) } {
        return Ok(None);
    }
    // A later launch of the same operation may be reporting at this moment.
    for _ in 0..READ_ATTEMPTS {
        let mut record = [0u64; RECORD_WORDS];
        // SAFETY: both are a record long, and the wait keeps `record` alive.
        unsafe {
            backend.download(
                service,
                record.as_mut_ptr().cast(),
                sink.record.address(),
                RECORD_BYTES,
            )?;
        }
        backend.synchronize(service)?;
        if let Some(report) = fault::decode(record) {
            return Ok(Some(report));
        }
    }
    Err(Error::Kernel { kernel: "with an index check", reason: "it left half a report".into() })
}
