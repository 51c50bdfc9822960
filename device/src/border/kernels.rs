//! The family's entry points, one for each size of element.

use super::{Params, run};

crate::kernels! {
    border_b8(Params) threads 256 blocks 4 => run::<u8>;
    border_b16(Params) threads 256 blocks 4 => run::<u16>;
    border_b32(Params) threads 256 blocks 4 => run::<u32>;
    border_b64(Params) threads 256 blocks 4 => run::<u64>;
}
