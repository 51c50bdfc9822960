//! The direct kernels that are made for one height, and read their taps from their parameters.

use crate::ElementType;
use selvedge_device::filter::{Params, kernels::UNROLLED, policy::PARAM_TAPS, reads_subnormals};
use selvedge_kernel::Kernel;
use std::ops::Range;

/// With these factors, which make up for 2^-149 between them, taps of [`SCALABLE`] size neither
/// overflow nor give a sum that underflows. So scaling changes no bit of the result.
const TAP_SCALE: f32 = (1u128 << 100) as f32;
const GAIN_SCALE: f32 = (1u64 << 49) as f32;
const SCALABLE: Range<f32> = 1e-15..1e8;

pub(super) struct Unrolled {
    pub kernel: &'static Kernel<Params>,
    pub taps: [f32; PARAM_TAPS],
    pub gain: f32,
}

impl Unrolled {
    /// For a direct kernel's `table`, whose taps are one panel. `None` if no such kernel suits.
    pub fn new(
        [input, output]: [ElementType; 2],
        height: u32,
        table: &[f32],
        mut gain: f32,
    ) -> Option<Self> {
        let kernel = UNROLLED.find((input, output, height))?;
        let mut taps = [0.0; PARAM_TAPS];
        taps.get_mut(..table.len())?.copy_from_slice(table);
        if reads_subnormals(input) {
            let scalable = |value: &f32| *value == 0.0 || SCALABLE.contains(&value.abs());
            if !(table.iter().all(scalable) && scalable(&gain)) {
                return None;
            }
            (taps, gain) = (taps.map(|tap| tap * TAP_SCALE), gain * GAIN_SCALE);
        }
        Some(Self { kernel, taps, gain })
    }
}
