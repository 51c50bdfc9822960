//! The filters that can run on an image in parts.

use crate::{
    Convolution, DynSpan, DynView, Filter, Result, Stream, VolumeFilter, ops::image::AxisReach,
};

/// A filter that a [`Tiler`](crate::Tiler) can run: a [`Filter`], a [`Convolution`] or a
/// [`VolumeFilter`].
pub trait Tileable: Sealed + Sync {
    /// For each axis of an input of this shape, how many neighbours a part of it needs on either
    /// side. It is `None` for an axis of channels that must stay whole.
    ///
    /// ```
    /// use selvedge::{Filter, ImageLayout, Tileable};
    ///
    /// let blur = Filter::box_blur([5, 8])?.layout(ImageLayout::Interleaved);
    /// assert_eq!(blur.halo(&[16, 480, 640, 3])?, [Some(0), Some(2), Some(4), None]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// As the filter's `run`, if the shape does not suit its options.
    fn halo(&self, shape: &[usize]) -> Result<Vec<Option<usize>>> {
        Ok(self.reaches(shape)?.iter().map(|axis| axis.halo).collect())
    }
}

pub trait Sealed {
    #[doc(hidden)]
    fn reaches(&self, shape: &[usize]) -> Result<Vec<AxisReach>>;

    #[doc(hidden)]
    fn run_tile(&self, stream: &Stream, input: DynView<'_>, output: DynSpan<'_>) -> Result<()>;
}

macro_rules! tileable {
    ($($filter:ty),*) => {$(
        impl Tileable for $filter {}

        impl Sealed for $filter {
            fn reaches(&self, shape: &[usize]) -> Result<Vec<AxisReach>> {
                self.axes(shape)
            }

            fn run_tile(&self, stream: &Stream, from: DynView<'_>, to: DynSpan<'_>) -> Result<()> {
                self.run_dyn(stream, from, to)
            }
        }
    )*};
}
tileable!(Convolution, Filter, VolumeFilter);
