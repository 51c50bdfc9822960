//! Loads part of a tile an element at a time, and resolves the border of each.

use super::{super::arithmetic::pixel_and_byte, input::InputTile, thread_map::ThreadMap};
use crate::{Plain, hint};
use core::ops::Range;

/// Loads `bytes` of each row, less `skipped_bytes` and `skipped_rows`.
///
/// # Safety
/// As `InputTile::load`, with `bytes` for `needed`. What is skipped lies in `bytes` and in the
/// tile's rows, or is empty.
#[inline(always)]
pub(super) unsafe fn load<E: Plain, const THREADS: u32>(
    input: &InputTile<'_>,
    bytes: Range<u32>,
    skipped_bytes: Range<u32>,
    skipped_rows: Range<u32>,
) {
    let InputTile { source, image, ref tile } = *input;
    let size = size_of::<E>() as u32;
    let byte_gap = skipped_bytes.end.saturating_sub(skipped_bytes.start);
    let row_gap = skipped_rows.end - skipped_rows.start;
    // The threads share a rectangle from which the gaps are cut out.
    let (columns, rows) = ((bytes.end - bytes.start - byte_gap) / size, tile.rows - row_gap);
    let map = ThreadMap::new::<THREADS>(columns);
    let mut column = map.first_column;
    while column < columns && map.has_work() {
        let byte = bytes.start + column * size;
        let byte = if byte >= skipped_bytes.start { byte + byte_gap } else { byte };
        let (pixel, within) = pixel_and_byte(tile.left + i64::from(byte), source.pixel_bytes);
        let pixel = source.border.resolve(pixel, source.width);
        let constant = u128::from(source.constant[1]) << 64 | u128::from(source.constant[0]);
        let constant: E = core::mem::transmute_copy(&constant.wrapping_shr(within * 8));
        let mut counted = map.first_row;
        while counted < rows {
            hint::keep_rolled();
            let row = if counted >= skipped_rows.start { counted + row_gap } else { counted };
            let value = match (pixel, input.source_row(row)) {
                (Some(x), Some(y)) => {
                    let offset = y * input.stride() + x * i64::from(source.pixel_bytes);
                    image.offset(offset + i64::from(within)).cast::<E>().load_readonly()
                }
                _ => constant,
            };
            tile.shared.add(row * tile.pitch + byte).cast().store(value);
            counted += map.row_step;
        }
        column += map.column_step;
    }
}
