//! The family's entry points.

use super::{Format, Params, direct, separable};

const U8: u32 = Format::U8 as u32;
const U16: u32 = Format::U16 as u32;
const I16: u32 = Format::I16 as u32;
const F16: u32 = Format::F16 as u32;
const F32: u32 = Format::F32 as u32;

crate::kernels! {
    filter_direct_u8(Params) threads 128 blocks 4 => direct::run::<u8, U8, 0>;
    filter_direct_u16(Params) threads 128 blocks 4 => direct::run::<u16, U16, 0>;
    filter_direct_i16(Params) threads 128 blocks 4 => direct::run::<u16, I16, 0>;
    filter_direct_f16(Params) threads 128 blocks 4 => direct::run::<u16, F16, 0>;
    filter_direct_f32(Params) threads 128 blocks 4 => direct::run::<f32, F32, 0>;

    filter_direct_u8_h3(Params) threads 128 blocks 7 => direct::run::<u8, U8, 3>;
    filter_direct_u8_h5(Params) threads 128 blocks 7 => direct::run::<u8, U8, 5>;
    filter_direct_u8_h7(Params) threads 128 blocks 7 => direct::run::<u8, U8, 7>;
    filter_direct_u8_h9(Params) threads 128 blocks 7 => direct::run::<u8, U8, 9>;
    filter_direct_u16_h3(Params) threads 128 blocks 7 => direct::run::<u16, U16, 3>;
    filter_direct_i16_h3(Params) threads 128 blocks 7 => direct::run::<u16, I16, 3>;
    filter_direct_f16_h3(Params) threads 128 blocks 7 => direct::run::<u16, F16, 3>;
    filter_direct_f32_h3(Params) threads 128 blocks 7 => direct::run::<f32, F32, 3>;
    filter_direct_f32_h5(Params) threads 128 blocks 7 => direct::run::<f32, F32, 5>;
    filter_direct_f32_h7(Params) threads 128 blocks 7 => direct::run::<f32, F32, 7>;
    filter_direct_f32_h9(Params) threads 128 blocks 7 => direct::run::<f32, F32, 9>;

    filter_separable_b8_c1(Params) threads 128 blocks 4 => separable::run::<u8, 1>;
    filter_separable_b8_c2(Params) threads 128 blocks 4 => separable::run::<u8, 2>;
    filter_separable_b8_c3(Params) threads 128 blocks 4 => separable::run::<u8, 3>;
    filter_separable_b8_c4(Params) threads 128 blocks 4 => separable::run::<u8, 4>;
    filter_separable_b16_c1(Params) threads 128 blocks 4 => separable::run::<u16, 1>;
    filter_separable_b16_c2(Params) threads 128 blocks 4 => separable::run::<u16, 2>;
    filter_separable_b16_c3(Params) threads 128 blocks 4 => separable::run::<u16, 3>;
    filter_separable_b16_c4(Params) threads 128 blocks 4 => separable::run::<u16, 4>;
    filter_separable_b32_c1(Params) threads 128 blocks 4 => separable::run::<f32, 1>;
    filter_separable_b32_c2(Params) threads 128 blocks 4 => separable::run::<f32, 2>;
    filter_separable_b32_c3(Params) threads 128 blocks 4 => separable::run::<f32, 3>;
    filter_separable_b32_c4(Params) threads 128 blocks 4 => separable::run::<f32, 4>;
}
