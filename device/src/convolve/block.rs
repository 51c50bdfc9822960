//! A block's tile, and its way in and out of shared memory. All but the column pass share it.
//!
//! ```text
//!   output tile: 64 rows of 256             shared memory
//!   +-------------+-------------+           +--------------------------------+
//!   | warp 0, 1st | warp 0, 2nd |  8 rows   | staging: 8 output rows a warp  |
//!   | warp 1      | warp 1      |           +--------------------------------+
//!   | warp 2      | warp 2      |           | input: the tile and its halo,  |
//!   | warp 3      | warp 3      |           | `pitch` bytes a row, with      |
//!   | warp 0, 3rd | warp 0, 4th |           | borders filled in and every    |
//!   | ..          | ..          |           | row aligned                    |
//!   +-------------+-------------+           +--------------------------------+
//!    <--- 128 --->
//! ```
//!
//! Each cell is a *warp tile*: the outputs whose sums a warp holds at one time. With 64-bit sums a
//! tile is 32 rows of 128, so that each warp has just one. A block does one tile and ends.

use super::{
    params::{Panel, Params},
    policy::{MIN_TILE_ROWS, THREADS, WARP_TILE_ROWS},
    product::{Sums, WARP_TILE_WIDTH, input_offset, output_offset},
};
use selvedge_kernel::{
    Number, Shared, WARP,
    block::tile::{InputTile, OutputTile, Source, Tile, TileIndex},
    math,
    mma::FragmentC,
    shared, shared_layout, thread, unroll, warp,
};

shared_layout! {
    /// A block's shared memory, for output rows of `output_row_bytes`.
    pub struct Storage(output_row_bytes: u32, input_rows: u32, pitch: u32) {
        staging: [u8; MIN_TILE_ROWS * output_row_bytes],
        input: [u8; input_rows * pitch],
    }
}

/// An element type of the output.
pub(super) trait Output: Number {
    const SIGNED: bool;
    /// Saturates two neighbours, and stores them.
    unsafe fn store_two(to: Shared<Self>, first: i32, second: i32);
}

impl Output for u8 {
    const SIGNED: bool = false;

    #[inline(always)]
    unsafe fn store_two(to: Shared<Self>, first: i32, second: i32) {
        to.cast().store(math::pack_u8(first, second, 0) as u16);
    }
}

impl Output for i16 {
    const SIGNED: bool = true;

    #[inline(always)]
    unsafe fn store_two(to: Shared<Self>, first: i32, second: i32) {
        to.cast().store(math::pack_i16(first, second));
    }
}

/// A block's output tile, `ACROSS` warp tiles wide, as one thread sees it.
pub(super) struct Block<'a, O, const ACROSS: u32> {
    params: &'a Params,
    image: [u64; 2],
    top: i64,
    left: i64,
    /// How much of the tile lies in the image.
    pub rows: u32,
    width: u32,
    warp: u32,
    lane: u32,
    /// The warp's own part of the staging memory.
    staging: Shared<O>,
    input: Shared<u8>,
}

impl<'a, O: Output, const ACROSS: u32> Block<'a, O, ACROSS> {
    const WIDTH: u32 = ACROSS * WARP_TILE_WIDTH;
    const ROW_BYTES: u32 = Self::WIDTH * size_of::<O>() as u32;

    #[inline(always)]
    pub unsafe fn new(params: &'a Params, tile: TileIndex) -> Self {
        let top = tile.down as i64 * i64::from(params.tile_rows);
        let left = tile.across as i64 * i64::from(Self::WIDTH);
        let source = &params.source;
        let storage = Storage::new(Self::ROW_BYTES, params.input_rows, params.pitch);
        // The shuffle shows the assembler that a warp's lanes agree on their warp, and keeps it from
        // working out the address of shared memory afresh in every loop. One shuffle carries both,
        // since the address is a multiple of 16.
        let packed = warp::shuffle(storage.staging().address() + thread::index() / WARP, 0);
        let (staging, warp) = (Shared::<u8>::at(packed & !15), packed & 15);
        Self {
            params,
            image: tile.image,
            top,
            left,
            rows: (source.height - top).min(params.tile_rows.into()) as u32,
            width: (source.width * i64::from(source.pixel_bytes) - left).min(Self::WIDTH.into())
                as u32,
            warp,
            lane: thread::index() % WARP,
            staging: staging.add(warp * WARP_TILE_ROWS as u32 * Self::ROW_BYTES).cast(),
            input: staging.add(storage.input().address() - storage.staging().address()),
        }
    }

    /// Starts to load the input under a panel. What else the tile holds meets only zero taps, or
    /// outputs that are not written.
    #[inline(always)]
    pub unsafe fn start_load(&self, panel: &Panel) {
        self.start_load_from(&self.params.source, panel);
    }

    /// The same, from other images of that shape.
    #[inline(always)]
    pub unsafe fn start_load_from(&self, source: &Source, panel: &Panel) {
        let tile = Tile {
            shared: self.input,
            pitch: self.params.pitch,
            rows: self.rows + panel.halo_rows,
            top: self.top + i64::from(panel.top),
            left: self.left + i64::from(panel.left),
        };
        let needed = panel.taps[0]..panel.taps[1] + self.width;
        InputTile { source, image: source.images.image(self.image), tile }
            .load::<u8, THREADS>(needed);
    }

    #[inline(always)]
    pub unsafe fn finish_load(&self) {
        shared::wait_copies::<0>();
        thread::sync_threads();
    }

    /// The row of the tile at which this warp's first warp tile starts.
    #[inline(always)]
    pub fn first_row(&self) -> u32 {
        self.warp * WARP_TILE_ROWS as u32
    }

    /// This lane's first word of the input, for the warp tile at `row` and `column`.
    #[inline(always)]
    pub fn input(&self, row: u32, column: u32) -> Shared<u8> {
        self.input.add(row * self.params.pitch + column + input_offset(self.lane))
    }

    /// Has `compute` turn the [`input`](Self::input) of each of this warp's tiles into results, and
    /// writes them out.
    #[inline(always)]
    pub unsafe fn for_each_warp_tile(&self, compute: impl Fn(Shared<u8>) -> Sums<i32>) {
        let mut row = self.first_row();
        while row < self.rows {
            let mut column = 0;
            while column < self.width {
                // All rows are computed before any is staged, since no load of shared memory may
                // move up past a store to it.
                let results = compute(self.input(row, column));
                unroll!(WARP_TILE_ROWS, |r| self.stage(r, column, results[r]));
                column += WARP_TILE_WIDTH;
            }
            self.store_staged(row);
            row += MIN_TILE_ROWS;
        }
    }

    /// Writes out the quotients of the warp's only warp tile.
    #[inline(always)]
    pub unsafe fn divide_and_store(&self, totals: &Sums<i64>) {
        // The branches also keep the assembler from interleaving all the divisions, which spills.
        unroll!(WARP_TILE_ROWS, |r| if self.first_row() + (r as u32) < self.rows {
            let mut quotients = [0; 4];
            unroll!(4, |i| quotients[i] = self.params.divisor.divide_64(totals[r].0[i]));
            self.stage(r, 0, FragmentC(quotients));
        });
        self.store_staged(self.first_row());
    }

    /// Saturates a row of the warp tile at `column` into the warp's staging memory.
    #[inline(always)]
    unsafe fn stage(&self, row: usize, column: u32, FragmentC(results): FragmentC<i32>) {
        let to = self.staging.add(row as u32 * Self::WIDTH + column + output_offset(self.lane, 0));
        O::store_two(to, results[0], results[1]);
        O::store_two(to.add(output_offset(0, 2)), results[2], results[3]);
    }

    /// Writes the warp's staged rows, which start at `row` of the tile.
    #[inline(always)]
    unsafe fn store_staged(&self, row: u32) {
        let target = &self.params.target;
        let tile = Tile {
            shared: self.staging.cast(),
            pitch: Self::ROW_BYTES,
            rows: WARP_TILE_ROWS as u32,
            top: self.top + i64::from(row),
            left: self.left * size_of::<O>() as i64,
        };
        warp::sync();
        let output = OutputTile { target, image: target.images.image(self.image), tile };
        output.store(Self::ROW_BYTES, self.lane, WARP);
        warp::sync();
    }
}
