//! The changes of shape that tensors, spans and views all offer. A borrow or a share is consumed
//! and gives a new one; a tensor changes in place, and stays as it was after an error.

use super::{
    DynSharedTensor, DynSpan, DynTensor, DynView, Layout, RawLayout, SharedTensor, Tensor,
    TensorSpan, TensorView,
};
use crate::{Element, Result};

macro_rules! shaping {
    (@owner [$($generics:tt)*] $owner:ty:
        $($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) = $change:expr;)*) => {
        impl<$($generics)*> $owner {
            $(
                $(#[$doc])*
                pub fn $name(&mut self, $($argument: $type),*) -> Result<()> {
                    self.raw.layout = $change(&self.raw.layout)?;
                    Ok(())
                }
            )*

            /// Removes every axis of length 1.
            pub fn squeeze(&mut self) {
                self.raw.layout = self.raw.layout.squeezed();
            }
        }
    };
    (@view [$($generics:tt)*] $view:ty:
        $($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) = $change:expr;)*) => {
        impl<$($generics)*> $view {
            $(
                $(#[$doc])*
                pub fn $name(self, $($argument: $type),*) -> Result<Self> {
                    let layout = $change(&self.raw.layout)?;
                    Ok(Self::from_raw(self.raw.with_layout(layout, 0)))
                }
            )*

            /// Removes every axis of length 1.
            #[must_use]
            pub fn squeeze(self) -> Self {
                let layout = self.raw.layout.squeezed();
                Self::from_raw(self.raw.with_layout(layout, 0))
            }
        }
    };
    ($($methods:tt)*) => {
        shaping!(@owner [T: Element] Tensor<T>: $($methods)*);
        shaping!(@owner [] DynTensor: $($methods)*);
        shaping!(@view [T: Element] TensorView<'_, T>: $($methods)*);
        shaping!(@view [T: Element] TensorSpan<'_, T>: $($methods)*);
        shaping!(@view [T: Element] SharedTensor<T>: $($methods)*);
        shaping!(@view [] DynView<'_>: $($methods)*);
        shaping!(@view [] DynSpan<'_>: $($methods)*);
        shaping!(@view [] DynSharedTensor: $($methods)*);
    };
}

shaping! {
    /// The same elements in the same row-major order, under another shape. One length may be
    /// [`INFER`](crate::INFER). It never copies; [`Reshape`](crate::Reshape) does when it must.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if the shape holds another number of elements, or if no
    /// strides can express it.
    reshape(shape: impl AsRef<[usize]>) = |layout: &RawLayout| layout.reshaped(shape.as_ref());

    /// Reshapes to the shape of another tensor, span or view.
    ///
    /// # Errors
    /// As [`reshape`](Self::reshape).
    reshape_as(other: &Layout) = |layout: &RawLayout| layout.reshaped(other.shape());

    /// Removes one axis of length 1.
    ///
    /// # Errors
    /// [`Axis`](crate::Error::Axis) if there is no such axis; [`Shape`](crate::Error::Shape) if it
    /// has another length.
    squeeze_axis(axis: isize) = |layout: &RawLayout| layout.squeezed_axis(axis);

    /// Removes leading axes of length 1 until `rank` axes are left.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if `rank` is above the rank, or below the
    /// [effective rank](Layout::effective_rank).
    squeeze_to(rank: usize) = |layout: &RawLayout| layout.squeezed_to(rank);

    /// Adds an axis of length 1, which is axis `axis` of the result: -1 appends one.
    ///
    /// # Errors
    /// [`Axis`](crate::Error::Axis) if the result has no such axis; [`Shape`](crate::Error::Shape)
    /// if the rank is already 8.
    unsqueeze(axis: isize) = |layout: &RawLayout| layout.unsqueezed(axis);
}
