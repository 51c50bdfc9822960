//! The longest sides that are allowed, at which a single call of cuBLAS fails or hangs.

use crate::support;
use selvedge::{Stream, TensorView, f16};

const LONGEST: usize = (1 << 31) - 1;
/// The ends, and both sides of the middle.
const MARKS: [usize; 4] = [0, (1 << 30) - 1, 1 << 30, LONGEST - 1];

fn values(stream: &Stream, view: TensorView<'_, f16>) -> Vec<f32> {
    stream.download(view).unwrap().into_iter().map(f32::from).collect()
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn a_column_or_a_row_times_a_number() {
    support::with_huge_memory(|stream| {
        let mut column = stream.zeros::<f16>([LONGEST, 1]).unwrap();
        for (value, at) in (1u8..).zip(MARKS) {
            stream.fill(value.into(), column.span().select(0, at).unwrap()).unwrap();
        }
        let three = stream.upload(&[f16::from(3u8)], [1, 1]).unwrap();
        let row = column.view().transpose(0, 1).unwrap();
        for (a, b) in [(column.view(), three.view()), (three.view(), row)] {
            let product = stream.matmul(a, b).unwrap();
            let flat = product.view().reshape([LONGEST]).unwrap();
            let marked = MARKS.map(|at| values(stream, flat.select(0, at).unwrap()));
            assert_eq!(marked.concat(), [3.0, 6.0, 9.0, 12.0]);
        }
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn the_longest_sums_are_rounded_once() {
    support::with_huge_memory(|stream| {
        let mut rows = stream.zeros::<f16>([2, LONGEST]).unwrap();
        // Half way along, the product of the two rows is past the range of f16.
        for (pair, at) in
            [[300.0, 300.0], [1.0, 2.0], [300.0, -300.0], [3.0, 1.0]].iter().zip(MARKS)
        {
            stream
                .upload_into(&pair.map(f16::from_f32), rows.span().select(1, at).unwrap())
                .unwrap();
        }
        let product = stream.matmul(&rows, rows.view().transpose(0, 1).unwrap()).unwrap();
        assert_eq!(values(stream, product.view()), [f32::INFINITY, 5.0, 5.0, f32::INFINITY]);
    });
}
