//! Cuts the output into tiles of whole lines that fit in shared memory.
//!
//! `device/src/scatter/thread_map.rs` draws the lines, shares and replicas.

use crate::{
    DeviceInfo,
    ops::scatter::{
        problem::Problem,
        reduce::{Reduce, total_type},
        space::{Axis, OUT},
    },
    runtime::Multiprocessor,
};
use selvedge_device::scatter::{
    TileParams, TileStorage,
    kernels::{ORDERED, TILE},
    policy::{self, ORDERED_ITEMS, TILE_ITEMS},
};
use selvedge_kernel::{Geometry, Kernel};

const WARP: usize = selvedge_kernel::WARP as usize;

#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    pub kernel: &'static Kernel<TileParams>,
    pub batches: Axis,
    pub lines: Axis,
    /// The updates of one line.
    pub along: Axis,
    /// Whether neighbours in memory belong to neighbouring lines.
    pub interleaved: bool,
    /// Whether one warp takes a tile, in order.
    pub ordered: bool,
    pub lines_in_tile: usize,
    pub threads_a_line: usize,
    /// The updates of a line that one block takes.
    pub share_len: usize,
    /// The replicas of each element.
    pub replicas: usize,
    line_len: usize,
    total_bytes: usize,
}

impl Tiling {
    /// One line to a tile, if the problem has at most three axes and a line fits in `limit`.
    fn new(problem: &Problem, reduce: Reduce, limit: usize, ordered: bool) -> Option<Self> {
        let axes = &problem.space.axes;
        let mut colliding = axes.iter().filter(|axis| axis.collides());
        let mut others = axes.iter().filter(|axis| !axis.collides());
        let along = *colliding.next().unwrap_or(&Axis::UNIT);
        let [lines, batches] = [(); 2].map(|()| *others.next_back().unwrap_or(&Axis::UNIT));
        let (line_len, total_bytes) = (problem.target.len, total_type(problem.element).size());
        let line_bytes = line_len.saturating_mul(total_bytes);
        let fits = colliding.chain(others).count() == 0
            && !problem.has_gaps
            && line_bytes <= limit
            && along.len < 1 << 31
            && along
                .strides
                .iter()
                .chain(&problem.target.strides)
                .all(|stride| stride.abs() < 1 << 31)
            && batches.len * lines.len < 1 << 30;
        // The updates decide, unless the output is most of the traffic.
        let interleaved =
            if along.len > 1 && along.len >= line_len / policy::ELEMENTS_PER_UPDATE_COST {
                axes.last().is_some_and(|axis| !axis.collides())
            } else {
                lines.len > 1 && lines.strides[OUT].abs() < problem.target.strides[OUT].abs()
            };
        fits.then_some(Self {
            kernel: if ordered { &ORDERED } else { &TILE }
                .find(reduce.kernel_element(problem.element))?,
            batches,
            lines,
            along,
            interleaved,
            ordered,
            lines_in_tile: 1,
            threads_a_line: 1,
            share_len: along.len,
            replicas: 1,
            line_len,
            total_bytes,
        })
    }

    /// For a block that updates its tile with atomics.
    pub fn atomic(problem: &Problem, reduce: Reduce, device: &DeviceInfo) -> Option<Self> {
        let limit = device.shared_bytes as usize;
        let mut tiling = Self::new(problem, reduce, limit, false)?;
        let sector =
            if tiling.interleaved { policy::SECTOR_BYTES / problem.element.size() } else { 1 };
        let room = (sector * tiling.line_bytes()).clamp(policy::TILE_BYTES, limit);
        let small = policy::SMALL_TILE_THREADS;
        tiling.lines_in_tile = tiling.lines_for(small as usize, TILE_ITEMS, room);
        // Where shared memory leaves room for fewer blocks, each has more of the threads.
        let threads = match tiling.resident_with(small, device) {
            1 => policy::TILE_THREADS,
            2 | 3 => policy::TILE_THREADS / 2,
            _ => small,
        } as usize;
        let useful =
            tiling.along.len.max(tiling.line_len).div_ceil(TILE_ITEMS / 2).next_power_of_two();
        tiling.threads_a_line =
            (threads / tiling.lines_in_tile).min(useful).max(WARP.div_ceil(tiling.lines_in_tile));
        Some(tiling)
    }

    pub fn ordered(problem: &Problem, reduce: Reduce) -> Option<Self> {
        let mut tiling = Self::new(problem, reduce, policy::LONGEST_ORDERED_LINE_BYTES, true)?;
        tiling.lines_in_tile = tiling.lines_for(WARP, ORDERED_ITEMS, policy::ORDERED_TILE_BYTES);
        tiling.threads_a_line = WARP / tiling.lines_in_tile;
        Some(tiling)
    }

    /// As many lines as keep `threads` busy and their loads whole, within `room` bytes.
    fn lines_for(&self, threads: usize, items: usize, room: usize) -> usize {
        let longest = self.along.len.max(self.line_len).next_power_of_two();
        let threads_a_line = if self.interleaved {
            longest.min(threads / WARP * items) / items
        } else {
            (longest / items).max(longest.min(policy::FEWEST_LINE_THREADS))
        };
        let wanted = (threads / threads_a_line.max(1)).clamp(1, self.lines.len.next_power_of_two());
        wanted.min(1 << (room / self.line_bytes()).max(1).ilog2())
    }

    /// Cuts the updates into enough shares to fill the device, so long as each has far more updates
    /// than its tile has elements.
    pub fn filling(self, device: &DeviceInfo) -> Self {
        let (multiprocessors, items) = match self.ordered {
            true => (policy::NOMINAL_MULTIPROCESSORS, ORDERED_ITEMS),
            false => (device.multiprocessors as usize, TILE_ITEMS),
        };
        let wanted = multiprocessors * self.resident(device) / self.tiles();
        let shortest = (policy::UPDATES_PER_SLOT * self.line_len)
            .max(policy::FEWEST_SHARE_ROUNDS * items * self.threads_a_line);
        let shares = wanted.min(self.along.len / shortest);
        if shares < 2 {
            return self;
        }
        let share_len =
            self.along.len.div_ceil(shares).next_multiple_of(items * self.threads_a_line);
        self.in_shares(share_len)
    }

    pub fn in_shares(mut self, share_len: usize) -> Self {
        self.share_len = share_len;
        if !self.ordered && self.shares() > 1 {
            let room = (policy::TILE_BYTES / self.bytes() as usize)
                .min((share_len / self.line_len / policy::UPDATES_PER_SLOT).max(2));
            self.replicas = 1 << room.clamp(1, self.threads_a_line).ilog2();
        }
        self
    }

    pub fn shares(&self) -> usize {
        self.along.len.div_ceil(self.share_len)
    }

    pub fn tiles_in_batch(&self) -> usize {
        self.lines.len.div_ceil(self.lines_in_tile)
    }

    fn tiles(&self) -> usize {
        self.batches.len * self.tiles_in_batch()
    }

    pub fn blocks(&self) -> usize {
        self.tiles() * self.shares()
    }

    /// The updates that one block takes.
    pub fn block_updates(&self) -> usize {
        self.share_len * self.lines_in_tile.min(self.lines.len)
    }

    fn line_bytes(&self) -> usize {
        self.line_len * self.total_bytes
    }

    fn bytes(&self) -> u32 {
        let slots = self.line_len * self.lines_in_tile * self.replicas;
        TileStorage::new(slots as u32, self.total_bytes as u32).bytes()
    }

    /// The blocks that share a multiprocessor.
    fn resident(&self, device: &DeviceInfo) -> usize {
        self.resident_with(self.geometry().threads, device)
    }

    /// The same, if each had this many threads. Ordered tiles count on the nominal card.
    fn resident_with(&self, threads: u32, device: &DeviceInfo) -> usize {
        let multiprocessor =
            if self.ordered { Multiprocessor::HOPPER } else { device.multiprocessor };
        multiprocessor.resident_blocks(&self.kernel.entry, threads, self.bytes()) as usize
    }

    /// Roughly how long ordered tiles take.
    pub fn nanoseconds(&self, device: &DeviceInfo) -> usize {
        let waves = self.blocks().div_ceil(policy::NOMINAL_MULTIPROCESSORS * self.resident(device));
        let steps = (self.share_len + self.line_len / policy::ELEMENTS_PER_UPDATE_COST)
            .div_ceil(self.threads_a_line);
        waves * steps.max(ORDERED_ITEMS) * policy::ORDERED_STEP_NANOSECONDS
    }

    pub fn geometry(&self) -> Geometry {
        let threads = (self.lines_in_tile * self.threads_a_line) as u32;
        Geometry::new([self.blocks() as u32, 1, 1], threads).shared(self.bytes())
    }
}
