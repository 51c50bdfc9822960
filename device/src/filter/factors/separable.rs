//! Rows, then columns, in one launch.
//!
//! A block walks down a *strip* of the image, an element wide for each thread, 32 input rows at a time.
//! The row pass (`planes.rs`) leaves each thread a column of row sums, so none is computed twice within
//! a strip.
//!
//! ```text
//!              height - 1 rows kept    32 new rows, and afterwards the
//!              from earlier tiles      staging memory for the results
//!            +-----------------------+---------------------------------+
//!  thread 0  | ----------------------------->  column pass             |
//!  thread 1  | ----------------------------->                          |
//!     ..     +-----------------------+---------------------------------+
//! ```
//!
//! Each tile loads while the one before it has its column pass.

use super::{
    super::{
        policy::{THREAD_SUMS, TILE_ROWS},
        slide::{self, Sums},
        widen::Input,
    },
    params::{SEPARABLE_TAPS, SeparableParams as Params},
    planes::{Planes, line_pitch, tile_len},
};
use selvedge_kernel::{
    Shared, WARP,
    block::tile::{OutputSquare, TileIndex},
    hint, shared, shared_layout, thread, warp,
};

#[inline(always)]
pub(crate) unsafe fn filter<E: Input>(params: &Params) {
    let Some(index) = params.tiling.locate() else { return };
    let strip = Strip::<E>::new(params, index);
    let [height, width] = params.size;

    // The passes take turns, from a column pass with nothing to sum. So the kernel has one copy of
    // the loader and one of the taps' loop, where two would take its PTX past the limit.
    for turn in 0u32.. {
        // All ones in a row pass. What a mask chooses stays in uniform registers, and the taps with it.
        let mask = hint::pin((hint::pin(turn) & 1).wrapping_neg());
        let (along_rows, rows_done) = (mask != 0, turn / 2 * TILE_ROWS);

        // 1. Before a row pass, wait for its tile. After it the tile is free, so the next can load.
        if along_rows {
            shared::wait_copies::<0>();
            thread::sync_threads();
        } else if rows_done < strip.input_rows {
            strip.start_load(rows_done);
        }

        // 2. Sum. The column pass needs rows enough for an output.
        let (line, has_work) = if along_rows {
            (strip.planes.line(), strip.planes.warp_has_pixels())
        } else {
            (strip.column(), strip.warp_has_columns() & (rows_done >= height))
        };
        let (skew, count) = (strip.planes.skew & mask, width & mask | height & !mask);
        let first_tap = (height & mask).wrapping_sub(skew);
        if has_work {
            let sums = slide::along_line(
                line,
                skew..skew + count,
                #[inline(always)]
                |first, offset| params.tap(first_tap.wrapping_add(first), offset),
            );
            // 3. Hand the row sums on, or store the results.
            if hint::pin(mask) != 0 {
                strip.planes.transpose(
                    &sums,
                    strip.storage.row_sums().add(height - 1),
                    strip.pitch,
                );
            } else {
                strip.keep_halo_rows();
                strip.store(rows_done, sums);
            }
        } else if !along_rows & (rows_done > 0) {
            strip.keep_halo_rows();
        }

        if along_rows {
            thread::sync_threads();
        } else if rows_done >= strip.input_rows {
            return;
        }
    }
}

/// The rows that are kept from one tile to the next, in whole vectors.
#[inline(always)]
const fn halo_rows(height: u32) -> u32 {
    (height - 1).next_multiple_of(4)
}

/// The floats from one thread's row sums to the next's.
#[inline(always)]
const fn sums_pitch(height: u32) -> u32 {
    line_pitch(halo_rows(height) + THREAD_SUMS as u32)
}

shared_layout! {
    /// A block's shared memory, for column taps of `height`.
    pub struct Storage(height: u32, threads: u32, channels: u32, pitch: u32) {
        input: [f32; tile_len(channels, pitch)],
        row_sums: [f32; threads * sums_pitch(height)],
    }
}

/// A block's strip, as one thread sees it.
struct Strip<'a, E> {
    params: &'a Params,
    index: TileIndex,
    planes: Planes<'a, E, SEPARABLE_TAPS>,
    /// The row at which its output starts.
    top: i64,
    /// Its rows of output, and those of the halo.
    input_rows: u32,
    storage: Storage,
    /// Of the row sums.
    pitch: u32,
}

impl<'a, E: Input> Strip<'a, E> {
    #[inline(always)]
    unsafe fn new(params: &'a Params, index: TileIndex) -> Self {
        let Params { size, strip_rows, pitch, .. } = *params;
        let storage = Storage::new(size[0], thread::block_size(), params.channels::<E>(), pitch);
        let top = index.down as i64 * i64::from(strip_rows);
        Self {
            params,
            index,
            planes: Planes::new(params, index, storage.input()),
            top,
            input_rows: (params.source.height - top).min(strip_rows.into()) as u32 + size[0] - 1,
            storage,
            pitch: sums_pitch(size[0]),
        }
    }

    /// Starts to load the tile from input `row` of the strip.
    #[inline(always)]
    unsafe fn start_load(&self, row: u32) {
        let Params { size, reach, .. } = *self.params;
        self.planes.start_load(self.top + i64::from(row as i32 - reach[0]), 0, size[1]);
    }

    #[inline(always)]
    fn warp_has_columns(&self) -> bool {
        self.planes.warp * WARP < self.planes.width
    }

    /// This thread's row sums.
    #[inline(always)]
    fn column(&self) -> Shared<f32> {
        self.storage.row_sums().add(thread::index() * self.pitch)
    }

    /// Moves the last `height - 1` row sums to the start, where the next column pass needs them.
    #[inline(always)]
    unsafe fn keep_halo_rows(&self) {
        let column = self.column().cast::<[f32; 4]>();
        for vector in 0..halo_rows(self.params.size[0]) / 4 {
            column.add(vector).store(column.add(vector + TILE_ROWS / 4).load());
        }
    }

    /// Stores the outputs whose windows end in the last tile of `rows_done` input rows.
    #[inline(always)]
    unsafe fn store(&self, rows_done: u32, sums: Sums) {
        let Params { epilogue, size: [height, _], .. } = self.params;
        // At first this lies above the strip.
        let first_row = rows_done as i32 - (TILE_ROWS + height - 1) as i32;
        let (warp_left, pitch) = (hint::pin(self.planes.warp) * WARP, hint::pin(self.pitch));
        let square = OutputSquare {
            image: epilogue.target.images.image(self.index.image),
            top: self.top + i64::from(first_row),
            skipped_rows: (-first_row).max(0) as u32,
            left: self.planes.left + i64::from(warp_left),
            staging: self.storage.row_sums().add(warp_left * pitch + halo_rows(*height)).cast(),
            staging_pitch: pitch * 4,
        };
        warp::sync();
        epilogue.store(size_of::<E>(), &square, sums);
    }
}
