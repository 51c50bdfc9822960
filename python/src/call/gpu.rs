//! Work on arrays that are on a GPU already.

use super::work::{Inputs, Operand, Operands, Output, Writes, earlier_faults};
use crate::{error::Result, export::Array, queue::Queue};
use pyo3::prelude::*;
use selvedge::{DynForeignTensor, DynSpan, DynTensor, Stream};

/// Where a call's work goes, and what follows it.
pub(super) struct Submission<'a> {
    pub ordinal: usize,
    pub queue: &'a Queue,
    pub reads_indices: bool,
    pub waits: bool,
}

impl Submission<'_> {
    /// It also gives the outputs that it had to make.
    pub fn run<'py, R: Send, const N: usize>(
        &self,
        py: Python<'py>,
        mut operands: Operands<'_, N>,
        work: impl FnOnce(&Stream, &Inputs<'_>, [DynSpan<'_>; N]) -> selvedge::Result<R> + Send,
    ) -> Result<(R, Vec<Bound<'py, PyAny>>)> {
        let (queue, check_earlier_calls) = (self.queue, earlier_faults(py));
        let holds_arrays = operands.inputs.iter().chain(&operands.arrays).any(|own| own.is_held);
        let (value, made) = py.detach(|| {
            check_earlier_calls()?;
            let outcome = enqueue(&queue.stream, &mut operands, work);
            queue.note_call(self.reads_indices, holds_arrays)?;
            let (value, tensors) = outcome?;
            if self.waits {
                queue.stream.synchronize()?;
            }
            let export = |tensor| Ok(Array::new(tensor, self.ordinal, queue.stream.record()?));
            Result::Ok((value, tensors.into_iter().map(export).collect::<Result<Vec<_>>>()?))
        })?;
        let made = made.into_iter().map(|array| Bound::new(py, array).map(Bound::into_any));
        Ok((value, made.collect::<PyResult<_>>()?))
    }
}

fn enqueue<R, const N: usize>(
    stream: &Stream,
    Operands { inputs, outputs, arrays }: &mut Operands<'_, N>,
    work: impl FnOnce(&Stream, &Inputs<'_>, [DynSpan<'_>; N]) -> selvedge::Result<R>,
) -> selvedge::Result<(R, Vec<DynTensor>)> {
    // SAFETY: each was imported for this stream, and is held unless its library keeps it. An input
    // that might overlap an output is read only by a copy that comes first.
    let wrap = |own: &mut Operand| unsafe { own.array.tensor(stream.device(), own.is_held) };
    let mut sources = Vec::with_capacity(inputs.len());
    for input in inputs {
        let overlaps = arrays.iter().any(|output| output.array.may_overlap(&input.array));
        let tensor = wrap(input)?;
        let copy = overlaps.then(|| stream.to_contiguous_dyn(&tensor)).transpose()?;
        sources.push((input.array.named.argument, tensor, copy));
    }
    let mut theirs = arrays.iter_mut().map(wrap).collect::<selvedge::Result<Vec<_>>>()?;
    let ours = outputs[theirs.len()..].iter().map(|output| new_tensor(stream, output));
    let mut ours = ours.collect::<selvedge::Result<Vec<_>>>()?;

    let views = sources.iter().map(|(name, tensor, copy)| {
        (*name, copy.as_ref().map_or_else(|| tensor.view(), DynTensor::view))
    });
    let spans = theirs.iter_mut().map(DynForeignTensor::span);
    let spans = spans.chain(ours.iter_mut().map(|tensor| Ok(tensor.span())));
    let spans = spans.collect::<selvedge::Result<Vec<_>>>()?;
    let spans = spans.try_into().expect("each output has a span");
    work(stream, &Inputs(views.collect()), spans).map(|value| (value, ours))
}

fn new_tensor(stream: &Stream, output: &Output) -> selvedge::Result<DynTensor> {
    match output.writes {
        // SAFETY: the work writes all of it, and if that fails, it is dropped unread.
        Writes::All => unsafe { stream.uninitialized_dyn(&output.shape, output.element) },
        Writes::Part => stream.zeros_dyn(&output.shape, output.element),
    }
}
