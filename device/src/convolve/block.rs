//! A block's work: load a tile, let each warp sum its patches, divide, and write them out.
//!
//! Everything here is unsafe on one condition: the parameters are those that the host's planner
//! makes, with the shared memory that it asks for.

use super::{PATCH_ROWS, PATCH_WIDTH, PATCHES_ACROSS, Params, Stage, Sums, THREADS, WARPS};
use crate::{
    arch::{Global, Shared, math, shared, thread, warp},
    image::{self, Tile, TileIndex},
    unroll,
};

/// A way to apply a stage's taps. `window` is this lane's first word of the patch's input.
pub(super) trait Taps {
    unsafe fn sum(params: &Params, stage: &Stage, window: Shared<u8>) -> Sums<i32>;
    unsafe fn add_long(params: &Params, stage: &Stage, window: Shared<u8>, totals: &mut Sums<i64>);
}

pub(super) trait Output: Sized {
    const SIGNED: bool;
    /// Saturates two neighbours, and stores them.
    unsafe fn store_pair(to: Shared<Self>, first: i32, second: i32);
}

impl Output for u8 {
    const SIGNED: bool = false;

    #[inline(always)]
    unsafe fn store_pair(to: Shared<Self>, first: i32, second: i32) {
        to.cast().store(math::pack_u8(first, second, 0) as u16);
    }
}

impl Output for i16 {
    const SIGNED: bool = true;

    #[inline(always)]
    unsafe fn store_pair(to: Shared<Self>, first: i32, second: i32) {
        to.cast().store(math::pack_i16(first, second));
    }
}

/// With 32-bit sums and one stage.
#[inline(always)]
pub(super) unsafe fn convolve<T: Taps, O: Output>(params: &Params) {
    let Some(tile) = params.tiling.locate() else { return };
    let block = Block::<O, PATCHES_ACROSS>::new(params, tile);
    block.start_loading(&params.first_stage);
    block.finish_loading();
    block.for_each_patch(
        #[inline(always)]
        |input, column| {
            let mut sums = T::sum(params, &params.first_stage, input);
            params.divisor.divide(&mut sums, O::SIGNED);
            unroll!(PATCH_ROWS, |r| block.stage_row(r, column, sums[r]));
        },
    );
}

/// With 64-bit sums, which each warp keeps for its one patch from stage to stage.
#[inline(always)]
pub(super) unsafe fn convolve_long<T: Taps, O: Output>(params: &Params) {
    let Some(tile) = params.tiling.locate() else { return };
    let block = Block::<O, 1>::new(params, tile);
    let row = block.warp * PATCH_ROWS as u32;
    let mut totals = [[0; 4]; PATCH_ROWS];
    for number in 0..params.stages {
        let stage = load_stage(params.table.cast::<Stage>().add(number.into()));
        block.start_loading(&stage);
        block.finish_loading();
        if row < block.rows {
            T::add_long(params, &stage, block.window(row, 0), &mut totals);
        }
        thread::sync_threads();
    }
    unroll!(PATCH_ROWS, |r| {
        let mut quotients = [0; 4];
        unroll!(4, |i| quotients[i] = params.divisor.divide_long(totals[r][i]));
        block.stage_row(r, 0, quotients);
    });
    block.write_rows(row);
}

#[inline(always)]
unsafe fn load_stage(from: Global<Stage>) -> Stage {
    let mut words = [0u32; size_of::<Stage>() / 4];
    unroll!(size_of::<Stage>() / 4, |i| words[i] =
        from.cast::<u32>().add(i as u64).load_readonly());
    core::mem::transmute(words)
}

/// A block's output tile, `ACROSS` patches wide, as one thread sees it.
pub(super) struct Block<'a, O, const ACROSS: u32> {
    params: &'a Params,
    image: [u64; 2],
    top: i64,
    left: i64,
    /// How much of the tile lies in the image.
    rows: u32,
    width: u32,
    warp: u32,
    lane: u32,
    /// The warp's own rows of results, on their way out.
    staging: Shared<O>,
    input: Shared<u8>,
}

impl<'a, O: Output, const ACROSS: u32> Block<'a, O, ACROSS> {
    const WIDTH: u32 = ACROSS * PATCH_WIDTH;

    #[inline(always)]
    pub unsafe fn new(params: &'a Params, tile: TileIndex) -> Self {
        let (top, left) = (
            tile.down as i64 * i64::from(params.tile_rows),
            tile.across as i64 * i64::from(Self::WIDTH),
        );
        let source = &params.source;
        // The shuffle shows the assembler that a warp's lanes agree on their warp, and keeps it from
        // working out the address of shared memory afresh in every loop.
        let packed = warp::shuffle(shared::base::<u8>().address() + thread::index() / 32, 0);
        let (base, warp) = (Shared::<O>::at(packed & !15), packed & 15);
        let staging = |warp: u32| base.add(warp * PATCH_ROWS as u32 * Self::WIDTH);
        Self {
            params,
            image: tile.image,
            top,
            left,
            rows: (source.height - top).min(params.tile_rows.into()) as u32,
            width: (source.width * i64::from(source.pixel_bytes) - left).min(Self::WIDTH.into())
                as u32,
            warp,
            lane: thread::index() % 32,
            staging: staging(warp),
            input: staging(WARPS).cast(),
        }
    }

    /// Brings in the input under the stage's taps. What else the tile holds meets only zero taps,
    /// or outputs that are not written.
    #[inline(always)]
    pub unsafe fn start_loading(&self, stage: &Stage) {
        let source = &self.params.source;
        let tile = Tile {
            shared: self.input,
            pitch: self.params.pitch,
            rows: self.rows + stage.extra_rows,
            top: self.top + i64::from(stage.top),
            left: self.left + i64::from(stage.left),
        };
        let needed = stage.taps[0]..stage.taps[1] + self.width;
        image::load_tile::<u8, THREADS>(source, source.images.image(self.image), &tile, needed);
    }

    #[inline(always)]
    pub unsafe fn finish_loading(&self) {
        shared::wait_copies::<0>();
        thread::sync_threads();
    }

    /// Calls `compute` with the input and the column of each of this warp's patches. It must stage
    /// their rows.
    #[inline(always)]
    pub unsafe fn for_each_patch(&self, compute: impl Fn(Shared<u8>, u32)) {
        let mut row = self.warp * PATCH_ROWS as u32;
        while row < self.rows {
            let mut column = 0;
            while column < self.width {
                compute(self.window(row, column), column);
                column += PATCH_WIDTH;
            }
            self.write_rows(row);
            row += WARPS * PATCH_ROWS as u32;
        }
    }

    /// Windows start every 8 bytes, and four lanes share each.
    #[inline(always)]
    fn window(&self, row: u32, column: u32) -> Shared<u8> {
        self.input.add(row * self.params.pitch + column + self.lane / 4 * 8 + self.lane % 4 * 4)
    }

    #[inline(always)]
    pub unsafe fn stage_row(&self, row: usize, column: u32, values: [i32; 4]) {
        let to = self.staging.add(row as u32 * Self::WIDTH + column + 2 * self.lane);
        O::store_pair(to, values[0], values[1]);
        O::store_pair(to.add(PATCH_WIDTH / 2), values[2], values[3]);
    }

    #[inline(always)]
    unsafe fn write_rows(&self, row: u32) {
        let (target, size) = (&self.params.target, size_of::<O>() as u32);
        let tile = Tile {
            shared: self.staging.cast(),
            pitch: Self::WIDTH * size,
            rows: PATCH_ROWS as u32,
            top: self.top + i64::from(row),
            left: self.left * i64::from(size),
        };
        warp::sync();
        image::store_tile(
            target,
            target.images.image(self.image),
            &tile,
            tile.pitch,
            self.lane,
            32,
        );
        warp::sync();
    }
}

/// A lane's part of 16 windows: `first` and `second` each give 16 of a window's 32 bytes.
#[inline(always)]
pub(super) unsafe fn load_windows(first: Shared<u8>, second: Shared<u8>) -> [u32; 4] {
    let word = |at: Shared<u8>, window: u32| at.add(window * 8).cast::<u32>().load();
    [word(first, 0), word(first, 8), word(second, 0), word(second, 8)]
}

#[inline(always)]
pub(super) fn shift_left(sums: &mut Sums<i32>, bits: u32) {
    if bits != 0 {
        unroll!(PATCH_ROWS, |r| unroll!(4, |i| sums[r][i] = sums[r][i].wrapping_shl(bits)));
    }
}
