//! Every tap of a matrix. A thread sums one column of its block's tile, a column of taps at a time.
//!
//! ```text
//!  thread 0 1 2 ..                      127                shared memory
//!        +--------+--------+--------+--------+------+      +--------------+   +-----------+
//!  32    | warp 0 | warp 1 | warp 2 | warp 3 |      |      | input tile   |   | staging:  |
//!  rows  | | | |  |        |        |        | halo |      |              |   | a square  |
//!        +-v-v-v--+--------+--------+--------+      |      +--------------+   | a warp    |
//!        |                 halo                     |      | panel's taps |   +-----------+
//!        +------------------------------------------+      +--------------+
//!                                                           while summing       afterwards
//! ```
//!
//! Reading down columns makes channels, anchors and alignment mere offsets. Taps too large for the halo
//! are taken in panels, with the tile loaded again for each. Under many taps, the sums also have totals
//! in shared memory: see `carry.rs`.
//!
//! The table holds the taps by [`PANEL_SIDE`] rows at a time. Within those it holds one column after
//! another, each padded to [`column_stride`] taps.

use super::{
    params::{Params, warp_index},
    policy::{DIRECT_HALO_BYTES, PANEL_SIDE, THREAD_SUMS, THREADS, TILE_ROWS},
    slide::{self, Sums},
    taps::{load_taps, tap_slots},
    widen::Input,
};
use crate::carry::{CARRY_TAPS, TOTAL_VECTORS, Totals};
use selvedge_kernel::{
    ElementType, Global, Shared, WARP,
    block::tile::{InputTile, OutputSquare, Tile, TileIndex},
    hint, param, shared, shared_layout, thread, unroll,
};

/// Takes taps of any size, from the table.
#[inline(always)]
pub(super) unsafe fn general<E: Input>(params: &Params) {
    let Some(index) = params.tiling.locate() else { return };
    let [height, width] = params.size;
    let block = Block::<E>::new(params, index, height);
    let (taps, stride) = (block.storage.taps(), column_stride(height));

    let mut sums = [0.0; THREAD_SUMS];
    let mut totals = Totals::<THREADS>::new(block.storage.totals(), totals_len(params.size) > 0);
    let mut corner = [0, 0];
    loop {
        // 1. Load a panel's taps, and the input under them.
        let panel = block.panel(corner);
        let first_tap = (panel.top / PANEL_SIDE * width + panel.left) * stride;
        load_taps(taps, params.taps.add(first_tap.into()), panel.columns * stride);
        let input = block.load(&panel);

        // 2. Add each of its columns to the sums.
        block.for_each_column(
            &panel,
            input,
            #[inline(always)]
            |column, tap| {
                totals.make_room(&mut sums, panel.rows, CARRY_TAPS);
                slide::down_column(&mut sums, column, Block::<E>::PITCH, taps.add(tap), panel.rows);
            },
        );

        corner = [panel.top, panel.left + panel.columns];
        if corner[1] == width {
            corner = [panel.top + PANEL_SIDE, 0];
        }
        if corner[0] >= height {
            break;
        }
    }
    if totals.are_needed {
        totals.add_to(&mut sums);
        // The store takes over their memory.
        thread::sync_threads();
    }

    // 3. Store. The second of two passes reads `f32`, and writes any type.
    let narrowest = if E::ELEMENT == ElementType::F32 { size_of::<u8>() } else { size_of::<E>() };
    block.store(narrowest, sums);
}

/// The vectors that a block's totals take, for taps of this size.
#[inline(always)]
const fn totals_len([height, width]: [u32; 2]) -> u32 {
    if height * width > CARRY_TAPS { THREADS * TOTAL_VECTORS as u32 } else { 0 }
}

/// Takes one panel of `HEIGHT` rows, from the parameters. Those go to uniform registers: from a
/// thread's own, a third of the products of a 9x9 filter waited on a register bank.
#[inline(always)]
pub(super) unsafe fn unrolled<E: Input, const HEIGHT: usize>(params: &Params) {
    let Some(index) = params.tiling.locate() else { return };
    let block = Block::<E>::new(params, index, HEIGHT as u32);

    // 1. Load the input.
    let panel = block.panel([0, 0]);
    let input = block.load(&panel);

    // 2. Add each column of taps to the sums.
    let mut sums = [0.0; THREAD_SUMS];
    block.for_each_column(
        &panel,
        input,
        #[inline(always)]
        |column, tap| {
            slide::down_column_unrolled(
                &mut sums,
                param_taps::<HEIGHT>(params, tap),
                #[inline(always)]
                |row| {
                    let element = column.byte_offset((row * Block::<E>::PITCH) as i32);
                    element.load().to_f32_or_subnormal()
                },
            );
        },
    );

    // 3. Store.
    block.store(size_of::<E>(), sums);
}

#[inline(always)]
unsafe fn param_taps<const COUNT: usize>(params: &Params, first: u32) -> [f32; COUNT] {
    let mut taps = [0.0; COUNT];
    let offset = core::mem::offset_of!(Params, param_taps) as u32 + first * 4;
    unroll!(COUNT, |t| taps[t] = param::load_f32(params, offset + t as u32 * 4));
    taps
}

/// The most columns in a panel, for taps of this width. The panels come out about equal.
pub fn panel_columns(width: u32, pixel_bytes: u32) -> u32 {
    let most = (DIRECT_HALO_BYTES / pixel_bytes + 1).min(PANEL_SIDE);
    width.div_ceil(width.div_ceil(most))
}

/// The taps from one column of the table to the next.
#[inline(always)]
pub const fn column_stride(height: u32) -> u32 {
    panel_rows(height).next_multiple_of(4)
}

#[inline(always)]
const fn panel_rows(height: u32) -> u32 {
    if height < PANEL_SIDE { height } else { PANEL_SIDE }
}

/// The bytes from one row of the input tile to the next, with room to align it.
const fn pitch(element_bytes: usize) -> u32 {
    THREADS * element_bytes as u32 + DIRECT_HALO_BYTES + 16
}

shared_layout! {
    struct Summing(pitch: u32, size: [u32; 2], panel_columns: u32) {
        input: [u8; (TILE_ROWS - 1 + panel_rows(size[0])) * pitch],
        taps: [f32; tap_slots(panel_columns * column_stride(size[0]))],
        totals: [[f32; 4]; totals_len(size)],
    }
}

shared_layout! {
    struct Storing(output_bytes: u32) {
        staging: [u8; TILE_ROWS * THREADS * output_bytes],
    }
}

/// The shared memory of a block, which its two layouts use in turn.
pub fn shared_bytes([input, output]: [ElementType; 2], size: [u32; 2], panel_columns: u32) -> u32 {
    let summing = Summing::new(pitch(input.size()), size, panel_columns);
    summing.bytes().max(Storing::new(output.size() as u32).bytes())
}

/// A rectangle of the taps.
struct Panel {
    top: u32,
    left: u32,
    rows: u32,
    columns: u32,
}

/// A block's output tile, as one thread sees it.
struct Block<'a, E> {
    params: &'a Params,
    index: TileIndex,
    image: Global<u8>,
    /// The row and the element at which the tile starts.
    top: i64,
    left: i64,
    /// How many of its elements across lie in the output.
    width: u32,
    /// The first of them that is this warp's.
    warp_left: u32,
    /// The height of the taps.
    height: u32,
    storage: Summing,
    element: core::marker::PhantomData<E>,
}

impl<'a, E: Input> Block<'a, E> {
    const PITCH: u32 = pitch(size_of::<E>());

    #[inline(always)]
    unsafe fn new(params: &'a Params, index: TileIndex, height: u32) -> Self {
        let top = index.down as i64 * i64::from(TILE_ROWS);
        let left = index.across as i64 * i64::from(THREADS);
        Self {
            params,
            index,
            image: params.source.images.image(index.image),
            top,
            left,
            storage: Summing::new(Self::PITCH, [height, params.size[1]], params.panel_columns),
            width: params.tile_width(left),
            warp_left: warp_index() * WARP,
            height,
            element: core::marker::PhantomData,
        }
    }

    /// The panel that starts at this row and column of the taps.
    #[inline(always)]
    fn panel(&self, [top, left]: [u32; 2]) -> Panel {
        let (rows, columns) = (panel_rows(self.height - top), self.params.columns_from(left));
        Panel { top, left, rows, columns }
    }

    /// Loads the input under a panel, and waits for it. Returns the top of this thread's column.
    #[inline(always)]
    unsafe fn load(&self, panel: &Panel) -> Shared<E> {
        let Params { source, reach, .. } = self.params;
        let shift = (panel.left as i32 - reach[1] as i32) * source.pixel_bytes as i32;
        let tile = Tile {
            shared: self.storage.input(),
            pitch: Self::PITCH,
            rows: TILE_ROWS - 1 + panel.rows,
            top: self.top + i64::from(panel.top as i32 - reach[0] as i32),
            left: self.left * size_of::<E>() as i64 + i64::from(shift),
        };
        let halo = (panel.columns - 1) * source.pixel_bytes;
        let input = InputTile { source, image: self.image, tile };
        let corner = input.load_for_columns::<E, THREADS, TILE_ROWS>(self.width, halo);
        let column = corner.add(thread::index());
        shared::wait_copies::<0>();
        thread::sync_threads();
        column
    }

    /// Calls `add` for each column of a panel, with the input under it and the number of its first
    /// tap. Then it waits until no warp needs the tile.
    #[inline(always)]
    unsafe fn for_each_column(
        &self,
        panel: &Panel,
        mut column: Shared<E>,
        mut add: impl FnMut(Shared<E>, u32),
    ) {
        let (stride, pixel_bytes) = (column_stride(self.height), self.params.source.pixel_bytes);
        // A warp beyond the edge of the image leaves after one column.
        let end = if self.warp_left < self.width { panel.columns * stride } else { 0 };
        let mut tap = 0;
        loop {
            hint::keep_rolled();
            add(column, tap);
            (column, tap) = (column.byte_offset(pixel_bytes as i32), tap + stride);
            if tap >= end {
                break;
            }
        }
        thread::sync_threads();
    }

    /// `narrowest` is as for `Epilogue::store`.
    #[inline(always)]
    unsafe fn store(&self, narrowest: usize, sums: Sums) {
        let epilogue = &self.params.epilogue;
        let size = epilogue.output.size() as u32;
        let square = OutputSquare {
            image: epilogue.target.images.image(self.index.image),
            top: self.top,
            skipped_rows: 0,
            left: self.left + i64::from(self.warp_left),
            staging: Storing::new(size).staging().add(self.warp_left * TILE_ROWS * size),
            staging_pitch: WARP * size,
        };
        epilogue.store(narrowest, &square, sums);
    }
}
