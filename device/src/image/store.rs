//! Writes a tile out of shared memory, in aligned 16-byte pieces wherever a row has them.

use super::{Target, Tile, realign_runs};
use crate::arch::Global;

/// Writes the first `width` bytes of each row of `tile` to `image`, clipped to what `target` allows.
///
/// The work is shared by `members` threads, 32 times a power of two, of which this one is `member`.
/// `width` is 16 times a power of two that divides `members`.
///
/// # Safety
/// All members call it alike, after a barrier that follows the writes to the tile. `image` is one
/// of `target`, and no other thread writes this part of it.
#[inline(always)]
pub unsafe fn store_tile(
    target: &Target,
    image: Global<u8>,
    tile: &Tile,
    width: u32,
    member: u32,
    members: u32,
) {
    let stride = target.images.row_stride;
    let corner = image.offset(tile.top * stride + tile.left);
    let staged = |row: u32, byte: u32| tile.shared.add(row * tile.pitch + byte);
    let chunk_bits = (width / 16).trailing_zeros();
    let (column, row_step) = ((member * 16) & (width - 1), members >> chunk_bits);
    let step = i64::from(row_step) * stride;

    // Bytes from the start of a row of the tile to its first aligned address in the image.
    let lead = |line: Global<u8>| (line.address() as u32).wrapping_neg() % 16;
    let store_unaligned = |line: Global<u8>, row: u32, byte: u32| {
        let run = |byte: u32| staged(row, byte & !7).cast::<[u32; 2]>();
        let runs = [run(byte).load(), run(byte).add(1).load(), run(byte + 15).load()];
        line.add(byte.into()).cast::<[u32; 4]>().store(realign_runs(runs, byte));
    };

    let whole = (tile.top >= target.rows[0])
        & (tile.top + i64::from(tile.rows) <= target.rows[1])
        & (tile.left >= target.bytes[0])
        & (tile.left + i64::from(width) <= target.bytes[1]);
    let aligned = (corner.address() as u32 | stride as u32) & 15 == 0;
    if whole & (tile.rows & (row_step - 1) == 0) & (aligned | (width >= 256)) {
        let (first_row, rounds) = (member >> chunk_bits, tile.rows >> row_step.trailing_zeros());
        let mut line = corner.offset(i64::from(first_row) * stride);
        if aligned {
            for round in 0..rounds {
                let chunk: [u32; 4] = staged(first_row + round * row_step, column).cast().load();
                line.add(column.into()).cast().store(chunk);
                line = line.offset(step);
            }
            return;
        }
        for round in 0..rounds {
            // The last run of 16 is split between the row's two ends, and goes a byte at a time.
            let (row, spare) = (first_row + round * row_step, column / 16);
            if column < width - 16 {
                store_unaligned(line, row, column + lead(line));
            }
            if spare < 16 {
                let byte = if spare < lead(line) { spare } else { width - 16 + spare };
                line.add(byte.into()).store(staged(row, byte).load());
            }
            line = line.offset(step);
        }
        return;
    }

    let clip = |place: i64, limit: u32| place.max(0).min(limit.into()) as u32;
    let [first_row, end_row] = target.rows.map(|row| clip(row - tile.top, tile.rows));
    let [start, end] = target.bytes.map(|byte| clip(byte - tile.left, width));
    let mut row = first_row + (member >> chunk_bits);
    let mut line = corner.offset(i64::from(row) * stride);
    if aligned && (start | end) & 15 == 0 {
        while column >= start && column < end && row < end_row {
            line.add(column.into()).cast::<[u32; 4]>().store(staged(row, column).cast().load());
            (row, line) = (row + row_step, line.offset(step));
        }
        return;
    }

    while row < end_row {
        let byte = column + lead(line);
        if byte >= start && byte + 16 <= end {
            store_unaligned(line, row, byte);
        }
        (row, line) = (row + row_step, line.offset(step));
    }

    // Under 16 bytes are left at each end of a row: half a warp takes each.
    let mut row = first_row + member / 32;
    let mut line = corner.offset(i64::from(row) * stride);
    while row < end_row {
        let head_end = (start + lead(line).wrapping_sub(start) % 16).min(end);
        let tail_start = end - (end - head_end) % 16;
        let (byte, limit) = if member % 32 < 16 { (start, head_end) } else { (tail_start, end) };
        if byte + member % 16 < limit {
            line.add((byte + member % 16).into()).store(staged(row, byte + member % 16).load());
        }
        (row, line) = (row + members / 32, line.offset(i64::from(members / 32) * stride));
    }
}
