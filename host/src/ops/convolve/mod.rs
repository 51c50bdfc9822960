//! Exact convolution of `u8` images with integer taps.
//!
//! Taps and options give an outline, which names a kernel and sizes its tile. A program fills in the
//! outline with a table, which is kept for each device. A plan then covers one call's images.

mod dyadic;
mod integer_filter;
mod launch;
mod outline;
mod packed;
mod plan;
mod program;
mod request;
mod table;
mod taps;
mod two_passes;

pub(crate) use dyadic::Dyadic;
pub(crate) use integer_filter::{IntegerFilter, Rival};
pub use outline::ConvolutionVariant;
pub(crate) use request::{Request, divisor};
pub(crate) use taps::Taps;
