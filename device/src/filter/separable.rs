//! Rows, then columns, in one launch.
//!
//! A block walks down a *strip* of the image, 128 elements wide, a tile of 32 input rows at a time.
//! Each warp owns 32 elements across. Between the two passes its sums are transposed through its own
//! part of shared memory, so no row sum is computed twice within a strip.
//!
//! ```text
//!  input tile, of the block               row sums, of one warp
//!          warp 0   warp 1  ..            lane 0 1 .. 31
//!         +--------+--------+-  -+----+       +-|-|----|-+
//!  lane 0 | -----> |        |    |    |       | | |    | |  height - 1 rows kept from earlier tiles
//!  lane 1 | -----> |        |    |halo|       +-|-|----|-+
//!    ..   |        |        |    |    |  ==>  | | |    | |  32 new rows, and afterwards the
//! lane 31 | -----> |        |    |    |       | v v    v |  staging memory for the results
//!         +--------+--------+-  -+----+       +----------+
//!          row pass: a lane is a row           column pass: a lane is a column
//! ```
//!
//! The loop is software-pipelined: each tile loads while the one before it has its column pass.
//!
//! ```text
//!  turn 0             load 0
//!  turn 1   rows 0    load 1, columns 0, store 0
//!  turn 2   rows 1    load 2, columns 1, store 1
//! ```
//!
//! Row taps too long for the halo are taken in panels, with the tile loaded again for each. The table
//! holds the column taps, padded to a multiple of four, and then the row taps likewise.

use super::{
    params::{Params, warp_index},
    policy::{
        SEPARABLE_PANEL_BYTES, SEPARABLE_PANEL_TAPS, THREAD_SUMS, THREADS, TILE_ROWS,
        UNROLLED_TAPS, WARPS,
    },
    slide::{self, Sums},
    taps::{load_taps, tap_slots},
    widen::{PACK, Packed},
};
use core::marker::PhantomData;
use selvedge_kernel::{
    Global, Shared, WARP,
    block::tile::{InputTile, OutputSquare, Source, Tile, TileIndex},
    hint, shared, shared_layout, thread, unroll, warp,
};

/// For an input of `CHANNELS` interleaved channels, which is how far apart its row taps fall.
#[inline(always)]
pub(super) unsafe fn filter<E: Packed, const CHANNELS: usize>(params: &Params) {
    let Some(index) = params.tiling.locate() else { return };
    let strip = Strip::<E, CHANNELS>::new(params, index);
    let [height, width] = params.size;
    load_taps(strip.storage.column_taps(), params.taps, height);

    // The input rows that have been through the row pass, and the first row tap of the next panel.
    let (mut rows_done, mut first_tap) = (0, 0);
    let mut row_sums = [0.0; THREAD_SUMS];
    // Turn 0 has no tile, and only starts a load. One before the loop would be a second copy of the
    // loader, which takes the PTX past its limit and spills registers.
    let mut loading: Option<Shared<E>> = None;
    loop {
        if let Some(input_row) = loading {
            // 1. Wait for the tile.
            shared::wait_copies::<0>();
            thread::sync_threads();

            // 2. Row pass, for one panel of the taps.
            strip.row_pass(&mut row_sums, input_row, first_tap);
            first_tap += params.columns_from(first_tap);
            if first_tap == width {
                strip.transpose(&row_sums);
                (rows_done, first_tap) = (rows_done + TILE_ROWS, 0);
            }
            thread::sync_threads();
        }

        // The tile is free again, so the next one can load.
        loading = Some(strip.start_load(rows_done, first_tap));
        if first_tap != 0 {
            // These rows have another panel to go through.
            continue;
        }

        // 3. Column pass and 4. store, once there are rows enough for an output.
        if strip.warp_has_work & (rows_done >= height) {
            let sums = strip.column_pass();
            strip.keep_halo_rows();
            strip.store(rows_done, sums);
        } else {
            strip.keep_halo_rows();
        }
        if rows_done >= strip.input_rows {
            return;
        }
        row_sums = [0.0; THREAD_SUMS];
    }
}

/// The most row taps in a panel: all of them, or a multiple of those that are unrolled.
pub fn panel_columns(width: u32, pixel_bytes: u32) -> u32 {
    let most = (SEPARABLE_PANEL_BYTES / pixel_bytes).min(SEPARABLE_PANEL_TAPS);
    width.min(most - most % UNROLLED_TAPS as u32)
}

/// The bytes from one row of the input tile to the next, with room to align the tile and for what the
/// row pass reads ahead. An odd multiple of 16 spreads the lanes' rows over the banks.
pub fn pitch(element_bytes: u32, channels: u32, panel_columns: u32) -> u32 {
    let elements = (THREADS + (panel_columns - 1) * channels).next_multiple_of(PACK as u32);
    (elements * element_bytes + 16).next_multiple_of(16) | 16
}

/// The bytes from one row of row sums to the next: an odd multiple of 16, for the same reason.
const SUMS_PITCH: u32 = (WARP + 4) * 4;

/// The bytes of a warp's row sums, for column taps of this height.
#[inline(always)]
const fn warp_sums_bytes(height: u32) -> u32 {
    (TILE_ROWS - 1 + height) * SUMS_PITCH
}

shared_layout! {
    /// A block's shared memory, for column taps of `height`.
    pub struct Storage(height: u32, panel_columns: u32, pitch: u32) {
        input: [u8; TILE_ROWS * pitch],
        row_sums: [u8; WARPS * warp_sums_bytes(height)],
        column_taps: [f32; tap_slots(height)],
        row_taps: [f32; tap_slots(panel_columns)],
    }
}

/// A block's strip, as one thread sees it.
struct Strip<'a, E, const CHANNELS: usize> {
    params: &'a Params,
    index: TileIndex,
    image: Global<u8>,
    /// The row and the element at which its output starts.
    top: i64,
    left: i64,
    /// How many of its elements across lie in the output.
    width: u32,
    /// Its rows of output, and those of the halo.
    input_rows: u32,
    warp: u32,
    lane: u32,
    warp_has_work: bool,
    storage: Storage,
    /// The warp's row sums, and the first new row of them.
    row_sums: Shared<u8>,
    new_row_sums: Shared<u8>,
    element: PhantomData<E>,
}

impl<'a, E: Packed, const CHANNELS: usize> Strip<'a, E, CHANNELS> {
    const PIXEL_BYTES: u32 = (size_of::<E>() * CHANNELS) as u32;

    #[inline(always)]
    unsafe fn new(params: &'a Params, index: TileIndex) -> Self {
        let Params { size: [height, _], strip_rows, .. } = *params;
        let image = params.source.images.image(index.image);
        let (warp, lane) = (warp_index(), thread::index() % WARP);
        let storage = Storage::new(height, params.panel_columns, params.pitch);
        let row_sums = storage.row_sums().add(warp * warp_sums_bytes(height));
        let top = index.down as i64 * i64::from(strip_rows);
        let left = index.across as i64 * i64::from(THREADS);
        let width = params.tile_width(left);
        Self {
            params,
            index,
            image,
            top,
            left,
            width,
            input_rows: (params.source.height - top).min(strip_rows.into()) as u32 + height - 1,
            warp,
            lane,
            warp_has_work: warp * WARP < width,
            storage,
            row_sums,
            new_row_sums: row_sums.add((height - 1) * SUMS_PITCH),
            element: PhantomData,
        }
    }

    /// Starts to load the tile from input `row` under the panel from `first_tap`, unless the strip has
    /// ended. Returns where this lane's part of its row will start.
    #[inline(always)]
    unsafe fn start_load(&self, row: u32, first_tap: u32) -> Shared<E> {
        let Params { size: [height, width], reach, .. } = *self.params;
        if row >= self.input_rows {
            return self.storage.input().cast();
        }
        let columns = self.params.columns_from(first_tap);
        // A single panel's taps stay from tile to tile.
        if row == 0 || width > self.params.panel_columns {
            let table = self.params.taps.add((height.next_multiple_of(4) + first_tap).into());
            load_taps(self.storage.row_taps(), table, columns);
        }
        let halo_left = self.left * size_of::<E>() as i64 - i64::from(reach[1] * Self::PIXEL_BYTES);
        let tile = Tile {
            shared: self.storage.input(),
            pitch: self.params.pitch,
            rows: (self.input_rows - row).min(TILE_ROWS),
            top: self.top + i64::from(row as i32 - reach[0] as i32),
            left: halo_left + i64::from(first_tap * Self::PIXEL_BYTES),
        };
        // As a constant, the pixel's size simplifies the border's arithmetic.
        let source = &Source { pixel_bytes: Self::PIXEL_BYTES, ..self.params.source };
        let (input, halo) =
            (InputTile { source, image: self.image, tile }, (columns - 1) * Self::PIXEL_BYTES);
        let own_row =
            input.load_for_rows::<E, THREADS, TILE_ROWS>(self.width, halo, hint::pin(self.lane));
        own_row.add(hint::pin(self.warp) * WARP)
    }

    /// Adds the panel from `first_tap` to the sums of this lane's row.
    #[inline(always)]
    unsafe fn row_pass(&self, sums: &mut Sums, input_row: Shared<E>, first_tap: u32) {
        if self.warp_has_work {
            let (taps, count) = (self.storage.row_taps(), self.params.columns_from(first_tap));
            slide::along_row::<E, CHANNELS>(sums, input_row, self.params.input, taps, count);
        }
    }

    /// Writes this lane's row of sums where the column pass reads it.
    #[inline(always)]
    unsafe fn transpose(&self, sums: &Sums) {
        let to = self.new_row_sums.add(hint::pin(self.lane) * SUMS_PITCH).cast::<[f32; 4]>();
        unroll!(THREAD_SUMS / 4, |i| {
            to.add(i as u32).store([
                sums[4 * i],
                sums[4 * i + 1],
                sums[4 * i + 2],
                sums[4 * i + 3],
            ]);
        });
    }

    /// The sums of this lane's column.
    #[inline(always)]
    unsafe fn column_pass(&self) -> Sums {
        let (column, height) = (self.row_sums.cast::<f32>().add(self.lane), self.params.size[0]);
        let mut sums = [0.0; THREAD_SUMS];
        slide::down_column(&mut sums, column, SUMS_PITCH, self.storage.column_taps(), height);
        sums
    }

    /// Moves the last `height - 1` rows of sums to the top, where the next column pass needs them.
    /// Eight lanes take a row. A lane moves rows that are a multiple of four apart, so it overwrites
    /// only what it has itself read.
    #[inline(always)]
    unsafe fn keep_halo_rows(&self) {
        let lane = hint::pin(self.lane);
        let mut to = self.row_sums.add(lane / 8 * SUMS_PITCH + lane % 8 * 16);
        warp::sync();
        while to.address() < self.new_row_sums.address() {
            hint::keep_rolled();
            to.cast::<[f32; 4]>().store(to.add(TILE_ROWS * SUMS_PITCH).cast().load());
            to = to.add(4 * SUMS_PITCH);
        }
        warp::sync();
    }

    /// Stores the outputs whose windows end in the last tile of `rows_done` input rows.
    #[inline(always)]
    unsafe fn store(&self, rows_done: u32, sums: Sums) {
        let Params { epilogue, size: [height, _], .. } = self.params;
        // At first this lies above the strip.
        let first_row = rows_done as i32 - (TILE_ROWS + height - 1) as i32;
        let square = OutputSquare {
            image: epilogue.target.images.image(self.index.image),
            top: self.top + i64::from(first_row),
            skipped_rows: (-first_row).max(0) as u32,
            left: self.left + i64::from(hint::pin(self.warp) * WARP),
            staging: self.new_row_sums,
        };
        epilogue.store(size_of::<E>(), &square, sums);
    }
}
