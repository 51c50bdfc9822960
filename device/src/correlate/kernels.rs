//! The family's entry points.

use super::{plain, policy::THREADS};
use selvedge_kernel::{
    ElementType::{self, BF16, F16, F32, F64, I16, U8, U16},
    bf16, f16, variants,
};

variants! {
    /// By the input's type.
    pub static PLAIN: Variants<ElementType, plain::Params> {
        correlate_plain_u8 for (U8) threads THREADS blocks 8 => plain::filter::<u8>;
        correlate_plain_u16 for (U16) threads THREADS blocks 8 => plain::filter::<u16>;
        correlate_plain_i16 for (I16) threads THREADS blocks 8 => plain::filter::<i16>;
        correlate_plain_f16 for (F16) threads THREADS blocks 8 => plain::filter::<f16>;
        correlate_plain_bf16 for (BF16) threads THREADS blocks 8 => plain::filter::<bf16>;
        correlate_plain_f32 for (F32) threads THREADS blocks 8 => plain::filter::<f32>;
        correlate_plain_f64 for (F64) threads THREADS blocks 8 => plain::filter::<f64>;
    }
}
