//! The work that a back end is given.

use super::gemm::GemmCall;
use selvedge_kernel::{Entry, Footprint, Geometry};
use std::mem::MaybeUninit;

/// One kernel launch, which points to its parameters.
#[derive(Clone, Copy)]
pub(crate) struct Launch {
    pub entry: &'static Entry,
    pub geometry: Geometry,
    pub params: *const (),
}

/// A launch with its own copy of the parameters.
#[derive(Clone)]
pub(crate) struct OwnedLaunch {
    pub entry: &'static Entry,
    pub geometry: Geometry,
    /// Padding included, and aligned for any kernel.
    params: Vec<MaybeUninit<u128>>,
}

/// Lists the views that a launch may touch, and whether it may write each. Only the emulator asks,
/// so a GPU pays nothing for it.
pub(crate) type Views<'a> = &'a dyn Fn() -> Vec<(Footprint, bool)>;

/// What a graph can hold: any work that stays on the device. `L` describes a launch.
pub(crate) enum Work<L> {
    Copy { to: u64, from: u64, bytes: usize },
    Set { to: u64, byte: u8, bytes: usize },
    Gemm(GemmCall),
    Launch(L),
}

impl<L> Work<L> {
    /// Whether it can be tried again after a failure. cuBLAS may fail between two of its launches.
    pub fn is_repeatable(&self) -> bool {
        !matches!(self, Self::Gemm(call) if call.reads_output())
    }

    pub fn map<'a, M>(&'a self, convert: impl FnOnce(&'a L) -> M) -> Work<M> {
        match *self {
            Self::Copy { to, from, bytes } => Work::Copy { to, from, bytes },
            Self::Set { to, byte, bytes } => Work::Set { to, byte, bytes },
            Self::Gemm(call) => Work::Gemm(call),
            Self::Launch(ref launch) => Work::Launch(convert(launch)),
        }
    }
}

impl OwnedLaunch {
    /// # Safety
    /// The parameters are the kernel's.
    pub unsafe fn new(launch: &Launch) -> Self {
        let bytes = launch.entry.params_bytes;
        let mut params = vec![MaybeUninit::uninit(); bytes.div_ceil(16)];
        // SAFETY: both are this large, and parameters hold only numbers.
        unsafe { params.as_mut_ptr().cast::<u8>().copy_from(launch.params.cast(), bytes) };
        Self { entry: launch.entry, geometry: launch.geometry, params }
    }

    /// Its parameters are valid for as long as `self` is.
    pub fn borrow(&self) -> Launch {
        Launch { entry: self.entry, geometry: self.geometry, params: self.params.as_ptr().cast() }
    }
}
