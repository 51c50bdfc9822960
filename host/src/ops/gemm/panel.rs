//! How an operand of tiny matrices lies in shared memory.

use super::{arithmetic::Arithmetic, batch::Lines};
use selvedge_device::gemm::{PADDED_LINES, Panel, VECTOR_BYTES as VECTOR, policy::DEPTH_STEP};
use selvedge_kernel::{Global, offsets::Divisor};

/// One operand of a batch, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub address: u64,
    pub matrix_stride: i64,
    /// Of every matrix, up to a vector.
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
    pub fn panel(&self, arithmetic: Arithmetic) -> Panel {
        let Self { lines, element, role, matrix_stride, .. } = *self;
        let (line_bytes, line_stride) = (lines.len * element, lines.stride * element);
        // An input is read with its gaps, if every vector then holds some of its elements.
        let widest_gap = if role == Role::Result { 0 } else { VECTOR - 1 };

        // 1. Runs: a matrix moves whole if its lines are close, else line by line.
        let whole = line_stride - line_bytes <= widest_gap;
        let line_bits = self.alignment | if lines.count > 1 { line_stride } else { 0 };
        let (runs, run_bytes, run_bits) = match whole {
            true => (1, (lines.count - 1) * line_stride + line_bytes, self.alignment),
            false => (lines.count, line_bytes, line_bits),
        };
        // The most by which a run can start after its first vector does.
        let lead = VECTOR - (1 << (run_bits | VECTOR).trailing_zeros());
        // Runs must not share a vector of shared memory, however they are aligned.
        let room = run_bytes + if lead == 0 { 0 } else { 2 * (VECTOR - 1) };
        let line_pitch = if whole { line_stride } else { pitch(room, line_stride as i64) };

        // 2. Pitches: close matrices move as one run, and keep their distance but for padding.
        let close = (0..=(run_bytes + widest_gap) as i64).contains(&matrix_stride);
        let joined = whole && close;
        let period = if joined && lead == 0 { self.padding_period(arithmetic) } else { None };
        let matrix_pitch = match period {
            Some(period) => matrix_stride as usize / period * (period + VECTOR),
            None if joined || matrix_stride == 0 => matrix_stride as usize,
            None => pitch((runs - 1) * line_pitch + room, matrix_stride),
        };
        let padding = if period.is_some() { VECTOR as u32 } else { 0 };

        // 3. Whether threads can use vector accesses.
        let along_depth = role != Role::Result && lines.are_rows == (role == Role::Left);
        // How many neighbours a thread takes at once, and whether they must all be inside.
        let (access, is_exact) = match arithmetic {
            Arithmetic::TensorCores => (2, true),
            Arithmetic::Tiles(_) if along_depth => (DEPTH_STEP, false),
            Arithmetic::Tiles(tile) => {
                (tile[usize::from(role != Role::Left)], role == Role::Result)
            }
        };
        let aligned = line_bits.is_multiple_of((access * element).min(VECTOR))
            && (!is_exact || lines.len.is_multiple_of(access))
            && (arithmetic != Arithmetic::TensorCores || along_depth || role == Role::Result);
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
            vectors: Divisor::new((lead + run_bytes).div_ceil(VECTOR) as u32),
            joined,
            along_depth,
            aligned,
        }
    }

    /// How far apart threads read a joined slice, if that would crowd them on a few banks.
    fn padding_period(&self, arithmetic: Arithmetic) -> Option<usize> {
        let Arithmetic::Tiles(tile) = arithmetic else { return None };
        let (matrix, line) = (self.matrix_stride as usize, self.lines.stride * self.element);
        // No tile may straddle the padding.
        let by_lines = tile.iter().all(|&side| PADDED_LINES.is_multiple_of(side))
            && self.lines.count.is_multiple_of(PADDED_LINES)
            && matrix == self.lines.count * line;
        let periods = [by_lines.then_some(PADDED_LINES * line), Some(matrix)];
        periods.into_iter().flatten().find(|&bytes| bytes > 0 && bytes.is_multiple_of(2 * VECTOR))
    }

    /// The shared memory for `matrices` of it, with what a tile reads beyond the last.
    pub fn shared_bytes(&self, panel: &Panel, matrices: usize) -> usize {
        // No tile's side, and no step along the depth, is longer than this.
        let overhang = PADDED_LINES - 1;
        let last = (self.lines.count - 1 + overhang) * panel.line_pitch as usize
            + self.lines.count / PADDED_LINES * panel.line_padding as usize
            + (self.lines.len + overhang) * self.element;
        (VECTOR + (matrices - 1) * panel.matrix_pitch as usize + last).next_multiple_of(VECTOR)
    }
}

/// At least `room`, equal to `stride` modulo a vector, and no multiple of two vectors, which would
/// crowd the same banks.
fn pitch(room: usize, stride: i64) -> usize {
    let pitch = room + (stride - room as i64).rem_euclid(VECTOR as i64) as usize;
    if pitch.is_multiple_of(2 * VECTOR) { pitch + VECTOR } else { pitch }
}
