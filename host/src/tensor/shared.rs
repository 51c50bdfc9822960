//! Views that own a share of their tensor.
//!
//! Nothing can write shared memory. Sharing consumes the one owner that could lend a span, and a
//! graph that writes the memory must be lent one for as long as any share holds the allocation.

use super::{
    DynTensor, DynView, RawLayout, RawTensor, RawView, Tensor, TensorView,
    fronts::{fronts, lends},
    transform::one_to_one_changes,
};
use crate::{ConversionError, Element, Error, Result};
use std::{marker::PhantomData, ops::Deref, sync::Arc};

/// A read-only view that owns a share of its tensor, as `Arc<[T]>` does. Make one with
/// [`Tensor::into_shared`].
///
/// A clone copies no element, and can take any layout that a [`TensorView`] can. So a runtime can
/// keep a reshaped blob beside its source. The memory is freed with the last share.
///
/// ```
/// # let stream = selvedge::Device::emulated().stream()?;
/// let source = stream.upload(&[1, 2, 3, 4], [4])?.into_shared();
/// let columns = source.clone().reshape([2, 2])?.transpose(0, 1)?;
/// drop(source);
/// assert_eq!(stream.download(&columns)?, [1, 3, 2, 4]);
/// # Ok::<(), selvedge::Error>(())
/// ```
///
/// A share is never an output:
///
/// ```compile_fail,E0277
/// # let stream = selvedge::Device::emulated().stream()?;
/// let mut share = stream.zeros::<u8>([4])?.into_shared();
/// stream.fill(7u8, &mut share)?;
/// # Ok::<(), selvedge::Error>(())
/// ```
///
/// The tensor is gone, with any span of it:
///
/// ```compile_fail,E0505
/// # let stream = selvedge::Device::emulated().stream()?;
/// let mut tensor = stream.zeros::<u8>([4])?;
/// let span = tensor.span();
/// stream.copy(&tensor.into_shared(), span)?;
/// # Ok::<(), selvedge::Error>(())
/// ```
///
/// And a share cannot be lent to a [`Graph`](crate::Graph). One that writes the tensor refuses to
/// replay until the last share is dropped, or is [a tensor again](Self::into_tensor):
///
/// ```compile_fail,E0277
/// # let stream = selvedge::Device::emulated().stream()?;
/// let (graph, output) = stream.device().capture(|stream| stream.zeros::<u8>([4]))?;
/// graph.replay(&stream, &mut output.into_shared())?;
/// # Ok::<(), selvedge::Error>(())
/// ```
#[derive(Clone)]
pub struct SharedTensor<T: Element> {
    pub(super) raw: RawShare,
    element: PhantomData<T>,
}

/// A [`SharedTensor`] whose element type is known at run time. Make one with
/// [`DynTensor::into_shared`]. It is never an output either:
///
/// ```compile_fail,E0277
/// # let stream = selvedge::Device::emulated().stream()?;
/// let mut share = stream.zeros_dyn([4], selvedge::ElementType::U8)?.into_shared();
/// stream.fill_dyn(7, &mut share)?;
/// # Ok::<(), selvedge::Error>(())
/// ```
#[derive(Clone)]
pub struct DynSharedTensor {
    pub(super) raw: RawShare,
}

/// A share without its element type.
pub(crate) struct RawShare {
    /// It may overlap itself, and is never borrowed exclusively.
    tensor: RawTensor,
    /// Counts the shares. The allocation's own count includes graphs.
    shares: Arc<()>,
}

impl RawShare {
    fn new(tensor: RawTensor) -> Self {
        Self { tensor, shares: Arc::default() }
    }

    fn check_sole_owner(&mut self) -> Result<()> {
        if Arc::get_mut(&mut self.shares).is_none() {
            let got = "one of several shares";
            return Err(Error::argument("into_tensor", "self", got, "the last of its tensor"));
        }
        self.layout.check_no_overlap("into_tensor")
    }

    /// Another share, of the elements that a view of this one has.
    fn of(&self, RawView { address, element, layout, .. }: RawView<'_>) -> Self {
        let offset = address - self.allocation.pointer::<u8>().address();
        let tensor = RawTensor { allocation: self.allocation.clone(), offset, element, layout };
        Self { tensor, shares: self.shares.clone() }
    }

    fn changed(self, change: impl FnOnce(RawView<'_>) -> Result<RawView<'_>>) -> Result<Self> {
        Ok(self.of(change(self.view())?))
    }

    one_to_one_changes!();

    pub fn with_layout(self, layout: RawLayout, offset: isize) -> Self {
        self.of(self.view().with_layout(layout, offset))
    }

    pub fn split_at(self, axis: isize, index: usize) -> Result<(Self, Self)> {
        let (before, after) = self.view().split_at(axis, index)?;
        Ok((self.of(before), self.of(after)))
    }

    pub fn broadcast_to(
        self,
        operation: &'static str,
        argument: &'static str,
        shape: &[usize],
    ) -> Result<Self> {
        self.changed(|view| view.broadcast_to(operation, argument, shape))
    }
}

impl Clone for RawShare {
    fn clone(&self) -> Self {
        self.of(self.view())
    }
}

impl Deref for RawShare {
    type Target = RawTensor;

    fn deref(&self) -> &RawTensor {
        &self.tensor
    }
}

fronts!(SharedTensor, DynSharedTensor: RawShare);

macro_rules! sharing {
    ([$($generics:tt)*] $share:ty, $owner:ty, $view:ty) => {
        impl<$($generics)*> $owner {
            /// Gives up writing, for a share that can be cloned. Nothing is copied.
            pub fn into_shared(self) -> $share {
                <$share>::from_raw(RawShare::new(self.raw))
            }
        }

        impl<$($generics)*> $share {
            /// Borrows it for reading.
            pub fn view(&self) -> $view {
                <$view>::from_raw(self.raw.view())
            }

            /// A tensor that can be written again, with this share's elements and layout. Nothing
            /// is copied, so it holds all the memory that the first tensor did.
            ///
            /// # Errors
            /// With the share: [`Argument`](Error::Argument) if there is another;
            /// [`Shape`](Error::Shape) if it repeats an element, as a broadcast does.
            pub fn into_tensor(mut self) -> Result<$owner, ConversionError<Self>> {
                match self.raw.check_sole_owner() {
                    Ok(()) => Ok(<$owner>::from_raw(self.raw.tensor)),
                    Err(error) => Err(ConversionError::new(error, self)),
                }
            }
        }
    };
}
sharing!([T: Element] SharedTensor<T>, Tensor<T>, TensorView<'_, T>);
sharing!([] DynSharedTensor, DynTensor, DynView<'_>);

lends!([] SharedTensor, DynSharedTensor => view: TensorView, DynView);
