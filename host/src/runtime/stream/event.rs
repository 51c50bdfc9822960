//! Points in a stream's work, for ordering and timing.

use super::queue::Stream;
use crate::{
    Result,
    backend::Timing,
    runtime::{
        device::Device,
        ordering::{Timeline, TimelineEvent},
    },
};
use std::{fmt, sync::Arc, time::Duration};

/// A point in a stream's work, made by [`Stream::record`].
///
/// Tensors need no events: streams order their work on them by themselves. Events are for timing,
/// and for order that the tensors do not imply.
///
/// ```
/// let stream = selvedge::Device::emulated().stream()?;
/// let start = stream.record()?;
/// stream.zeros::<f32>([1024, 1024])?;
/// println!("{:?}", stream.record()?.elapsed_since(&start)?);
/// # Ok::<(), selvedge::Error>(())
/// ```
pub struct Event {
    timeline: Arc<Timeline>,
    event: Arc<TimelineEvent>,
    device: Device,
}

impl Event {
    pub(super) fn new(stream: &Stream, timing: Timing) -> Result<Self> {
        let event = stream.timeline.record_event(timing)?;
        Ok(Self { timeline: stream.timeline.clone(), event, device: stream.device().clone() })
    }

    pub(super) fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// Waits for the work before the event. A bad index in that work is left for
    /// [`Stream::synchronize`] or a download to report.
    ///
    /// # Errors
    /// [`Driver`](crate::Error::Driver) if the device failed.
    pub fn synchronize(&self) -> Result<()> {
        self.timeline.synchronize_event(&self.event)?;
        self.device.context().release_owners(&self.timeline);
        Ok(())
    }

    /// Whether the work before the event has finished. It does not wait.
    ///
    /// # Errors
    /// [`Driver`](crate::Error::Driver) if the device failed.
    pub fn is_finished(&self) -> Result<bool> {
        self.timeline.has_reached(&self.event)
    }

    /// The time on the device from `earlier` to this event, or zero if this one came first. It
    /// waits for both.
    ///
    /// # Errors
    /// [`WrongDevice`](crate::Error::WrongDevice) if they are on different devices;
    /// [`Driver`](crate::Error::Driver) if the device failed.
    pub fn elapsed_since(&self, earlier: &Self) -> Result<Duration> {
        let device = &self.device;
        device.check_same("elapsed_since", "earlier", &earlier.device)?;
        earlier.synchronize()?;
        self.synchronize()?;
        device.backend().elapsed(earlier.event.raw, self.event.raw)
    }
}

impl Stream {
    /// Marks the end of the work given so far.
    ///
    /// # Errors
    /// [`Driver`](crate::Error::Driver) if the driver fails.
    pub fn record(&self) -> Result<Event> {
        self.check_running("record")?;
        Event::new(self, Timing::On)
    }

    /// Makes this stream's later work follow `event`. The host does not wait.
    ///
    /// # Errors
    /// [`WrongDevice`](crate::Error::WrongDevice) if the event is of another device;
    /// [`Driver`](crate::Error::Driver) if the driver fails.
    pub fn wait(&self, event: &Event) -> Result<()> {
        self.check_running("wait")?;
        self.check_device("wait", "event", &event.device)?;
        self.device().backend().wait_event(self.timeline.raw, event.event.raw)
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event({})", self.device.info())
    }
}
