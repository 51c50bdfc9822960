//! One scatter in the form that every strategy takes.

use super::{
    indices::Checked,
    problem::{Options, Problem},
    space::{DATA, OUT},
};
use crate::{
    ElementType, Launch, Result, Stream,
    element::check_same_type,
    runtime::IndexCheck,
    tensor::{RawSpan, RawView},
};
use selvedge_device::scatter::{Indices, Reduction};
use selvedge_kernel::Kernel;

#[derive(Clone, Copy)]
pub(super) struct Operands<'a> {
    /// In place, this is the output.
    pub data: RawView<'a>,
    pub indices: RawView<'a>,
    pub updates: RawView<'a>,
    pub out: RawSpan<'a>,
    pub in_place: bool,
}

impl<'a> Operands<'a> {
    pub fn new(
        data: Option<RawView<'a>>,
        indices: RawView<'a>,
        updates: RawView<'a>,
        out: RawSpan<'a>,
    ) -> Self {
        Self { data: data.unwrap_or(out.view()), indices, updates, out, in_place: data.is_none() }
    }

    pub fn inputs(&self) -> [&RawView<'a>; 3] {
        [&self.data, &self.indices, &self.updates]
    }

    /// The checks that do not depend on how indices are read.
    pub fn check(&self, stream: &Stream, operation: &'static str) -> Result<()> {
        let Self { data, indices, updates, out, .. } = self;
        for (name, view) in
            [("data", data), ("indices", indices), ("updates", updates), ("output", &**out)]
        {
            stream.check_device(operation, name, view.device())?;
        }
        check_same_type(operation, "output", out.element, ("data", data.element))?;
        out.layout.expect_shape(operation, "output", data.layout.shape())
    }

    /// Makes the output hold the data.
    pub fn copy_data(&self, stream: &Stream) -> Result<()> {
        if self.in_place { Ok(()) } else { stream.copy_raw(self.data, self.out) }
    }

    /// Whether no update can be applied. The indices may still be bad.
    pub fn is_idle(&self) -> bool {
        self.updates.layout.is_empty() || self.out.layout.is_empty()
    }

    pub fn run_idle(&self, stream: &Stream, indices: &Checked<'_>) -> Result<()> {
        self.copy_data(stream)?;
        indices.check_all(stream, None)?;
        // The output must rest on the check, though no kernel touches it.
        stream.touch(&[indices.check.access(), self.out.updated()])
    }
}

pub(super) struct Job<'a> {
    pub stream: &'a Stream,
    pub operation: &'static str,
    pub options: Options,
    pub reduction: Reduction,
    /// With the indices that the kernels read.
    pub operands: Operands<'a>,
    pub problem: Problem,
    pub indices: Indices,
    pub check: &'a IndexCheck,
}

impl Job<'_> {
    /// The type whose kernels it takes.
    pub fn kernel_element(&self) -> ElementType {
        self.options.reduce.kernel_element(self.problem.element)
    }

    /// Copies the data, for a strategy that does not write every element itself.
    pub fn continue_in_place(&mut self) -> Result<()> {
        self.operands.copy_data(self.stream)?;
        self.take_output_as_data();
        Ok(())
    }

    /// Goes on in place, once the output holds what the updates are to be combined with.
    pub fn take_output_as_data(&mut self) {
        (self.operands.data, self.operands.in_place) = (self.operands.out.view(), true);
        let Problem { space, target, .. } = &mut self.problem;
        space.origins[DATA] = space.origins[OUT];
        for axis in space.axes.iter_mut().chain([target]) {
            axis.strides[DATA] = axis.strides[OUT];
        }
    }

    /// A launch that reads the indices and updates.
    pub fn launch_on_inputs<P>(&self, kernel: &'static Kernel<P>) -> Launch<'_, P> {
        let mut launch = self.stream.launch(kernel);
        launch.reads_raw(self.operands.indices);
        launch.reads_raw(self.operands.updates);
        launch.reports_to(self.check);
        launch
    }

    /// A launch that also changes the output, or else makes all of it from the data.
    pub fn launch_on_output<P>(&self, kernel: &'static Kernel<P>) -> Launch<'_, P> {
        let mut launch = self.launch_on_inputs(kernel);
        if self.operands.in_place {
            launch.updates_raw(self.operands.out);
        } else {
            launch.reads_raw(self.operands.data);
            launch.writes_raw(self.operands.out);
        }
        launch
    }
}
