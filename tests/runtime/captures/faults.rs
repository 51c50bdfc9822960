//! Bad indices in the launches of their graph.

use super::{assert_soon, with_adopted};
use crate::runtime::assert_fails_with;
use selvedge::{Gather, Reduce, Scatter};

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn each_launch_checks_its_indices_anew() {
    with_adopted(|_, adopted| {
        let stream = &adopted.stream;
        let (mut counts, mut indices) = (stream.zeros::<i32>([3])?, stream.zeros::<i32>([2])?);
        let ones = stream.upload(&[1, 1], [2])?;
        // With a report left over, this would write nothing.
        let add = Scatter::along(0).reduce(Reduce::Add).check_first(true);
        let (graph, ()) =
            adopted.capture(|stream| add.run_in_place(stream, &mut counts, &indices, &ones));
        let mut launch_with = |values: [i32; 2]| {
            stream.upload_into(&values, &mut indices).unwrap();
            graph.launch().unwrap();
            adopted.theirs.synchronize().unwrap();
        };
        launch_with([0, 1]);
        stream.poll_fault()?;
        launch_with([8, 1]);
        launch_with([2, 1]);
        assert_fails_with(stream.poll_fault(), "Scatter: index 8 at position [0]");
        stream.synchronize()?;
        launch_with([0, -9]);
        assert_fails_with(stream.synchronize(), "index -9 at position [1]");
        stream.poll_fault()?;
        assert_eq!(stream.download(&counts)?, [1, 2, 1]);
        Ok(())
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn a_fault_outlives_its_graph_and_leaves_later_checks_clean() {
    with_adopted(|device, adopted| {
        let stream = &adopted.stream;
        let (data, bad) =
            (stream.upload(&[5, 6], [2])?, stream.upload(&vec![2; 1 << 20], [1 << 20])?);
        let before = device.bytes_in_use()?;
        let (graph, ()) =
            adopted.capture(|stream| Gather::along(0).apply(stream, &data, &bad).map(drop));
        graph.launch().unwrap();
        drop(graph);
        assert_soon(|| device.bytes_in_use().unwrap() < before + (1 << 20));
        assert_fails_with(stream.poll_fault(), "Gather: index 2 at position [0]");

        // These take over its records, and would do nothing if one were not empty.
        let (mut counts, one) = (stream.zeros::<i32>([2])?, stream.upload(&[1], [1])?);
        let add = Scatter::along(0).reduce(Reduce::Add).check_first(true);
        (0..4).try_for_each(|_| add.run_in_place(stream, &mut counts, &one, &one))?;
        assert_eq!(stream.download(&counts)?, [0, 4]);
        Ok(())
    });
}
