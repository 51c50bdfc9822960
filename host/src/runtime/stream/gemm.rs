//! Matrix products by cuBLAS.

use super::queue::Stream;
use crate::{
    Result,
    backend::{GemmCall, Work},
    runtime::{
        allocation::{Access, Allocation},
        ordering::Usage,
    },
    sync::lock,
};
use std::sync::Arc;

impl Stream {
    /// Loads cuBLAS and allocates its workspace, so that neither can fail after a write.
    pub(crate) fn prepare_blas(&self) -> Result<Arc<Allocation>> {
        let foreign = self.foreign_graph()?;
        let known =
            foreign.as_ref().map_or(&self.blas_workspace.memory, |graph| &graph.blas_workspace);
        if let Some(workspace) = known.get() {
            return Ok(workspace.clone());
        }
        let device = self.device();
        let bytes = device.with_room(|| device.backend().prepare_blas())?;
        // initcheck reports cuBLAS's reads of its own partial sums.
        let workspace = match device.is_under_initcheck() {
            true => Allocation::zeroed(device, bytes)?,
            false => self.allocate(bytes)?,
        };
        Ok(known.get_or_init(|| workspace).clone())
    }

    /// Whether results must be written before cuBLAS writes them. On Hopper it stores them in a way
    /// that initcheck does not see.
    pub(crate) fn blas_needs_written_results(&self) -> bool {
        self.mode.runs() && self.device().is_under_initcheck()
    }

    /// Whether cuBLAS takes a call that has a bias or an activation.
    pub(crate) fn blas_has_epilogue(&self, call: GemmCall) -> Result<bool> {
        let memory = self.prepare_blas()?;
        let workspace = memory.access(Usage::Write);
        let call = call.with_workspace(workspace.address, workspace.shape[0]);
        self.device().with_room(|| self.device().backend().has_epilogue(&call))
    }

    /// # Safety
    /// The call's matrices lie in the views `a`, `b` and `c`, and any bias in `bias`. Those in `c` do
    /// not overlap, and it is borrowed exclusively.
    pub(crate) unsafe fn blas_gemm(
        &self,
        call: GemmCall,
        [a, b, bias]: [Access<'_>; 3],
        c: Access<'_>,
    ) -> Result<()> {
        let memory = self.prepare_blas()?;
        let workspace = memory.access(Usage::Write);
        let call = call.with_workspace(workspace.address, workspace.shape[0]);
        let _turn = lock(&self.blas_workspace.turn);
        // SAFETY: the caller's promise, and the turn keeps the workspace to this product.
        unsafe { self.perform(&[a, b, bias, c, workspace], &Work::Gemm(call)) }
    }
}
