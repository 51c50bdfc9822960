//! From a plan to its launch.

use super::{
    layout::{Layout, WeightsLayout},
    search::Plan,
    work::Kind,
};
use crate::{ElementType, Result, Stream, ops::correlate::problem::Correlation, tensor::RawView};
use selvedge_device::correlate::{
    Window,
    policy::THREADS,
    tile::{Area, Cells, Depth, Load, Params, Schedule, Store, Tables, Weights, Widening},
};
use selvedge_kernel::{
    Geometry,
    block::tile::{Edge, slide::Slide},
    offsets::Divisor,
};

impl Plan {
    /// It was made for `problem`, and for a depth that has these taps, if any.
    pub fn launch(
        &self,
        stream: &Stream,
        problem: &Correlation<'_>,
        depth_taps: Option<RawView<'_>>,
    ) -> Result<()> {
        let mut launch = stream.launch(self.kernel);
        problem.inputs().chain(depth_taps).for_each(|view| _ = launch.reads_raw(view));
        launch.writes_raw(problem.output);
        let geometry = Geometry::new([self.grid.blocks(), 1, 1], THREADS).shared(self.layout.bytes);
        // SAFETY: the work describes these views. The grid and the layout are made for one shape of tile,
        // and the layout's units follow from the views' alignment.
        unsafe { launch.run(geometry, &self.params(problem)) }
    }

    fn params(&self, problem: &Correlation<'_>) -> Params {
        let Self { work, grid, layout: layout @ Layout { shape, input, staging, at, .. }, .. } =
            self;
        let [column, row, scaling, depth] = [0, 1, 2, 3].map(|index| self.weights(index));
        let mask = |test: fn(&WeightsLayout) -> bool| {
            layout.weights.iter().rev().fold(0, |mask, table| mask << 1 | u32::from(test(table)))
        };
        let (run_pitch, run_stride) = match staging.are_runs {
            [true, _] => (staging.pitches[0], work.output.strides[1]),
            _ => (staging.pitches[1], work.output.channel_stride),
        };
        let (bands, element_bytes) = (work.image_count() * grid.down, work.input.element_bytes);
        let edge =
            |window: &Window| Edge::new(problem.border, window.len as u32, window.dilation as u32);
        Params {
            schedule: Schedule {
                chunks: Divisor::new(grid.chunks),
                across: Divisor::new(grid.across),
                down: Divisor::new(grid.down),
                images: std::array::from_fn(|axis| Divisor::new(work.images[axis])),
                bands,
                channels: work.channels,
                turns: grid.turns,
                tile_bands: Divisor::new(shape.bands),
                band_rows: Divisor::new(shape.rows),
                tile_columns: Divisor::new(shape.columns),
                tile_channels: Divisor::new(shape.channels),
                bands_at: at.bands,
            },
            windows: work.windows,
            slides: work.windows.map(|window| Slide::new(window.taps, window.stride as u32)),
            load: Load {
                input: work.input,
                constants: work.constants,
                edges: work.windows.map(|window| edge(&window)),
                widening: work.widening,
                key: match (work.widening, work.input.element) {
                    (Widening::Placed, ElementType::BF16) => 0x1044,
                    (Widening::Placed, _) => 0x4410,
                    (_, ElementType::I16) => 0x8000_8000,
                    _ => 0,
                },
                area: Area { at: at.tile, rows: input.rows, pitch: input.pitch },
                band_pitch: shape.bands * input.pitch,
                table_at: at.input_rows,
                columns_at: at.input_columns,
                lead: input.lead,
                body_unit: input.body_unit,
                margin: input.margin,
                unit: input.unit,
                pixel_units: Divisor::new(shape.channels * element_bytes / input.unit),
                unit_stride: work.input.channel_stride * i64::from(input.unit / element_bytes),
                phases: Divisor::new(input.phases),
                pitches: input.pitches,
            },
            store: Store {
                output: work.output,
                area: Area { at: at.staging, rows: shape.bands * shape.rows, pitch: staging.pitch },
                quad_pitch: layout.row_quads * staging.pitch,
                table_at: at.output_rows,
                columns_at: at.output_columns,
                pitches: staging.pitches,
                are_runs: staging.are_runs.map(u32::from),
                run_pitch,
                run_stride,
                is_direct: staging.is_direct.into(),
                is_aligned: staging.is_aligned.into(),
            },
            weights: Tables { column, row, scaling, depth },
            staged: [mask(|table| table.entries() > 0), mask(|table| table.band_bytes > 0)],
            is_scaled: work.is_scaled.into(),
            cells: Cells {
                lead: input.lead * shape.channels,
                count: layout.cells[0],
                across: Divisor::new(layout.cells[1]),
                groups: Divisor::new(shape.columns.div_ceil(8)),
                down: Divisor::new(shape.rows.div_ceil(8)),
                row_quads: Divisor::new(layout.row_quads),
                notes_at: at.notes,
                sums_at: at.sums,
                sums_pitch: layout.sums_pitch,
                carry_taps: work.carry_taps.unwrap_or(0),
                run_rows: work
                    .carry_taps
                    .map_or(u32::MAX, |most| most / work.windows[1].taps.min(8)),
            },
            depth: Depth {
                window: work.depth,
                edge: edge(&work.depth),
                strides: work.depth_strides,
                bands: Divisor::new(bands),
                strip_slices: grid.strip_slices,
            },
        }
    }

    fn weights(&self, index: usize) -> Weights {
        let (source, table) = (*self.work.weights()[index], self.layout.weights[index]);
        let [channels, phases, rows, places, slots] = table.lens.map(|len| len.max(1));
        let is_parted = self.work.kind == Kind::Matrix && index == 0;
        Weights {
            source,
            at: table.at,
            band_bytes: table.band_bytes,
            entries: Divisor::new(table.entries().max(1)),
            channel_entries: if channels > 1 { table.entries() / channels } else { 0 },
            phases: Divisor::new(phases),
            rows: Divisor::new(rows),
            places: Divisor::new(places),
            slots: Divisor::new(slots),
            scale: self.work.tap_scales.get(index).copied().unwrap_or(1.0),
            has_slots: (slots > 4).into(),
            first_place: if is_parted { self.layout.input.lead % 4 } else { 0 },
            last_column: if is_parted { self.work.windows[1].taps } else { places } - 1,
        }
    }
}
