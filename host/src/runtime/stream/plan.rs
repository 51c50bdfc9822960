//! What some work would give the device to do.

use super::queue::Stream;
use crate::{
    Result,
    backend::{OwnedLaunch, Work},
    runtime::{device::Device, recording::Mode},
};
use selvedge_kernel::Geometry;
use std::fmt;

/// What some work would give the device to do, from [`Device::plan`].
///
/// It is for inspection: kernel names and grids, and which steps an operation takes, may change in
/// any release.
#[derive(Clone, Debug)]
pub struct Plan {
    device: Device,
    steps: Vec<PlanStep>,
    launches: Vec<KernelLaunch>,
}

/// One piece of work in a [`Plan`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum PlanStep {
    /// A kernel: one of selvedge's, or your own.
    Launch(KernelLaunch),
    /// A call to cuBLAS, for a batch of `m`×`k` by `k`×`n` products.
    ///
    /// The sizes are those of the call. It may stack a batch into one taller product, and takes the
    /// transposed product for a transposed output.
    #[non_exhaustive]
    Cublas {
        /// The products.
        batch: usize,
        /// The rows of a result, whose elements lie side by side.
        m: usize,
        /// Its columns.
        n: usize,
        /// The terms in each sum.
        k: usize,
    },
    /// The driver's copy of dense memory.
    #[non_exhaustive]
    Copy {
        /// How much it copies.
        bytes: usize,
    },
    /// The driver's fill of dense memory with one byte.
    #[non_exhaustive]
    Fill {
        /// How much it fills.
        bytes: usize,
    },
}

impl PlanStep {
    fn new(work: Work<OwnedLaunch>, device: &Device) -> Self {
        match work {
            Work::Launch(launch) => {
                let ptx = launch.entry.ptx_for(device.info().compute_capability);
                Self::Launch(KernelLaunch { launch, ptx })
            }
            Work::Gemm(call) => {
                // cuBLAS sees each row-major matrix as its transpose.
                let (batch, [n, m, k]) = call.shape();
                Self::Cublas { batch, m, n, k }
            }
            Work::Copy { bytes, .. } => Self::Copy { bytes },
            Work::Set { bytes, .. } => Self::Fill { bytes },
        }
    }
}

/// One launch in a [`Plan`].
#[derive(Clone)]
pub struct KernelLaunch {
    launch: OwnedLaunch,
    ptx: Option<&'static str>,
}

impl Device {
    /// A bound on the memory that `work` holds at once in new tensors and scratch, found as a plan is.
    pub(crate) fn peak_bytes(&self, work: impl FnOnce(&Stream) -> Result<()>) -> Result<usize> {
        let mut bytes = 0;
        self.plan(|stream| {
            work(stream).map(|()| bytes = stream.mode.arena().map_or(0, |arena| arena.bytes()))
        })?;
        Ok(bytes)
    }

    /// Finds what `work` would give the device to do, and runs none of it.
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
        stream.mode = Mode::Plan(Default::default(), Default::default());
        work(&stream)?;
        let steps = Vec::from_iter(
            stream.mode.take_work().into_iter().map(|work| PlanStep::new(work, self)),
        );
        let launches = steps.iter().filter_map(|step| match step {
            PlanStep::Launch(launch) => Some(launch.clone()),
            PlanStep::Cublas { .. } | PlanStep::Copy { .. } | PlanStep::Fill { .. } => None,
        });
        Ok(Plan { device: self.clone(), launches: launches.collect(), steps })
    }
}

impl Plan {
    /// All of the work, in order: kernels, calls to cuBLAS, and the driver's copies and fills.
    ///
    /// ```
    /// use selvedge::{Device, PlanStep};
    ///
    /// let device = Device::emulated();
    /// let matrix = device.stream()?.zeros::<f32>([300, 200])?;
    /// let plan = device.plan(|stream| stream.matmul(&matrix, matrix.view().transpose(0, 1)?))?;
    /// assert!(matches!(plan.steps(), [PlanStep::Cublas { m: 300, n: 300, k: 200, .. }]));
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    pub fn steps(&self) -> &[PlanStep] {
        &self.steps
    }

    /// The launches of kernels among the [`steps`](Self::steps), in order.
    pub fn launches(&self) -> &[KernelLaunch] {
        &self.launches
    }

    /// Has the driver compile these kernels now, so that their first use need not.
    ///
    /// # Errors
    /// [`Driver`](crate::Error::Driver), with the compiler's log, if the driver rejects one.
    pub fn load(&self) -> Result<()> {
        self.launches
            .iter()
            .try_for_each(|KernelLaunch { launch, .. }| self.device.load(launch.entry))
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

    /// The PTX module that the plan's device would load. It is `None` in a build with neither a CUDA
    /// back end nor the `ptx` feature, and for a Turing card without the `turing` feature.
    pub fn ptx(&self) -> Option<&'static str> {
        self.ptx
    }
}

impl fmt::Debug for KernelLaunch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Geometry { grid: [x, y, z], threads, shared_bytes, .. } = self.launch.geometry;
        let name = self.name();
        write!(f, "{name}: {x}x{y}x{z} blocks of {threads} threads, {shared_bytes} shared bytes")
    }
}
