//! How an operand of small matrices lies in shared memory.

use super::{
    arithmetic::Arithmetic,
    batch::{Batch, LEFT, Lines, RESULTS, RIGHT},
};
use selvedge_device::gemm::{
    PADDED_LINES, Panel, VECTOR_BYTES as VECTOR,
    policy::{DEPTH_STEP, PIECE_SIDE},
};
use selvedge_kernel::{Global, offsets::Divisor};

/// The views that pass through shared memory.
pub(super) const PANELS: [usize; 3] = [LEFT, RIGHT, RESULTS];

/// One operand of a batch, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub address: u64,
    pub matrix_stride: i64,
    /// Of every matrix, up to a vector.
    pub alignment: usize,
    pub lines: Lines,
    /// Of the last matrix on the sliced axis.
    pub last_lines: Lines,
    pub element: usize,
    /// Which of the batch's views it is.
    pub view: usize,
}

/// Where a joined slice has a vector of padding.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PaddingAfter {
    Line,
    SeveralLines,
    Matrix,
}

/// About the most shared memory that one matrix of a view takes.
pub(super) fn most_bytes(batch: &Batch<'_>, view: usize) -> usize {
    let (lines, element) = (batch.lines(view), batch.element(view).size());
    let pitch = match moves_whole(lines, element, view) {
        true => lines.stride * element,
        false => lines.len * element + 4 * VECTOR,
    };
    lines.count * (pitch + pitch.min(VECTOR) / PADDED_LINES)
}

/// Whether a matrix's lines are close enough to move as one run.
pub(super) fn moves_whole(lines: Lines, element: usize, view: usize) -> bool {
    (lines.stride - lines.len) * element <= widest_gap(view)
}

/// An input is read with its gaps, if every vector then holds some of its elements.
fn widest_gap(view: usize) -> usize {
    if view == RESULTS { 0 } else { VECTOR - 1 }
}

impl Operand {
    /// Its panel, for a kernel of this kind.
    pub fn panel(&self, arithmetic: Arithmetic) -> Panel {
        let Self { lines, element, view, matrix_stride, .. } = *self;
        let line_stride = lines.stride * element;

        // 1. Runs: a matrix moves whole if its lines are close, else line by line.
        let whole = moves_whole(lines, element, view);
        let line_bits = self.alignment | if lines.count > 1 { line_stride } else { 0 };
        let [[runs, run_bytes], last] = [lines, self.last_lines].map(|lines| match whole {
            true => [1, (lines.count - 1) * line_stride + lines.len * element],
            false => [lines.count, lines.len * element],
        });
        let run_bits = if whole { self.alignment } else { line_bits };
        // The most by which a run can start after its first vector does.
        let lead = VECTOR - (1 << (run_bits | VECTOR).trailing_zeros());
        // Runs must not share a vector of shared memory, however they are aligned.
        let room = run_bytes + if lead == 0 { 0 } else { 2 * (VECTOR - 1) };

        // 2. Pitches: close matrices move as one run, and keep their distance but for padding.
        let close = (0..=(run_bytes + widest_gap(view)) as i64).contains(&matrix_stride);
        let joined = whole && close;
        let overlap = (1..run_bytes as i64).contains(&matrix_stride);
        let padding = if joined && lead == 0 && !overlap { self.padding(arithmetic) } else { None };
        let line_pitch = match padding {
            Some((PaddingAfter::Line, _)) => line_stride + VECTOR,
            _ if whole => line_stride,
            _ => pitch(room, line_stride as i64),
        };
        let pads_lines = match padding {
            Some((place, _)) => place == PaddingAfter::SeveralLines,
            None => !whole && lead == 0 && allows_line_padding(arithmetic),
        };
        let line_padding = if pads_lines { VECTOR } else { 0 };
        let matrix_pitch = match padding {
            Some((_, period)) => matrix_stride as usize / period * (period + VECTOR),
            None if joined || matrix_stride == 0 => matrix_stride as usize,
            None => {
                let last = (runs - 1) * line_pitch + (runs - 1) / PADDED_LINES * line_padding;
                pitch(last + room, matrix_stride)
            }
        };

        // 3. Whether threads can use vector accesses.
        let along_depth = lines.along_depth(view);
        // How many neighbours a thread takes at once, and whether they must all be inside.
        let (access, is_exact) = match arithmetic {
            Arithmetic::Tiles(_) if along_depth => (DEPTH_STEP, false),
            Arithmetic::Tiles(tile) => (tile[usize::from(view != LEFT)], view == RESULTS),
            _ => (2, view == RESULTS),
        };
        let aligned = line_bits.is_multiple_of((access * element).min(VECTOR))
            && (!is_exact || lines.len.is_multiple_of(access))
            && (!arithmetic.uses_tensor_cores() || along_depth || view == RESULTS);
        Panel {
            first: Global::at(self.address),
            matrix_stride,
            line_stride: line_stride as i64,
            matrix_pitch: matrix_pitch as u32,
            // Tiles reach past a lone line, and may as well read it again.
            line_pitch: if lines.count == 1 { 0 } else { line_pitch as u32 },
            padding_period: Divisor::new(padding.map_or(1, |(_, period)| period) as u32),
            padding: if padding.is_some() { VECTOR as u32 } else { 0 },
            line_padding: line_padding as u32,
            runs: Divisor::new(runs as u32),
            run_bytes: run_bytes as u32,
            last: last.map(|number| number as u32),
            vectors: Divisor::new((lead + run_bytes).div_ceil(VECTOR) as u32),
            joined,
            along_depth,
            aligned,
        }
    }

    /// For a joined slice that threads would crowd on a few banks: where they read, and how many
    /// bytes apart that is.
    fn padding(&self, arithmetic: Arithmetic) -> Option<(PaddingAfter, usize)> {
        let (matrix, line) = (self.matrix_stride as usize, self.lines.stride * self.element);
        let (is_tiles, crosses_lines) = (
            !arithmetic.uses_tensor_cores(),
            self.lines.along_depth(self.view) || self.view == RESULTS,
        );
        let choices = [
            allows_line_padding(arithmetic)
                .then_some((PaddingAfter::SeveralLines, PADDED_LINES * line)),
            (crowds_banks(line) && (crosses_lines || !is_tiles))
                .then_some((PaddingAfter::Line, line)),
            is_tiles.then_some((PaddingAfter::Matrix, matrix)),
        ];
        choices.into_iter().flatten().find(|&(place, period)| {
            // Each matrix must start just after some padding.
            let has_lines = place == PaddingAfter::Matrix || self.lines.count > 1;
            period > 0
                && period.is_multiple_of(2 * VECTOR)
                && matrix.is_multiple_of(period)
                && has_lines
        })
    }

    /// The shared memory for `matrices` of it, with what a tile reads beyond the last.
    pub fn shared_bytes(&self, panel: &Panel, arithmetic: Arithmetic, matrices: usize) -> usize {
        // A thread's tile reads past the last row or column. A warp's reads past the end of a line.
        let (lines, elements) = match arithmetic {
            _ if self.view == RESULTS => (0, 0),
            Arithmetic::Tiles(tile) if panel.along_depth => (tile[self.view] - 1, 0),
            Arithmetic::Tiles(tile) => (0, tile[self.view] - 1),
            _ => (0, 4 * PIECE_SIDE),
        };
        let last_line = self.lines.count - 1 + lines;
        let last = last_line * panel.line_pitch as usize
            + last_line / PADDED_LINES * panel.line_padding as usize
            + (self.lines.len + elements) * self.element;
        (VECTOR + (matrices - 1) * panel.matrix_pitch as usize + last).next_multiple_of(VECTOR)
    }
}

/// Whether lines so many bytes apart all start in the same one or two banks.
pub(super) fn crowds_banks(line: usize) -> bool {
    line.is_multiple_of(4 * VECTOR)
}

/// No tile may straddle the padding.
pub(super) fn allows_line_padding(arithmetic: Arithmetic) -> bool {
    matches!(arithmetic, Arithmetic::Tiles(tile) if tile.iter().all(|side| side.is_power_of_two()))
}

/// At least `room`, equal to `stride` modulo a vector, and no multiple of two vectors, which would
/// crowd the same banks.
fn pitch(room: usize, stride: i64) -> usize {
    let pitch = room + (stride - room as i64).rem_euclid(VECTOR as i64) as usize;
    if pitch.is_multiple_of(2 * VECTOR) { pitch + VECTOR } else { pitch }
}
