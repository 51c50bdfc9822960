//! A filter of an image on the host, in tiles.

use super::{
    Call, Object, Site, finish,
    work::{Output, earlier_faults},
};
use crate::{array::Imported, callback::call, error::Result, import::Place};
use pyo3::prelude::*;
use selvedge::{Tileable, Tiler};
use std::ops::ControlFlow;

/// A host image of more bytes than this goes in tiles, whose copies overlap.
const TILED_BYTES: usize = 256 << 20;

impl<'py> Call<'py> {
    /// Whether a filter of the one input is to go in tiles. It must, if tiles are `asked_for` by an option.
    pub fn goes_in_tiles(&self, output: &Output, asked_for: bool) -> Result<bool> {
        let input = &self.inputs[0].array;
        let overlapping = self.out().filter(|out| out.may_overlap(input));
        match (&self.site, overlapping) {
            (Site::Host(_), None) => {
                Ok(asked_for || input.bytes().max(output.bytes()) > TILED_BYTES)
            }
            _ if !asked_for => Ok(false),
            (Site::Host(_), Some(out)) => {
                Err(out.named.value_error("overlapping the input", "apart from it, to go in tiles"))
            }
            (Site::Gpu(ordinal, _), _) => {
                let needs = "on the host, to take `memory_limit` or `progress`";
                Err(input.named.value_error(Place::Gpu(*ordinal), needs))
            }
        }
    }

    /// For a call that [`goes_in_tiles`](Self::goes_in_tiles).
    pub fn run_in_tiles(
        mut self,
        filter: &dyn Tileable,
        output: Output,
        memory_limit: Option<u64>,
        progress: Option<&Py<PyAny>>,
    ) -> Result<Object<'py>> {
        let (py, has_out) = (self.lead.1.py(), self.out.is_some());
        let (result, mut target) = self.provide(&[output])?.remove(0);
        let Site::Host(device) = &self.site else { unreachable!("only host arrays go in tiles") };
        let tiler = memory_limit.into_iter().fold(Tiler::new(device), Tiler::memory_limit);
        let arrays = (&self.inputs[0].array, &mut target.array);
        // SAFETY: `goes_in_tiles` has found them apart on the host, and `out` was checked on import.
        unsafe { run(py, &tiler, filter, arrays, progress)? };
        Ok(finish(&self.lead, result, has_out)?)
    }
}

/// # Safety
/// The arrays are on the host, and do not overlap. `output` is writable.
unsafe fn run(
    py: Python<'_>,
    tiler: &Tiler,
    filter: &dyn Tileable,
    (input, output): (&Imported, &mut Imported),
    progress: Option<&Py<PyAny>>,
) -> Result<()> {
    py.detach(earlier_faults(py))?;
    let report = |done, all| {
        let outcome = Python::try_attach(|py| {
            py.check_signals()?;
            progress.map(|progress| call(py, progress, (done, all))).transpose().map(drop)
        });
        outcome.unwrap_or(Ok(())).map_or_else(ControlFlow::Break, ControlFlow::Continue)
    };
    // SAFETY: the caller's promise.
    let (input, output) = unsafe { (input.host_view()?, output.host_span()?) };
    match py.detach(|| tiler.run_with_progress(filter, input, output, report))? {
        ControlFlow::Break(error) => Err(error.into()),
        ControlFlow::Continue(()) => Ok(()),
    }
}
