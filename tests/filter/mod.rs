//! Filters with float taps.

/// A function for each pair of an input and an output type, the same-type pairs first.
macro_rules! for_type_pairs {
    ($function:ident) => {
        [
            $function::<u8, u8>,
            $function::<f32, f32>,
            $function::<u16, u16>,
            $function::<i16, i16>,
            $function::<f16, f16>,
            $function::<u8, u16>,
            $function::<u8, i16>,
            $function::<u8, f32>,
            $function::<u16, f32>,
            $function::<i16, f32>,
            $function::<f16, f32>,
        ]
    };
}

mod bands;
mod boxes;
mod derivatives;
mod drift;
mod dyadic;
mod errors;
mod fourier;
mod named;
mod packed;
mod planned;
mod plans;
mod properties;
mod reference;
mod values;
