//! The family's entry points.

use super::{
    gather::{self, gather},
    panels::{self, sum},
    policy::{COLUMN, LARGE, Panel, ROW, SMALL, SMALL_WIDE, THREADS, TOTAL_THREADS},
    total::{self, add_up},
};
use selvedge_kernel::{
    ElementType::{self, F32, F64},
    variants,
};

variants! {
    /// By the type of the sums.
    pub static GATHER: Variants<ElementType, gather::Params> {
        gradient_gather_f32 for (F32) threads THREADS blocks 6 => gather::<f32>;
        gradient_gather_f64 for (F64) threads THREADS blocks 4 => gather::<f64>;
    }

    /// By the type of the sums, and the panel.
    pub static PANELS: Variants<(ElementType, Panel), panels::Params> {
        gradient_3x3 for (F32, SMALL) threads THREADS blocks 6 => sum::<f32, 3, 3, 1>;
        gradient_3x3_f64 for (F64, SMALL) threads THREADS blocks 4 => sum::<f64, 3, 3, 1>;
        gradient_3x3x4 for (F32, SMALL_WIDE) threads THREADS blocks 4 => sum::<f32, 3, 3, 4>;
        gradient_7x7 for (F32, LARGE) threads THREADS blocks 4 => sum::<f32, 7, 7, 1>;
        gradient_12x1 for (F32, COLUMN) threads THREADS blocks 5 => sum::<f32, 12, 1, 1>;
        gradient_1x12 for (F32, ROW) threads THREADS blocks 4 => sum::<f32, 1, 12, 1>;
    }

    /// By the type of the partial sums.
    pub static TOTAL: Variants<ElementType, total::Params> {
        gradient_total_f32 for (F32) threads TOTAL_THREADS blocks 4 => add_up::<f32>;
        gradient_total_f64 for (F64) threads TOTAL_THREADS blocks 4 => add_up::<f64>;
    }
}
