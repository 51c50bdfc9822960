//! Capture and replay.

use super::{in_each_variant, vector};
use crate::{scatter::bad_index::report, support::stream};
use selvedge::{Error, GroupGradient, GroupInput, GroupReduce, GroupSoftmax, Grouping, Reduce};

#[test]
fn a_replay_reads_new_rows_through_an_old_grouping() {
    in_each_variant(|_| {
        let stream = stream();
        let senders = vector(&stream, &[0, 1, 1, 1].repeat(64));
        let receivers = vector(&stream, &[2, 2, 0, 0].repeat(64));
        let by_sender = Grouping::from_indices(&stream, &senders, 2).unwrap();
        let by_receiver = Grouping::from_indices(&stream, &receivers, 3).unwrap();
        let (mut table, scores) = (vector(&stream, &[0f32; 2]), vector(&stream, &[5f32; 256]));
        let capture = stream.device().capture(|stream| {
            let weights = GroupSoftmax::new().apply(stream, &by_receiver, &scores)?;
            let input = GroupInput::gather(&table, &senders).weighted(&weights);
            let sums = GroupReduce::new(Reduce::Add).apply(stream, &by_receiver, input)?;
            let mut gradient = stream.zeros([2])?;
            let backward = GroupGradient::of_sum(&by_receiver, &sums).weighted(&weights);
            backward.to_table(stream, &by_sender, &mut gradient)?;
            Ok((sums, gradient))
        });
        let (graph, (mut sums, mut gradient)) = capture.unwrap();
        drop((by_sender, by_receiver));
        for scale in [1.0, 3.0] {
            stream.upload_into(&[4.0, 8.0].map(|x| scale * x), &mut table).unwrap();
            graph.replay(&stream, (&mut sums, &mut gradient)).unwrap();
            assert_eq!(stream.download(&sums).unwrap(), [8.0, 0.0, 6.0].map(|x| scale * x));
            assert_eq!(stream.download(&gradient).unwrap(), [3.0, 11.0].map(|x| scale * x));
        }
    });
}

#[test]
fn a_grouping_made_in_a_capture_follows_its_indices() {
    in_each_variant(|_| {
        let stream = stream();
        let (mut indices, rows) = (vector(&stream, &[0; 3]), vector(&stream, &[1, 20, 300]));
        let sum = GroupReduce::new(Reduce::Add);
        let capture = stream.device().capture(|stream| {
            let grouping = Grouping::from_indices(stream, &indices, 2)?;
            Ok((sum.apply(stream, &grouping, &rows)?, grouping))
        });
        let (graph, (mut sums, mut grouping)) = capture.unwrap();
        assert!(matches!(graph.replay(&stream, &mut sums), Err(Error::Argument { .. })));

        let steps =
            [([1, 0, 1], Some([20, 301])), ([0, 2, 0], None), ([0, 0, -1], Some([21, 300]))];
        for (new, expected) in steps {
            stream.upload_into(&new, &mut indices).unwrap();
            graph.replay(&stream, (&mut sums, &mut grouping)).unwrap();
            let Some(expected) = expected else {
                assert_eq!(report(stream.synchronize()).1, 2);
                continue;
            };
            assert_eq!(stream.download(&sums).unwrap(), expected);
            let outside = sum.apply(&stream, &grouping, &rows).unwrap();
            assert_eq!(stream.download(&outside).unwrap(), expected);
        }
    });
}

/// Nothing has run, so the grouping's memory says nothing about the indices.
#[test]
fn a_grouping_that_was_never_replayed_has_empty_groups() {
    in_each_variant(|_| {
        let stream = stream();
        let (indices, rows) = (vector(&stream, &[1; 200]), vector(&stream, &[5; 200]));
        let capture = stream.device().capture(|stream| Grouping::from_indices(stream, &indices, 2));
        let sums = GroupReduce::new(Reduce::Add).apply(&stream, &capture.unwrap().1, &rows);
        assert_eq!(stream.download(&sums.unwrap()).unwrap(), [0, 0]);
    });
}
