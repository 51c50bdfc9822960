//! Transfers of any host memory, a piece at a time through pinned buffers.

use super::view::{HostSpan, HostView, RawHost};
use crate::{
    Device, DynSpan, DynView, PinnedBuffer, Result, Stream, Transfer,
    element::check_same_type,
    profiler,
    tensor::{RawSpan, RawTensor, RawView},
};
use std::{cmp::Reverse, collections::VecDeque, fmt, ops::Range};

/// Large enough to fill the bus, and small enough to stay in the host's cache.
const PIECE_BYTES: usize = 2 << 20;
/// The host copies one while the device copies the other.
const BUFFERS: usize = 2;

/// 4 MiB of pinned memory, through which a stream copies host views of any size and strides.
/// Pinned memory is slow to make, so keep one for many transfers.
///
/// ```
/// use selvedge::{Device, HostSpan, HostView, Staging};
///
/// let stream = Device::emulated().stream()?;
/// let (mut staging, mut tensor) = (Staging::new(stream.device()), stream.zeros::<u8>([2, 2])?);
/// staging.upload(&stream, HostView::new(&[1u8, 2, 3, 4], [2, 2])?, &mut tensor)?;
///
/// let mut columns = [0u8; 4];
/// staging.download(&stream, tensor.transpose(0, 1)?, HostSpan::new(&mut columns, [2, 2])?)?;
/// assert_eq!(columns, [1, 3, 2, 4]);
/// # Ok::<(), selvedge::Error>(())
/// ```
pub struct Staging {
    device: Device,
    /// How many buffers have been made. A transfer that fails frees its own.
    made: usize,
    idle: Vec<PinnedBuffer<u8>>,
    /// The oldest first.
    uploads: VecDeque<Transfer<u8>>,
}

impl Staging {
    /// For the streams of `device`. Its memory is made on first use.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), made: 0, idle: Vec::new(), uploads: VecDeque::new() }
    }

    /// Writes `from` to a span of the same shape and type. It returns once `from` has been read.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) or [`Type`](crate::Error::Type) if the two differ; the others
    /// as [`Stream::upload_into`].
    pub fn upload<'a>(
        &mut self,
        stream: &Stream,
        from: HostView<'_>,
        to: impl Into<DynSpan<'a>>,
    ) -> Result<()> {
        let to = to.into().raw;
        self.check(stream, "upload", ("to", &to), ("from", &from.raw))?;
        // SAFETY: the view is borrowed.
        unsafe { self.upload_raw(stream, from.raw, to) }
    }

    /// Writes `from` to a host span of the same shape and type, and waits for that.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) or [`Type`](crate::Error::Type) if the two differ; the others
    /// as [`Stream::download_into`].
    pub fn download<'a>(
        &mut self,
        stream: &Stream,
        from: impl Into<DynView<'a>>,
        to: HostSpan<'_>,
    ) -> Result<()> {
        let from = from.into().raw;
        self.check(stream, "download", ("from", &from), ("to", &to.raw))?;
        // SAFETY: the span is borrowed exclusively.
        unsafe { self.download_raw(stream, from, to.raw) }
    }

    fn check(
        &self,
        stream: &Stream,
        operation: &'static str,
        (name, view): (&'static str, &RawView<'_>),
        (host_name, host): (&'static str, &RawHost),
    ) -> Result<()> {
        stream.check_running(operation)?;
        stream.check_device(operation, "self", &self.device)?;
        stream.check_device(operation, name, view.device())?;
        check_same_type(operation, host_name, host.element, (name, view.element))?;
        host.layout.expect_shape(operation, host_name, view.layout.shape())
    }

    /// # Safety
    /// `from` is readable. It has the shape and type of `to`, which is of the stream's device.
    pub(super) unsafe fn upload_raw(
        &mut self,
        stream: &Stream,
        from: RawHost,
        to: RawSpan<'_>,
    ) -> Result<()> {
        let _range = profiler::range("upload");
        let (from, to) = in_host_order(from, to, RawSpan::flip, RawSpan::permute)?;
        if !to.layout.is_contiguous() {
            let mut dense = RawTensor::shaped_like(stream, "upload", &to)?;
            // SAFETY: the caller's promise. `from` is in order by now, so this goes no deeper.
            unsafe { self.upload_raw(stream, from, dense.span())? };
            return stream.copy_raw(dense.view(), to);
        }
        let flat = to.reshape(&[to.layout.len()])?;
        for piece in pieces(&from) {
            let (mut buffer, to) = (self.buffer()?, flat.narrow(0, piece.clone())?);
            // SAFETY: the caller's promise. The piece is dense, borrowed exclusively, and fits.
            unsafe {
                from.read(piece.start, &mut buffer[..piece.len() * from.element.size()]);
                self.uploads.push_back(stream.upload_pinned(buffer, to.written())?);
            }
        }
        Ok(())
    }

    /// # Safety
    /// Nothing else touches `to`. It has the shape and type of `from`, which is of the stream's device.
    pub(super) unsafe fn download_raw(
        &mut self,
        stream: &Stream,
        from: RawView<'_>,
        to: RawHost,
    ) -> Result<()> {
        let _range = profiler::range("download");
        if to.layout.is_empty() {
            return stream.synchronize();
        }
        let (to, from) = in_host_order(to, from, RawView::flip, RawView::permute)?;
        let copy = (!from.layout.is_contiguous()).then(|| stream.contiguous_raw("download", from));
        let copy = copy.transpose()?;
        let flat = copy.as_ref().map_or(from, RawTensor::view).reshape(&[from.layout.len()])?;
        let (mut to_start, mut downloads) = (pieces(&to), VecDeque::new());
        for piece in pieces(&to) {
            for next in to_start.by_ref().take(BUFFERS - downloads.len()) {
                let (buffer, from) = (self.buffer()?, flat.narrow(0, next)?);
                // SAFETY: the piece is dense, and fits.
                downloads.push_back(unsafe { stream.download_pinned(from.read(), buffer)? });
            }
            let buffer = downloads.pop_front().expect("each piece is started first").wait()?;
            // SAFETY: the caller's promise.
            unsafe { to.write(piece.start, &buffer[..piece.len() * to.element.size()]) };
            self.idle.push(buffer);
        }
        Ok(())
    }

    fn buffer(&mut self) -> Result<PinnedBuffer<u8>> {
        if let Some(buffer) = self.idle.pop() {
            return Ok(buffer);
        }
        match self.uploads.pop_front_if(|_| self.made >= BUFFERS) {
            Some(upload) => upload.wait(),
            None => {
                self.made += 1;
                self.device.pinned(PIECE_BYTES)
            }
        }
    }
}

/// Turns both views so that the host's runs forward through memory. The device is far better at
/// transposing.
fn in_host_order<V>(
    mut host: RawHost,
    mut view: V,
    flip: fn(V, isize) -> Result<V>,
    permute: fn(V, &[isize]) -> Result<V>,
) -> Result<(RawHost, V)> {
    let mut order = Vec::from_iter(0..host.layout.rank());
    for &axis in &order {
        if host.layout.strides()[axis] < 0 {
            (host, view) = (host.flip(axis), flip(view, axis as isize)?);
        }
    }
    order.sort_by_key(|&axis| Reverse(host.layout.strides()[axis]));
    let view = permute(view, &Vec::from_iter(order.iter().map(|&axis| axis as isize)))?;
    Ok((host.permute(&order), view))
}

/// The elements that each buffer takes in turn.
fn pieces(host: &RawHost) -> impl Iterator<Item = Range<usize>> + use<> {
    let (len, step) = (host.layout.len(), PIECE_BYTES / host.element.size());
    (0..len).step_by(step).map(move |start| start..len.min(start + step))
}

impl fmt::Debug for Staging {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Staging({})", self.device.info())
    }
}
