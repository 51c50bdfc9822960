//! The search for the cheapest shape of tile.

use super::{
    layout::{Layout, Shape},
    work::{Deep, Kind, Work, is_interleaved},
};
use crate::{DeviceInfo, ops::correlate::problem::Correlation};
use selvedge_device::correlate::policy::{
    CHUNK_CHANNELS, LEAST_WAVES, MAX_TURNS, SLOW_TAPS, THREADS, TILE_CELLS, TILE_ELEMENTS,
    TILE_ROUNDS,
};
use selvedge_device::correlate::tile::Params;
use selvedge_kernel::Kernel;

pub(in crate::ops::correlate) struct Plan {
    pub(super) work: Work,
    pub(super) kernel: &'static Kernel<Params>,
    pub(super) layout: Layout,
    pub(super) grid: Grid,
    /// Roughly what it takes, in all threads together.
    pub slots: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub chunks: u32,
    pub across: u32,
    pub down: u32,
    pub strips: u32,
    pub turns: u32,
    /// Of a volume.
    pub strip_slices: u32,
}

impl Plan {
    /// `None` if no tile kernel takes it, or no tile fits in shared memory.
    pub fn new(
        problem: &Correlation<'_>,
        deep: Option<Deep<'_>>,
        device: &DeviceInfo,
    ) -> Option<Self> {
        let work = Work::new(problem, deep)?;
        let kernel = work.kernel()?;
        let plan = |shape| {
            let layout = Layout::new(&work, shape, device.max_shared_bytes())?;
            let (entry, multiprocessors) = (&kernel.entry, device.multiprocessors);
            let resident = device.multiprocessor.resident_blocks(entry, THREADS, layout.bytes);
            let grid = Grid::new(&work, shape, multiprocessors * resident)?;
            // Too few blocks leave the card idle, and take no less time for that.
            let blocks = grid.blocks().max(2 * multiprocessors);
            let resident = resident.min(blocks / multiprocessors);
            Some((layout.slots(&work, resident, grid.turns) * f64::from(blocks), layout, grid))
        };
        // Only the costs are compared, since moving each layout about took longer than making it.
        let mut best: Option<(f64, Shape)> = None;
        shapes(&work).for_each(|shape| {
            let slots = plan(shape).map(|(slots, ..)| slots);
            if let Some(slots) = slots.filter(|&slots| best.is_none_or(|best| slots < best.0)) {
                best = Some((slots, shape));
            }
        });
        let (slots, layout, grid) = plan(best?.1)?;
        Some(Self { work, kernel, layout, grid, slots })
    }
}

impl Grid {
    /// `at_once` blocks run at a time. `None` if there would be too many.
    fn new(work: &Work, shape: Shape, at_once: u32) -> Option<Self> {
        let chunks = work.channels.div_ceil(shape.channels);
        let across = work.windows[1].outputs.div_ceil(shape.columns);
        let down = work.windows[0].outputs.div_ceil(shape.rows);
        let (bands, beside) = (work.image_count() * down, chunks.checked_mul(across)?);
        let (strips, turns, strip_slices) = if work.kind == Kind::Volume {
            // Each strip reads its first taps' slices again, so the volume is cut only to fill the card.
            let (slices, extra) = (work.depth.outputs, work.depth.taps - 1);
            let columns = bands.checked_mul(beside)?;
            let turns = |parts: u32| (slices.div_ceil(parts) + extra).div_ceil(4);
            let time = |&parts: &u32| {
                (u64::from(columns) * u64::from(parts)).div_ceil(at_once.into())
                    * u64::from(turns(parts) + 1)
            };
            let most = slices.min((4 * at_once).div_ceil(columns));
            let parts = (0..12).map(|halvings| (most * 3 / (3 + halvings * halvings)).max(1));
            let parts = parts.chain([1]).rev().min_by_key(time)?;
            let strip_slices = slices.div_ceil(parts);
            (bands.checked_mul(slices.div_ceil(strip_slices))?, turns(parts), strip_slices)
        } else {
            let tiles = bands.div_ceil(shape.bands);
            let waves = u64::from(tiles) * u64::from(beside) / u64::from(at_once);
            let mut turns = (waves.div_ceil(LEAST_WAVES).clamp(1, MAX_TURNS) as u32).min(tiles);
            // Many taps are staged only once, by one wave of blocks, if that nearly fills the card.
            let taps = work.windows[0].taps * work.windows[1].taps * shape.channels;
            if work.kind == Kind::Channels && taps > SLOW_TAPS && 8 * (at_once % beside) < at_once {
                turns = tiles.div_ceil(at_once / beside);
            }
            (tiles.div_ceil(turns), turns, 1)
        };
        let grid = Self { chunks, across, down, strips, turns, strip_slices };
        (strips.checked_mul(beside)? <= i32::MAX as u32).then_some(grid)
    }

    pub fn blocks(&self) -> u32 {
        self.chunks * self.across * self.strips
    }
}

/// The least multiple of `step` that cuts `len` into as few parts as `most` does.
fn balanced(len: u32, most: u32, step: u32) -> u32 {
    len.div_ceil(len.div_ceil((most / step).max(1) * step)).next_multiple_of(step)
}

fn shapes(work: &Work) -> impl Iterator<Item = Shape> {
    let ([down, across], kind) = (&work.windows, work.kind);
    // Channels share a tile only if the output has runs of them, or along them.
    let can_share =
        is_interleaved(&work.output) || work.output.strides[1] == work.output.element_bytes.into();
    let channel_step = if work.channels.is_multiple_of(4) { 4 } else { 1 };
    let chunks = CHUNK_CHANNELS.map(|most| match most {
        _ if matches!(kind, Kind::Dots(_)) => work.channels,
        _ if !can_share => 1,
        1 if kind != Kind::Channels => 1,
        _ if most >= work.channels => work.channels,
        _ => balanced(work.channels, most, channel_step),
    });
    let row_step = if kind == Kind::Matrix { 4 } else { 8 };
    // A tile starts at a whole number of vectors in a dense row.
    let (least_columns, column_step) = match kind {
        Kind::Channels => (1, 1),
        _ => (8, 16 / work.input.element_bytes.min(work.output.element_bytes).min(2)),
    };

    distinct(chunks).flat_map(move |channels| {
        let column_step = if channels == work.channels && channels % 16 > 0 {
            column_step.max(4)
        } else {
            column_step
        };
        let columns = TILE_ELEMENTS.map(|elements| {
            // Factors read whole rounds of quads.
            let halo = if kind == Kind::Matrix || kind.is_tall() { 0 } else { across.taps - 1 };
            let pixels = (elements / channels).saturating_sub(halo).max(elements / channels / 2);
            match pixels / across.stride as u32 {
                most if most >= across.outputs => across.outputs.next_multiple_of(least_columns),
                most => balanced(across.outputs, most, column_step),
            }
        });
        let shapes = distinct(columns).flat_map(move |columns| {
            // Cells that read pixels, for each step of rows.
            let across_cells = match kind {
                Kind::Matrix => columns / 8 * channels,
                Kind::Channels | Kind::Dots(_) => columns * channels / 4,
                _ => (((columns - 1) * across.stride as u32 + across.taps) * channels + 3)
                    .div_ceil(4),
            };
            let slices = if kind == Kind::Volume { 4 } else { 1 };
            let heights = TILE_ROUNDS.map(|rounds| {
                let steps = (rounds * THREADS / across_cells / slices).max(1);
                let rows = balanced(down.outputs, steps * row_step, row_step);
                // Short images share a tile, whole or in halves.
                let shared = |rows: u32| {
                    [
                        (steps * row_step / rows)
                            .min(work.image_count() * down.outputs.div_ceil(rows)),
                        rows,
                    ]
                };
                let half =
                    balanced(down.outputs, rows.div_ceil(2).next_multiple_of(row_step), row_step);
                match kind {
                    Kind::Volume => [[slices, rows]; 2],
                    _ if rows < down.outputs => [[1, rows]; 2],
                    _ => [shared(rows), shared(half)],
                }
            });
            let heights = heights.into_iter().flat_map(distinct);
            heights.map(move |[bands, rows]| Shape { bands, rows, columns, channels })
        });
        shapes.filter(move |shape| {
            let cells = shape.bands * shape.rows * shape.columns * channels / 32;
            // A thread of a volume has one cell's history.
            cells <= if kind == Kind::Volume { THREADS } else { TILE_CELLS }
        })
    })
}

/// Drops the items that repeat the one before.
fn distinct<T: Copy + PartialEq, const N: usize>(items: [T; N]) -> impl Iterator<Item = T> {
    (0..N).filter(move |&i| i == 0 || items[i] != items[i - 1]).map(move |i| items[i])
}
