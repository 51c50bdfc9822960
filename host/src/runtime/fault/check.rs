//! One call's index check, and how the host reads it.

use crate::{Error, Result, runtime::ordering::Context};
use selvedge_kernel::fault::{self, FaultSink, RECORD_WORDS};
use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU32, Ordering::SeqCst},
};

pub(super) const RECORD_BYTES: usize = RECORD_WORDS * size_of::<u64>();
/// A report is half written for a few instructions, and one read takes longer than that.
const READ_ATTEMPTS: usize = 1000;

/// Makes the error from a reported position and index.
pub(in crate::runtime) type Describe = Arc<dyn Fn(u64, i64) -> Error + Send + Sync>;

pub(in crate::runtime) struct Check {
    /// From the device's pool, to which it has not been given back.
    pub sink: FaultSink,
    pub describe: Describe,
    /// Whether its record holds a report that its flag no longer shows.
    was_taken: AtomicBool,
}

impl Check {
    pub fn new(sink: FaultSink, describe: Describe) -> Self {
        Self { sink, describe, was_taken: false.into() }
    }

    pub fn is_empty(&self, context: &Context) -> bool {
        !self.is_raised(context) && !self.was_taken.load(SeqCst)
    }

    /// What has been reported so far, if anything.
    pub fn fault(&self, context: &Context) -> Option<Error> {
        self.is_raised(context).then(|| self.error(context))
    }

    /// The latest report since the last call, for a check whose every report replaces the record.
    /// The record stays as it is, since another report may be on its way.
    pub fn take_fault(&self, context: &Context) -> Option<Error> {
        let flag = std::ptr::with_exposed_provenance_mut(self.sink.flag.address() as usize);
        self.is_raised(context).then(|| {
            self.was_taken.store(true, SeqCst);
            // SAFETY: a flag is host memory that lives as long as its device, which writes it whole.
            unsafe { AtomicU32::from_ptr(flag) }.store(0, SeqCst);
            self.error(context)
        })
    }

    fn is_raised(&self, context: &Context) -> bool {
        // SAFETY: a check's memory lives as long as its device.
        unsafe { context.backend.is_raised(self.sink.flag) }
    }

    fn error(&self, context: &Context) -> Error {
        read(context, self.sink)
            .map_or_else(|error| error, |(position, index)| (self.describe)(position, index))
    }
}

/// The position and index in a check whose flag has been raised.
fn read(context: &Context, sink: FaultSink) -> Result<(u64, i64)> {
    let (backend, service) = (&*context.backend, context.service);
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
            return Ok(report);
        }
    }
    Err(Error::Kernel { kernel: "with an index check", reason: "it left half a report".into() })
}
