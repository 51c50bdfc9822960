//! Floats whose type is known at run time, outside the hot loops.

use selvedge_kernel::{
    ElementType::{self, BF16, F16, F32},
    Global, Number, bf16, f16,
    math::cast,
};

#[inline(always)]
pub(super) unsafe fn load<S: Number>(from: Global<u8>, element: ElementType) -> S {
    if element == F16 {
        cast(from.cast::<f16>().load())
    } else if element == BF16 {
        cast(from.cast::<bf16>().load())
    } else if element == F32 {
        cast(from.cast::<f32>().load())
    } else {
        cast(from.cast::<f64>().load())
    }
}

#[inline(always)]
pub(super) unsafe fn store<S: Number>(to: Global<u8>, element: ElementType, value: S) {
    if element == F16 {
        to.cast::<f16>().store(cast(value));
    } else if element == BF16 {
        to.cast::<bf16>().store(cast(value));
    } else if element == F32 {
        to.cast::<f32>().store(cast(value));
    } else {
        to.cast::<f64>().store(cast(value));
    }
}
