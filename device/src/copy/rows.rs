//! Rows that are dense on both sides, at any alignment, with no shared memory.
//!
//! A thread takes chunks of the destination, striped over the block. For each, it loads the two
//! source chunks that those bytes straddle, shifts them together, and stores:
//!
//! ```text
//! source        |.....abcdefghijk|lmnopqrstuvwxyzA|BCDEFGHIJKLM....|
//!                        '---------------'   thread 1: from byte 8 of its first chunk
//! destination   |.............abc|defghijklmnopqrs|tuvwxyzABCDEFGHI|JKLM............|
//!                    thread 0         thread 1         thread 2         thread 3
//! ```
//!
//! Only a row's first and last chunk are stored in words and bytes.

use super::{
    chunk::{CHUNK, misalignment},
    policy::{ROW_CHUNKS_PER_THREAD, THREADS},
    source::Source,
};
use selvedge_kernel::{
    Global, math, thread, unroll,
    walk::{Divisor, Walk},
};

const N: usize = ROW_CHUNKS_PER_THREAD as usize;

/// The parameters of `copy_rows`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct RowsParams {
    /// The first row to read.
    pub from: Source,
    /// The first row to write.
    pub to: Global<u8>,
    /// The rows' offsets in both.
    pub rows: Walk<2>,
    /// The length of a row.
    pub row_bytes: i64,
    /// The most chunks that a destination row touches.
    pub chunks: Divisor,
    /// That, times the rows.
    pub count: u32,
}

/// A destination chunk, and the two source chunks that its bytes straddle.
#[derive(Clone, Copy)]
struct Chunk {
    to: Global<u8>,
    /// The bytes of the chunk that belong to the row.
    start: u32,
    end: u32,
    source: [[u32; 4]; 2],
    /// Where in `source` the chunk's first byte lies.
    shift: u32,
}

/// # Safety
/// Blocks have [`THREADS`] threads and just cover `count`, in fewer than 2^31 items. Each row has
/// `row_bytes` in a view that the launch does not write (unless it is a fill), and bytes of its own
/// in one that it does. Every chunk that holds a byte of a source row is read whole.
#[inline(always)]
pub(super) unsafe fn copy(params: &RowsParams) {
    let first = thread::block_x() * (THREADS * N as u32) + thread::index();
    let (mut rows, mut chunks) = ([0; N], [0; N]);
    unroll!(N, |i| (rows[i], chunks[i]) = params.chunks.split(first + i as u32 * THREADS));
    let offsets = params.rows.offsets_of(rows);

    // 1. Load.
    let source = [params.from.pattern; 2];
    let mut items = [Chunk { to: params.to, start: 0, end: 0, source, shift: 0 }; N];
    unroll!(N, |i| {
        let (item, row) = (&mut items[i], params.to.byte_offset(offsets[i][1]));
        let at = i64::from(chunks[i]) * i64::from(CHUNK) - i64::from(misalignment(row));
        item.to = row.byte_offset(at);
        item.start = if chunks[i] == 0 { misalignment(row) } else { 0 };
        if first + i as u32 * THREADS < params.count {
            item.end = (params.row_bytes - at).clamp(0, CHUNK as i64) as u32;
        }
        if item.end > 0 && !params.from.is_fill() {
            load(item, params.from.view.byte_offset(offsets[i][0] + at));
        }
    });

    // 2. Shift and store.
    unroll!(N, |i| store(&items[i]));
}

/// Skips a source chunk that holds no byte of the row, since it may not be allocated.
#[inline(always)]
unsafe fn load(item: &mut Chunk, from: Global<u8>) {
    item.shift = misalignment(from);
    let chunk = from.byte_offset(-i64::from(item.shift)).cast::<[u32; 4]>();
    if item.shift + item.start < CHUNK {
        item.source[0] = chunk.load_readonly();
    }
    if item.shift + item.end > CHUNK {
        item.source[1] = chunk.add(1).load_readonly();
    }
}

#[inline(always)]
unsafe fn store(&Chunk { to, start, end, source: [low, high], shift }: &Chunk) {
    // A barrel shifter: by two words, by one, and by bytes. An index would put them in local memory.
    let mut words = [low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]];
    unroll!(6, |i| words[i] = if shift & 8 != 0 { words[i + 2] } else { words[i] });
    unroll!(5, |i| words[i] = if shift & 4 != 0 { words[i + 1] } else { words[i] });
    let mut value = [0; 4];
    unroll!(4, |i| value[i] = math::funnel_right(words[i], words[i + 1], shift * 8));

    if start == 0 && end == CHUNK {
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
