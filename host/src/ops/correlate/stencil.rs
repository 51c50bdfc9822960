//! From a filter's options to a correlation.

use super::{
    problem::{Correlation, PerPlane, Taps},
    ways::CorrelationVariant,
};
use crate::{
    Border, ElementType, ImageLayout, Result, Stream,
    ops::{
        image::{Constant, InSteps, Planes, Stencil},
        variant,
    },
    tensor::RawView,
};
use selvedge_device::correlate::policy::{LAUNCH_SLOTS, SLOTS_PER_BYTE, STEPS_MARGIN};
use selvedge_kernel::block::tile::BorderMode;

/// A border, with its constants on the device.
pub(crate) struct Surround {
    pub mode: BorderMode,
    constant: Constant,
    element: ElementType,
}

impl Surround {
    /// For an input whose axes are in the order of its `layout`.
    pub fn new(
        stream: &Stream,
        operation: &'static str,
        border: &Border,
        layout: Option<ImageLayout>,
        input: &RawView<'_>,
    ) -> Result<Self> {
        let channels = match (layout, input.layout.shape()) {
            (Some(ImageLayout::Interleaved), &[.., channels]) => channels,
            _ => 1,
        };
        let element = input.element;
        let constant = border.constant_on(stream.device(), operation, element, channels)?;
        // No written pixel depends on an undefined border, and a constant costs no loads.
        Ok(Self { mode: border.mode().unwrap_or(BorderMode::Constant), constant, element })
    }

    /// That of a stencil.
    pub fn of(stream: &Stream, stencil: &Stencil, input: &RawView<'_>) -> Result<Self> {
        Self::new(stream, stencil.operation, &stencil.border, stencil.layout, input)
    }

    pub fn constant(&self) -> Result<PerPlane<'_>> {
        match &self.constant {
            Constant::All(bytes) => Ok(PerPlane::All(*bytes)),
            Constant::Each(table) => PerPlane::of_table(table, self.element),
        }
    }

    /// The correlation of these planes within it.
    pub fn correlation<'a>(
        &'a self,
        planes: Planes<'a>,
        taps: Taps<'a>,
        flipped: bool,
    ) -> Result<Correlation<'a>> {
        let taps = if flipped { taps.flipped()? } else { taps };
        let (border, constant) = (self.mode, self.constant()?);
        Ok(Correlation { border, constant, ..Correlation::new(planes, taps) })
    }
}

impl Correlation<'_> {
    /// `None` if it gives way to `steps`, whose job takes about `job_slots` for each element.
    pub fn launch_if_faster(
        &self,
        stream: &Stream,
        steps: &InSteps<'_>,
        job_slots: f64,
    ) -> Option<Result<()>> {
        let job = job_slots * self.input.layout.len() as f64;
        let rival = job + SLOTS_PER_BYTE * steps.bytes_moved() + 2.0 * LAUNCH_SLOTS;
        self.launch_unless(stream, |slots| match variant::forced() {
            Some(forced) => CorrelationVariant::Steps == forced,
            None => slots > STEPS_MARGIN * rival,
        })
    }
}
