//! Rows that are dense on both sides, at any alignment, with no shared memory.
//!
//! A thread takes vectors of the destination, striped over the block. For each, it loads the two
//! source vectors that those bytes straddle, shifts them together, and stores:
//!
//! ```text
//! source        |.....abcdefghijk|lmnopqrstuvwxyzA|BCDEFGHIJKLM....|
//!                        '---------------'   thread 1: from byte 8 of its first vector
//! destination   |.............abc|defghijklmnopqrs|tuvwxyzABCDEFGHI|JKLM............|
//!                    thread 0         thread 1         thread 2         thread 3
//! ```
//!
//! Only a row's first and last vector are stored in words and bytes.

use super::{
    policy::{ROW_VECTORS_PER_THREAD, THREADS},
    source::Source,
};
use selvedge_kernel::{
    Global,
    block::tile::realign,
    block::transpose::{VECTOR, misalignment},
    offsets::{Divisor, OffsetCalculator},
    thread, unroll,
};

const N: usize = ROW_VECTORS_PER_THREAD as usize;

/// The parameters of `copy_rows`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct RowsParams {
    /// The first row to read.
    pub from: Source,
    /// The first row to write.
    pub to: Global<u8>,
    /// The rows' offsets in both.
    pub rows: OffsetCalculator<2>,
    /// The length of a row.
    pub row_bytes: i64,
    /// The most vectors that a destination row touches.
    pub vectors: Divisor,
    /// That, times the rows.
    pub count: u32,
}

/// A destination vector, and the two source vectors that its bytes straddle.
#[derive(Clone, Copy)]
struct Vector {
    to: Global<u8>,
    /// The bytes of the vector that belong to the row.
    start: u32,
    end: u32,
    source: [[u32; 4]; 2],
    /// Where in `source` the vector's first byte lies.
    shift: u32,
}

/// # Safety
/// Blocks have [`THREADS`] threads and just cover `count`, in fewer than 2^31 items. Each row has
/// `row_bytes` in a view that the launch does not write (unless it is a fill), and bytes of its own
/// in one that it does. Every vector that holds a byte of a source row is read whole.
#[inline(always)]
pub(super) unsafe fn copy(params: &RowsParams) {
    let first = thread::block_x() * (THREADS * N as u32) + thread::index();
    let (mut rows, mut vectors) = ([0; N], [0; N]);
    unroll!(N, |i| (rows[i], vectors[i]) = params.vectors.split(first + i as u32 * THREADS));
    let offsets = params.rows.get_each(rows);

    // 1. Load.
    let source = [params.from.pattern; 2];
    let mut items = [Vector { to: params.to, start: 0, end: 0, source, shift: 0 }; N];
    unroll!(N, |i| {
        let (item, row) = (&mut items[i], params.to.byte_offset(offsets[i][1]));
        let at = i64::from(vectors[i]) * i64::from(VECTOR) - i64::from(misalignment(row));
        item.to = row.byte_offset(at);
        item.start = if vectors[i] == 0 { misalignment(row) } else { 0 };
        if first + i as u32 * THREADS < params.count {
            item.end = (params.row_bytes - at).clamp(0, VECTOR as i64) as u32;
        }
        if item.end > 0 && !params.from.is_fill() {
            load(item, params.from.view.byte_offset(offsets[i][0] + at));
        }
    });

    // 2. Shift and store.
    unroll!(N, |i| store(&items[i]));
}

/// Skips a source vector that holds no byte of the row, since it may not be allocated.
#[inline(always)]
unsafe fn load(item: &mut Vector, from: Global<u8>) {
    item.shift = misalignment(from);
    let vector = from.byte_offset(-i64::from(item.shift)).cast::<[u32; 4]>();
    if item.shift + item.start < VECTOR {
        item.source[0] = vector.load_readonly();
    }
    if item.shift + item.end > VECTOR {
        item.source[1] = vector.add(1).load_readonly();
    }
}

#[inline(always)]
unsafe fn store(&Vector { to, start, end, source: [low, high], shift }: &Vector) {
    let value = realign(low, high, shift);
    if start == 0 && end == VECTOR {
        to.cast().store(value);
    } else if end > 0 {
        // A bit for each byte of the row.
        let inside = (1u32 << end) - (1 << start);
        unroll!(4, |word| if inside >> (4 * word) & 15 == 15 {
            to.cast::<u32>().add(word as u64).store(value[word]);
        } else {
            unroll!(4, |byte| if inside >> (4 * word + byte) & 1 != 0 {
                to.add((4 * word + byte) as u64).store((value[word] >> (8 * byte)) as u8);
            });
        });
    }
}
