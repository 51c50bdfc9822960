//! Rows, then columns, in one launch. A block walks down a strip of the image, [`RUN`] rows a step.
//!
//! Each warp owns 32 elements across. In the row pass a lane is a row, and in the column pass it is
//! a column; between them, the sums cross the warp's own part of shared memory.
//!
//! The table holds the column taps, padded to a multiple of four, and then the row taps likewise.

use super::{
    Format, Params, RUN, THREADS,
    input::{Patch, load_taps, tap_bytes},
    output::Square,
    sample::{GROUP, Sample},
    slide,
};
use crate::{
    arch::{Shared, WARP, hint, shared, thread, warp},
    image::{Source, Tile},
};

/// The most column taps whose rows fit the shared memory of every card.
pub const MAX_HEIGHT: u32 = 81;
/// Bytes between rows of row sums. The odd multiple of 16 spreads a column over all banks.
const SUMS_PITCH: u32 = (RUN as u32 + 4) * 4;

/// The row taps that one tile of input serves: all, or a multiple of 16.
pub fn piece(width: u32, pixel_bytes: u32) -> u32 {
    width.min((512 / pixel_bytes).min(128) & !15)
}

/// The bytes from one row of the input tile to the next: an odd multiple of 16, with room to align
/// the tile and for what the row pass reads ahead.
pub fn pitch(element_bytes: u32, channels: u32, piece: u32) -> u32 {
    let elements = (THREADS + (piece - 1) * channels).next_multiple_of(GROUP as u32);
    (elements * element_bytes + 16).next_multiple_of(16) | 16
}

/// The shared memory of a block.
pub fn shared_bytes(height: u32, piece: u32, pitch: u32) -> u32 {
    RUN as u32 * pitch + THREADS / WARP * sums_bytes(height) + tap_bytes(height) + tap_bytes(piece)
}

#[inline(always)]
fn sums_bytes(height: u32) -> u32 {
    (RUN as u32 - 1 + height) * SUMS_PITCH
}

/// # Safety
/// The parameters describe views of the launch, whose input has `CHANNELS` channels of `E`, and a
/// table of taps. The block has [`THREADS`] threads and [`shared_bytes`] of shared memory.
#[inline(always)]
pub(super) unsafe fn run<E: Sample, const CHANNELS: usize>(params: &Params) {
    let Some(index) = params.tiling.locate() else { return };
    let Params { size: [height, width], pitch, .. } = *params;
    let pixel_bytes = (size_of::<E>() * CHANNELS) as u32;
    let source = &Source { pixel_bytes, ..params.source };
    let image = source.images.image(index.image);
    let (warp, lane) = (super::warp_index(), thread::index() % WARP);

    let input = shared::base::<u8>();
    let row_sums = input.add(RUN as u32 * pitch + warp * sums_bytes(height));
    let new_sums = row_sums.add((height - 1) * SUMS_PITCH);
    let column_taps = input.add(RUN as u32 * pitch + THREADS / WARP * sums_bytes(height));
    let row_taps = column_taps.add(tap_bytes(height)).cast();
    load_taps(column_taps.cast(), params.taps, height);

    let top = index.down as i64 * i64::from(params.strip_rows);
    let left = index.across as i64 * i64::from(THREADS);
    let input_rows = (source.height - top).min(params.strip_rows.into()) as u32 + height - 1;
    let window_left = left * size_of::<E>() as i64 - i64::from(params.reach[1] * pixel_bytes);
    let outputs = params.outputs(left);
    let warp_has_work = warp * WARP < outputs;

    // Each turn starts the load of one tile, so that the load runs beside the previous column pass.
    let mut sums = [0.0; RUN];
    let (mut row, mut first) = (0, 0);
    loop {
        let count = (width - first).min(params.piece);
        let mut window = input.cast::<E>();
        if row < input_rows {
            if row == 0 || width > params.piece {
                let table = params.taps.add((height.next_multiple_of(4) + first).into());
                load_taps(row_taps, table, count);
            }
            let tile = Tile {
                shared: input,
                pitch,
                rows: (input_rows - row).min(RUN as u32),
                top: top + i64::from(row as i32 - params.reach[0] as i32),
                left: window_left + i64::from(first * pixel_bytes),
            };
            let patch = Patch::new(image, tile, (count - 1) * pixel_bytes);
            window = patch.load_ragged(source, image, outputs, hint::pin(lane));
            window = window.add(hint::pin(warp) * WARP);
        }
        if first == 0 {
            if warp_has_work & (row >= height) {
                let (column, taps) = (row_sums.cast::<f32>().add(lane), column_taps.cast());
                let mut sums = [0.0; RUN];
                slide::down_column(&mut sums, column, SUMS_PITCH, Format::F32, taps, height);
                keep_last_rows(row_sums, height - 1, lane);
                let finished = row as i32 - (RUN as u32 + height - 1) as i32;
                let square = Square {
                    image: params.output.target.images.image(index.image),
                    top: top + i64::from(finished),
                    skipped: (-finished).max(0) as u32,
                    left: left + i64::from(hint::pin(warp) * WARP),
                    staging: new_sums,
                };
                params.output.write(size_of::<E>(), &square, sums);
            } else {
                keep_last_rows(row_sums, height - 1, lane);
            }
            if row >= input_rows {
                return;
            }
            sums = [0.0; RUN];
        }

        shared::wait_copies::<0>();
        thread::sync_threads();
        if warp_has_work {
            slide::along_row::<E, CHANNELS>(&mut sums, window, params.format, row_taps, count);
        }
        first += count;
        if first == width {
            let to = new_sums.add(hint::pin(lane) * SUMS_PITCH).cast::<[f32; 4]>();
            crate::unroll!(RUN / 4, |i| {
                let four = [sums[4 * i], sums[4 * i + 1], sums[4 * i + 2], sums[4 * i + 3]];
                to.add(i as u32).store(four);
            });
            (row, first) = (row + RUN as u32, 0);
        }
        thread::sync_threads();
    }
}

/// Moves the last `count` rows of a warp's row sums to the top, where the next step needs them. A
/// lane moves rows that are a multiple of four apart, so it overwrites only what it has itself read.
#[inline(always)]
unsafe fn keep_last_rows(row_sums: Shared<u8>, count: u32, lane: u32) {
    let lane = hint::pin(lane);
    let mut to = row_sums.add(lane / 8 * SUMS_PITCH + lane % 8 * 16);
    let end = row_sums.add(count * SUMS_PITCH);
    warp::sync();
    while to.address() < end.address() {
        hint::keep_rolled();
        to.cast::<[f32; 4]>().store(to.add(RUN as u32 * SUMS_PITCH).cast().load());
        to = to.add(4 * SUMS_PITCH);
    }
    warp::sync();
}
