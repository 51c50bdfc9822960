//! The family's entry points.

use super::{plain, policy::THREADS, tile};
use selvedge_kernel::{kernels, variants};

variants! {
    /// By the bytes of an element of the input.
    pub static PLAIN: Variants<usize, plain::Params> {
        correlate_plain_1 for (1) threads THREADS blocks 8 => plain::filter::<u8>;
        correlate_plain_2 for (2) threads THREADS blocks 8 => plain::filter::<u16>;
        correlate_plain_4 for (4) threads THREADS blocks 8 => plain::filter::<f32>;
        correlate_plain_8 for (8) threads THREADS blocks 8 => plain::filter::<f64>;
    }
}

kernels! {
    /// Two factors.
    correlate_factors(tile::Params) threads THREADS blocks 4 => tile::factors::filter;
    /// Three factors.
    correlate_volume(tile::Params) threads THREADS blocks 3 => tile::volume::filter;
    /// A matrix, for any channels.
    correlate_matrix(tile::Params) threads THREADS blocks 4 => tile::matrix::filter;
    /// A matrix, for interleaved channels that come in fours.
    correlate_channels(tile::Params) threads THREADS blocks 5 => tile::channels::filter;
}
