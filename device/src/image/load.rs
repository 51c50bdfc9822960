//! Brings a tile into shared memory, borders included.

use super::{BorderMode, Source, Tile, realign_runs};
use crate::arch::{Global, Plain, hint, math, shared, thread};
use core::ops::Range;

/// Rows that a thread has in flight when it must pass them through its registers.
const BATCH: usize = 5;

/// Fills the bytes `needed` of each row of `tile` from `image`, whose elements are `E`. Other bytes
/// of the same aligned 16 may be filled too. The data is there after `shared::wait_copies` and a
/// barrier.
///
/// It is fastest when `tile.left` falls on a multiple of 16 in every row.
///
/// # Safety
/// All `THREADS` threads of the block call it alike. `image` is one of `source`, and not empty.
/// The tile lies in shared memory that no thread is using, `needed` lies in its pitch, and both
/// `needed` and `tile.left` are multiples of the size of `E`.
#[inline(always)]
pub unsafe fn load_tile<E: Plain, const THREADS: u32>(
    source: &Source,
    image: Global<u8>,
    tile: &Tile,
    needed: Range<u32>,
) {
    let row_bytes = source.width * i64::from(source.pixel_bytes);
    let (mut first, mut end) = (needed.start / 16, (needed.end + 15) >> 4);
    let columns_inside = (tile.left >= 0) & (tile.left + i64::from(tile.pitch) <= row_bytes);
    if columns_inside
        & rows_inside(source, tile)
        & is_aligned(source, image, tile)
        & (end - first <= THREADS)
    {
        // Most tiles come this way, and their first load should not wait for the set-up of the rest.
        let Share { first_column, first_row, row_step, .. } = Share::of::<THREADS>(end - first);
        if (first_row < row_step) & (first < end) {
            copy_column(source, image, tile, first + first_column, first_row, row_step);
        }
        return shared::commit_copies();
    }
    if !columns_inside {
        let in_tile = |place: i64| (place - tile.left).max(0).min(tile.pitch.into()) as u32;
        first = first.max((in_tile(0) + 15) >> 4);
        end = end.min(in_tile(row_bytes) / 16).max(first);
    }
    load_chunks::<THREADS>(source, image, tile, first..end);
    shared::commit_copies();

    let covered = (first * 16).max(needed.start).min(needed.end)..(end * 16).min(needed.end);
    if covered != needed {
        load_elements::<E, THREADS>(source, image, tile, needed, covered.clone(), 0..0);
    }
    if source.border == BorderMode::Constant {
        let row_in_tile = |row: i64| (row - tile.top).max(0).min(tile.rows.into()) as u32;
        let inside = row_in_tile(0)..row_in_tile(source.height);
        if inside != (0..tile.rows) && !covered.is_empty() {
            load_elements::<E, THREADS>(source, image, tile, covered, 0..0, inside);
        }
    }
}

/// A thread's part of a rectangle. It keeps to one column at a time, so that only its row changes in
/// the inner loop. It has no part if `first_row` is `row_step` or more.
struct Share {
    first_column: u32,
    columns: u32,
    first_row: u32,
    row_step: u32,
}

impl Share {
    #[inline(always)]
    fn of<const THREADS: u32>(width: u32) -> Self {
        let columns = width.clamp(1, THREADS);
        let first_row = math::divide_small(thread::index(), columns);
        let first_column = thread::index() - first_row * columns;
        Self { first_column, columns, first_row, row_step: math::divide_small(THREADS, columns) }
    }
}

#[inline(always)]
fn rows_inside(source: &Source, tile: &Tile) -> bool {
    (tile.top >= 0) & (tile.top + i64::from(tile.rows) <= source.height)
}

#[inline(always)]
fn is_aligned(source: &Source, image: Global<u8>, tile: &Tile) -> bool {
    (image.offset(tile.left).address() as u32 | source.images.row_stride as u32) & 15 == 0
}

/// Copies one aligned run of 16 bytes from every `row_step`th row, all of them inside the image.
#[inline(always)]
unsafe fn copy_column(
    source: &Source,
    image: Global<u8>,
    tile: &Tile,
    chunk: u32,
    first_row: u32,
    row_step: u32,
) {
    let stride = source.images.row_stride;
    let mut from = image
        .offset((tile.top + i64::from(first_row)) * stride + tile.left + i64::from(chunk * 16));
    let mut offset = first_row * tile.pitch + chunk * 16;
    while offset < tile.rows * tile.pitch {
        shared::copy_with_line(tile.shared.add(offset).cast(), from.cast());
        (offset, from) =
            (offset + row_step * tile.pitch, from.offset(i64::from(row_step) * stride));
    }
}

/// Loads the runs of 16 bytes that lie wholly inside a row. It skips rows of a constant border.
#[inline(always)]
unsafe fn load_chunks<const THREADS: u32>(
    source: &Source,
    image: Global<u8>,
    tile: &Tile,
    chunks: Range<u32>,
) {
    let Share { first_column, columns, first_row, row_step } =
        Share::of::<THREADS>(chunks.end - chunks.start);
    let mut chunk = chunks.start + first_column;
    while (chunk < chunks.end) & (first_row < row_step) {
        // Few tiles are wide enough to come round again, so nothing is worth hoisting.
        let tile = &Tile { top: hint::pin_i64(tile.top), ..*tile };
        let (first_row, row_step) = (hint::pin(first_row), hint::pin(row_step));
        match (rows_inside(source, tile), is_aligned(source, image, tile)) {
            (true, true) => copy_column(source, image, tile, chunk, first_row, row_step),
            (true, false) => realign_column(source, image, tile, chunk, first_row, row_step),
            (false, _) => resolve_column(source, image, tile, chunk, first_row, row_step),
        }
        chunk += columns;
    }
}

/// As [`copy_column`], for runs that are not aligned.
#[inline(always)]
unsafe fn realign_column(
    source: &Source,
    image: Global<u8>,
    tile: &Tile,
    chunk: u32,
    mut row: u32,
    row_step: u32,
) {
    let stride = source.images.row_stride;
    let mut from =
        image.offset((tile.top + i64::from(row)) * stride + tile.left + i64::from(chunk * 16));
    let step = i64::from(row_step) * stride;
    // The assembler waits for each load before it starts many more, so ask for all up front.
    let (mut ahead, mut hinted) = (row, from);
    while ahead < tile.rows {
        shared::prefetch_l2(hinted);
        (ahead, hinted) = (ahead + row_step, hinted.offset(step));
    }
    while row < tile.rows {
        // A row past the last repeats the one before, which costs less than leaving it out.
        let mut batch = [(row, 0, [[0; 2]; 3]); BATCH];
        crate::unroll!(BATCH, |i| {
            if i > 0 && row + row_step < tile.rows {
                (row, from) = (row + row_step, from.offset(step));
            }
            batch[i] = (row, from.address() as u32, load_around(from));
        });
        crate::unroll!(BATCH, |i| {
            let (row, address, runs) = batch[i];
            tile.shared
                .add(row * tile.pitch + chunk * 16)
                .cast()
                .store(realign_runs(runs, address));
        });
        (row, from) = (row + row_step, from.offset(step));
    }
}

/// As [`copy_column`], for rows that may lie outside the image.
#[inline(always)]
unsafe fn resolve_column(
    source: &Source,
    image: Global<u8>,
    tile: &Tile,
    chunk: u32,
    mut row: u32,
    row_step: u32,
) {
    let column = image.offset(tile.left + i64::from(chunk * 16));
    while row < tile.rows {
        hint::keep_rolled();
        if let Some(y) = source.border.resolve(tile.top + i64::from(row), source.height) {
            let from = column.offset(y * source.images.row_stride);
            let to = tile.shared.add(row * tile.pitch + chunk * 16).cast::<[u32; 4]>();
            if from.address() & 15 == 0 {
                shared::copy_with_line(to, from.cast());
            } else {
                to.store(realign_runs(load_around(from), from.address() as u32));
            }
        }
        row += row_step;
    }
}

#[inline(always)]
unsafe fn load_around(from: Global<u8>) -> [[u32; 2]; 3] {
    let (first, last) = (
        Global::<[u32; 2]>::at(from.address() & !7),
        Global::<[u32; 2]>::at((from.address() + 15) & !7),
    );
    [first.load_readonly(), first.add(1).load_readonly(), last.load_readonly()]
}

/// Loads `bytes` of each row an element at a time, less `skipped_bytes` and `skipped_rows`.
#[inline(always)]
unsafe fn load_elements<E: Plain, const THREADS: u32>(
    source: &Source,
    image: Global<u8>,
    tile: &Tile,
    bytes: Range<u32>,
    skipped_bytes: Range<u32>,
    skipped_rows: Range<u32>,
) {
    let size = size_of::<E>() as u32;
    let (byte_gap, row_gap) = (
        skipped_bytes.end.saturating_sub(skipped_bytes.start),
        skipped_rows.end - skipped_rows.start,
    );
    let (elements, rows) = ((bytes.end - bytes.start - byte_gap) / size, tile.rows - row_gap);
    let Share { first_column: mut element, columns, first_row, row_step } =
        Share::of::<THREADS>(elements);
    while element < elements && first_row < row_step {
        let byte = bytes.start + element * size;
        let byte = if byte >= skipped_bytes.start { byte + byte_gap } else { byte };
        let (pixel, within) = split(tile.left + i64::from(byte), source.pixel_bytes);
        let pixel = source.border.resolve(pixel, source.width);
        let constant = u128::from(source.constant[1]) << 64 | u128::from(source.constant[0]);
        let constant: E = core::mem::transmute_copy(&constant.wrapping_shr(within * 8));
        let mut counted = first_row;
        while counted < rows {
            hint::keep_rolled();
            let row = if counted >= skipped_rows.start { counted + row_gap } else { counted };
            let value =
                match (pixel, source.border.resolve(tile.top + i64::from(row), source.height)) {
                    (Some(x), Some(y)) => {
                        let offset =
                            y * source.images.row_stride + x * i64::from(source.pixel_bytes);
                        image.offset(offset + i64::from(within)).cast::<E>().load_readonly()
                    }
                    _ => constant,
                };
            tile.shared.add(row * tile.pitch + byte).cast().store(value);
            counted += row_step;
        }
        element += columns;
    }
}

/// A place in a row, as a pixel and a byte of it.
#[inline(always)]
pub fn split(place: i64, pixel_bytes: u32) -> (i64, u32) {
    if pixel_bytes.is_power_of_two() {
        return (place >> pixel_bytes.trailing_zeros(), place as u32 & (pixel_bytes - 1));
    }
    // With at most four channels, the only other factor is 3.
    let pixel = (place >> pixel_bytes.trailing_zeros()).div_euclid(3);
    (pixel, (place - pixel * i64::from(pixel_bytes)) as u32)
}
