//! What lies beyond the edge of an image.

use crate::{Element, ElementType, Error, Result, element::sealed::Scalar};
use selvedge_kernel::block::tile::BorderMode;
use std::sync::Arc;

/// How an image continues past its edges, shown for the row `a b c`. The patterns hold at any
/// distance and for each axis on its own. The edge of a view is the edge, even inside a larger image.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Border {
    /// It does not. A filter writes only the pixels whose whole window is inside the image.
    Undefined,
    /// `v v | a b c | v v`. Made most easily by [`Border::constant`].
    Constant(BorderValue),
    /// `a a | a b c | c c`
    Replicate,
    /// `b a | a b c | c b`
    Reflect,
    /// `c b | a b c | b a`. The default of filters.
    #[default]
    Reflect101,
    /// `b c | a b c | a b`
    Wrap,
}

/// The value of a constant border: one number for all channels, or an array or slice with one for
/// each.
///
/// The numbers may be of any element type. For an integer image they must be values of its type;
/// for a float image they are rounded to the nearest.
#[derive(Clone, Debug, PartialEq)]
pub struct BorderValue(Values);

#[derive(Clone, Debug, PartialEq)]
enum Values {
    All(Scalar),
    Each(Arc<[Scalar]>),
}

impl<T: Element> From<T> for BorderValue {
    fn from(value: T) -> Self {
        Self(Values::All(value.to_scalar()))
    }
}

impl<T: Element> From<&[T]> for BorderValue {
    fn from(values: &[T]) -> Self {
        Self(Values::Each(values.iter().map(|value| value.to_scalar()).collect()))
    }
}

impl<T: Element, const N: usize> From<[T; N]> for BorderValue {
    fn from(values: [T; N]) -> Self {
        values.as_slice().into()
    }
}

impl<T: Element, const N: usize> From<&[T; N]> for BorderValue {
    fn from(values: &[T; N]) -> Self {
        values.as_slice().into()
    }
}

impl<T: Element> From<Vec<T>> for BorderValue {
    fn from(values: Vec<T>) -> Self {
        values.as_slice().into()
    }
}

impl Border {
    /// A constant border: `Border::constant(0)`, or `Border::constant([255, 128, 0])`.
    pub fn constant(value: impl Into<BorderValue>) -> Self {
        Self::Constant(value.into())
    }

    /// The kernels' name for it, or `None` for an undefined border.
    pub(crate) fn mode(&self) -> Option<BorderMode> {
        match self {
            Self::Undefined => None,
            Self::Constant(_) => Some(BorderMode::Constant),
            Self::Replicate => Some(BorderMode::Replicate),
            Self::Reflect => Some(BorderMode::Reflect),
            Self::Reflect101 => Some(BorderMode::Reflect101),
            Self::Wrap => Some(BorderMode::Wrap),
        }
    }

    /// The bytes of a constant border's pixel of 1 to 4 channels, then zeros. All zeros for others.
    pub(crate) fn constant_pixel(
        &self,
        operation: &'static str,
        element: ElementType,
        channels: usize,
    ) -> Result<[u64; 4]> {
        let mut pixel = [0u64; 4];
        let Self::Constant(BorderValue(values)) = self else {
            return Ok(pixel);
        };
        let slots = bytemuck::bytes_of_mut(&mut pixel).chunks_exact_mut(element.size());
        for (channel, slot) in slots.take(channels).enumerate() {
            let value = match values {
                Values::All(value) => *value,
                Values::Each(values) if values.len() == channels => values[channel],
                Values::Each(values) => {
                    let (got, needs) = (
                        format!("{} values", values.len()),
                        format!("{channels}, one for each channel"),
                    );
                    return Err(Error::argument(operation, "border", got, needs));
                }
            };
            slot.copy_from_slice(&value.bytes_as(operation, "border", element)?[..element.size()]);
        }
        Ok(pixel)
    }
}
