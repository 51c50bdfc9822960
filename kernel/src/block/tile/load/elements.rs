//! Loads part of a tile an element at a time, and resolves the border of each.

use super::super::thread_map::ThreadMap;
use super::{super::arithmetic::pixel_and_byte, input::InputTile};
use crate::{Global, Plain, Shared, hint, unroll};
use core::ops::Range;

/// Loads `bytes` of each row, less those `covered`. A thread has `IN_FLIGHT` loads under way at once.
///
/// # Safety
/// As `InputTile::load`, with `bytes` for `needed`. What is covered lies in `bytes`.
#[inline(always)]
pub(super) unsafe fn load_sides<E: Plain, const THREADS: u32, const IN_FLIGHT: usize>(
    input: &InputTile<'_>,
    bytes: Range<u32>,
    covered: Range<u32>,
) {
    let InputTile { source, image, ref tile } = *input;
    let (size, gap) = (size_of::<E>() as u32, covered.end - covered.start);
    // The threads share a rectangle from which the gap is cut out.
    let columns = (bytes.end - bytes.start - gap) / size;
    let map = ThreadMap::new::<THREADS>(columns);
    let mut column = map.first_column;
    while column < columns && map.has_work() {
        let byte = bytes.start + column * size;
        let byte = if byte >= covered.start { byte + gap } else { byte };
        let (pixel, within) = pixel_and_byte(tile.left + i64::from(byte), source.pixel_bytes);
        let place = |row: u32| tile.shared.add(row * tile.pitch + byte).cast::<E>();
        let in_first_row = source.border.resolve(pixel, source.width).map(|x| {
            image.offset(x * i64::from(source.pixel_bytes) + i64::from(within)).cast::<E>()
        });
        // Most of a side is level with the image, where rows need no resolving.
        let mut copied = 0..0;
        if let Some(from) = in_first_row {
            copied = input.level_rows();
            let row = copied.start + map.first_row;
            let from = from.byte_offset((tile.top + i64::from(row)) * input.stride());
            let step = i64::from(map.row_step) * input.stride();
            copy_column::<E, IN_FLIGHT>(
                from,
                step,
                [place(row), place(copied.end)],
                map.row_step * tile.pitch,
            );
        }
        for_other_rows(
            &map,
            tile.rows,
            copied,
            #[inline(always)]
            |row| {
                place(row).store(match (in_first_row, input.source_row(row)) {
                    (Some(from), Some(y)) => from.byte_offset(y * input.stride()).load_readonly(),
                    _ => source.constant_at(within),
                });
            },
        );
        column += map.column_step;
    }
}

/// Fills `bytes` of the rows above and below the image with the border's constant.
///
/// # Safety
/// As `InputTile::load`, with `bytes` for `needed`.
#[inline(always)]
pub(super) unsafe fn fill_rows<E: Plain, const THREADS: u32>(
    input: &InputTile<'_>,
    bytes: Range<u32>,
) {
    let (tile, size) = (&input.tile, size_of::<E>() as u32);
    let map = ThreadMap::new::<THREADS>((bytes.end - bytes.start) / size);
    let mut byte = bytes.start + map.first_column * size;
    while byte < bytes.end && map.has_work() {
        let (_, within) = pixel_and_byte(tile.left + i64::from(byte), input.source.pixel_bytes);
        let value: E = input.source.constant_at(within);
        for_other_rows(
            &map,
            tile.rows,
            input.level_rows(),
            #[inline(always)]
            |row| {
                tile.shared.add(row * tile.pitch + byte).cast().store(value);
            },
        );
        byte += map.column_step * size;
    }
}

/// Visits this thread's share of the `rows` that are not `skipped`.
#[inline(always)]
pub(super) fn for_other_rows(map: &ThreadMap, rows: u32, skipped: Range<u32>, visit: impl Fn(u32)) {
    let (mut counted, gap) = (map.first_row, skipped.end - skipped.start);
    while counted + gap < rows {
        hint::keep_rolled();
        visit(if counted >= skipped.start { counted + gap } else { counted });
        counted += map.row_step;
    }
}

/// Copies elements `from_step` bytes apart to every `to_step`th byte from `to`, short of `end`.
#[inline(always)]
unsafe fn copy_column<E: Plain, const IN_FLIGHT: usize>(
    mut from: Global<E>,
    from_step: i64,
    [mut to, end]: [Shared<E>; 2],
    to_step: u32,
) {
    while to.address() < end.address() {
        hint::keep_rolled();
        // A row past the last repeats the one before, which costs less than leaving it out.
        let mut loaded = [(to, from.load_readonly()); IN_FLIGHT];
        unroll!(IN_FLIGHT, |i| if i > 0 {
            if to.address() + to_step < end.address() {
                (to, from) = (to.byte_offset(to_step as i32), from.byte_offset(from_step));
            }
            loaded[i] = (to, from.load_readonly());
        });
        unroll!(IN_FLIGHT, |i| loaded[i].0.store(loaded[i].1));
        (to, from) = (to.byte_offset(to_step as i32), from.byte_offset(from_step));
    }
}
