//! Brings a tile into shared memory, borders included.

use super::{BorderMode, Source, Tile, realign};
use crate::arch::{Global, Plain, shared, thread};
use core::ops::Range;

/// Rows that a thread has in flight when it must pass them through its registers.
const BATCH: usize = 4;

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
    let in_tile = |place: i64| (place - tile.left).max(0).min(tile.pitch.into()) as u32;
    let first = (needed.start / 16).max(in_tile(0).div_ceil(16));
    let end = needed.end.div_ceil(16).min(in_tile(row_bytes) / 16).max(first);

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

/// Loads the runs of 16 bytes that lie wholly inside a row. It skips rows of a constant border.
#[inline(always)]
unsafe fn load_chunks<const THREADS: u32>(
    source: &Source,
    image: Global<u8>,
    tile: &Tile,
    chunks: Range<u32>,
) {
    // A thread keeps to one column, so that only its row changes in the loop.
    let columns = (chunks.end - chunks.start).clamp(1, THREADS);
    let (row_step, first_row) = (THREADS / columns, thread::index() / columns);
    if first_row >= row_step {
        return;
    }
    let stride = source.images.row_stride;
    let aligned = (image.offset(tile.left).address() | stride as u64) % 16 == 0;
    let rows_inside = tile.top >= 0 && tile.top + i64::from(tile.rows) <= source.height;
    let mut chunk = chunks.start + thread::index() % columns;
    while chunk < chunks.end {
        let column = image.offset(tile.left + i64::from(chunk * 16));
        let from = |row: u32| {
            let row = source.border.resolve(tile.top + i64::from(row), source.height)?;
            Some(column.offset(row * stride))
        };
        let to = |row: u32| tile.shared.add(row * tile.pitch + chunk * 16).cast::<[u32; 4]>();
        let mut row = first_row;
        if rows_inside {
            let mut from = column.offset((tile.top + i64::from(row)) * stride);
            let step = i64::from(row_step) * stride;
            while aligned && row < tile.rows {
                shared::copy_async(to(row), from.cast());
                (row, from) = (row + row_step, from.offset(step));
            }
            while row < tile.rows {
                let mut halves = [[[0; 4]; 2]; BATCH];
                crate::unroll!(BATCH, |i| if row + i as u32 * row_step < tile.rows {
                    halves[i] = load_around(from.offset(i as i64 * step));
                });
                crate::unroll!(BATCH, |i| {
                    if row < tile.rows {
                        to(row).store(realign(
                            halves[i][0],
                            halves[i][1],
                            from.address() as u32 % 16,
                        ));
                    }
                    (row, from) = (row + row_step, from.offset(step));
                });
            }
        }
        while row < tile.rows {
            match from(row) {
                Some(from) if aligned => shared::copy_async(to(row), from.cast()),
                Some(from) => {
                    let [low, high] = load_around(from);
                    to(row).store(realign(low, high, from.address() as u32 % 16));
                }
                None => {}
            }
            row += row_step;
        }
        chunk += columns;
    }
}

/// The aligned runs that hold the first and the last of the 16 bytes at `from`.
#[inline(always)]
unsafe fn load_around(from: Global<u8>) -> [[u32; 4]; 2] {
    let aligned = |address: u64| Global::<[u32; 4]>::at(address & !15).load_readonly();
    [aligned(from.address()), aligned(from.address() + 15)]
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
    let columns = elements.clamp(1, THREADS);
    let (row_step, first_row) = (THREADS / columns, thread::index() / columns);
    let mut element = thread::index() % columns;
    while element < elements && first_row < row_step {
        let byte = bytes.start + element * size;
        let byte = if byte >= skipped_bytes.start { byte + byte_gap } else { byte };
        let (pixel, within) = split(tile.left + i64::from(byte), source.pixel_bytes);
        let pixel = source.border.resolve(pixel, source.width);
        let half = if within < 8 { source.constant[0] } else { source.constant[1] };
        let constant: E = core::mem::transmute_copy(&(half >> (within % 8 * 8)));
        let mut counted = first_row;
        while counted < rows {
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
fn split(place: i64, pixel_bytes: u32) -> (i64, u32) {
    if pixel_bytes.is_power_of_two() {
        return (place >> pixel_bytes.trailing_zeros(), place as u32 & (pixel_bytes - 1));
    }
    // With at most four channels, the only other factor is 3.
    let pixel = (place >> pixel_bytes.trailing_zeros()).div_euclid(3);
    (pixel, (place - pixel * i64::from(pixel_bytes)) as u32)
}
