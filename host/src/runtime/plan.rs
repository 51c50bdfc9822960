//! Which kernels some work would launch.

use super::{
    Device, Geometry, Stream,
    backend::{Launch, OwnedParams},
    lock,
    recording::Mode,
};
use crate::Result;
use selvedge_device::kernel::Entry;
use std::{fmt, mem};

/// The kernels that some work would launch, from [`Device::plan`].
///
/// It is for inspection: kernel names and grids may change in any release. Work that the driver or
/// cuBLAS does, such as a dense copy or a large matrix product, is not listed.
#[derive(Clone, Debug)]
pub struct Plan {
    device: Device,
    launches: Vec<KernelLaunch>,
}

/// One launch in a [`Plan`].
#[derive(Clone)]
pub struct KernelLaunch {
    entry: &'static Entry,
    geometry: Geometry,
    params: OwnedParams,
}

impl Device {
    /// Finds what `work` would launch, and runs none of it.
    ///
    /// No tensor changes. One that `work` makes takes real memory, and holds zeros.
    ///
    /// ```
    /// let device = selvedge::Device::emulated();
    /// let matrix = device.stream()?.zeros::<f32>([300, 200])?;
    /// let plan = device.plan(|stream| stream.to_contiguous(matrix.view().transpose(0, 1)?))?;
    /// for launch in plan.launches() {
    ///     println!("{} on a grid of {:?}", launch.name(), launch.grid());
    /// }
    /// # assert_eq!(plan.launches().len(), 1);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// What `work` returns. On its stream, waits, events, uploads and downloads fail with
    /// [`Argument`](crate::Error::Argument).
    pub fn plan<R>(&self, work: impl FnOnce(&Stream) -> Result<R>) -> Result<Plan> {
        let mut stream = self.stream()?;
        stream.mode = Mode::Plan(Default::default());
        work(&stream)?;
        let launches = match &stream.mode {
            Mode::Plan(launches) => mem::take(&mut *lock(launches)),
            _ => Vec::new(),
        };
        Ok(Plan { device: self.clone(), launches })
    }

    /// Has the driver compile every kernel now, on all cores. [`Plan::load`] compiles only those
    /// that a program needs, in far less time.
    ///
    /// # Errors
    /// [`Driver`](crate::Error::Driver), with the compiler's log, if the driver rejects one.
    pub fn load_all_kernels(&self) -> Result<()> {
        self.backend().load_all()
    }
}

impl Plan {
    /// The launches, in order.
    pub fn launches(&self) -> &[KernelLaunch] {
        &self.launches
    }

    /// Has the driver compile these kernels now, so that their first use need not.
    ///
    /// # Errors
    /// [`Driver`](crate::Error::Driver), with the compiler's log, if the driver rejects one.
    pub fn load(&self) -> Result<()> {
        self.launches.iter().try_for_each(|launch| self.device.backend().load(launch.entry))
    }
}

impl KernelLaunch {
    /// # Safety
    /// As [`Launch::copy_params`].
    pub(super) unsafe fn new(launch: &Launch<'_>) -> Self {
        // SAFETY: the caller's promise.
        let params = unsafe { launch.copy_params() };
        Self { entry: launch.entry, geometry: launch.geometry, params }
    }

    /// The kernel's one argument, so that the benchmark can launch it bare.
    #[doc(hidden)]
    pub fn params(&self) -> *const std::ffi::c_void {
        self.params.as_ptr().cast()
    }

    /// The name of the kernel's entry point.
    pub fn name(&self) -> &'static str {
        self.entry.name
    }

    /// The blocks along x, y and z.
    pub fn grid(&self) -> [u32; 3] {
        self.geometry.grid
    }

    /// The threads in a block.
    pub fn threads(&self) -> u32 {
        self.geometry.threads
    }

    /// The shared memory of a block, in bytes.
    pub fn shared_bytes(&self) -> u32 {
        self.geometry.shared_bytes
    }

    /// The kernel's PTX module, or `None` in a build with neither the `ptx` nor the `cuda` feature.
    pub fn ptx(&self) -> Option<&'static str> {
        #[cfg(feature = "ptx")]
        return super::ptx::index_of(self.entry).ok().map(|index| super::ptx::MODULES[index].1);
        #[cfg(not(feature = "ptx"))]
        None
    }
}

impl fmt::Debug for KernelLaunch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Geometry { grid: [x, y, z], threads, shared_bytes } = self.geometry;
        let name = self.name();
        write!(f, "{name}: {x}x{y}x{z} blocks of {threads} threads, {shared_bytes} shared bytes")
    }
}
