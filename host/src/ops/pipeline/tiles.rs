//! Plans the tile kernel: the cheapest of some shapes of tile.

use super::{
    images::Extent,
    policy::{
        BLOCK_THREADS, CELL_SLOTS, FusedVariant, GROUP_SLOTS, LATENCIES, TILE_COLUMNS, TILE_ROWS,
    },
    sets::TapSets,
};
use crate::{Device, DeviceInfo, Error, Result, ops::variant::forced, runtime::Table};
use selvedge_kernel::{
    Global, WARP,
    fused::{
        Frame, Kernels, Storage, channels,
        policy::TILE_GROUP,
        tile::{Area, Params, Set},
    },
    offsets::Divisor,
};
use std::sync::Arc;

const GROUP: u32 = TILE_GROUP as u32;

pub(super) struct Tiles {
    pub threads: u32,
    /// Those down an image, and across it.
    pub counts: [usize; 2],
    pub storage: Storage,
    input: Area,
    output: Area,
    arrays: [u32; 3],
    last_sums: u32,
}

/// What every shape is planned for.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub kernels: &'a Kernels,
    pub taps: &'a TapSets,
    pub extent: &'a Extent,
    pub is_summed: bool,
    pub device: &'a DeviceInfo,
}

impl Problem<'_> {
    pub fn plan(&self) -> Result<Tiles> {
        let smallest = self.lay_out([TILE_ROWS[0], TILE_COLUMNS[0], BLOCK_THREADS[0]]);
        let limit = self.device.max_shared_bytes();
        if smallest.storage.bytes() > limit {
            let ([height, width], planes) =
                (self.taps.size(), self.kernels.signature.planes.channels);
            let plural = if planes == 1 { "" } else { "s" };
            let bytes = smallest.storage.bytes();
            let got = format!(
                "{height}x{width} taps on {planes} plane{plural}, which take {bytes} bytes of shared memory"
            );
            let needs =
                format!("within the {limit} bytes that a block has on {}", self.device.name());
            return Err(Error::argument(self.kernels.name, "filters", got, needs));
        }
        if let Some(FusedVariant::Tile([rows, columns, threads])) = forced() {
            let whole = |count: u32, unit| count.clamp(1, 256).next_multiple_of(unit);
            return Ok(self.lay_out([whole(rows, 8), whole(columns, 8), whole(threads, WARP)]));
        }
        let shapes = TILE_ROWS.into_iter().flat_map(|rows| {
            TILE_COLUMNS
                .into_iter()
                .flat_map(move |columns| BLOCK_THREADS.map(|threads| [rows, columns, threads]))
        });
        let fitting =
            shapes.map(|shape| self.lay_out(shape)).filter(|tiles| tiles.storage.bytes() <= limit);
        let priced = fitting.map(|tiles| (self.clocks(&tiles), tiles));
        Ok(priced.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(smallest, |(_, tiles)| tiles))
    }

    fn lay_out(&self, [rows, columns, threads]: [u32; 3]) -> Tiles {
        let Self { kernels: Kernels { signature, .. }, taps, extent, .. } = *self;
        let area = |rows: u32, columns: u32| {
            let groups = columns.div_ceil(GROUP);
            Area { rows, groups: Divisor::new(groups), parts: (threads / groups).clamp(1, rows) }
        };
        let ([top, left], [below, right]) =
            (reach(taps), [0, 1].map(|axis| taps.halo(axis)[1] as u32));
        let (input, output) =
            (area(top + rows + below, left + columns + right), area(rows, columns));

        let mut end = table_len(taps).next_multiple_of(4);
        let mut place = |count: usize, floats: u32| {
            let start = end;
            end = end
                .saturating_add(floats.saturating_mul((count * signature.planes.channels) as u32));
            start
        };
        // The planes have had their last use before a row pass writes its sums.
        let reuses_planes = taps.sets.last().is_some_and(|set| set.factors.is_some());
        let has_factors = taps.sets.iter().any(|set| set.factors.is_some());
        let arrays = [
            place(1, input.floats()),
            place(has_factors.into(), rows / 4 * input.transposed_pitch()),
            place(signature.sets - 1, output.floats()),
        ];
        let last_sums = if reuses_planes { arrays[0] } else { place(1, output.floats()) };
        let totals = if self.is_summed { channels(signature.outputs) as u32 } else { 0 };

        let width =
            extent.region.columns.end - extent.region.columns.start / TILE_GROUP * TILE_GROUP;
        Tiles {
            threads,
            counts: [
                extent.region.rows.len().div_ceil(rows as usize),
                width.div_ceil(columns as usize),
            ],
            storage: Storage::new(threads * GROUP, threads * totals, end),
            input,
            output,
            arrays,
            last_sums,
        }
    }

    /// A multiprocessor's. Each phase of a block takes its share of the four schedulers, and has a
    /// latency that only other blocks can hide.
    fn clocks(&self, tiles: &Tiles) -> f64 {
        let (signature, Tiles { threads, input, output, .. }) = (&self.kernels.signature, tiles);
        let blocks = (self.extent.images as f64 * (tiles.counts[0] * tiles.counts[1]) as f64
            / f64::from(self.device.multiprocessors()))
        .ceil();
        let resident = self.device.multiprocessor.resident_blocks(
            &self.kernels.tile.entry,
            *threads,
            tiles.storage.bytes(),
        );
        let phase = |items: u32, slots: f64, wait: f64| {
            let latency = f64::from(items.div_ceil(*threads)) * (slots * LATENCIES[0] + wait);
            (f64::from(items.div_ceil(WARP)) * slots / 4.0)
                .hypot(latency / blocks.min(resident.max(1).into()))
        };
        let groups = |area: &Area, values: usize| {
            let rows = f64::from(area.rows.div_ceil(area.parts));
            let slots = GROUP_SLOTS[0] + rows * (GROUP_SLOTS[1] + GROUP_SLOTS[2] * values as f64);
            phase(area.groups.get() * area.parts, slots, rows * LATENCIES[1])
        };
        let cells = |area: &Area, lines: usize, taps: usize| {
            let slots =
                CELL_SLOTS[0] + lines as f64 * (CELL_SLOTS[1] + CELL_SLOTS[2] * taps as f64);
            phase(
                signature.planes.channels as u32 * output.rows / 8 * area.groups.get(),
                slots,
                0.0,
            )
        };
        let taps = self.taps.sets.iter().map(|set| match (&set.factors, set.size) {
            (Some(_), [height, width]) => cells(input, 1, height) + cells(output, 1, width),
            (None, [height, width]) => cells(output, width, height),
        });
        blocks
            * (groups(input, signature.planes.channels)
                + taps.sum::<f64>()
                + groups(output, signature.sums()))
    }
}

impl Tiles {
    pub fn params(&self, frame: Frame, taps: &TapSets, table: Global<f32>) -> Params {
        let Self { counts, input, output, arrays, last_sums, .. } = *self;
        Params {
            tiles: counts.map(|count| Divisor::new(count as u32)),
            origin: [frame.region[0][0], frame.region[1][0] / GROUP * GROUP],
            reach: reach(taps),
            cells: [output.rows, output.pitch()].map(|len| Divisor::new(len / 8)),
            input,
            output,
            table,
            table_len: table_len(taps),
            arrays,
            last_sums,
            frame,
        }
    }
}

/// The halo above a tile, and to its left.
fn reach(taps: &TapSets) -> [u32; 2] {
    [taps.halo(0)[0] as u32, (taps.halo(1)[0] as u32).next_multiple_of(GROUP)]
}

fn table_len(taps: &TapSets) -> u32 {
    taps.sets.iter().map(|set| Set::WORDS + set.count()).sum::<usize>() as u32 + 1
}

pub(super) fn table(taps: &TapSets, device: &Device) -> Result<Arc<Table<()>>> {
    taps.table.get(device, (), || {
        let (mut words, mut lines, reach) = (Vec::new(), Vec::new(), reach(taps));
        for set in &taps.sets {
            let header = Set {
                size: set.size.map(|len| len as u32),
                corner: [0, 1].map(|axis| reach[axis] - set.reach[axis] as u32),
                first: (taps.sets.len() * Set::WORDS + lines.len()) as u32,
                is_matrix: set.factors.is_none(),
            };
            words.extend(header.to_words());
            match (&set.factors, set.size) {
                (Some(factors), _) => lines.extend(factors.concat()),
                (None, [height, width]) => {
                    lines.extend((0..height * width).map(|at| set.tap(at % height, at / height)))
                }
            }
        }
        words.extend(lines.into_iter().chain([0.0]).map(f32::to_bits));
        (bytemuck::cast_slice(&words).to_vec(), ())
    })
}
