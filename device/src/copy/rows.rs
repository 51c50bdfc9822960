//! Rows that are dense on both sides, at any alignment: every access but a row's first and last
//! store is a whole chunk.

use super::{CHUNK, Source, THREADS, misalignment};
use crate::{
    arch::{Global, math, thread},
    unroll,
    walk::{Divisor, Walk},
};

/// The destination chunks that a thread of `copy_rows` writes.
pub const ROW_CHUNKS_PER_THREAD: u32 = 2;
const N: usize = ROW_CHUNKS_PER_THREAD as usize;

/// The parameters of `copy_rows`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct RowsParams {
    /// The first row to read.
    pub from: Source,
    /// The first row to write.
    pub to: Global<u8>,
    /// The rows' places in both.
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
struct Piece {
    to: Global<u8>,
    /// The bytes of the chunk that belong to the row.
    start: u32,
    end: u32,
    source: [[u32; 4]; 2],
    shift: u32,
}

/// # Safety
/// Every row lies in its view.
#[inline(always)]
pub(super) unsafe fn copy(params: &RowsParams) {
    let first = thread::block_x() * (THREADS * N as u32) + thread::index();
    let (mut rows, mut chunks) = ([0; N], [0; N]);
    unroll!(N, |i| (rows[i], chunks[i]) = params.chunks.split(first + i as u32 * THREADS));
    let offsets = params.rows.offsets_of(rows);

    let source = [params.from.pattern; 2];
    let mut pieces = [Piece { to: params.to, start: 0, end: 0, source, shift: 0 }; N];
    unroll!(N, |i| {
        let (piece, row) = (&mut pieces[i], params.to.byte_offset(offsets[i][1]));
        let at = i64::from(chunks[i]) * i64::from(CHUNK) - i64::from(misalignment(row));
        piece.to = row.byte_offset(at);
        piece.start = if chunks[i] == 0 { misalignment(row) } else { 0 };
        if first + i as u32 * THREADS < params.count {
            piece.end = (params.row_bytes - at).clamp(0, CHUNK as i64) as u32;
        }
        if piece.end > 0 && !params.from.is_fill() {
            load(piece, params.from.view.byte_offset(offsets[i][0] + at));
        }
    });
    unroll!(N, |i| store(&pieces[i]));
}

#[inline(always)]
unsafe fn load(piece: &mut Piece, from: Global<u8>) {
    piece.shift = misalignment(from);
    let chunk = from.byte_offset(-i64::from(piece.shift)).cast::<[u32; 4]>();
    if piece.shift + piece.start < CHUNK {
        piece.source[0] = chunk.load_readonly();
    }
    if piece.shift + piece.end > CHUNK {
        piece.source[1] = chunk.add(1).load_readonly();
    }
}

#[inline(always)]
unsafe fn store(&Piece { to, start, end, source: [low, high], shift }: &Piece) {
    let mut words = [low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]];
    unroll!(6, |i| words[i] = if shift & 8 != 0 { words[i + 2] } else { words[i] });
    unroll!(5, |i| words[i] = if shift & 4 != 0 { words[i + 1] } else { words[i] });
    let mut value = [0; 4];
    unroll!(4, |i| value[i] = math::funnel_right(words[i], words[i + 1], shift * 8));

    if start == 0 && end == CHUNK {
        to.cast().store(value);
    } else if end > 0 {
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
