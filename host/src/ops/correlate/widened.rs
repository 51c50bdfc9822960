//! A copy of an input in the type of its sums.

use super::problem::PerPlane;
use crate::{
    ElementType, Result, Stream,
    element::decode,
    ops::image::PlaneScratch,
    tensor::{RawTensor, RawView},
};

/// The pixels, and the constant of their border.
pub(crate) struct Widened {
    pub pixels: PlaneScratch,
    /// The constant's bytes, unless each plane has its own.
    shared: [u8; 8],
    each: Option<RawTensor>,
}

impl Widened {
    /// `element` is `f32` or `f64`.
    pub fn new(
        stream: &Stream,
        input: RawView<'_>,
        constant: PerPlane<'_>,
        element: ElementType,
    ) -> Result<Self> {
        let pixels = PlaneScratch::cast(stream, input, element)?;
        Ok(match constant {
            PerPlane::All(bytes) => {
                let shared = match decode(bytes, input.element) {
                    value if element == ElementType::F64 => value.to_le_bytes(),
                    value => bytemuck::cast([value as f32, 0.0]),
                };
                Self { pixels, shared, each: None }
            }
            PerPlane::Each(view) => {
                let shape = view.layout.shape();
                let mut each = RawTensor::uninitialized(stream, "Filter", element, shape)?;
                stream.cast_raw(view, each.span())?;
                Self { pixels, shared: [0; 8], each: Some(each) }
            }
        })
    }

    pub fn constant(&self) -> PerPlane<'_> {
        self.each.as_ref().map_or(PerPlane::All(self.shared), |each| PerPlane::Each(each.view()))
    }
}
