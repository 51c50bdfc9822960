//! How an operand of tiny matrices lies in shared memory.

use super::{batch::Lines, method::Method};
use selvedge_device::gemm::{CHUNK_BYTES as CHUNK, Panel, policy::DEPTH_STEP};
use selvedge_kernel::{Global, walk::Divisor};

/// One operand of a batch, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub address: u64,
    pub matrix_stride: i64,
    /// Of every matrix, up to a chunk.
    pub alignment: usize,
    pub lines: Lines,
    pub element: usize,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Left,
    Right,
    Result,
}

impl Operand {
    /// Its panel, for a kernel of this kind.
    pub fn panel(&self, method: Method) -> Panel {
        let Self { lines, element, role, matrix_stride, .. } = *self;
        let (line_bytes, line_stride) = (lines.len * element, lines.stride * element);
        // An input is read with its gaps, if every chunk then holds some of its elements.
        let widest_gap = if role == Role::Result { 0 } else { CHUNK - 1 };

        // 1. Runs: a matrix moves whole if its lines are close, else line by line.
        let whole = line_stride - line_bytes <= widest_gap;
        let line_bits = self.alignment | if lines.count > 1 { line_stride } else { 0 };
        let (runs, run_bytes, run_bits) = match whole {
            true => (1, (lines.count - 1) * line_stride + line_bytes, self.alignment),
            false => (lines.count, line_bytes, line_bits),
        };
        // The most by which a run can start after its first chunk does.
        let lead = CHUNK - (1 << (run_bits | CHUNK).trailing_zeros());
        // Runs must not share a chunk of shared memory, however they are aligned.
        let room = run_bytes + if lead == 0 { 0 } else { 2 * (CHUNK - 1) };
        let line_pitch = if whole { line_stride } else { pitch(room, line_stride as i64) };

        // 2. Pitches: close matrices move as one run, and keep their distance but for padding.
        let close = (0..=(run_bytes + widest_gap) as i64).contains(&matrix_stride);
        let joined = whole && close;
        let period = if joined && lead == 0 { self.padding_period(method) } else { None };
        let matrix_pitch = match period {
            Some(period) => matrix_stride as usize / period * (period + CHUNK),
            None if joined || matrix_stride == 0 => matrix_stride as usize,
            None => pitch((runs - 1) * line_pitch + room, matrix_stride),
        };
        let padding = if period.is_some() { CHUNK as u32 } else { 0 };

        // 3. Whether threads can use vector accesses.
        let along_depth = role != Role::Result && lines.are_rows == (role == Role::Left);
        // How many neighbours a thread takes at once, and whether they must all be inside.
        let (access, is_exact) = match method {
            Method::TensorCores => (2, true),
            Method::Tiles(_) if along_depth => (DEPTH_STEP, false),
            Method::Tiles(tile) => (tile[usize::from(role != Role::Left)], role == Role::Result),
        };
        let aligned = line_bits.is_multiple_of((access * element).min(CHUNK))
            && (!is_exact || lines.len.is_multiple_of(access))
            && (method != Method::TensorCores || along_depth || role == Role::Result);
        Panel {
            first: Global::at(self.address),
            matrix_stride,
            line_stride: line_stride as i64,
            matrix_pitch: matrix_pitch as u32,
            // Tiles reach past a lone line, and may as well read it again.
            line_pitch: if lines.count == 1 { 0 } else { line_pitch as u32 },
            padding_period: Divisor::new(period.unwrap_or(1) as u32),
            padding,
            line_padding: if period < Some(matrix_stride as usize) { padding } else { 0 },
            runs: Divisor::new(runs as u32),
            run_bytes: run_bytes as u32,
            chunks: Divisor::new((lead + run_bytes).div_ceil(CHUNK) as u32),
            joined,
            along_depth,
            aligned,
        }
    }

    /// How far apart threads read a joined slice, if that would crowd them on a few banks.
    fn padding_period(&self, method: Method) -> Option<usize> {
        let Method::Tiles(tile) = method else { return None };
        let (matrix, line) = (self.matrix_stride as usize, self.lines.stride * self.element);
        // No tile may straddle the padding.
        let by_lines = !tile.contains(&3)
            && self.lines.count.is_multiple_of(4)
            && matrix == self.lines.count * line;
        let periods = [by_lines.then_some(4 * line), Some(matrix)];
        periods.into_iter().flatten().find(|&bytes| bytes > 0 && bytes.is_multiple_of(2 * CHUNK))
    }

    /// The shared memory for `matrices` of it, with what a tile reads beyond the last.
    pub fn shared_bytes(&self, panel: &Panel, matrices: usize) -> usize {
        let last = (self.lines.count + 2) * panel.line_pitch as usize
            + self.lines.count / 4 * panel.line_padding as usize
            + (self.lines.len + 3) * self.element;
        (CHUNK + (matrices - 1) * panel.matrix_pitch as usize + last).next_multiple_of(CHUNK)
    }
}

/// At least `room`, equal to `stride` modulo a chunk, and no multiple of two chunks, which would
/// crowd the same banks.
fn pitch(room: usize, stride: i64) -> usize {
    let pitch = room + (stride - room as i64).rem_euclid(CHUNK as i64) as usize;
    if pitch.is_multiple_of(2 * CHUNK) { pitch + CHUNK } else { pitch }
}
