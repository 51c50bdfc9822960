//! Cuts the output into tiles of whole lines that fit in shared memory.

use super::{
    job::Problem,
    space::{Axis, OUT},
};
use crate::{
    DeviceInfo,
    runtime::{Geometry, Multiprocessor},
};
use selvedge_device::scatter::{ORDERED_BATCH, TILE_BATCH, kernels};

const WARP: usize = 32;
/// A tile this small leaves room for several blocks, so that one loads while another updates.
const PREFERRED_BYTES: usize = 32 << 10;

/// Ordered tiles are planned for one fixed machine, so that results do not depend on the card.
mod nominal {
    pub const MULTIPROCESSORS: usize = 132;
    pub const MULTIPROCESSOR: super::Multiprocessor = super::Multiprocessor::HOPPER;
    pub const TILE_BYTES: usize = 96 << 10;
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Tiling {
    pub groups: Axis,
    pub lines: Axis,
    /// The updates of one line.
    pub along: Axis,
    /// Whether memory runs across the lines.
    pub across: bool,
    /// Whether one warp takes a tile, in order.
    pub ordered: bool,
    pub lines_in_tile: usize,
    pub threads_a_line: usize,
    /// The updates of a line that one block takes.
    pub piece: usize,
    /// The copies of each element.
    pub copies: usize,
    line_len: usize,
    line_bytes: usize,
}

impl Tiling {
    /// One line to a tile, if the problem has at most three axes and a line fits in `limit`.
    fn new(problem: &Problem, limit: usize, ordered: bool) -> Option<Self> {
        let axes = &problem.space.axes;
        let mut colliding = axes.iter().filter(|axis| axis.collides());
        let mut others = axes.iter().filter(|axis| !axis.collides());
        let along = *colliding.next().unwrap_or(&Axis::UNIT);
        let [lines, groups] = [(); 2].map(|()| *others.next_back().unwrap_or(&Axis::UNIT));
        let line_len = problem.target.len;
        let line_bytes = line_len.saturating_mul(problem.element.size());
        let fits = colliding.chain(others).count() == 0
            && !problem.has_gaps
            && line_bytes <= limit
            && along.len < 1 << 31
            && along
                .strides
                .iter()
                .chain(&problem.target.strides)
                .all(|stride| stride.abs() < 1 << 31)
            && groups.len * lines.len < 1 << 30;
        // The updates decide, unless the output is most of the traffic.
        let across = if along.len > 1 && along.len >= line_len / 4 {
            axes.last().is_some_and(|axis| !axis.collides())
        } else {
            lines.len > 1 && lines.strides[OUT].abs() < problem.target.strides[OUT].abs()
        };
        fits.then_some(Self {
            groups,
            lines,
            along,
            across,
            ordered,
            lines_in_tile: 1,
            threads_a_line: 1,
            piece: along.len,
            copies: 1,
            line_len,
            line_bytes,
        })
    }

    /// For a block that updates its tile with atomics.
    pub fn atomic(problem: &Problem, device: &DeviceInfo) -> Option<Self> {
        let limit = device.shared_bytes as usize;
        let mut tiling = Self::new(problem, limit, false)?;
        // Across lines, less than a sector wastes bandwidth.
        let sector = if tiling.across { WARP / problem.element.size() } else { 1 };
        let room = (sector * tiling.line_bytes).clamp(PREFERRED_BYTES, limit);
        tiling.lines_in_tile = tiling.lines_for(256, TILE_BATCH, room);
        let threads = match tiling.resident_with(256, device) {
            1 => 1024,
            2 | 3 => 512,
            _ => 256,
        };
        let useful =
            tiling.along.len.max(tiling.line_len).div_ceil(TILE_BATCH / 2).next_power_of_two();
        tiling.threads_a_line =
            (threads / tiling.lines_in_tile).min(useful).max(WARP.div_ceil(tiling.lines_in_tile));
        Some(tiling)
    }

    pub fn ordered(problem: &Problem) -> Option<Self> {
        let mut tiling = Self::new(problem, nominal::TILE_BYTES, true)?;
        tiling.lines_in_tile = tiling.lines_for(WARP, ORDERED_BATCH, PREFERRED_BYTES / 2);
        tiling.threads_a_line = WARP / tiling.lines_in_tile;
        Some(tiling)
    }

    /// As many lines as keep `threads` busy and their loads whole, within `room` bytes.
    fn lines_for(&self, threads: usize, batch: usize, room: usize) -> usize {
        let longest = self.along.len.max(self.line_len).next_power_of_two();
        let threads_a_line = if self.across {
            longest.min(threads / WARP * batch) / batch
        } else {
            (longest / batch).max(longest.min(8))
        };
        let wanted = (threads / threads_a_line.max(1)).clamp(1, self.lines.len.next_power_of_two());
        wanted.min(1 << (room / self.line_bytes).max(1).ilog2())
    }

    /// Cuts the updates into enough pieces to fill the device, so long as each has far more updates
    /// than its tile has elements.
    pub fn filling(self, device: &DeviceInfo) -> Self {
        let (multiprocessors, batch) = match self.ordered {
            true => (nominal::MULTIPROCESSORS, ORDERED_BATCH),
            false => (device.multiprocessors as usize, TILE_BATCH),
        };
        let wanted = multiprocessors * self.resident(device) / self.tiles();
        let shortest = (4 * self.line_len).max(2 * batch * self.threads_a_line);
        let pieces = wanted.min(self.along.len / shortest);
        if pieces < 2 {
            return self;
        }
        let piece = self.along.len.div_ceil(pieces).next_multiple_of(batch * self.threads_a_line);
        self.in_pieces(piece)
    }

    pub fn in_pieces(mut self, piece: usize) -> Self {
        self.piece = piece;
        if !self.ordered && self.pieces() > 1 {
            let room = (PREFERRED_BYTES / self.bytes()).min((piece / self.line_len / 4).max(2));
            self.copies = 1 << room.clamp(1, self.threads_a_line).ilog2();
        }
        self
    }

    pub fn pieces(&self) -> usize {
        self.along.len.div_ceil(self.piece)
    }

    pub fn tiles_in_group(&self) -> usize {
        self.lines.len.div_ceil(self.lines_in_tile)
    }

    fn tiles(&self) -> usize {
        self.groups.len * self.tiles_in_group()
    }

    pub fn blocks(&self) -> usize {
        self.tiles() * self.pieces()
    }

    /// The updates that one block takes.
    pub fn block_updates(&self) -> usize {
        self.piece * self.lines_in_tile.min(self.lines.len)
    }

    fn bytes(&self) -> usize {
        (self.line_bytes * self.lines_in_tile * self.copies).next_multiple_of(16)
    }

    /// The blocks that share a multiprocessor.
    fn resident(&self, device: &DeviceInfo) -> usize {
        self.resident_with(self.geometry().threads, device)
    }

    /// The same, if each had this many threads. A strategy's kernels all have one launch bound.
    fn resident_with(&self, threads: u32, device: &DeviceInfo) -> usize {
        let (multiprocessor, kernel) = match self.ordered {
            true => (nominal::MULTIPROCESSOR, &kernels::scatter_ordered_f32),
            false => (device.multiprocessor, &kernels::scatter_tile_f32),
        };
        multiprocessor.resident_blocks(&kernel.entry, threads, self.bytes() as u32) as usize
    }

    /// Roughly how long ordered tiles take.
    pub fn nanoseconds(&self, device: &DeviceInfo) -> usize {
        let waves = self.blocks().div_ceil(nominal::MULTIPROCESSORS * self.resident(device));
        let steps = (self.piece + self.line_len / 4).div_ceil(self.threads_a_line);
        waves * steps.max(ORDERED_BATCH) * 250
    }

    pub fn geometry(&self) -> Geometry {
        let threads = (self.lines_in_tile * self.threads_a_line) as u32;
        Geometry { grid: [self.blocks() as u32, 1, 1], threads, shared_bytes: self.bytes() as u32 }
    }
}
