//! The driver's events. For each function the context must be bound, and the handles live.

use super::{
    driver::{call, handle, has_code},
    sys,
};
use crate::{
    Result,
    backend::{RawEvent, RawStream, Timing},
};
use std::{ptr, time::Duration};

fn event_handle(event: RawEvent) -> sys::CUevent {
    ptr::with_exposed_provenance_mut(event.0 as usize)
}

pub(super) fn record(stream: RawStream, timing: Timing) -> Result<RawEvent> {
    let flags = match timing {
        Timing::On => sys::CU_EVENT_DEFAULT,
        Timing::Off => sys::CU_EVENT_DISABLE_TIMING,
    };
    let mut event = ptr::null_mut();
    // SAFETY: the stream is live, and the event is destroyed only if nobody will get it.
    unsafe {
        call!(cuEventCreate(&mut event, flags))?;
        call!(cuEventRecord(event, handle(stream))).inspect_err(|_| {
            let _ = call!(cuEventDestroy_v2(event));
        })?;
    }
    Ok(RawEvent(event.expose_provenance() as u64))
}

/// # Safety
/// The event is not used again.
pub(super) unsafe fn destroy(event: RawEvent) {
    // SAFETY: the caller gives the event up.
    let _ = unsafe { call!(cuEventDestroy_v2(event_handle(event))) };
}

pub(super) fn wait(waiter: RawStream, event: RawEvent) -> Result<()> {
    // SAFETY: both are live.
    unsafe { call!(cuStreamWaitEvent(handle(waiter), event_handle(event), 0)) }
}

pub(super) fn synchronize(event: RawEvent) -> Result<()> {
    // SAFETY: the event is live.
    unsafe { call!(cuEventSynchronize(event_handle(event))) }
}

pub(super) fn has_happened(event: RawEvent) -> Result<bool> {
    // SAFETY: the event is live.
    match unsafe { call!(cuEventQuery(event_handle(event))) } {
        Err(error) if has_code(&error, sys::CUDA_ERROR_NOT_READY) => Ok(false),
        // This returns at once. `compute-sanitizer` counts it as order, and the query not.
        outcome => outcome.and_then(|()| synchronize(event)).map(|()| true),
    }
}

pub(super) fn elapsed(start: RawEvent, end: RawEvent) -> Result<Duration> {
    let mut millis = 0.0;
    // SAFETY: the events are live, and the out pointer is valid.
    unsafe { call!(cuEventElapsedTime(&mut millis, event_handle(start), event_handle(end)))? };
    Ok(Duration::try_from_secs_f64(f64::from(millis) / 1e3).unwrap_or_default())
}
