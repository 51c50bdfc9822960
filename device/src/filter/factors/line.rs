//! One long line of taps: a row, or a column.
//!
//! A lane sums 32 neighbours along the line, and the warps follow one another along it. So a tile is
//! long in the direction of the taps, and a halo is loaded once for 128 outputs.
//!
//! ```text
//!  lane 0  | -----> | -----> | -----> | -----> |          |    In the column kernel
//!    ..    | warp 0 | warp 1 | warp 2 | warp 3 |   halo   |    this stands on end.
//!  lane 31 | -----> | -----> | -----> | -----> |          |
//! ```
//!
//! Taps too long for the halo are taken in panels, with the tile loaded again for each. Those too long
//! for the parameters take several launches, each of which adds the sums of the one before.

use super::{
    super::{
        params::warp_index,
        policy::{LINE_PANEL_TAPS, RUN_TAPS, THREAD_SUMS, THREADS, TILE_ROWS},
        rows::{ROWS, Rows},
        slide::{self, Sums},
        widen::Input,
    },
    params::LineParams as Params,
    planes::{Planes, line_pitch, tile_len},
};
use core::convert::identity;
use selvedge_kernel::{
    Shared, WARP,
    block::tile::{OutputSquare, TileIndex, pixel_and_byte},
    hint, shared, thread, unroll, warp,
};

/// The floats from one thread's sums to the next's, when they have taken the place of the tile.
const SUMS_PITCH: u32 = line_pitch(TILE_ROWS);

/// The most taps in a panel, if they fall `spacing` elements apart: all of them, or whole runs.
pub fn panel_taps(taps: u32, spacing: u32) -> u32 {
    taps.min((LINE_PANEL_TAPS / spacing).next_multiple_of(RUN_TAPS))
}

/// The floats from one line of the column kernel's tile to the next.
pub fn column_pitch(panel_taps: u32) -> u32 {
    line_pitch((THREADS + panel_taps - 1).next_multiple_of(ROWS as u32))
}

/// A block's shared memory, which holds a tile of so many planes and then the sums.
pub fn shared_bytes(planes: u32, pitch: u32) -> u32 {
    tile_len(planes, pitch).max(THREADS * SUMS_PITCH) * size_of::<f32>() as u32
}

/// Applies a row of taps.
#[inline(always)]
pub(crate) unsafe fn row<E: Input>(params: &Params) {
    let Some(index) = params.tiling.locate() else { return };
    let planes = Planes::<E, _>::new(params, index, shared::base());
    let top = index.down as i64 * i64::from(TILE_ROWS);

    // 1. Sum this lane's row.
    let mut sums = sum_panels(
        params,
        params.size[1],
        (planes.line(), planes.skew),
        planes.warp_has_pixels(),
        #[inline(always)]
        |first_tap, count| {
            planes.start_load(hint::pin_i64(top), first_tap, count);
            shared::wait_copies::<0>();
        },
    );

    // 2. Turn the sums, so that each lane has a column.
    planes.transpose(&sums, shared::base(), SUMS_PITCH);
    thread::sync_threads();
    let column = shared::base::<[f32; 4]>().add(thread::index() * SUMS_PITCH / 4);
    unroll!(THREAD_SUMS / 4, |i| slide::place(&mut sums, 4 * i, column.add(i as u32).load()));
    warp::sync();

    // 3. Store.
    let corner = [top, planes.left + i64::from(planes.warp * WARP)];
    store(params, index, corner, size_of::<E>(), sums);
}

/// Applies a column of taps to an `f32` image.
#[inline(always)]
pub(crate) unsafe fn column(params: &Params) {
    let Some(index) = params.tiling.locate() else { return };
    let Params { source, epilogue, .. } = params;
    let top = index.down as i64 * i64::from(THREADS);
    let left = index.across as i64 * i64::from(WARP);
    let rows = (epilogue.target.rows[1] - top).max(1).min(THREADS.into()) as u32;
    let warp_top = warp_index() * TILE_ROWS;
    // A lane past the edge repeats the last.
    let element = (left + i64::from(warp::lane())).min(params.row_elements - 1);
    let constant = || {
        let channel = pixel_and_byte(hint::pin_i64(element), params.channels::<f32>()).1;
        source.constant_at(channel * size_of::<f32>() as u32)
    };
    let line = shared::base::<f32>().add(warp::lane() * params.pitch);

    // 1. Sum this lane's column. The warps load 32 rows of it each in turn.
    let sums = sum_panels(
        params,
        params.size[0],
        (line.add(warp_top), 0),
        warp_top < rows,
        #[inline(always)]
        |first_tap, count| {
            let mut row = warp_top;
            while row < rows + count - 1 {
                hint::keep_rolled();
                let first = top + i64::from((first_tap + row) as i32 - params.reach[0]);
                let from = Rows { source, image: source.images.image(index.image), top: first };
                let elements = from.load::<f32, _>(Some(element), constant, identity);
                unroll!(ROWS / 4, |i| line
                    .add(row + 4 * i as u32)
                    .cast()
                    .store(slide::four(&elements, i)));
                row += THREADS;
            }
        },
    );

    // 2. Store. As the second of two passes, it writes any type.
    store(params, index, [top + i64::from(warp_top), left], size_of::<u8>(), sums);
}

/// This thread's sums along its `line`, if its warp has work. `load` fills the tile for so many taps from
/// a first. The tile is free afterwards.
///
/// Each *run* of taps is summed apart, so that no sum is rounded much more often than a run has taps.
#[inline(always)]
unsafe fn sum_panels(
    params: &Params,
    taps: u32,
    (line, skew): (Shared<f32>, u32),
    warp_has_work: bool,
    load: impl Fn(u32, u32),
) -> Sums {
    let (mut sums, mut panel) = ([0.0; THREAD_SUMS], 0);
    while panel < taps {
        let count = uniform_min(taps - panel, params.panel_taps);
        load(panel, count);
        thread::sync_threads();
        // Pinned, or idle warps get a second copy of the loader.
        let (mut done, end) = (0, (skew + count) * hint::pin(warp_has_work.into()));
        while done < end {
            hint::keep_rolled();
            let run = slide::along_line(
                line.add(done),
                skew - uniform_min(skew, done)..uniform_min(end - done, RUN_TAPS),
                #[inline(always)]
                |first, offset| params.tap((panel + done + first).wrapping_sub(skew), offset),
            );
            unroll!(THREAD_SUMS, |i| sums[i] += run[i]);
            done += RUN_TAPS;
        }
        thread::sync_threads();
        panel += count;
    }
    sums
}

/// The less of two numbers below 2^31. The uniform data path has no instruction for that, and a tap whose
/// number has left it is read from a thread's own register.
#[inline(always)]
fn uniform_min(a: u32, b: u32) -> u32 {
    let excess = a.wrapping_sub(b);
    b.wrapping_add(excess & hint::pin((excess as i32 >> 31) as u32))
}

/// Adds any earlier sums to a warp's, of which each lane has a column, and stores them from this row
/// and element. `narrowest` is as for `Epilogue::store`.
#[inline(always)]
unsafe fn store(
    params: &Params,
    index: TileIndex,
    [top, left]: [i64; 2],
    narrowest: usize,
    mut sums: Sums,
) {
    let Params { earlier, epilogue, .. } = params;
    let byte = (left + i64::from(warp::lane())) * size_of::<f32>() as i64;
    if (top < earlier.rows[1]) & (earlier.bytes[0] <= byte) & (byte < earlier.bytes[1]) {
        let above = |row: i64| ((1u64 << (row - top).max(0).min(TILE_ROWS.into())) - 1) as u32;
        let rows = above(earlier.rows[1]) & !above(earlier.rows[0]);
        let stride = earlier.images.row_stride;
        let mut from = earlier.images.image(index.image).offset(top * stride + byte).cast::<f32>();
        let mut addends = [0.0; THREAD_SUMS];
        unroll!(THREAD_SUMS, |row| {
            if rows >> row & 1 != 0 {
                addends[row] = from.load();
            }
            from = from.byte_offset(stride);
        });
        unroll!(THREAD_SUMS, |row| sums[row] += addends[row]);
    }
    let square = OutputSquare {
        image: epilogue.target.images.image(index.image),
        top,
        skipped_rows: 0,
        left,
        staging: shared::base::<f32>().add(warp_index() * WARP * SUMS_PITCH).cast(),
        staging_pitch: SUMS_PITCH * size_of::<f32>() as u32,
    };
    epilogue.store(narrowest, &square, sums);
}
