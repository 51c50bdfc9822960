//! A closure with its inputs, and their checks.

use super::tuples::{INPUT_NAMES, OUTPUT_NAMES, check_types};
use crate::{
    DynTensor, Error, Result, Stream,
    tensor::{RawSpan, RawTensor, RawView, broadcast_together},
};
use selvedge_kernel::map::{Bits, INPUTS, Kernels};

#[derive(Clone)]
pub(super) struct Operands<'a> {
    pub stream: &'a Stream,
    pub kernels: &'static Kernels,
    pub scalars: Bits,
    /// Of the closure's types.
    pub inputs: Vec<RawView<'a>>,
}

impl<'a> Operands<'a> {
    pub fn new(
        stream: &'a Stream,
        (kernels, scalars): (&'static Kernels, Bits),
        inputs: Vec<RawView<'a>>,
    ) -> Result<Self> {
        let (types, given) = (&kernels.types[..INPUTS], inputs.iter().map(|input| input.element));
        check_types(
            kernels.name,
            ("inputs", &INPUT_NAMES),
            given,
            types.iter().flatten().copied(),
        )?;
        for (input, argument) in inputs.iter().zip(INPUT_NAMES) {
            stream.check_device(kernels.name, argument, input.device())?;
        }
        Ok(Self { stream, kernels, scalars, inputs })
    }

    pub fn name(&self) -> &'static str {
        self.kernels.name
    }

    /// The shape to which all the inputs broadcast.
    pub fn common_shape(&self) -> Result<Vec<usize>> {
        self.inputs.iter().zip(INPUT_NAMES).try_fold(Vec::new(), |before, (input, argument)| {
            let own = input.layout.shape();
            let shape = broadcast_together(&before, own).ok_or_else(|| {
                let needs = format!("broadcastable with the inputs before it, of shape {before:?}");
                Error::shape(self.name(), argument, format!("of shape {own:?}"), needs)
            })?;
            Ok(shape[..before.len().max(own.len())].to_vec())
        })
    }

    pub fn broadcast_to(&mut self, shape: &[usize]) -> Result<()> {
        for (input, argument) in self.inputs.iter_mut().zip(INPUT_NAMES) {
            *input = input.broadcast_to(self.kernels.name, argument, shape)?;
        }
        Ok(())
    }

    /// Refuses outputs but the closure's, in number and in type. So there is at least one.
    pub fn check_output_types(&self, outputs: &[RawSpan<'_>]) -> Result<()> {
        let given = outputs.iter().map(|output| output.element);
        check_types(
            self.name(),
            ("outputs", &OUTPUT_NAMES),
            given,
            self.kernels.types[INPUTS..].iter().flatten().copied(),
        )
    }

    pub fn check_outputs(&self, outputs: &[RawSpan<'_>], shape: &[usize]) -> Result<()> {
        outputs.iter().zip(OUTPUT_NAMES).try_for_each(|(output, argument)| {
            self.stream.check_device(self.name(), argument, output.device())?;
            output.layout.expect_shape(self.name(), argument, shape)
        })
    }

    /// A new tensor for each of the closure's outputs, which `write` fills.
    pub fn new_outputs(
        &self,
        shape: &[usize],
        write: impl FnOnce(&[RawSpan<'_>]) -> Result<()>,
    ) -> Result<Vec<DynTensor>> {
        let new = |&element| RawTensor::uninitialized(self.stream, self.name(), element, shape);
        let types = self.kernels.types[INPUTS..].iter().flatten();
        let mut outputs = types.map(new).collect::<Result<Vec<_>>>()?;
        write(&Vec::from_iter(outputs.iter_mut().map(RawTensor::span)))?;
        Ok(outputs.into_iter().map(DynTensor::from_raw).collect())
    }
}
