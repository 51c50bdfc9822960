//! The direct kernels that are made for one height, and read their taps from their parameters.

use crate::runtime::Kernel;
use selvedge_device::filter::{FIRST_TAPS, Format, Params, direct, kernels::*};
use std::ops::Range;

/// With these factors, which make up for 2^-149 between them, taps of [`SCALABLE`] size neither
/// overflow nor give a sum that underflows. So scaling changes no bit of the result.
const TAP_SCALE: f32 = (1u128 << 100) as f32;
const GAIN_SCALE: f32 = (1u64 << 49) as f32;
const SCALABLE: Range<f32> = 1e-15..1e8;

pub(super) struct Unrolled {
    pub kernel: &'static Kernel<Params>,
    pub taps: [f32; FIRST_TAPS],
    pub gain: f32,
}

impl Unrolled {
    /// For a direct kernel's `table`, whose taps fit one tile. `None` if no such kernel suits.
    pub fn new(
        [input, output]: [Format; 2],
        height: u32,
        table: &[f32],
        mut gain: f32,
    ) -> Option<Self> {
        let kernel = match (input, height) {
            _ if output.bytes() < input.bytes() => return None,
            (Format::U8, 3) => &filter_direct_u8_h3,
            (Format::U8, 5) => &filter_direct_u8_h5,
            (Format::U8, 7) => &filter_direct_u8_h7,
            (Format::U8, 9) => &filter_direct_u8_h9,
            (Format::U16, 3) => &filter_direct_u16_h3,
            (Format::I16, 3) => &filter_direct_i16_h3,
            (Format::F16, 3) => &filter_direct_f16_h3,
            (Format::F32, 3) => &filter_direct_f32_h3,
            (Format::F32, 5) => &filter_direct_f32_h5,
            (Format::F32, 7) => &filter_direct_f32_h7,
            (Format::F32, 9) => &filter_direct_f32_h9,
            _ => return None,
        };
        let mut taps = [0.0; FIRST_TAPS];
        taps.get_mut(..table.len())?.copy_from_slice(table);
        if direct::reads_subnormals(input) {
            let scalable = |value: &f32| *value == 0.0 || SCALABLE.contains(&value.abs());
            if !(table.iter().all(scalable) && scalable(&gain)) {
                return None;
            }
            (taps, gain) = (taps.map(|tap| tap * TAP_SCALE), gain * GAIN_SCALE);
        }
        Some(Self { kernel, taps, gain })
    }
}
