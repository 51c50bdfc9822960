//! A GPU, or the emulator.

use super::{
    DeviceInfo, Emulator, Stream,
    backend::{Backend, Emulated, RawStream},
    fault::{Loans, Slots},
    lock,
    reclaim::Timelines,
};
use crate::{Error, Result};
use std::{
    ffi::c_void,
    fmt,
    sync::{Arc, Mutex, MutexGuard, Weak},
};

/// A GPU or an emulator. Clones are cheap and name the same device, which stays open for as long
/// as any handle, stream or tensor of it lives.
#[derive(Clone)]
pub struct Device(Arc<State>);

pub(super) struct State {
    backend: Box<dyn Backend>,
    info: DeviceInfo,
    /// Uploads tables, and frees memory that no other stream still uses.
    service: RawStream,
    timelines: Timelines,
    fault_slots: Slots,
    loans: Loans,
    graph_turn: Mutex<()>,
}

impl Device {
    /// Opens a GPU, counted from 0, in its primary context. Opening one again gives the same device.
    ///
    /// # Errors
    /// [`NoDevice`](crate::Error::NoDevice) if there is no such GPU, if it is older than Ampere, or
    /// if the crate was built without its `cuda` feature. [`OutOfMemory`](crate::Error::OutOfMemory)
    /// if it has no room for a context. [`Driver`](crate::Error::Driver) if the driver fails.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        static OPEN: Mutex<Vec<(usize, Weak<State>)>> = Mutex::new(Vec::new());

        let mut open = lock(&OPEN);
        open.retain(|(_, state)| state.strong_count() > 0);
        let mut same = open.iter().filter(|(number, _)| *number == ordinal);
        if let Some(state) = same.find_map(|(_, state)| state.upgrade()) {
            return Ok(Self(state));
        }
        let device = Self::open(ordinal)?;
        open.push((ordinal, Arc::downgrade(&device.0)));
        Ok(device)
    }

    /// Opens a GPU as a device of its own, with its own memory pool and no kernels loaded.
    #[cfg(feature = "internals")]
    pub fn cuda_apart(ordinal: usize) -> Result<Self> {
        Self::open(ordinal)
    }

    fn open(ordinal: usize) -> Result<Self> {
        #[cfg(feature = "cuda")]
        {
            let (backend, info) = crate::backend::Cuda::open(ordinal)?;
            let service = backend.create_stream()?;
            Ok(Self::new(Box::new(backend), info, service))
        }
        #[cfg(not(feature = "cuda"))]
        Err(Error::NoDevice {
            ordinal,
            reason: "selvedge was built without its `cuda` feature".into(),
        })
    }

    /// Every GPU that the driver finds, with none of them opened. Without the `cuda` feature there
    /// are none.
    ///
    /// ```
    /// for gpu in selvedge::Device::list()? {
    ///     println!("{gpu}: {} bytes, {:?}", gpu.memory_bytes(), gpu.compute_capability());
    /// }
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Driver`](crate::Error::Driver) if the driver fails.
    pub fn list() -> Result<Vec<DeviceInfo>> {
        #[cfg(feature = "cuda")]
        return crate::backend::list_gpus();
        #[cfg(not(feature = "cuda"))]
        Ok(Vec::new())
    }

    /// A new emulator with the default settings of [`Emulator`].
    pub fn emulated() -> Self {
        Emulator::new().device()
    }

    pub(super) fn new(backend: Box<dyn Backend>, info: DeviceInfo, service: RawStream) -> Self {
        Self(Arc::new(State {
            backend,
            info,
            service,
            timelines: Timelines::default(),
            fault_slots: Slots::default(),
            loans: Loans::default(),
            graph_turn: Mutex::default(),
        }))
    }

    /// Its name, memory and compute capability.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// A new stream of work on this device.
    ///
    /// # Errors
    /// [`OutOfMemory`](crate::Error::OutOfMemory); [`Driver`](crate::Error::Driver) if the driver
    /// fails.
    pub fn stream(&self) -> Result<Stream> {
        Ok(Stream::new(self.clone(), self.with_room(|| self.backend().create_stream())?, None))
    }

    /// Gives work to another library's `CUstream`, in order with that library's own. Null is the
    /// legacy default stream. The emulator ignores the handle.
    ///
    /// The stream is never destroyed. Tensors and events may need it after the returned value is
    /// dropped, so `owner` is kept until the last of them is gone. Pass the other library's handle,
    /// or `()` for a stream that outlives them all.
    ///
    /// # Safety
    /// The stream is live until `owner` is dropped, and is not put into capture meanwhile.
    ///
    /// # Errors
    /// [`Argument`](crate::Error::Argument) if it is not of this device's primary context, or is
    /// `CU_STREAM_PER_THREAD`; [`Driver`](crate::Error::Driver) if the driver fails.
    pub unsafe fn adopt_stream(
        &self,
        stream: *mut c_void,
        owner: impl Send + Sync + 'static,
    ) -> Result<Stream> {
        // SAFETY: the caller's promise.
        let raw = unsafe { self.backend().adopt_stream(RawStream(stream.expose_provenance()))? };
        Ok(Stream::new(self.clone(), raw, Some(Box::new(owner))))
    }

    /// The device memory that its tensors, tables and scratch take up. A dropped tensor counts until
    /// the work on it has been waited for. What the pool keeps for later does not count.
    ///
    /// # Errors
    /// [`Driver`](crate::Error::Driver) if the driver fails.
    pub fn bytes_in_use(&self) -> Result<u64> {
        self.backend().synchronize(self.service_stream())?;
        self.backend().bytes_in_use()
    }

    /// A replay reads tensors that it has not borrowed. So replays, and writes to memory that a
    /// graph uses, take turns to be put in order. So does work inside a loan, whose token any
    /// thread may update.
    pub(super) fn graph_turn(&self) -> MutexGuard<'_, ()> {
        lock(&self.0.graph_turn)
    }

    /// Refuses an argument that lives on another device.
    pub(super) fn check_same(
        &self,
        operation: &'static str,
        argument: &'static str,
        found: &Self,
    ) -> Result<()> {
        if found == self {
            return Ok(());
        }
        let [found, expected] = [found, self].map(|device| device.info().to_string());
        Err(Error::WrongDevice { operation, argument, found, expected })
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    pub(super) fn timelines(&self) -> &Timelines {
        &self.0.timelines
    }

    pub(super) fn loans(&self) -> &Loans {
        &self.0.loans
    }

    pub(super) fn fault_slots(&self) -> &Slots {
        &self.0.fault_slots
    }

    pub(super) fn service_stream(&self) -> RawStream {
        self.0.service
    }
}

impl Emulator {
    /// A new device. Tensors of one emulator cannot be used on another.
    pub fn device(&self) -> Device {
        Device::new(Box::new(Emulated::new(self.clone())), self.info.clone(), RawStream(0))
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({})", self.info())
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // SAFETY: a slot in use keeps the device open.
        unsafe { self.fault_slots.free(&*self.backend, self.service) };
        let _ = self.backend.synchronize(self.service);
        // SAFETY: the stream is ours, and nothing can reach it once the state is gone.
        unsafe { self.backend.destroy_stream(self.service) };
    }
}
