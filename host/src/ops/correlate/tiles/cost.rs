//! What a tile costs, in slots. The counts are those of the kernels' SASS, roughly.

use super::{
    layout::{Layout, Shape},
    work::{Kind, Work},
};
use selvedge_device::correlate::{
    Window,
    policy::{ISSUE_RATES, SLOTS_PER_BYTE, SLOTS_PER_SECTOR, THREADS},
    tile::{Strided, Widening},
};

impl Layout {
    /// Those of a block, with so many on a multiprocessor.
    pub fn slots(&self, work: &Work, resident: u32, turns: u32) -> f64 {
        let rate = ISSUE_RATES[(resident as usize).clamp(1, ISSUE_RATES.len()) - 1];
        let weights: f32 = self.weights.iter().map(|table| shared_out(table.entries(), 100)).sum();
        let each = self.arithmetic(work) + self.moves(work);
        let issue = f64::from(weights + (THREADS * 300) as f32 + turns as f32 * each) / rate;
        let memory = f64::from(turns) * self.memory(work);
        // The two overlap, but not wholly.
        issue.max(memory) + 0.25 * issue.min(memory)
    }

    fn arithmetic(&self, work: &Work) -> f32 {
        let (Shape { columns, channels, .. }, [down, across]) = (self.shape, &work.windows);
        let quad = match work.widening {
            Widening::Bytes => 10,
            Widening::Shorts => 12,
            Widening::Singles => 2,
            _ => 6,
        };
        let is_spread = self.staging.pitches[0] != work.output.element_bytes;
        let finish = if is_spread { 200 } else { 110 };
        let first = match work.kind {
            Kind::Channels => across.taps * slide(down, quad) + 170,
            Kind::Dots(words) => slide(down, 5 * words + 5) + 180,
            Kind::Matrix => {
                let panels = (across.stride as u32).min(across.taps) * self.weights[0].lens[3] / 8;
                let rows = down.taps + 3 * (down.stride as u32).min(down.taps);
                panels * (rows * (4 * quad + 6) + down.taps * 22)
                    + 32 * down.taps * across.taps
                    + work.carry_taps.map_or(0, |most| 180 * (down.taps * across.taps / most))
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

    /// The lists and the tables, and the way in and out.
    fn moves(&self, work: &Work) -> f32 {
        let (Shape { bands, rows, columns, .. }, input) = (self.shape, &self.input);
        let ([body, rest], [vectors, ends]) = (input.columns, self.staging.columns);
        // Beside a body, only the first tile and the last have a rest.
        let tiles = if body > 0 { work.windows[1].outputs.div_ceil(columns) } else { 1 };
        let load = mapped([input.rows, body], if input.margin > 0 { 34 } else { 10 })
            + mapped([input.rows, rest], if input.unit < 4 { 24 } else { 10 }) / tiles as f32;
        let store = match self.staging.is_aligned {
            _ if work.kind.is_tall() || self.staging.is_direct => 0.0,
            true => mapped([bands * rows, vectors], 8),
            false => mapped([bands * rows, vectors], 36) + mapped([bands * rows, ends], 28),
        };
        let weights = self.weights.iter().filter(|table| table.band_bytes > 0);
        let weights: f32 = weights.map(|table| shared_out(bands * table.entries(), 100)).sum();
        let lists =
            shared_out(bands, 100) + shared_out(input.rows, 40) + shared_out(bands * rows, 35);
        load + store + weights + lists + (THREADS * 130) as f32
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
            (outer.0 * (run + 1.0)).min(outer.0 * outer.1 / 32.0) + 1.0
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
    (items.next_multiple_of(32) + items.next_multiple_of(THREADS)) as f32 / 2.0 * each as f32
}

/// A rectangle of units, where a thread keeps to a column.
fn mapped([rows, columns]: [u32; 2], each: u32) -> f32 {
    let at_once = (THREADS / columns.max(1)).max(1);
    shared_out(columns * at_once, 30 + rows.div_ceil(at_once).next_multiple_of(2) * each)
}
