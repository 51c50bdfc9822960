//! The family's entry points.

use super::{
    plain,
    policy::THREADS,
    tile::{self, Widening, widen},
};
use selvedge_kernel::variants;

variants! {
    /// By the bytes of an element of the input.
    pub static PLAIN: Variants<usize, plain::Params> {
        correlate_plain_1 for (1) threads THREADS blocks 8 => plain::filter::<u8>;
        correlate_plain_2 for (2) threads THREADS blocks 8 => plain::filter::<u16>;
        correlate_plain_4 for (4) threads THREADS blocks 8 => plain::filter::<f32>;
        correlate_plain_8 for (8) threads THREADS blocks 8 => plain::filter::<f64>;
    }
}

variants! {
    /// A matrix, for any channels.
    pub static MATRIX: Variants<Widening, tile::Params> {
        correlate_matrix_integers for (Widening::Bytes | Widening::Shorts) threads THREADS blocks 4
            => tile::matrix::filter::<widen::Bytes, widen::Shorts>;
        correlate_matrix_halves for (Widening::Halves | Widening::Placed) threads THREADS blocks 4
            => tile::matrix::filter::<widen::Halves, widen::Placed>;
        correlate_matrix_singles for (Widening::Singles) threads THREADS blocks 4
            => tile::matrix::filter::<widen::Singles, widen::Singles>;
    }
}

variants! {
    /// Two factors.
    pub static FACTORS: Variants<Widening, tile::Params> {
        correlate_factors_bytes for (Widening::Bytes) threads THREADS blocks 5
            => tile::factors::filter::<widen::Bytes>;
        correlate_factors_tiny_bytes for (Widening::TinyBytes) threads THREADS blocks 5
            => tile::factors::filter::<widen::TinyBytes>;
        correlate_factors_shorts for (Widening::Shorts) threads THREADS blocks 5
            => tile::factors::filter::<widen::Shorts>;
        correlate_factors_placed for (Widening::Placed) threads THREADS blocks 5
            => tile::factors::filter::<widen::Placed>;
        correlate_factors_halves for (Widening::Halves) threads THREADS blocks 5
            => tile::factors::filter::<widen::Halves>;
        correlate_factors_singles for (Widening::Singles) threads THREADS blocks 5
            => tile::factors::filter::<widen::Singles>;
    }
}

variants! {
    /// Three factors.
    pub static VOLUME: Variants<Widening, tile::Params> {
        correlate_volume_tiny_bytes for (Widening::TinyBytes) threads THREADS blocks 3
            => tile::volume::filter::<widen::TinyBytes>;
        correlate_volume_shorts for (Widening::Shorts) threads THREADS blocks 3
            => tile::volume::filter::<widen::Shorts>;
        correlate_volume_placed for (Widening::Placed) threads THREADS blocks 3
            => tile::volume::filter::<widen::Placed>;
        correlate_volume_halves for (Widening::Halves) threads THREADS blocks 3
            => tile::volume::filter::<widen::Halves>;
        correlate_volume_singles for (Widening::Singles) threads THREADS blocks 3
            => tile::volume::filter::<widen::Singles>;
    }
}

variants! {
    /// A matrix, for interleaved channels that come in fours.
    pub static CHANNELS: Variants<Widening, tile::Params> {
        correlate_channels_bytes for (Widening::Bytes) threads THREADS blocks 5
            => tile::channels::filter::<widen::Bytes>;
        correlate_channels_shorts for (Widening::Shorts) threads THREADS blocks 5
            => tile::channels::filter::<widen::Shorts>;
        correlate_channels_placed for (Widening::Placed) threads THREADS blocks 5
            => tile::channels::filter::<widen::Placed>;
        correlate_channels_halves for (Widening::Halves) threads THREADS blocks 5
            => tile::channels::filter::<widen::Halves>;
        correlate_channels_singles for (Widening::Singles) threads THREADS blocks 5
            => tile::channels::filter::<widen::Singles>;
    }
}

variants! {
    /// Two factors on bytes, by the words that a quad reads.
    pub static DOTS: Variants<u32, tile::Params> {
        correlate_dots_4 for (4) threads THREADS blocks 4 => tile::dots::filter::<4>;
        correlate_dots_6 for (6) threads THREADS blocks 4 => tile::dots::filter::<6>;
        correlate_dots_8 for (8) threads THREADS blocks 3 => tile::dots::filter::<8>;
    }
}
