//! What lies beyond the edge of an image.

use crate::{
    Device, Element, ElementType, Error, Result, Stream,
    element::{decode, sealed::Scalar},
    runtime::{Table, TableCache},
    tensor::RawTensor,
};
use selvedge_kernel::block::tile::BorderMode;
use std::{fmt, slice, sync::Arc};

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
    Each(Arc<Channels>),
}

/// A value for each channel, and the tables that have been made of them.
struct Channels {
    values: Vec<Scalar>,
    tables: TableCache<ElementType>,
}

impl fmt::Debug for Channels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.values.fmt(f)
    }
}

impl PartialEq for Channels {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values
    }
}

/// A border's constant, for the kernels that take any number of channels.
pub(crate) enum Constant {
    /// The bytes of the element that all channels share. Zeros for other borders.
    All([u8; 8]),
    /// An element for each channel.
    Each(Arc<Table<()>>),
}

impl<T: Element> From<T> for BorderValue {
    fn from(value: T) -> Self {
        Self(Values::All(value.to_scalar()))
    }
}

impl<T: Element> From<&[T]> for BorderValue {
    fn from(values: &[T]) -> Self {
        let values = values.iter().map(|value| value.to_scalar()).collect();
        Self(Values::Each(Arc::new(Channels { values, tables: TableCache::default() })))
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

    /// A tensor for `apply` to run into: zeros where an undefined border leaves it unwritten.
    pub(crate) fn new_output(
        &self,
        stream: &Stream,
        operation: &'static str,
        element: ElementType,
        shape: &[usize],
    ) -> Result<RawTensor> {
        match self {
            Self::Undefined => RawTensor::zeros(stream, operation, element, shape),
            _ => RawTensor::uninitialized(stream, operation, element, shape),
        }
    }

    /// Its constants: one for each of so many channels, or one for all. None for other borders.
    fn constants(&self, operation: &'static str, channels: usize) -> Result<&[Scalar]> {
        match self {
            Self::Constant(BorderValue(Values::All(value))) => Ok(slice::from_ref(value)),
            Self::Constant(BorderValue(Values::Each(each))) if each.values.len() != channels => {
                let got = format!("{} values", each.values.len());
                let needs = format!("{channels}, one for each interleaved channel");
                Err(Error::argument(operation, "border", got, needs))
            }
            Self::Constant(BorderValue(Values::Each(each))) => Ok(&each.values),
            _ => Ok(&[]),
        }
    }

    /// The same, each rounded to an `element`.
    pub(crate) fn constant_values(
        &self,
        operation: &'static str,
        element: ElementType,
        channels: usize,
    ) -> Result<Vec<f64>> {
        let round =
            |value: &Scalar| Ok(decode(value.bytes_as(operation, "border", element)?, element));
        self.constants(operation, channels)?.iter().map(round).collect()
    }

    /// The first 32 bytes of a constant border's pixel, then zeros. All zeros for others.
    pub(crate) fn constant_pixel(
        &self,
        operation: &'static str,
        element: ElementType,
        channels: usize,
    ) -> Result<[u64; 4]> {
        let mut pixel = [0u64; 4];
        let slots = bytemuck::bytes_of_mut(&mut pixel).chunks_exact_mut(element.size());
        for (slot, value) in
            slots.take(channels).zip(self.constants(operation, channels)?.iter().cycle())
        {
            slot.copy_from_slice(&value.bytes_as(operation, "border", element)?[..element.size()]);
        }
        Ok(pixel)
    }

    /// Its constant for any number of channels. Values that differ are uploaded on their first use.
    pub(crate) fn constant_on(
        &self,
        device: &Device,
        operation: &'static str,
        element: ElementType,
        channels: usize,
    ) -> Result<Constant> {
        let values = self.constants(operation, channels)?.iter();
        let values = values.map(|value| value.bytes_as(operation, "border", element));
        let values = values.collect::<Result<Vec<_>>>()?;
        match self {
            Self::Constant(BorderValue(Values::Each(each)))
                if values.iter().any(|&value| value != values[0]) =>
            {
                let bytes =
                    || values.iter().flat_map(|bytes| &bytes[..element.size()]).copied().collect();
                each.tables.get(device, element, || (bytes(), ())).map(Constant::Each)
            }
            _ => Ok(Constant::All(values.first().copied().unwrap_or_default())),
        }
    }
}
