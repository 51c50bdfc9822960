//! Work on arrays that are on the host, and fit on the device whole.

use super::work::{Inputs, Operands, Writes, earlier_faults};
use crate::{array::Imported, devices::Lane, error::Result};
use pyo3::prelude::*;
use selvedge::{Device, DynSpan, DynTensor, Stream};

/// Uploads the inputs, and downloads the outputs, each of which has an array.
pub(super) fn run<R: Send, const N: usize>(
    py: Python<'_>,
    device: &Device,
    mut operands: Operands<'_, N>,
    work: impl FnOnce(&Stream, &Inputs<'_>, [DynSpan<'_>; N]) -> selvedge::Result<R> + Send,
) -> Result<R> {
    py.detach(earlier_faults(py))?;
    let Operands { inputs, outputs, arrays } = &mut operands;
    Lane::with(py, device, |lane| {
        let sources = inputs.iter().map(|input| upload(lane, &input.array));
        let sources = sources.collect::<selvedge::Result<Vec<_>>>()?;
        let targets = outputs.iter().zip(&*arrays).map(|(output, own)| match output.writes {
            // SAFETY: the work writes all of it, and if that fails, it is dropped unread.
            Writes::All => unsafe { lane.stream.uninitialized_dyn(&output.shape, output.element) },
            Writes::Part => upload(lane, &own.array),
        });
        let mut targets = targets.collect::<selvedge::Result<Vec<_>>>()?;

        let views = inputs.iter().zip(&sources).map(|(input, source)| {
            Ok((input.array.named.argument, source.view().broadcast_to(&input.array.shape)?))
        });
        let spans = Vec::from_iter(targets.iter_mut().map(DynTensor::span));
        let spans = spans.try_into().expect("each output has an array");
        let value = work(&lane.stream, &Inputs(views.collect::<selvedge::Result<_>>()?), spans)?;
        for (target, own) in targets.iter().zip(arrays) {
            // SAFETY: it is on the host and was checked, and every input has been read by now.
            lane.staging.download(&lane.stream, target, unsafe { own.array.host_span()? })?;
        }
        Ok(value)
    })
}

/// What a broadcast array repeats is uploaded once.
fn upload(lane: &mut Lane, array: &Imported) -> selvedge::Result<DynTensor> {
    // SAFETY: the array is on the host. The upload writes all of the tensor, or it is dropped unread.
    unsafe {
        let (view, shape) = array.distinct_host_view()?;
        let mut tensor = lane.stream.uninitialized_dyn(shape, array.element)?;
        lane.staging.upload(&lane.stream, view, &mut tensor).map(|()| tensor)
    }
}
