//! Which kernels some work would launch.

use super::queue::Stream;
use crate::{
    Result,
    backend::OwnedLaunch,
    runtime::{device::Device, recording::Mode},
};
use selvedge_kernel::Geometry;
use std::fmt;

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
    launch: OwnedLaunch,
}

impl Device {
    /// Finds what `work` would launch, and runs none of it.
    ///
    /// No element changes. A tensor that `work` makes takes real memory, and holds zeros.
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
    /// What `work` returns. On its stream, waits, events, transfers, replays and resizing fail with
    /// [`Argument`](crate::Error::Argument).
    pub fn plan<R>(&self, work: impl FnOnce(&Stream) -> Result<R>) -> Result<Plan> {
        let mut stream = self.stream()?;
        stream.mode = Mode::Plan(Default::default());
        work(&stream)?;
        let launches =
            stream.mode.take_launches().into_iter().map(|launch| KernelLaunch { launch }).collect();
        Ok(Plan { device: self.clone(), launches })
    }

    /// Does now what the kernel's first launch would otherwise have to.
    pub(crate) fn load(&self, kernel: &'static selvedge_kernel::Entry) -> Result<()> {
        self.with_room(|| self.backend().load(kernel))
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
        self.launches.iter().try_for_each(|KernelLaunch { launch }| self.device.load(launch.entry))
    }
}

impl KernelLaunch {
    /// The kernel's one argument, so that the benchmark can launch it bare.
    #[cfg(feature = "internals")]
    pub fn params(&self) -> *const std::ffi::c_void {
        self.launch.borrow().params.cast()
    }

    /// The name of the kernel's entry point.
    pub fn name(&self) -> &'static str {
        self.launch.entry.name
    }

    /// The blocks along x, y and z.
    pub fn grid(&self) -> [u32; 3] {
        self.launch.geometry.grid
    }

    /// The threads in a block.
    pub fn threads(&self) -> u32 {
        self.launch.geometry.threads
    }

    /// The shared memory of a block, in bytes.
    pub fn shared_bytes(&self) -> u32 {
        self.launch.geometry.shared_bytes
    }

    /// The kernel's PTX module, or `None` in a build with neither the `ptx` nor the `cuda` feature.
    pub fn ptx(&self) -> Option<&'static str> {
        self.launch.entry.ptx
    }
}

impl fmt::Debug for KernelLaunch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Geometry { grid: [x, y, z], threads, shared_bytes, .. } = self.launch.geometry;
        let name = self.name();
        write!(f, "{name}: {x}x{y}x{z} blocks of {threads} threads, {shared_bytes} shared bytes")
    }
}
