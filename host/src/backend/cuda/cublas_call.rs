//! A product's arguments, in the terms that cuBLAS and cuBLASLt share.

use crate::backend::{GemmCall, Order, cublas_library as sys, gemm::Types};
use std::{
    ffi::{c_int, c_void},
    ptr,
};

/// `call!(functions.name(arguments))` gives a `Result<()>`.
macro_rules! call {
    ($functions:ident.$name:ident($($argument:expr),* $(,)?)) => {
        $functions.check(stringify!($name), ($functions.$name)($($argument),*))
    };
}
pub(super) use call;

/// A call's types and factors.
#[derive(Clone, Copy)]
pub(super) struct Encoded {
    /// The type of the operands.
    pub data: c_int,
    pub results: c_int,
    pub compute: c_int,
    doubles: [f64; 2],
    singles: [f32; 2],
}

impl Encoded {
    pub fn new(call: &GemmCall) -> Self {
        let (data, results, compute) = match call.types {
            Types::F16 => (sys::R_16F, sys::R_16F, sys::COMPUTE_32F),
            Types::F16ToF32 => (sys::R_16F, sys::R_32F, sys::COMPUTE_32F),
            Types::BF16 => (sys::R_16BF, sys::R_16BF, sys::COMPUTE_32F),
            Types::BF16ToF32 => (sys::R_16BF, sys::R_32F, sys::COMPUTE_32F),
            Types::F32 if call.scaling.allow_tf32 => {
                (sys::R_32F, sys::R_32F, sys::COMPUTE_32F_FAST_TF32)
            }
            Types::F32 => (sys::R_32F, sys::R_32F, sys::COMPUTE_32F),
            Types::F64 => (sys::R_64F, sys::R_64F, sys::COMPUTE_64F),
        };
        let doubles = [call.scaling.alpha, call.scaling.beta];
        Self { data, results, compute, doubles, singles: doubles.map(|factor| factor as f32) }
    }

    pub fn factor_type(&self) -> c_int {
        if self.compute == sys::COMPUTE_64F { sys::R_64F } else { sys::R_32F }
    }

    /// `alpha` and `beta`, which are valid for as long as `self` is.
    pub fn factors(&self) -> [*const c_void; 2] {
        match self.factor_type() {
            sys::R_64F => self.doubles.each_ref().map(|factor| ptr::from_ref(factor).cast()),
            _ => self.singles.each_ref().map(|factor| ptr::from_ref(factor).cast()),
        }
    }
}

pub(super) fn operation(order: Order) -> c_int {
    if order == Order::RowMajor { sys::OP_T } else { sys::OP_N }
}

pub(super) fn pointer(address: u64) -> *mut c_void {
    ptr::with_exposed_provenance_mut(address as usize)
}
