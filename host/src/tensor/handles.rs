//! Device pointers, for other libraries.

use super::{Tensor, TensorSpan, TensorView};
use crate::Element;

macro_rules! device_pointer {
    ($($type:ty),*) => {$(
        impl<T: Element> $type {
            /// The address of the first element, as a `CUdeviceptr`. On the emulator it is a host
            /// address. Streams know nothing of work done through it.
            pub fn device_pointer(&self) -> u64 {
                TensorView::from(self).raw.address
            }
        }
    )*};
}
device_pointer!(Tensor<T>, TensorSpan<'_, T>, TensorView<'_, T>);
