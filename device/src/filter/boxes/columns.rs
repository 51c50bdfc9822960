//! The first pass: sums down the columns of the box.
//!
//! A block takes a strip 128 bytes wide, and its warps take the runs of 32 rows in turn. A lane first
//! takes 4 bytes across, and then a column in each 32.
//!
//! ```text
//!  lane 0 1 .. 31
//!      | | |    | |  warp 0     1. Each run's total and head go to shared memory.
//!      | v v    v |
//!      | | |    | |  warp 1     2. The windows that start in each run are put together. Their
//!      | v v    v |                ends are read from the image again.
//!      |   halo   |
//! ```
//!
//! For integers only every `spacing`th row of sums is written, and the second pass finds the others.

use super::{
    super::{
        params::warp_index,
        rows::{ROWS, Rows},
    },
    policy::COLUMN_WARPS,
    sum::{Pixel, Sum},
    window,
};
use core::{convert::identity, marker::PhantomData};
use selvedge_kernel::{
    Global, Shared, WARP,
    block::tile::{Images, Source, TileIndex, Tiling, pixel_and_byte},
    hint, shared_layout, thread, unroll, warp,
};

/// The threads in a block.
pub const THREADS: u32 = COLUMN_WARPS * WARP;
/// The bytes across a strip.
pub const STRIP_BYTES: u32 = WARP * 4;
/// The rows in a run.
pub const RUN_ROWS: u32 = ROWS as u32;

/// A launch is sound if:
///
/// - The source and the sums are views of the launch that share no byte, and are not empty. The sums
///   have 4 bytes for each element of every `spacing`th row of the source.
/// - The grid is `tiling`'s, whose tiles are `STRIP_BYTES` across and `strip_runs` runs down.
/// - A block has `THREADS` threads and its `Storage`, and `reach` is less than `height`.
/// - `spacing` is 1 for floats, and else 4, 8, 16 or 32.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The input.
    pub source: Source,
    /// Where the sums go.
    pub sums: Images,
    /// The strips.
    pub tiling: Tiling,
    /// The height of the box.
    pub height: u32,
    /// The rows above an output pixel that it covers.
    pub reach: u32,
    /// The runs of output in a strip.
    pub strip_runs: u32,
    /// The rows of the image from one row of sums to the next.
    pub spacing: u32,
    /// A power of two that multiplies each float.
    pub weight: f32,
}

/// The words that hold a lane's sums of one run, for elements of this size.
#[inline(always)]
pub const fn run_words(element_bytes: usize) -> u32 {
    if element_bytes == 4 { 1 } else { 2 }
}

shared_layout! {
    /// A block's shared memory.
    pub struct Storage(strip_runs: u32, height: u32, element_bytes: usize) {
        totals: [u32; (strip_runs + height / RUN_ROWS) * WARP * run_words(element_bytes)],
        heads: [u32; strip_runs * WARP * run_words(element_bytes)],
    }
}

#[inline(always)]
pub(crate) unsafe fn sum_columns<E: Pixel>(params: &Params) {
    let Some(index) = params.tiling.locate() else { return };
    let strip = Strip::<E>::new(params, index);
    strip.sum_runs();
    thread::sync_threads();
    for group in 0..hint::pin(Strip::<E>::COLUMNS / WARP) {
        hint::keep_rolled();
        if strip.left + i64::from(group * WARP) < strip.row_elements {
            strip.sum_windows(group * WARP + warp::lane());
        }
    }
}

/// A block's strip.
struct Strip<'a, E> {
    params: &'a Params,
    image: Global<u8>,
    sums: Global<u8>,
    storage: Storage,
    /// The row and the element at which its output starts.
    top: i64,
    left: i64,
    row_elements: i64,
    /// Its rows of output.
    rows: u32,
    pixel: PhantomData<E>,
}

impl<'a, E: Pixel> Strip<'a, E> {
    const SIZE: u32 = size_of::<E>() as u32;
    const COLUMNS: u32 = STRIP_BYTES / Self::SIZE;

    #[inline(always)]
    unsafe fn new(params: &'a Params, index: TileIndex) -> Self {
        let Params { ref source, height, strip_runs, .. } = *params;
        let top = index.down as i64 * i64::from(strip_runs * RUN_ROWS);
        Self {
            params,
            image: source.images.image(index.image),
            sums: params.sums.image(index.image),
            storage: Storage::new(strip_runs, height, size_of::<E>()),
            top,
            left: index.across as i64 * i64::from(Self::COLUMNS),
            row_elements: source.width * i64::from(source.pixel_bytes / Self::SIZE),
            rows: (source.height - top).min((strip_runs * RUN_ROWS).into()) as u32,
            pixel: PhantomData,
        }
    }

    /// A run of rows, from the first in the window of the strip's output `row`.
    #[inline(always)]
    fn rows_from(&self, row: u32) -> Rows<'a> {
        let top = self.top + i64::from(row as i32 - self.params.reach as i32);
        Rows { source: &self.params.source, image: self.image, top }
    }

    /// Where one of its columns lies in a row. One past the edge repeats the last.
    #[inline(always)]
    fn element(&self, column: u32) -> i64 {
        (self.left + i64::from(column)).min(self.row_elements - 1)
    }

    /// The constant border above and below a column.
    #[inline(always)]
    fn constant(&self, column: u32) -> E {
        let source = &self.params.source;
        let channel = pixel_and_byte(self.element(column), source.pixel_bytes / Self::SIZE).1;
        source.constant_at(channel * Self::SIZE)
    }

    /// 1. Totals and heads. Each head is filed under the run whose windows need it.
    #[inline(always)]
    unsafe fn sum_runs(&self) {
        let Params { ref source, height, weight, .. } = *self.params;
        let (per_word, words) = (4 / Self::SIZE, run_words(size_of::<E>()));
        let first = warp::lane() * per_word;
        let mut constant = 0;
        unroll!(4, |i| if (i as u32) < per_word {
            constant |=
                (self.constant(first + i as u32).bits() as u32) << (i as u32 * 8 * Self::SIZE);
        });
        let is_aligned =
            (self.image.address() as u32 | source.images.row_stride as u32).is_multiple_of(4);

        let (whole_runs, mut run) = (height / RUN_ROWS, warp_index());
        while run < self.rows.div_ceil(RUN_ROWS) + whole_runs {
            hint::keep_rolled();
            let rows = self.rows_from(run * RUN_ROWS);
            let mut loaded = [0; ROWS];
            if per_word == 1 || is_aligned {
                loaded =
                    rows.load(Some(self.element(first) >> per_word.ilog2()), || constant, identity);
            } else {
                for nth in 0..hint::pin(per_word) {
                    hint::keep_rolled();
                    let shift = nth * 8 * Self::SIZE;
                    let constant = E::with_bits((constant >> shift).into());
                    let bits = rows.load(
                        Some(self.element(first + nth)),
                        || constant,
                        |pixel| pixel.bits() as u32,
                    );
                    unroll!(ROWS, |i| loaded[i] |= bits[i] << shift);
                }
            }
            unroll!(2, |nth| if (nth as u32) < words {
                let mut parts = [E::Part::default(); ROWS];
                unroll!(ROWS, |i| parts[i] = E::unpack(loaded[i], nth).weighted(weight));
                let [total, head] = window::total_and_head(&parts, height % RUN_ROWS);
                let place = |run: u32| (run * WARP + warp::lane()) * words + nth as u32;
                self.storage.totals().add(place(run)).cast().store(total);
                if run >= whole_runs {
                    self.storage.heads().add(place(run - whole_runs)).cast().store(head);
                }
            });
            run += COLUMN_WARPS;
        }
    }

    /// 2. The windows of this lane's column.
    #[inline(always)]
    unsafe fn sum_windows(&self, column: u32) {
        let height = self.params.height;
        let of_run = |sums: Shared<u32>, run: u32| -> E::Part {
            sums.cast::<E::Short>().add(run * Self::COLUMNS + column).load().into()
        };

        let (whole_runs, mut run) = (height / RUN_ROWS, warp_index());
        while run * RUN_ROWS < self.rows {
            hint::keep_rolled();
            let (first, mut middle) = (run * RUN_ROWS, of_run(self.storage.heads(), run));
            let only_first = self.spacing() == RUN_ROWS;
            for whole in run + u32::from(!only_first)..run + whole_runs {
                middle = middle.plus(of_run(self.storage.totals(), whole));
            }
            let mut sums = [E::Part::default(); ROWS];
            if only_first {
                sums[0] = middle;
            } else {
                // The first run, or the whole of windows that are shorter than one.
                for row in first..first + if whole_runs > 0 { 1 } else { height } {
                    hint::keep_rolled();
                    let pixels = self.load(row, column);
                    unroll!(ROWS, |i| sums[i] = sums[i].plus(pixels[i]));
                }
                if whole_runs > 0 {
                    let entering = self.load(first + height, column);
                    let ends = window::ends(sums, |i| entering[i]);
                    unroll!(ROWS, |i| sums[i] = ends[i].plus(middle));
                }
            }
            if self.left + i64::from(column) < self.row_elements {
                self.store(first, column, &sums);
            }
            run += COLUMN_WARPS;
        }
    }

    #[inline(always)]
    fn spacing(&self) -> u32 {
        if const { E::ELEMENT.is_float() } { 1 } else { self.params.spacing }
    }

    /// A run of a column's pixels, as for [`rows_from`](Self::rows_from).
    #[inline(always)]
    unsafe fn load(&self, row: u32, column: u32) -> [E::Part; ROWS] {
        let constant = self.constant(column);
        let mut parts = self.rows_from(row).load(Some(self.element(column)), || constant, E::part);
        unroll!(ROWS, |i| parts[i] = parts[i].weighted(self.params.weight));
        parts
    }

    /// Stores those of a column's sums that are wanted, of the run from row `first`.
    #[inline(always)]
    unsafe fn store(&self, first: u32, column: u32, sums: &[E::Part; ROWS]) {
        let (spacing, stride) = (self.spacing(), self.params.sums.row_stride);
        let row = (self.top + i64::from(first)) >> spacing.trailing_zeros();
        let mut to = self.sums.offset(row * stride).cast::<E::Part>().offset(self.element(column));
        let least_spacing = if const { E::ELEMENT.is_float() } { 1 } else { 4 };
        unroll!(ROWS, |i| if i.is_multiple_of(least_spacing) && i as u32 & (spacing - 1) == 0 {
            if (i as u32) < self.rows - first {
                to.store(sums[i]);
            }
            to = to.byte_offset(stride);
        });
    }
}
