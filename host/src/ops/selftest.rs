//! A way for tests to launch the kernels that test the compiler and the emulator.

use crate::{
    Result, Stream, TensorSpan, TensorView,
    runtime::{Geometry, Kernel, Usage},
};
use selvedge_device::selftest::Params;

impl Stream {
    /// Launches one of them.
    ///
    /// # Safety
    /// The device is an emulator, or the kernel keeps to these views and does not race.
    pub unsafe fn launch_selftest(
        &self,
        kernel: &'static Kernel<Params>,
        geometry: Geometry,
        input: TensorView<'_, u32>,
        output: TensorSpan<'_, u32>,
    ) -> Result<()> {
        let params = Params { input: input.raw.pointer(), output: output.raw.pointer() };
        let accesses = [input.raw.access(Usage::Read), output.raw.access(Usage::Update)];
        // SAFETY: the caller's promise. An emulator stops a kernel before it breaks a rule.
        unsafe { self.launch(kernel, geometry, &params, &accesses) }
    }
}
