//! A GPU, or the emulator.

use super::{fault::CheckPool, ordering::Context};
use crate::{
    Error, Result,
    backend::{Backend, DeviceInfo, Emulated, Emulator, RawStream, fork},
    sync::lock,
};
use std::{
    env, fmt,
    sync::{Arc, LazyLock, Mutex, MutexGuard, Weak},
};

/// A GPU or an emulator. Clones are cheap and name the same device, which stays open for as long
/// as any handle, stream or tensor of it lives.
#[derive(Clone)]
pub struct Device(Arc<State>);

struct State {
    context: Context,
    info: DeviceInfo,
    check_pool: CheckPool,
    graph_turn: Mutex<()>,
}

impl Device {
    /// Opens a GPU, counted from 0, in its primary context. Opening one again gives the same device.
    ///
    /// # Errors
    /// [`NoDevice`](crate::Error::NoDevice) if there is no driver or no such GPU, if it is older than
    /// Ampere (or Turing, with the `turing` feature), or if the crate was built with neither `cuda` nor
    /// `cuda-dynamic`. [`OutOfMemory`](crate::Error::OutOfMemory) if it has no room for a context.
    /// [`Forked`](crate::Error::Forked). [`Driver`](crate::Error::Driver) if the driver fails.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        static OPEN: Mutex<Vec<(usize, Weak<State>)>> = Mutex::new(Vec::new());

        // Before the lock, so that a process which is forked while it is held knows not to take it.
        #[cfg(cuda)]
        let _ = crate::backend::start_driver();
        fork::check()?;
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
        #[cfg(cuda)]
        {
            let (backend, info) = crate::backend::Cuda::open(ordinal)?;
            let service = backend.create_stream()?;
            Ok(Self::new(Arc::new(backend), info, service))
        }
        #[cfg(not(cuda))]
        Err(Error::NoDevice {
            ordinal,
            reason: "selvedge was built without its `cuda` feature, or `cuda-dynamic`".into(),
        })
    }

    /// Every GPU that the driver finds, with none of them opened. There are none if there is no
    /// driver, or in a build with neither `cuda` nor `cuda-dynamic`.
    ///
    /// ```
    /// for gpu in selvedge::Device::list()? {
    ///     println!("{gpu}: {} bytes, {:?}", gpu.memory_bytes(), gpu.compute_capability());
    /// }
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Forked`](crate::Error::Forked); [`Driver`](crate::Error::Driver) if the driver fails.
    pub fn list() -> Result<Vec<DeviceInfo>> {
        #[cfg(cuda)]
        return crate::backend::list_gpus();
        #[cfg(not(cuda))]
        Ok(Vec::new())
    }

    /// A new emulator with the default settings of [`Emulator`].
    pub fn emulated() -> Self {
        Emulator::new().device()
    }

    fn new(backend: Arc<dyn Backend>, info: DeviceInfo, service: RawStream) -> Self {
        let (check_pool, graph_turn) = Default::default();
        Self(Arc::new(State {
            context: Context::new(backend, service),
            info,
            check_pool,
            graph_turn,
        }))
    }

    /// Its name, memory and compute capability.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// Refuses a GPU in a forked process. It comes before any lock, which may never be unlocked there.
    #[inline]
    pub(super) fn check_process(&self) -> Result<()> {
        self.backend().check_process()
    }

    /// A replay reads tensors that it has not borrowed. So replays, and writes to memory that a
    /// graph uses, take turns to be put in order. So does work inside a loan, whose token any
    /// thread may update.
    pub(super) fn graph_turn(&self) -> MutexGuard<'_, ()> {
        lock(&self.0.graph_turn)
    }

    /// Refuses an argument that lives on another device.
    #[inline]
    pub(super) fn check_same(
        &self,
        operation: &'static str,
        argument: &'static str,
        found: &Self,
    ) -> Result<()> {
        if found == self { Ok(()) } else { Err(self.wrong_device(operation, argument, found)) }
    }

    /// Out of line, since every launch checks each of its views.
    #[cold]
    fn wrong_device(&self, operation: &'static str, argument: &'static str, found: &Self) -> Error {
        let [found, expected] = [found, self].map(|device| device.info().to_string());
        Error::WrongDevice { operation, argument, found, expected }
    }

    /// Whether to zero memory that no result depends on, but whose reads
    /// `compute-sanitizer --tool initcheck` would report.
    pub(super) fn is_under_initcheck(&self) -> bool {
        static ASKED: LazyLock<bool> =
            LazyLock::new(|| env::var_os("SELVEDGE_INITCHECK").is_some_and(|value| value == "1"));
        *ASKED && self.info().ordinal().is_some()
    }

    /// Does now what the kernel's first launch would otherwise have to.
    pub(crate) fn load(&self, kernel: &'static selvedge_kernel::Entry) -> Result<()> {
        self.with_room(|| self.backend().load(kernel))
    }

    /// See [`Context::with_room`].
    pub(super) fn with_room<T>(&self, attempt: impl FnMut() -> Result<T>) -> Result<T> {
        self.0.context.with_room(attempt)
    }

    pub(super) fn context(&self) -> &Context {
        &self.0.context
    }

    pub(super) fn backend(&self) -> &dyn Backend {
        &*self.0.context.backend
    }

    pub(super) fn service_stream(&self) -> RawStream {
        self.0.context.service
    }

    pub(super) fn check_pool(&self) -> &CheckPool {
        &self.0.check_pool
    }
}

impl Emulator {
    /// A new device. Tensors of one emulator cannot be used on another.
    pub fn device(&self) -> Device {
        Device::new(Arc::new(Emulated::new(self.clone())), self.info.clone(), RawStream(0))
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
        // SAFETY: a check in use keeps the device open.
        unsafe { self.check_pool.free(&self.context) };
    }
}
