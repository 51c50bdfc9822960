//! The kernel that some taps take, and the sizes of its tile and panels.

use super::taps::Taps;
use crate::{ElementType, Result, ops::variant::Variant};
use selvedge_device::convolve::{
    GROUP, PATCH, Panel, Params, Scale, WARP_TILE_WIDTH,
    kernels::{DIRECT, SEPARABLE, UNROLLED},
    policy::{
        MAX_SINGLE_PANEL_BYTES, MIN_TILE_ROWS, PANEL_BYTES, PANEL_ROWS, WARP_TILE_ROWS,
        WARP_TILES_ACROSS,
    },
};
use selvedge_kernel::Kernel;
use std::ops::Range;

/// The kinds of kernel, from the fastest to the one that takes any taps. Forcing one passes over
/// those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConvolutionVariant {
    /// The float filter's band kernels, if their sums are exact. Forcing it takes them even where
    /// they are slower.
    Bands,
    /// Band matrices in registers.
    Unrolled,
    /// 32-bit sums.
    Sums32,
    /// 64-bit sums, which factors reach in two passes.
    Sums64,
}

impl Variant for ConvolutionVariant {}

/// All that a program depends on, besides its taps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Recipe {
    pub channels: usize,
    pub reach: [usize; 2],
    pub flipped: bool,
    pub separable: bool,
    pub output: ElementType,
    /// The first kind of kernel to consider.
    pub from: ConvolutionVariant,
}

/// The kind of kernel that a program is for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    /// It keeps the band matrices of this many steps in registers.
    Unrolled { kernel: &'static Kernel<Params>, steps: usize },
    /// It has one panel.
    Sums32,
    /// It is direct, and has any number of panels.
    Sums64,
    /// The column taps have a launch of their own, and the panels are those of the row taps.
    TwoPasses,
}

impl Kind {
    fn choose(taps: &Taps, recipe: &Recipe) -> Self {
        if recipe.from == ConvolutionVariant::Sums64 || needs_64_bits(taps, recipe.channels) {
            return if recipe.separable { Self::TwoPasses } else { Self::Sums64 };
        }
        if recipe.from == ConvolutionVariant::Sums32 || recipe.separable {
            return Self::Sums32;
        }
        // A single row of taps takes the kernel for three.
        let steps = (taps.size[0] / 2 + 1).max(2);
        let patches = Columns::new(0..taps.size[1], recipe).patches().len();
        let kernel = UNROLLED.find((recipe.output, steps, patches, taps.digits()));
        kernel.map_or(Self::Sums32, |kernel| Self::Unrolled { kernel, steps })
    }
}

/// The sizes of a program, which are all that its launch depends on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outline {
    pub recipe: Recipe,
    pub kind: Kind,
    /// The most rows and columns of taps in a panel.
    pub panel_size: [usize; 2],
    /// Elements in a row of an output tile.
    pub tile_width: u32,
    /// The bytes from one row of the input tile to the next.
    pub pitch: u32,
    /// The rows that the kernel reads beyond those of its output tile, loaded or not.
    pub halo_rows: u32,
}

impl Outline {
    pub fn new(taps: &Taps, recipe: Recipe) -> Self {
        let [height, width] = taps.size;
        let kind = Kind::choose(taps, &recipe);
        let panel_columns = (PANEL_BYTES / recipe.channels).min(width);
        let (tile_width, panel_size @ [rows, columns]) = match kind {
            Kind::Unrolled { .. } | Kind::Sums32 => {
                (WARP_TILE_WIDTH * WARP_TILES_ACROSS, taps.size)
            }
            Kind::Sums64 => (WARP_TILE_WIDTH, [PANEL_ROWS.min(height), panel_columns]),
            Kind::TwoPasses => (WARP_TILE_WIDTH, [height, panel_columns]),
        };
        let pitch = pitch(tile_width, columns, recipe.channels, recipe.separable) as u32;
        // Direct kernels read rows in pairs, separable ones a warp tile's height at a time.
        let halo_rows = match kind {
            Kind::Unrolled { steps, .. } => 2 * (steps - 1),
            Kind::TwoPasses => 0,
            Kind::Sums32 | Kind::Sums64 => {
                (rows - 1).next_multiple_of(if recipe.separable { WARP_TILE_ROWS } else { 2 })
            }
        };
        Self { recipe, kind, panel_size, tile_width, pitch, halo_rows: halo_rows as u32 }
    }

    /// For a program of one pass.
    pub fn kernel(&self) -> Result<&'static Kernel<Params>> {
        let Recipe { output, separable, .. } = self.recipe;
        Ok(match self.kind {
            Kind::Unrolled { kernel, .. } => kernel,
            _ if separable => SEPARABLE.get(output)?,
            Kind::Sums32 => DIRECT.get((output, 32))?,
            Kind::Sums64 | Kind::TwoPasses => DIRECT.get((output, 64))?,
        })
    }
}

/// Some columns of the taps, and where they lie in an input tile.
pub(super) struct Columns {
    pub range: Range<usize>,
    /// With only its horizontal position filled in.
    pub panel: Panel,
}

impl Columns {
    pub fn new(range: Range<usize>, recipe: &Recipe) -> Self {
        let byte =
            |column: usize| (column as i32 - recipe.reach[1] as i32) * recipe.channels as i32;
        let left = byte(range.start) & !15;
        let taps = [range.start, range.end - 1].map(|column| (byte(column) - left) as u32);
        Self { range, panel: Panel { left, taps, ..Panel::default() } }
    }

    /// Where each of the first group's patches starts, so that together they cover the columns.
    pub fn patches(&self) -> impl ExactSizeIterator<Item = usize> + use<> {
        let [first, last] = self.panel.taps.map(|byte| byte as usize);
        (first & !3..last + GROUP as usize).step_by(PATCH as usize)
    }
}

/// Whether the sums can pass 32 bits, or the input under the taps is too large for one panel.
pub(super) fn needs_64_bits(taps: &Taps, channels: usize) -> bool {
    let [height, width] = taps.size;
    let pitch = pitch(WARP_TILE_WIDTH * WARP_TILES_ACROSS, width, channels, true);
    taps.largest_sum() >= Scale::LIMIT_32
        || (MIN_TILE_ROWS as usize + height) * pitch > MAX_SINGLE_PANEL_BYTES
}

/// The first tap lies up to 15 bytes in, and the last read may start under the last output's last
/// tap. A separable kernel reads two patches at a time.
fn pitch(tile_width: u32, columns: usize, channels: usize, separable: bool) -> usize {
    let read = if separable { 2 * PATCH } else { PATCH } as usize;
    (15 + tile_width as usize - 1 + (columns - 1) * channels + read).next_multiple_of(16)
}

/// `0..len`, cut into ranges of at most `most`.
pub(super) fn cut(len: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(most).map(move |start| start..len.min(start + most))
}
