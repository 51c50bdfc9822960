//! A bad index, source or offset is an error that the caller can recover from.

use super::{in_each_variant, vector};
use crate::{scatter::bad_index::report, support::stream};
use selvedge::{
    Element, Error, GroupGradient, GroupInput, GroupReduce, GroupSoftmax, Grouping, IndexElement,
    Reduce, Stream, Tensor,
};

/// What an output holds, which must rest on this bad index.
#[track_caller]
fn faulty<T: Element>(stream: &Stream, mut output: Tensor<T>, bad: i64) -> Vec<T> {
    assert_eq!(report(stream.synchronize()).1, bad);
    assert_eq!(report(stream.download(&output)).1, bad);
    stream.clear_fault(&mut output).unwrap();
    stream.download(&output).unwrap()
}

#[test]
fn a_row_with_a_bad_index_is_in_no_group_and_spoils_every_result() {
    in_each_variant(|_| {
        let stream = stream();
        let rows = vector(&stream, &[2f32, 100.0, 2.0, 100.0]);
        for bad in [2, -3, 1 << 32, i64::MIN, i64::MAX] {
            let indices = vector(&stream, &[1, bad, -1, 7]);
            let grouping = Grouping::from_indices(&stream, &indices, 2).unwrap();
            let (_, index, position, len) = report(stream.synchronize());
            assert_eq!((index, position, len), (bad, vec![1], 2));

            let means = GroupReduce::new(Reduce::Mean).apply(&stream, &grouping, &rows).unwrap();
            assert_eq!(faulty(&stream, means, bad), [0.0, 2.0]);
            let shares = GroupSoftmax::new().apply(&stream, &grouping, &rows).unwrap();
            assert_eq!(faulty(&stream, shares, bad), [0.5, 0.0, 0.5, 0.0]);
            let (gradient, mut of_rows) = (vector(&stream, &[6f32; 2]), vector(&stream, &[7.0; 4]));
            GroupGradient::of_mean(&grouping, &gradient).to_rows(&stream, &mut of_rows).unwrap();
            assert_eq!(faulty(&stream, of_rows, bad), [3.0, 0.0, 3.0, 0.0]);
        }
        let grouping = Grouping::from_indices(&stream, &vector(&stream, &[0; 4]), 1).unwrap();
        let sums = GroupReduce::new(Reduce::Add).apply(&stream, &grouping, &rows).unwrap();
        assert_eq!(stream.download(&sums).unwrap(), [204.0]);
    });
}

#[test]
fn only_the_ignored_index_is_excused() {
    in_each_variant(|_| {
        let stream = stream();
        let mut indices = [200u8; 3000];
        (indices[1500], indices[2900]) = (255, 3);
        Grouping::from_indices_ignoring(&stream, &vector(&stream, &indices), 3, 200).unwrap();
        let (_, index, position, len) = report(stream.synchronize());
        assert_eq!((index, position, len), (255, vec![1500], 3));
        Grouping::from_indices(&stream, &vector(&stream, &[0]), 0).unwrap();
        assert_eq!(report(stream.synchronize()).3, 0);
    });
}

#[test]
fn a_bad_source_counts_as_a_row_of_zeros() {
    in_each_variant(|_| {
        let stream = stream();
        // The first bad source is in the last group.
        let grouping = Grouping::from_indices(&stream, &vector(&stream, &[1, 1, 0, 0]), 2).unwrap();
        let table = stream.upload(&[[-2f32; 4], [-6.0; 4]].concat(), [2, 4]).unwrap();
        for bad in [2, -3, 1 << 32, i64::MIN] {
            let sources = vector(&stream, &[0, bad, 9, -1]);
            let input = GroupInput::gather(&table, &sources);
            for (reduce, expected) in [(Reduce::Mean, [-3.0, -1.0]), (Reduce::Max, [0.0; 2])] {
                let output = GroupReduce::new(reduce).apply(&stream, &grouping, input).unwrap();
                assert_eq!(faulty(&stream, output, bad), expected.map(|x| [x; 4]).concat());
            }
            let mut of_weights = vector(&stream, &[77.0; 4]);
            let backward = GroupGradient::of_sum(&grouping, &table);
            backward.to_weights(&stream, input, &mut of_weights).unwrap();
            assert_eq!(faulty(&stream, of_weights, bad), [48.0, 0.0, 0.0, 48.0]);
        }
    });
}

#[test]
fn no_source_fits_an_empty_table() {
    let stream = stream();
    let grouping = Grouping::from_offsets(&stream, &vector(&stream, &[1, 2]), 2).unwrap();
    let (table, sources) = (stream.zeros::<i16>([0, 3]).unwrap(), vector(&stream, &[5u16, 0]));
    let input = GroupInput::gather(&table, &sources);
    GroupReduce::new(Reduce::Add).apply(&stream, &grouping, input).unwrap();
    let (_, index, position, len) = report(stream.synchronize());
    assert_eq!((index, position, len), (0, vec![1], 0));
}

#[test]
fn bad_offsets_leave_every_group_empty() {
    fn check<I: IndexElement + Into<i64>>(offsets: &[I], first_bad: usize) {
        in_each_variant(|_| {
            let (stream, bad) = (stream(), offsets[first_bad].into());
            let grouping = Grouping::from_offsets(&stream, &vector(&stream, offsets), 100).unwrap();
            match stream.synchronize() {
                Err(Error::Index { index, position, len: 100, is_offset: true, .. }) => {
                    assert_eq!((index, position), (bad, vec![first_bad]));
                }
                other => panic!("{other:?} for {offsets:?}"),
            }
            let rows = vector(&stream, &[1f32; 100]);
            let sums = GroupReduce::new(Reduce::Add).apply(&stream, &grouping, &rows).unwrap();
            assert_eq!(faulty(&stream, sums, bad), vec![0.0; offsets.len() - 1]);
            let mut shares = vector(&stream, &[77.0; 100]);
            GroupSoftmax::new().run(&stream, &grouping, &rows, &mut shares).unwrap();
            assert_eq!(faulty(&stream, shares, bad), [0.0; 100]);
        });
    }
    check(&[0, 60, 59, 100], 2);
    check(&[0, 60, 101], 2);
    check(&[-1, 60, 100], 0);
    check(&[0, 200u8, 50, 100], 1);
    check(&[0, u32::MAX], 1);
    check(&[0, (1i64 << 32) + 5, i64::MIN], 1);
    check(&[101, 101], 0);
    // Far from the offsets that it spoils.
    check(&[vec![0, 50], vec![100; 3000], vec![99]].concat(), 3002);

    // With no groups, there is still an offset to check.
    let stream = stream();
    Grouping::from_offsets(&stream, &vector(&stream, &[101]), 100).unwrap();
    assert_eq!(report(stream.synchronize()).1, 101);
}

/// Winners are only compared with the rows, so one that is out of range finds none.
#[test]
fn a_winner_outside_its_group_gets_nothing() {
    let stream = stream();
    let grouping = Grouping::from_indices(&stream, &vector(&stream, &[0, 1, 2]), 3).unwrap();
    let (gradient, mut of_rows) = (vector(&stream, &[1f32; 3]), vector(&stream, &[77.0; 3]));
    let winners = vector(&stream, &[1 << 32, 1, 0i64]);
    GroupGradient::of_winners(&grouping, &gradient, &winners)
        .to_rows(&stream, &mut of_rows)
        .unwrap();
    assert_eq!(stream.download(&of_rows).unwrap(), [0.0, 1.0, 0.0]);
}
