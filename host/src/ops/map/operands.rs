//! A closure with its inputs, and their checks.

use crate::{
    Error, Result, Stream,
    tensor::{RawSpan, RawView, broadcast_together},
};
use selvedge_kernel::map::{Bits, INPUTS, Kernels, OUTPUTS};

const INPUT_NAMES: [&str; INPUTS] = ["input 0", "input 1", "input 2", "input 3"];
const OUTPUT_NAMES: [&str; OUTPUTS] = ["output 0", "output 1"];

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

    pub fn check_outputs(&self, outputs: &[RawSpan<'_>], shape: &[usize]) -> Result<()> {
        outputs.iter().zip(OUTPUT_NAMES).try_for_each(|(output, argument)| {
            self.stream.check_device(self.name(), argument, output.device())?;
            output.layout.expect_shape(self.name(), argument, shape)
        })
    }
}
