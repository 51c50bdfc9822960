//! Tensors as taps, and their checks.

use crate::{
    DynView, Error, Result, Stream,
    element::{FLOATS, check_type},
    ops::{correlate::Taps, image::Stencil},
    tensor::RawView,
};
use std::fmt;

/// The taps of a [`DepthwiseFilter`](crate::DepthwiseFilter): views of any float type.
///
/// Their leading axes broadcast to the input's batch axes and then its channels, in either layout. So
/// for images `[N, C, H, W]` or `[N, H, W, C]`:
///
/// | Leading axes | Taps |
/// |---|---|
/// | none | The same for all |
/// | `[C]` | For each channel |
/// | `[N, 1]` | For each image |
/// | `[N, C]` | For each channel of each image |
#[derive(Clone, Copy)]
pub struct DeviceTaps<'a>(Form<'a>);

#[derive(Clone, Copy)]
enum Form<'a> {
    Matrix(RawView<'a>),
    Factors([RawView<'a>; 2]),
}

impl<'a> DeviceTaps<'a> {
    /// From matrices, `[.., height, width]`.
    pub fn matrix(taps: impl Into<DynView<'a>>) -> Self {
        Self(Form::Matrix(taps.into().raw))
    }

    /// From columns, `[.., height]`, and rows, `[.., width]`. Their leading axes may differ.
    pub fn separable(vertical: impl Into<DynView<'a>>, horizontal: impl Into<DynView<'a>>) -> Self {
        Self(Form::Factors([vertical.into().raw, horizontal.into().raw]))
    }

    /// `planes` are the lengths of the input's batch axes and channels.
    pub(super) fn checked(
        self,
        stream: &Stream,
        stencil: &Stencil,
        planes: &[usize],
    ) -> Result<Taps<'a>> {
        let check =
            |argument, view, own| check(stream, stencil.operation, argument, view, planes, own);
        Ok(match self.0 {
            Form::Matrix(view) => Taps::Matrix(check("taps", view, &stencil.size)?),
            Form::Factors([column, row]) => Taps::Factors([
                Some(check("vertical", column, &stencil.size[..1])?),
                Some(check("horizontal", row, &stencil.size[1..])?),
            ]),
        })
    }
}

impl fmt::Debug for DeviceTaps<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tuple = f.debug_tuple("DeviceTaps");
        match self.0 {
            Form::Matrix(view) => tuple.field(&DynView::from_raw(view)),
            Form::Factors(views) => tuple.field(&views.map(DynView::from_raw)),
        }
        .finish()
    }
}

/// `own` are the lengths of the axes that follow those of the planes.
pub(super) fn check<'a>(
    stream: &Stream,
    operation: &'static str,
    argument: &'static str,
    view: RawView<'a>,
    planes: &[usize],
    own: &[usize],
) -> Result<RawView<'a>> {
    check_type(operation, argument, view.element, FLOATS)?;
    stream.check_device(operation, argument, view.device())?;
    let shape = view.layout.shape();
    let broadcasts = |leading: &[usize]| {
        let mut pairs = leading.iter().rev().zip(planes.iter().rev());
        leading.len() <= planes.len() && pairs.all(|(&len, &plane)| len == plane || len == 1)
    };
    if shape.strip_suffix(own).is_some_and(broadcasts) {
        return Ok(view);
    }
    let needs = format!("{own:?}, after axes that broadcast to the batch and channels, {planes:?}");
    Err(Error::shape(operation, argument, format!("of shape {shape:?}"), needs))
}
