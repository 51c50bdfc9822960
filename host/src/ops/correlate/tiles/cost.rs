//! What a tile costs, in slots. The counts are those of the kernels' SASS, roughly.

use super::{
    layout::{Layout, Shape},
    work::{Kind, Work},
};
use crate::ElementType::{F32, I16, U8, U16};
use selvedge_device::correlate::{
    Window,
    policy::{ISSUE_RATES, SLOTS_PER_BYTE, SLOTS_PER_SECTOR, THREADS},
    tile::Strided,
};

impl Layout {
    /// With so many blocks on a multiprocessor.
    pub fn slots(&self, work: &Work, resident: u32) -> f64 {
        let rate = ISSUE_RATES[(resident as usize).clamp(1, ISSUE_RATES.len()) - 1];
        let issue = f64::from(self.arithmetic(work) + self.moves(work)) / rate;
        let memory = self.memory(work);
        // The two overlap, but not wholly.
        issue.max(memory) + 0.25 * issue.min(memory)
    }

    fn arithmetic(&self, work: &Work) -> f32 {
        let (Shape { columns, channels, .. }, [down, across]) = (self.shape, &work.windows);
        let quad = match work.input.element {
            U8 => 10,
            U16 | I16 => 12,
            F32 => 2,
            _ => 6,
        };
        let is_spread = self.staging.pitches[0] != work.output.element_bytes;
        let finish = if is_spread { 200 } else { 110 };
        let first = match work.kind {
            Kind::Channels => across.taps * slide(down, quad) + 170,
            Kind::Matrix => {
                let panels = (across.stride as u32).min(across.taps) * self.weights[0].lens[3] / 8;
                let rows = down.taps + 3 * (down.stride as u32).min(down.taps);
                panels * (rows * (4 * quad + 6) + down.taps * 22)
                    + 32 * down.taps * across.taps
                    + 80
                    + finish
            }
            _ => slide(down, quad) + 75,
        };
        let second_cells = self.row_quads * columns / 8 * channels;
        let second = slide(across, 4) + 60 + finish;
        shared_out(self.cells[0], first)
            + match work.kind {
                Kind::Factors => shared_out(second_cells, second),
                Kind::Volume => shared_out(second_cells, second + 35 * work.depth.taps + 80),
                _ => 0.0,
            }
    }

    /// The tables, and the way in and out.
    fn moves(&self, work: &Work) -> f32 {
        let (Shape { bands, rows, columns, channels }, input) = (self.shape, &self.input);
        let (across, pixel_bytes) = (&work.windows[1], channels * work.input.element_bytes);
        let each_unit = if input.unit < 4 { 16 } else { 11 };
        let load = if input.body_unit == 0 {
            mapped([input.rows, input.span * pixel_bytes / input.unit], each_unit)
        } else {
            let units = (input.span * pixel_bytes).div_ceil(input.body_unit) + 1;
            let sides = ((across.taps - 1) * pixel_bytes + 3 * input.margin) / input.unit;
            let tiles = across.outputs.div_ceil(columns);
            mapped([input.rows, units], if input.margin > 0 { 36 } else { 11 })
                + mapped([input.rows, sides / tiles.min(2)], each_unit) * tiles.min(2) as f32
                    / tiles as f32
        };

        let (runs, element) = (self.runs(), work.output.element_bytes);
        let run_bytes = columns * channels * element / runs;
        let store = match (work.kind, self.staging.is_aligned) {
            (Kind::Channels, _) => 0.0,
            (_, true) => mapped([bands * rows, runs * run_bytes / 16], 10),
            (_, false) => {
                mapped([bands * rows, runs * (run_bytes / 16)], 32)
                    + mapped([bands * rows, runs * run_bytes.min(32) / element], 18)
            }
        };
        let weights = self.weights.iter().filter(|table| table.band_bytes > 0);
        let weights: f32 = weights.map(|table| shared_out(bands * table.entries(), 85)).sum();
        let tables = shared_out(input.rows, 60) + shared_out(bands * rows, 55);
        load + store + weights + tables + (THREADS * 60) as f32
    }

    fn runs(&self) -> u32 {
        match self.staging.are_runs {
            [true, _] => self.shape.columns,
            [_, true] => self.shape.channels,
            _ => 1,
        }
    }

    /// What must pass through DRAM, or what does pass through the L2 cache, whichever takes longer.
    fn memory(&self, work: &Work) -> f64 {
        let (Shape { bands, rows, columns, channels }, [down, across]) =
            (self.shape, &work.windows);
        let sectors = |operand: &Strided, pixels: u32| {
            let axes = [(channels, operand.channel_stride), (pixels, operand.strides[1])];
            let [mut inner, mut outer] =
                axes.map(|(len, stride)| (f64::from(len), stride.abs() as f64));
            if inner.1 > outer.1 {
                (inner, outer) = (outer, inner);
            }
            let run = (inner.0 * inner.1.min(32.0) / 32.0).ceil().max(1.0);
            (outer.0 * run).min(outer.0 * outer.1 / 32.0) + 1.0
        };
        let cached = f64::from(self.input.rows) * sectors(&work.input, self.input.span)
            + f64::from(bands * rows) * sectors(&work.output, columns);
        let pixels =
            (down.stride * across.stride) as f64 / (down.dilation * across.dilation) as f64;
        let bytes =
            pixels * f64::from(work.input.element_bytes) + f64::from(work.output.element_bytes);
        let outputs =
            f64::from(bands * rows.min(down.outputs) * columns.min(across.outputs) * channels);
        (SLOTS_PER_SECTOR * cached).max(SLOTS_PER_BYTE * bytes * outputs)
    }
}

/// One slide, if a quad takes so many slots to load.
fn slide(window: &Window, quad: u32) -> u32 {
    (window.stride as u32).min(window.taps) * (7 * quad + 14) + window.taps * (37 + quad)
}

/// A warp with no items costs no slots, but its block holds its place while it waits.
fn shared_out(items: u32, each: u32) -> f32 {
    (3 * items.next_multiple_of(32) + items.next_multiple_of(THREADS)) as f32 / 4.0 * each as f32
}

/// A rectangle of units, where a thread keeps to a column.
fn mapped([rows, columns]: [u32; 2], each: u32) -> f32 {
    let at_once = (THREADS / columns.max(1)).max(1);
    shared_out(columns * at_once, 60 + rows.div_ceil(at_once) * each)
}
