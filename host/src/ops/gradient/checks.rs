//! From a filter's options and a caller's tensors to planes.

use crate::{
    Result, Stream,
    element::{FLOATS, check_type},
    ops::image::{ImageShape, Stencil, Step},
    tensor::RawView,
};

/// Refuses any of these arguments that is not of a float type, or is on another device.
pub(crate) fn check_floats<const N: usize>(
    stream: &Stream,
    operation: &'static str,
    arguments: [(&'static str, RawView<'_>); N],
) -> Result<()> {
    arguments.into_iter().try_for_each(|(argument, view)| {
        check_type(operation, argument, view.element, FLOATS)?;
        stream.check_device(operation, argument, view.device())
    })
}

impl Stencil {
    /// Checks the options and the `gradient` against the shape of the input, which `argument` has.
    pub fn check_gradient(
        &self,
        argument: &'static str,
        shape: &[usize],
        gradient: &RawView<'_>,
    ) -> Result<()> {
        if self.axis.is_none() {
            ImageShape::new(self.operation, argument, shape, self.layout)?;
        }
        self.valid_region(shape)?;
        gradient.layout.expect_shape(self.operation, "gradient", &self.output_shape(shape)?)
    }

    /// The planes of a checked gradient's valid region, and how the taps move from its first output.
    pub fn gradient_planes<'a>(
        &self,
        input_shape: &[usize],
        gradient: RawView<'a>,
    ) -> Result<(RawView<'a>, [Step; 2])> {
        let ImageShape { height, width, .. } = self.image_shape(input_shape)?;
        let region = self.region([height, width], self.reach()?);
        let planes = gradient.permute(&self.output_order(gradient.layout.rank()))?;
        let valid = planes.narrow(-2, region.rows())?.narrow(-1, region.columns())?;
        Ok((valid, self.steps([height, width], &region)?))
    }
}
