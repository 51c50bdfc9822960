//! Filters with `f32` taps. `docs/kernels/filter.md` explains the design.

pub mod direct;
mod input;
pub mod kernels;
mod output;
mod sample;
pub mod separable;
mod slide;

pub use output::Output;
pub use sample::Format;

use crate::{
    arch::{Global, WARP, thread, warp},
    image::{Source, Tiling},
};

/// The sums that a thread holds, and so the rows of a tile.
pub const RUN: usize = 32;
/// The threads in a block, and so the elements across a tile.
pub const THREADS: u32 = 128;
/// The taps that fit in the parameters.
pub const FIRST_TAPS: usize = 144;

/// The parameters of every kernel here.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The input.
    pub source: Source,
    /// The type of its elements.
    pub format: Format,
    /// Where the sums go.
    pub output: Output,
    /// The tiles of the direct kernels, or the strips of the separable ones.
    pub tiling: Tiling,
    /// The elements in a row of the output, which may be wider than the input.
    pub row_elements: i64,
    /// The taps, in the order that the kernel's module gives.
    pub taps: Global<f32>,
    /// The height and width of the taps.
    pub size: [u32; 2],
    /// The rows above and the pixels left of an output pixel that its window covers.
    pub reach: [u32; 2],
    /// The columns of taps that one tile of input serves.
    pub piece: u32,
    /// The bytes from one row of that tile to the next, in the separable kernels.
    pub pitch: u32,
    /// The output rows of a strip, in the separable kernels.
    pub strip_rows: u32,
    /// The taps instead, for the direct kernels that are made for one height.
    pub first_taps: [f32; FIRST_TAPS],
}

/// This warp's place in its block. The shuffle shows the assembler that the lanes agree, so that
/// what depends on it stays on the uniform data path.
#[inline(always)]
unsafe fn warp_index() -> u32 {
    warp::shuffle(thread::index() / WARP, 0)
}

impl Params {
    /// How many of a tile's elements across, from element `left`, lie in the output.
    #[inline(always)]
    fn outputs(&self, left: i64) -> u32 {
        (self.row_elements - left).min(THREADS.into()) as u32
    }
}
