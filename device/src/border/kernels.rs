//! The family's entry points.

use super::{
    margins::{Margins, fill},
    middle,
    packed::pad,
    params::Params,
    policy::THREADS,
    sides,
};
use selvedge_kernel::{
    Plain,
    block::pack::{Packing, policy as pack},
    variants,
};

variants! {
    /// By the bytes in an element, which is only moved.
    pub static BORDER: Variants<usize, Params> {
        border_b8 for (1) threads THREADS blocks 4 => write_tile::<u8>;
        border_b16 for (2) threads THREADS blocks 4 => write_tile::<u16>;
        border_b32 for (4) threads THREADS blocks 4 => write_tile::<u32>;
        border_b64 for (8) threads THREADS blocks 4 => write_tile::<u64>;
    }

    /// For padding small images, by the bytes in an element.
    pub static PACKED: Variants<usize, Packing> {
        border_packed_b8 for (1) threads (pack::THREADS) blocks (pack::BLOCKS) => pad::<u8>;
        border_packed_b16 for (2) threads (pack::THREADS) blocks (pack::BLOCKS) => pad::<u16>;
        border_packed_b32 for (4) threads (pack::THREADS) blocks (pack::BLOCKS) => pad::<u32>;
        border_packed_b64 for (8) threads (pack::THREADS) blocks (pack::BLOCKS) => pad::<u64>;
    }

    /// For filling the borders of small images, by the bytes in an element.
    pub static MARGINS: Variants<usize, Margins> {
        margins_b8 for (1) threads THREADS blocks 4 => fill::<u8>;
        margins_b16 for (2) threads THREADS blocks 4 => fill::<u16>;
        margins_b32 for (4) threads THREADS blocks 4 => fill::<u32>;
        margins_b64 for (8) threads THREADS blocks 4 => fill::<u64>;
    }
}

#[inline(always)]
unsafe fn write_tile<E: Plain>(params: &Params) {
    let Some(index) = params.tiling.locate() else { return };
    let (image, frame) = (params.source.image(index.image), params.frames.image(index.image));
    match index.down.checked_sub(params.sides.tiles) {
        Some(tile) => middle::write(params, image, frame, tile),
        None => sides::write::<E>(params, image, frame, index.down),
    }
}
