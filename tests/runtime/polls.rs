//! Asking about bad indices without waiting.

use super::assert_fails_with;
use crate::support;
use selvedge::{Error, Gather, Result, Scatter, Stream, Tensor};

fn gather(stream: &Stream, index: i32) -> Result<Tensor<i32>> {
    Gather::along(0).apply(stream, &stream.upload(&[5, 6], [2])?, &stream.upload(&[index], [1])?)
}

/// Waits for the work so far in a way that the stream does not learn of, as another library would.
fn wait_unseen(stream: &Stream) -> Result<()> {
    let other = stream.device().stream()?;
    other.wait(&stream.record()?)?;
    other.synchronize()
}

#[test]
fn a_fault_is_given_once_though_the_stream_is_still_busy() -> Result<()> {
    let stream = support::stream();
    let gathered = gather(&stream, 9)?;
    wait_unseen(&stream)?;
    support::keep_busy(&stream);
    let busy = stream.record()?;
    assert!(matches!(stream.poll_fault(), Err(Error::Index { index: 9, .. })));
    stream.poll_fault()?;
    // How long a GPU stays busy is not ours to assert.
    assert!(cfg!(cuda) || !busy.is_finished()?);
    stream.synchronize()?;
    assert_fails_with(stream.download(&gathered), "index 9");
    Ok(())
}

#[test]
fn good_work_gives_none_and_each_later_fault_is_given() -> Result<()> {
    let stream = support::stream();
    for index in [1, 7, 0, -3, -2] {
        let _gathered = gather(&stream, index)?;
        wait_unseen(&stream)?;
        match stream.poll_fault() {
            Err(Error::Index { index: found, .. }) => assert_eq!(found, i64::from(index)),
            outcome => assert!(outcome.is_ok() && (-2..2).contains(&index)),
        }
    }
    stream.synchronize()
}

#[test]
fn polling_alone_finds_a_fault_that_another_stream_passed_on() -> Result<()> {
    let (first, index) = (support::stream(), 4);
    let second = first.device().stream()?;
    second.to_contiguous(&gather(&first, index)?)?;
    let found = (0..10_000_000).find_map(|_| second.poll_fault().err());
    assert!(matches!(found, Some(Error::Index { index: 4, .. })));
    Ok(())
}

#[test]
fn a_fault_is_given_once_for_all_the_work_that_rests_on_it_on_any_stream() -> Result<()> {
    for is_one_stream in [true, false] {
        let first = support::stream();
        let other = first.device().stream()?;
        let second = if is_one_stream { &first } else { &other };
        let zero = second.upload(&[0], [1])?;
        let mut gathered = gather(&first, 9)?;
        for _ in 0..3 {
            Scatter::along(0).run_in_place(second, &mut gathered, &zero, &zero)?;
        }
        wait_unseen(second)?;
        support::keep_busy(second);
        assert_fails_with(second.poll_fault(), "Gather: index 9");
        second.synchronize()?;
    }
    Ok(())
}
