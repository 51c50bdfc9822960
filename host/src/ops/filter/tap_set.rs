//! A filter as one set of a pipeline's taps.

use super::{
    operation::Filter,
    taps::{Taps, turned},
};
use crate::{Border, Error, ImageLayout, Method, Result, ops::pipeline::TapSet};

impl Filter {
    /// Its border, its layout, and its output's.
    pub(crate) fn image_options(&self) -> (&Border, Option<ImageLayout>, Option<ImageLayout>) {
        (&self.stencil.border, self.stencil.layout, self.stencil.output_layout)
    }

    /// For the fused filter `operation`, which has so many planes.
    pub(crate) fn tap_set(&self, operation: &'static str, planes: usize) -> Result<TapSet> {
        let stencil = &self.stencil;
        let refuse =
            |option, got: String, needs: &str| Err(Error::argument(operation, option, got, needs));
        if stencil.stride != [1, 1] {
            return refuse("stride", format!("{:?}", stencil.stride), "[1, 1] in a fused filter");
        }
        if let Some(axis) = stencil.axis {
            return refuse("along", axis.to_string(), "left out of a fused filter");
        }
        if stencil.method != Method::Auto {
            return refuse("method", format!("{:?}", stencil.method), "Auto in a fused filter");
        }
        self.scaling.check(operation, planes, "plane")?;
        let turned = |taps| Vec::from_iter(turned(taps, stencil.flipped));
        let (factors, matrix) = match &self.prepared.weights.taps {
            Taps::Factors { row, column } => (Some([turned(column), turned(row)]), Vec::new()),
            Taps::Matrix { taps, .. } => (None, turned(taps)),
        };
        let scaling = self.scaling.each().take(planes).collect();
        Ok(TapSet { size: stencil.size, reach: stencil.reach()?, factors, matrix, scaling })
    }
}
