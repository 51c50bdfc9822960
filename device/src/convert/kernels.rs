//! The family's entry points.

use super::{Params, QUAD, THREADS};

crate::kernels! {
    convert_integers_singles(Params) threads THREADS blocks 5 => super::between_integers::<1>;
    convert_integers_quads(Params) threads THREADS blocks 3 => super::between_integers::<QUAD>;
    convert_narrow_singles(Params) threads THREADS blocks 5 => super::narrow::<1>;
    convert_narrow_quads(Params) threads THREADS blocks 4 => super::narrow::<QUAD>;
    convert_f64_singles(Params) threads THREADS blocks 5 => super::through_f64::<1>;
    convert_f64_quads(Params) threads THREADS blocks 3 => super::through_f64::<QUAD>;
    axpby_f32_singles(Params) threads THREADS blocks 5 => super::axpby_f32::<1>;
    axpby_f32_quads(Params) threads THREADS blocks 4 => super::axpby_f32::<QUAD>;
    axpby_f64_singles(Params) threads THREADS blocks 5 => super::axpby_f64::<1>;
    axpby_f64_quads(Params) threads THREADS blocks 2 => super::axpby_f64::<QUAD>;
}
