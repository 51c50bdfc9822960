//! The kernel's parameters. Pairs of numbers are `[rows, columns]`, unless they are said to be
//! *oriented*: along a pass's lines, and then across them.

use super::{complex::Complex, policy::THREADS};
use selvedge_kernel::{
    ElementType, Global,
    block::tile::{Images, Source},
};

/// A launch is sound if:
///
/// - The source and the target are views of the launch that share no byte, with elements of `input`
///   and `output`, each of which is `u8`, `u16`, `i16`, `f16` or `f32`. The source is not empty.
/// - `tiles` covers only pixels of the target, and `target_strides` and `partner_bytes` agree with both.
/// - A block has `THREADS` threads and a [`Storage`](super::Storage). The grid's x and z count pairs of
///   tiles from `first_pair`, all of which exist. Its y counts blocks of lines, within a tile.
/// - If the pass uses it, `scratch` is a view of the launch with
///   `pair_points` for each pair of the grid. Those hold all that the pass reads or writes there.
/// - `twiddles` and `spectrum` lie in a view of the launch. The first has `TWIDDLE_ROWS` rows of
///   `THREADS`, and the second covers a tile at `spectrum_strides`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The input.
    pub source: Source,
    /// The output.
    pub target: Images,
    /// The bytes from one of its pixels to the next, oriented.
    pub target_strides: [i64; 2],
    /// The bytes there from a real tile to its imaginary one.
    pub partner_bytes: i64,
    /// The type of the input's elements.
    pub input: ElementType,
    /// The type of the output's.
    pub output: ElementType,
    /// Multiplies each sum.
    pub gain: f32,
    /// -1 if the passes leave the conjugate of the result, else 1.
    pub imaginary_sign: f32,
    /// Is added to each product.
    pub delta: f32,
    /// How the images are cut.
    pub tiles: Tiles,
    /// The number of the launch's first pair of tiles.
    pub first_pair: u64,
    /// The tiles, between passes.
    pub scratch: Global<Complex>,
    /// The oriented strides of a pair there.
    pub scratch_strides: [u32; 2],
    /// The points from one pair to the next.
    pub pair_points: u64,
    /// The roots of unity, as `transform.rs` lays them out.
    pub twiddles: Global<Complex>,
    /// The transform of the taps, over the count of its points.
    pub spectrum: Global<Complex>,
    /// Its oriented strides. A factor's spectrum is the same for every line.
    pub spectrum_strides: [u32; 2],
    /// What this launch does.
    pub pass: Pass,
}

/// What one axis of a tile holds.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// The pixels that its outputs depend on.
    Input,
    /// Their transform.
    Frequency,
    /// The outputs.
    Output,
}

impl Domain {
    /// How many points matter, along a `side` that gives `outputs`. The rest are never read.
    #[inline(always)]
    pub fn len(self, side: u32, halo: u32, outputs: u32) -> u32 {
        match self {
            Self::Input => outputs + halo,
            Self::Frequency => side,
            Self::Output => outputs,
        }
    }
}

/// The lines of a pass.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Lines {
    Rows,
    Columns,
}

/// Where a tile lies before or after a pass.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// In the source before the first pass, and in the target after the last.
    Image,
    /// Between two passes.
    Scratch,
}

/// One trip over the lines of each tile.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    /// A line has 2 to this power threads, and at most all of a block's.
    pub rank_bits: u32,
    /// For columns, a block has 2 to this power of them. For rows it is 0.
    pub stride_bits: u32,
    /// What the lines hold before it.
    pub from: Domain,
    /// What they hold after it.
    pub to: Domain,
    /// What the other axis holds.
    pub across: Domain,
    /// Which way the lines run.
    pub lines: Lines,
    /// Where it takes them from.
    pub reads: Memory,
    /// Where it puts them.
    pub writes: Memory,
}

impl Pass {
    /// Turns `[rows, columns]` into an oriented pair.
    #[inline(always)]
    pub fn orient<T: Copy>(&self, [rows, columns]: [T; 2]) -> [T; 2] {
        if self.lines == Lines::Columns { [rows, columns] } else { [columns, rows] }
    }

    /// The lines that a block takes.
    #[inline(always)]
    pub fn block_lines(&self) -> u32 {
        THREADS >> self.rank_bits
    }
}

/// How a batch is cut into pairs of tiles. They are numbered by image, row, column and channel.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Tiles {
    /// The first pixel to write in each image.
    pub start: [i64; 2],
    /// The row and the column past the last.
    pub end: [i64; 2],
    /// The pairs down and across an image.
    pub count: [u64; 2],
    /// The length of the inner batch axis.
    pub inner_batch: u64,
    /// The points in a tile: powers of two, with a product of at least `BLOCK_POINTS`.
    pub size: [u32; 2],
    /// The outputs of a tile. With the halo they fit in `size`.
    pub step: [u32; 2],
    /// From the real tile to the imaginary one: the step along one axis, and 0 along the other.
    pub partner: [u32; 2],
    /// One less than the size of the taps.
    pub halo: [u32; 2],
    /// The rows above and the pixels left of an output pixel that its window covers.
    pub reach: [u32; 2],
    /// The channels of a pixel.
    pub channels: u32,
}

/// Where a pair of tiles lies.
pub(super) struct Pair {
    /// For `Images::image`.
    pub image: [u64; 2],
    pub channel: u32,
    /// The first output pixel of the real tile.
    pub corner: [i64; 2],
}

impl Tiles {
    #[inline(always)]
    pub(super) fn locate(&self, number: u64) -> Pair {
        let (rest, channel) = divide(number, self.channels.into());
        let (rest, across) = divide(rest, self.count[1]);
        let (rest, down) = divide(rest, self.count[0]);
        let (outer, inner) = divide(rest, self.inner_batch);
        let corner = |axis: usize, pairs: u64| {
            self.start[axis] + pairs as i64 * i64::from(self.step[axis] + self.partner[axis])
        };
        let corner = [corner(0, down), corner(1, across)];
        Pair { image: [outer, inner], channel: channel as u32, corner }
    }

    /// The first output pixel of the real tile for a `part` of 0, and of the imaginary one for 1.
    #[inline(always)]
    pub(super) fn corner(&self, pair: &Pair, part: u32) -> [i64; 2] {
        let corner = |axis: usize| pair.corner[axis] + i64::from(part * self.partner[axis]);
        [corner(0), corner(1)]
    }

    /// The outputs of the tile at `corner` that lie in the image. An imaginary tile may have none.
    #[inline(always)]
    pub(super) fn outputs(&self, corner: [i64; 2]) -> [u32; 2] {
        let len = |axis: usize| (self.end[axis] - corner[axis]).min(self.step[axis].into()).max(0);
        [len(0) as u32, len(1) as u32]
    }
}

#[inline(always)]
fn divide(number: u64, by: u64) -> (u64, u64) {
    (number / by.max(1), number % by.max(1))
}
