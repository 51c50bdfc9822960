//! An index out of range is an error that the caller can recover from.

use super::{declined, strategies};
use crate::support::{device, stream};
use selvedge::{
    Error, Gather, IndexElement, Reduce, Result, Scatter, ScatterNd, internals::forcing,
};
use std::fmt::Debug;

/// The operation, the index, its position and the length of its axis.
#[track_caller]
pub fn report(result: Result<impl Debug>) -> (&'static str, i64, Vec<usize>, usize) {
    match result {
        Err(Error::Index { operation, index, position, len, .. }) => {
            (operation, index, position, len)
        }
        other => panic!("no index error, but {other:?}"),
    }
}

#[test]
fn each_bad_index_fails_and_the_next_call_works() {
    let stream = stream();
    let data = stream.upload(&[1f32, 2.0, 3.0, 4.0], [4]).unwrap();
    let updates = stream.upload(&[10.0, 20.0], [2]).unwrap();
    let good = stream.upload(&[3i64, -4], [2]).unwrap();
    for bad in [4, -5, 1 << 32, i64::MIN, i64::MAX] {
        let indices = stream.upload(&[0, bad], [2]).unwrap();
        for strategy in strategies() {
            let scatter = Scatter::along(0).reduce(Reduce::Add);
            let output = forcing(strategy, || scatter.apply(&stream, &data, &indices, &updates));
            if declined(&output) {
                continue;
            }
            let mut output = output.unwrap();
            assert_eq!(report(stream.synchronize()), ("Scatter", bad, vec![1], 4), "{strategy:?}");
            assert_eq!(report(stream.download(&output)).1, bad);
            forcing(strategy, || scatter.run(&stream, &data, &good, &updates, &mut output))
                .unwrap();
            assert_eq!(stream.download(&output).unwrap(), [21.0, 2.0, 3.0, 14.0], "{strategy:?}");
        }
    }
}

#[test]
fn the_first_is_named_and_check_first_cancels_the_rest() {
    let stream = stream();
    let mut rows = vec![1; 300];
    (rows[41], rows[42], rows[299]) = (-3, 7, 2);
    let rows = stream.upload(&rows, [300, 1]).unwrap();
    let indices = rows.view().broadcast_to([300, 8]).unwrap();
    let updates = stream.upload(&[1f32; 2400], [300, 8]).unwrap();
    for (strategy, check_first) in
        strategies().flat_map(|strategy| [(strategy, false), (strategy, true)])
    {
        let mut data = stream.upload(&[5.0; 16], [2, 8]).unwrap();
        let scatter = Scatter::along(0).reduce(Reduce::Add).check_first(check_first);
        if declined(&forcing(strategy, || {
            scatter.run_in_place(&stream, &mut data, indices, &updates)
        })) {
            continue;
        }
        assert_eq!(report(stream.synchronize()), ("Scatter", -3, vec![41, 0], 2), "{strategy:?}");
        stream.clear_fault(&mut data).unwrap();
        let second_row = if check_first { 5.0 } else { 302.0 };
        assert_eq!(
            stream.download(&data).unwrap(),
            [[5.0; 8], [second_row; 8]].concat(),
            "{strategy:?}"
        );
    }
}

/// As a signed number of its width, each would be -1, and so both in range and ignored.
#[test]
fn an_unsigned_index_is_never_negative() {
    fn check<I: IndexElement + Into<i64>>(greatest: I) {
        let stream = stream();
        let data = stream.zeros::<f32>([2]).unwrap();
        let indices = stream.upload(&[I::default(), greatest], [2]).unwrap();
        let scatter = Scatter::along(0).reduce(Reduce::Add).ignore_index(-1);
        for strategy in strategies() {
            if !declined(&forcing(strategy, || scatter.apply(&stream, &data, &indices, &data))) {
                let expected = ("Scatter", greatest.into(), vec![1], 2);
                assert_eq!(report(stream.synchronize()), expected, "{strategy:?}");
            }
        }
        Gather::rows(0).ignore_index(-1).apply(&stream, &data, &indices).unwrap();
        assert_eq!(report(stream.synchronize()), ("Gather", greatest.into(), vec![1], 2));
    }
    check(u8::MAX);
    check(u16::MAX);
    check(u32::MAX);
}

#[test]
fn a_bad_row_is_named_by_its_place_in_the_index_and_counts_for_nothing() {
    let stream = stream();
    let indices = stream.upload(&[9, 1, 3, 1, -4], [5]).unwrap();
    let updates = [[100f32; 4], [2.0; 4], [100.0; 4], [4.0; 4], [100.0; 4]].concat().repeat(2);
    let updates = stream.upload(&updates, [2, 5, 4]).unwrap();
    for (reduce, reduced) in [(Reduce::Add, 12.0), (Reduce::Mean, 6.0)] {
        for (strategy, check_first) in
            strategies().flat_map(|strategy| [(strategy, false), (strategy, true)])
        {
            let mut data = stream.upload(&[5.0; 24], [2, 3, 4]).unwrap();
            let scatter = Scatter::rows(1).reduce(reduce).check_first(check_first);
            let scatter = scatter.include_self(false).alpha(2.0).ignore_index(9);
            let result =
                forcing(strategy, || scatter.run_in_place(&stream, &mut data, &indices, &updates));
            if declined(&result) {
                continue;
            }
            let about = format!("{scatter:?} by {strategy:?}");
            assert_eq!(report(stream.synchronize()), ("Scatter", 3, vec![2], 3), "{about}");
            stream.clear_fault(&mut data).unwrap();
            let middle = if check_first { 5.0 } else { reduced };
            let expected = [[5.0; 4], [middle; 4], [5.0; 4]].concat().repeat(2);
            assert_eq!(stream.download(&data).unwrap(), expected, "{about}");
        }
    }
    let table = stream.upload(&[1, 2, 3, 4, 5, 6], [2, 3]).unwrap();
    let mut rows = stream.upload(&[77; 10], [2, 5]).unwrap();
    Gather::rows(1).ignore_index(9).run(&stream, &table, &indices, &mut rows).unwrap();
    assert_eq!(report(stream.synchronize()), ("Gather", 3, vec![2], 3));
    stream.clear_fault(&mut rows).unwrap();
    assert_eq!(stream.download(&rows).unwrap(), [0, 2, 0, 2, 0, 0, 5, 0, 5, 0]);
}

/// A thread may take many sorted rows, and carry their total from one step to the next.
#[test]
fn a_bad_row_within_a_long_run_is_named_and_splits_it() {
    const ROWS: usize = 2000;
    let stream = stream();
    let mut indices: Vec<_> = (0..ROWS as i64).map(|row| row / 1000).collect();
    indices[1237..1247].fill(2);
    let indices = stream.upload(&indices, [ROWS]).unwrap();
    let updates = stream.upload(&vec![1f32; ROWS * 16], [ROWS, 16]).unwrap();
    for strategy in strategies() {
        let mut data = stream.zeros::<f32>([2, 16]).unwrap();
        let add = Scatter::rows(0).reduce(Reduce::Add);
        if declined(&forcing(strategy, || add.run_in_place(&stream, &mut data, &indices, &updates)))
        {
            continue;
        }
        assert_eq!(report(stream.synchronize()), ("Scatter", 2, vec![1237], 2), "{strategy:?}");
        stream.clear_fault(&mut data).unwrap();
        let expected = [[1000.0; 16], [990.0; 16]].concat();
        assert_eq!(stream.download(&data).unwrap(), expected, "{strategy:?}");
    }
}

#[test]
fn an_index_is_checked_even_if_its_row_is_empty() {
    let stream = stream();
    let (data, updates) = (stream.zeros::<u8>([2, 0]).unwrap(), stream.zeros([1, 0]).unwrap());
    let indices = stream.upload(&[2], [1]).unwrap();
    Scatter::rows(0).apply(&stream, &data, &indices, &updates).unwrap();
    assert_eq!(report(stream.synchronize()), ("Scatter", 2, vec![0], 2));
    Gather::rows(0).apply(&stream, &data, &indices).unwrap();
    assert_eq!(report(stream.synchronize()), ("Gather", 2, vec![0], 2));
}

#[test]
fn the_position_is_row_major_whatever_the_layout() {
    let stream = stream();
    let stored = stream.upload(&[0, 0, 9, 8, 0, 0], [2, 3]).unwrap();
    let indices = stored.view().transpose(0, 1).unwrap();
    let data = stream.zeros::<u8>([3, 2]).unwrap();
    for strategy in strategies() {
        let output = forcing(strategy, || Scatter::along(0).apply(&stream, &data, indices, &data));
        if !declined(&output) {
            assert_eq!(report(stream.synchronize()), ("Scatter", 8, vec![0, 1], 3), "{strategy:?}");
        }
    }
    let output = Gather::along(1).apply(&stream, &data, indices).unwrap();
    let message = stream.download(&output).unwrap_err().to_string();
    assert_eq!(message, "Gather: index 8 at position [0, 1] is outside the valid range -2..2");
}

#[test]
fn each_coordinate_is_checked_against_its_own_axis() {
    let stream = stream();
    let indices = stream.upload(&[4, 1, 0, 2], [2, 2]).unwrap();
    let updates = stream.upload(&[7u16, 8], [2]).unwrap();
    for check_first in [false, true] {
        let mut data = stream.zeros([5, 2]).unwrap();
        let scatter = ScatterNd::new().check_first(check_first);
        scatter.run_in_place(&stream, &mut data, &indices, &updates).unwrap();
        assert_eq!(report(stream.synchronize()), ("ScatterNd", 2, vec![1, 1], 2));
        stream.clear_fault(&mut data).unwrap();
        let last = if check_first { 0 } else { 7 };
        assert_eq!(stream.download(&data).unwrap(), [0, 0, 0, 0, 0, 0, 0, 0, 0, last]);
    }
}

#[test]
fn no_index_fits_an_empty_axis() {
    let stream = stream();
    let (data, one) = (stream.zeros::<i32>([0]).unwrap(), stream.zeros::<i32>([1]).unwrap());
    Scatter::along(0).apply(&stream, &data, &one, &one).unwrap();
    assert_eq!(report(stream.synchronize()), ("Scatter", 0, vec![0], 0));
    Gather::along(0).apply(&stream, &data, &one).unwrap();
    assert_eq!(report(stream.synchronize()), ("Gather", 0, vec![0], 0));

    let (data, one) = (stream.zeros::<f64>([2, 0, 1 << 61]).unwrap(), one.view().reshape([1; 3]));
    Gather::along(1).apply(&stream, &data, one.unwrap()).unwrap();
    assert_eq!(report(stream.synchronize()), ("Gather", 0, vec![0; 3], 0));
}

#[test]
fn a_tuple_is_checked_even_if_its_slice_is_empty() {
    let stream = stream();
    let (data, updates) = (stream.zeros::<u8>([2, 0]).unwrap(), stream.zeros([1, 0]).unwrap());
    let indices = stream.upload(&[2], [1, 1]).unwrap();
    ScatterNd::new().apply(&stream, &data, &indices, &updates).unwrap();
    assert_eq!(report(stream.synchronize()), ("ScatterNd", 2, vec![0, 0], 2));
}

#[test]
fn another_stream_cannot_download_the_output_or_what_is_made_from_it() {
    let device = device();
    let [first, second] = [(); 2].map(|()| device.stream().unwrap());
    let (data, bad) = (first.zeros::<i32>([1]).unwrap(), first.upload(&[1], [1]).unwrap());
    for reduce in [Reduce::Add, Reduce::Mean] {
        let output = Scatter::along(0).reduce(reduce).apply(&first, &data, &bad, &bad).unwrap();
        let gathered = Gather::along(0).apply(&second, &output, &data).unwrap();
        assert_eq!(report(second.synchronize()).0, "Scatter");
        assert_eq!(report(second.download(&gathered)).0, "Scatter");
        assert_eq!(report(second.download(&output)).0, "Scatter");
        assert_eq!(report(first.synchronize()).0, "Scatter");
    }
}
