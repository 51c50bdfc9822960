//! Views of more than 2^32 elements.

use crate::support;
use selvedge::{Stream, Tensor, TensorView};

const ROWS: usize = 65_551;
const COLUMNS: usize = 65_539;

/// Rows at both ends, and on both sides of each multiple of 2^30 elements.
fn marked_rows() -> impl Iterator<Item = usize> {
    let marks = (1..=4).map(|mark: usize| (mark << 30) / COLUMNS);
    marks.flat_map(|row| row - 1..=row + 1).chain([0, ROWS - 1])
}

fn row(stream: &Stream, matrix: TensorView<u8>, row: usize) -> Vec<u8> {
    stream.download(matrix.select(0, row).unwrap()).unwrap()
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn copies_fills_and_casts_reach_past_2_to_the_32() {
    support::with_huge_memory(|stream| {
        // Element `i` is `i % 251`, laid out by a broadcast.
        let period = stream.upload(&Vec::from_iter(0..251u8), [251]).unwrap();
        let periods = period.view().broadcast_to([(ROWS * COLUMNS).div_ceil(251), 251]).unwrap();
        let storage = stream.to_contiguous(periods).unwrap();
        let matrix = storage.view().subview(0, [ROWS, COLUMNS]).unwrap();
        let expected =
            |row: usize| (0..COLUMNS).map(move |column| ((row * COLUMNS + column) % 251) as u8);

        let mirrored = stream.to_contiguous(matrix.flip(1).unwrap()).unwrap();
        for y in marked_rows() {
            assert!(row(stream, matrix, y).into_iter().eq(expected(y)));
            assert!(row(stream, mirrored.view(), y).into_iter().eq(expected(y).rev()));
        }
        drop(mirrored);

        let signed: Tensor<i8> = stream.cast(matrix).unwrap();
        for y in marked_rows() {
            let saturated = stream.download(signed.view().select(0, y).unwrap()).unwrap();
            assert!(saturated.into_iter().eq(expected(y).map(|value| value.min(127) as i8)));
        }
        drop(signed);

        let mut transposed = stream.to_contiguous(matrix.transpose(0, 1).unwrap()).unwrap();
        for y in marked_rows() {
            assert!(
                row(stream, transposed.view().transpose(0, 1).unwrap(), y)
                    .into_iter()
                    .eq(expected(y))
            );
        }

        let mut reused = transposed.span().reshape([ROWS, COLUMNS]).unwrap();
        stream.copy(matrix, &mut reused).unwrap();
        stream.fill(255, reused.span().narrow(1, 1..).unwrap()).unwrap();
        for y in marked_rows() {
            let filled = expected(y).take(1).chain([255; COLUMNS - 1]);
            assert!(row(stream, reused.view(), y).into_iter().eq(filled));
        }
    });
}
