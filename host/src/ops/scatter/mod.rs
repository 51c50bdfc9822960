//! Scatter, ScatterND and gather.

/// The kernel of a group for an element type, by its width or by its arithmetic.
macro_rules! kernel_for {
    (width $bytes:expr; $one:ident $two:ident $four:ident $eight:ident) => {{
        use selvedge_device::scatter::kernels::*;
        match $bytes {
            1 => &$one,
            2 => &$two,
            4 => &$four,
            _ => &$eight,
        }
    }};
    ($element:expr; $f16:ident $bf16:ident $f32:ident $f64:ident else $($widths:ident)*) => {{
        use selvedge_device::scatter::kernels::*;
        match $element {
            $crate::ElementType::F16 => &$f16,
            $crate::ElementType::BF16 => &$bf16,
            $crate::ElementType::F32 => &$f32,
            $crate::ElementType::F64 => &$f64,
            integer => kernel_for!(width integer.size(); $($widths)*),
        }
    }};
}

mod api;
mod direct;
mod elements;
mod gather;
mod indices;
mod job;
mod nd;
mod plan;
mod reduce;
mod sorted;
mod sorting;
mod space;
#[cfg(test)]
mod tests;
mod tile;
mod tiling;

pub use api::{Scatter, ScatterNd};
pub use gather::{Gather, GatherVariant};
pub use indices::IndexElement;
pub use plan::ScatterStrategy;
pub use reduce::Reduce;
