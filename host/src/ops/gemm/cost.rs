//! Estimates of a batch's time, in the bytes that a copy would move meanwhile.

use super::{
    arithmetic::Arithmetic,
    batch::{Batch, LEFT, RESULTS, RIGHT},
    chunks::Chunks,
    library,
    panel::{self, PANELS},
};
use crate::{Activation, ElementType, runtime::Scaling};
use selvedge_device::gemm::{
    PADDED_LINES, VECTOR_BYTES as VECTOR,
    policy::{self, DEPTH_STEP, PIECE_SIDE},
};
use selvedge_kernel::WARP;

/// The bytes of shared memory that a warp reaches at once: a word in each bank.
const WAVEFRONT: usize = 128;

/// How one view's matrices lie, in bytes.
#[derive(Clone, Copy)]
struct Shape {
    along_depth: bool,
    /// From one line to the next, or zero if there is one.
    stride: usize,
    /// Of every line, up to a vector.
    alignment: usize,
    /// Whether its lines have padding, for tiles that allow it.
    is_padded: bool,
}

/// What the cost of a batch's slices depends on.
pub(super) struct Slices {
    sizes: [usize; 3],
    element: usize,
    /// Of the operands and the results.
    shapes: [Shape; 3],
    products: usize,
    /// For each product, the bytes that are its own, and those of them that move line by line.
    bytes: [usize; 2],
    /// About how many products a block holds.
    slice: usize,
    scaling: Scaling,
}

impl Slices {
    pub fn new(chunks: &Chunks<'_>, scaling: Scaling) -> Self {
        let (batch, (len, strides)) = (&chunks.batch, chunks.sliced);
        let (mut own, mut by_line, mut shared) = (0, 0, 0);
        let shapes = PANELS.map(|view| {
            let (lines, element) = (batch.lines(view), batch.element(view).size());
            let bytes = lines.count * lines.len * element;
            let moves_whole = panel::moves_whole(lines, element, view);
            if len > 1 && strides[view] == 0 {
                shared += bytes;
            } else {
                own += bytes;
                by_line += usize::from(!moves_whole) * (bytes + lines.count * VECTOR);
            }
            let stride = if lines.count > 1 { lines.stride * element } else { 0 };
            let along_depth = lines.along_depth(view);
            let alignment = chunks.line_alignment(view);
            let several = PADDED_LINES * stride;
            let is_padded = match moves_whole {
                true => {
                    several.is_multiple_of(2 * VECTOR)
                        && (strides[view] as usize).is_multiple_of(several)
                }
                false => alignment == VECTOR,
            };
            Shape { along_depth, stride, alignment, is_padded }
        });
        let slice = ((policy::MAX_PRODUCT_BYTES as usize).saturating_sub(shared) / own).max(1);
        let (sizes, element) = (batch.sizes(), batch.element(LEFT).size());
        let products = len * batch.axes.len();
        Self { sizes, element, shapes, products, bytes: [own, by_line], slice, scaling }
    }

    pub fn cost(&self, arithmetic: Arithmetic) -> f32 {
        let [down, across] = arithmetic.tiles(self.sizes);
        let (costs, tile, steps, [loads, stores]) = match arithmetic {
            Arithmetic::Tiles(tile) => {
                let wavefronts = self.thread_wavefronts(tile, [down, across]);
                (policy::tile_costs(self.element), tile, self.sizes[2], wavefronts)
            }
            _ => {
                let tile = arithmetic.pieces();
                let steps = self.sizes[2].div_ceil(2 * PIECE_SIDE);
                (policy::TENSOR_CORE_COSTS, tile, steps, self.warp_wavefronts(tile))
            }
        };
        let (sums, sides) = ((tile[0] * tile[1]) as f32, (tile[0] + tile[1]) as f32);
        let is_gelu = self.scaling.activation == Activation::Gelu;
        let results = sums * if is_gelu { policy::GELU_FACTOR } else { 1.0 };
        let weigh = |counts: [f32; 3], costs: [f32; 3]| -> f32 {
            counts.iter().zip(costs).map(|(count, cost)| count * cost).sum()
        };
        let each = steps as f32 * weigh([sums, sides, loads], costs.step)
            + weigh([results, stores, 1.0], costs.tile);

        let tiles = self.slice * down * across;
        let idle = tiles.next_multiple_of(arithmetic.tiles_in_flight()) - tiles;
        let [own, by_line] = self.bytes.map(|bytes| bytes as f32);
        let is_simple = self.scaling.is_plain() && self.stores_together(2);
        let work = match arithmetic {
            Arithmetic::OnePiece if is_simple => policy::PIECE_COST,
            _ => {
                each * (tiles as f32 + costs.idle * idle as f32) / self.slice as f32
                    + costs.byte * own
            }
        };
        self.products as f32
            * overlapped(work + policy::LINE_BYTE_COST * by_line, costs.floor * own)
    }

    /// Whether so many results of a row are stored at once.
    fn stores_together(&self, count: usize) -> bool {
        self.shapes[2].alignment >= VECTOR.min(count * self.element)
            && self.sizes[1].is_multiple_of(count)
    }

    /// For a warp of threads' tiles: of the loads for a term, and of the stores.
    fn thread_wavefronts(&self, tile: [usize; 2], [down, across]: [usize; 2]) -> [f32; 2] {
        let (warp, element) = (WARP as usize, self.element);
        // For so many `elements` of each lane, taken `width` at a time, where the `lanes` that differ
        // are `step` bytes apart.
        let wavefronts = |elements: usize, width: usize, lanes: usize, step: usize| {
            let width = width.min(VECTOR / element);
            let crowding = (1 << (step | WAVEFRONT).trailing_zeros()).max(width * element).max(4);
            (elements * (lanes * crowding).max(WAVEFRONT)) as f32 / (width * WAVEFRONT) as f32
        };
        let lines = |shape: Shape, count: usize| {
            let padding =
                match shape.is_padded && panel::allows_line_padding(Arithmetic::Tiles(tile)) {
                    true => count / PADDED_LINES,
                    false => count * usize::from(panel::crowds_banks(shape.stride)),
                };
            count * shape.stride + padding * VECTOR
        };
        let lanes = [warp.div_ceil(across), warp.min(across * warp.div_ceil(down * across))];
        let loads = [LEFT, RIGHT].map(|view| {
            let (shape, side) = (self.shapes[view], tile[view]);
            let width = match shape.along_depth {
                true => DEPTH_STEP,
                false if side.is_power_of_two() => side.min(4),
                false => 1,
            };
            let width = if shape.alignment >= VECTOR.min(width * element) { width } else { 1 };
            let crosses_lines = shape.along_depth && shape.stride > 0;
            let step = if crosses_lines { lines(shape, side) } else { side * element };
            wavefronts(side, width, lanes[view], step)
        });
        let [rows, columns] = tile;
        let width =
            if matches!(columns, 2 | 4) && self.stores_together(columns) { columns } else { 1 };
        let step = lines(self.shapes[2], rows) | (columns * element);
        [loads[0] + loads[1], wavefronts(rows * columns, width, warp, step)]
    }

    /// For a warp's tile: of the loads for a piece of depth, and of the stores.
    fn warp_wavefronts(&self, tile: [usize; 2]) -> [f32; 2] {
        let loads = [LEFT, RIGHT].map(|view| {
            let Shape { along_depth, stride, alignment, .. } = self.shapes[view];
            let accesses = if along_depth && alignment >= 4 { 1.0 } else { 2.0 };
            // Lines that are nearly a multiple of the banks apart crowd them, and cannot be padded.
            let step = if along_depth { stride } else { 2 * stride };
            let is_crowded =
                alignment < VECTOR && step > WAVEFRONT / 2 && (step + 4) % WAVEFRONT <= 8;
            tile[view] as f32 * accesses * if is_crowded { 3.3 } else { 1.0 }
        });
        let accesses = if self.stores_together(2) { 1 } else { 2 };
        [loads[0] + loads[1], (tile[0] * tile[1] * accesses) as f32]
    }
}

/// Of cuBLAS.
pub(super) fn library(batch: &Batch<'_>, scaling: Scaling) -> f32 {
    let (element, [m, n, k]) = (batch.element(LEFT), batch.sizes());
    let (mut bytes, mut is_aligned) = (0.0, true);
    for view in PANELS {
        let (lines, size) = (batch.lines(view), batch.element(view).size());
        let changing = batch.axes.axes().iter().filter(|(_, strides)| strides[view] != 0);
        let matrices: f32 = changing.map(|&(len, _)| len as f32).product();
        bytes += matrices * lines.count as f32 * (lines.len * size) as f32;
        is_aligned &= batch.axes.alignment(view, lines.stride * size) == VECTOR;
    }
    let is_narrow = element.size() == 2 || element == ElementType::F32 && scaling.allow_tf32;
    let costs = policy::library_costs(element.size(), is_narrow && is_aligned);
    let tiles = batch.axes.len() as f32 * (m.div_ceil(costs.side) * n.div_ceil(costs.side)) as f32;
    let is_long = element.size() == 2 && m.max(n) > policy::MAX_SIDE;
    let tiles = if is_long { policy::LONG_HALVES_SHARE * tiles } else { tiles };
    let each = costs.tile[0] + costs.tile[1] * k.next_multiple_of(costs.depth) as f32;
    // A bias that our kernels add as they go may have to be written out, and read again.
    let is_copied = !batch.has_matrix_bias() && !library::takes_bias(batch, scaling);
    let copied =
        if is_copied { batch.results.layout.len() * batch.element(RESULTS).size() } else { 0 };
    overlapped(tiles * each, costs.floor * bytes) + 2.0 * copied as f32
}

/// The time of two things that overlap, though not perfectly.
fn overlapped(first: f32, second: f32) -> f32 {
    let (less, more) = (first.min(second), first.max(second));
    more * (1.0 + (less / more).powi(3)).cbrt()
}
