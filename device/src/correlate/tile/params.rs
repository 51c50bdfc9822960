//! What the tile kernels are told.

use super::{load::Load, schedule::Schedule, store::Store, weights::Weights};
use crate::correlate::window::Window;
use selvedge_kernel::{
    block::tile::{Edge, slide::Slide},
    offsets::Divisor,
};

/// A launch is sound if:
///
/// - The grid has a block of `THREADS` for each chunk, tile across and strip of the schedule.
/// - The operands lie in views of the launch, at every image and channel of the schedule. The output's
///   view shares no byte with another. The windows have the sizes of the input and of the taps, and
///   lie within the edges' reach.
/// - Every address that a unit or a quad is moved at is a multiple of its size.
/// - The parts of shared memory are aligned to 16, lie apart, and are as large as their fields say.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// Which tiles a block takes.
    pub schedule: Schedule,
    /// Down the rows, and along them.
    pub windows: [Window; 2],
    /// The same taps, parted by their stride.
    pub slides: [Slide; 2],
    /// From the input to a tile.
    pub load: Load,
    /// From sums to the output.
    pub store: Store,
    /// What is staged in shared memory.
    pub weights: Tables,
    /// A bit for each of those, from the first: that the kernel has it, and that it differs between bands.
    pub staged: [u32; 2],
    /// Whether any gain or delta changes a sum.
    pub is_scaled: u32,
    /// How a tile is cut into cells.
    pub cells: Cells,
    /// Only for volumes.
    pub depth: Depth,
}

/// The cells of a tile. Each kernel's file says which of these it takes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Cells {
    /// The cells that read pixels.
    pub count: u32,
    /// The quads of a row, or of a pixel.
    pub across: Divisor,
    /// A row's groups of 8 columns.
    pub groups: Divisor,
    /// A band's groups of 8 rows.
    pub down: Divisor,
    /// The quads of rows in a tile.
    pub row_quads: Divisor,
    /// The elements of a tile's row before the first that a tap reaches.
    pub lead: u32,
    /// Where what a block prepares lies in shared memory: patterns of taps, or each thread's cell.
    pub notes_at: u32,
    /// Where the sums between two factors lie in shared memory, or the totals of a matrix.
    pub sums_at: u32,
    /// Bytes from one of their quads of rows to the next.
    pub sums_pitch: u32,
    /// The most taps of a matrix between carries, or 0 if it has no totals.
    pub carry_taps: u32,
    /// The most rows of a panel that hold no more than those. It is not 0.
    pub run_rows: u32,
}

/// The third axis of a volume.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Depth {
    /// Along it, with a stride of 1.
    pub window: Window,
    /// What lies past its ends.
    pub edge: Edge,
    /// The bytes from one slice to the next, in the input and in the output.
    pub strides: [i64; 2],
    /// The bands of a slice in all volumes. A strip keeps to one of them.
    pub bands: Divisor,
    /// The output slices of a strip.
    pub strip_slices: u32,
}

/// The kernel also reads these as an array.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Tables {
    /// The vertical taps, or a matrix.
    pub column: Weights,
    /// The horizontal taps.
    pub row: Weights,
    /// The gain and the delta, as two taps.
    pub scaling: Weights,
    /// A volume's third factor, from its last tap.
    pub depth: Weights,
}
