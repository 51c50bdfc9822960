//! Work that is captured once and replayed with one launch.

use super::{queue::Stream, submit::Task};
use crate::{
    Result, profiler,
    runtime::{
        allocation::Access,
        device::Device,
        recording::{Captured, Mode, Replay},
    },
};
use std::fmt;

/// A sequence of operations on fixed tensors, from [`Device::capture`]. On a GPU it is a CUDA
/// graph, and [`replay`](Self::replay) costs about one launch.
///
/// It shares the ownership of all memory that it uses, scratch included, so any of its tensors may
/// be dropped. Give it new input by writing into the tensors that it was captured with.
pub struct Graph {
    captured: Captured,
}

impl Device {
    /// Captures `work` as a graph, and runs none of it. It also gives what `work` returns. A tensor
    /// that `work` makes holds zeros until the first replay. If `work` drops it again, later tensors
    /// and scratch take over its memory, so a pipeline holds about what is alive at once, and seldom
    /// over twice that.
    ///
    /// ```
    /// let device = selvedge::Device::emulated();
    /// let stream = device.stream()?;
    /// let mut input = stream.zeros::<i32>([2, 2])?;
    /// let (graph, mut output) =
    ///     device.capture(|stream| stream.to_contiguous(input.view().transpose(0, 1)?))?;
    ///
    /// stream.upload_into(&[1, 2, 3, 4], &mut input)?;
    /// graph.replay(&stream, &mut output)?;
    /// assert_eq!(stream.download(&output)?, [1, 3, 2, 4]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// What `work` returns. On its stream, waits, events, transfers, replays and resizing fail with
    /// [`Argument`](crate::Error::Argument). [`Driver`](crate::Error::Driver) if the driver fails.
    pub fn capture<R>(&self, work: impl FnOnce(&Stream) -> Result<R>) -> Result<(Graph, R)> {
        let mut stream = self.stream()?;
        stream.mode = Mode::Capture(Default::default(), Default::default());
        let result = work(&stream)?;
        Ok((Graph { captured: Captured::new(self, stream.mode.take_steps())? }, result))
    }
}

impl Graph {
    /// Replays it. `outputs` are borrowed exclusively.
    pub(crate) fn replay_raw(&self, stream: &Stream, outputs: &[Access<'_>]) -> Result<()> {
        let _range = profiler::range("replay");
        stream.check_running("replay")?;
        stream.check_device("replay", "graph", &self.captured.device)?;
        self.captured.check_outputs(outputs)?;
        let replay = Replay::new(&self.captured, stream.timeline.raw)?;
        // SAFETY: these are the replay's accesses, and what it writes is lent or is the graph's alone.
        unsafe { stream.submit(&replay.accesses(), Task::Replay(&replay)) }.map(drop)
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph({})", self.captured.device.info())
    }
}

impl Drop for Graph {
    // The field does the work. This impl is part of the released API, which only grows.
    fn drop(&mut self) {}
}
