//! Each declaration orders a launch against other streams. These are scenarios as the runtime's
//! are: each must come out wrong once the waits are taken away.

use super::{accumulate, sum};
use crate::{
    runtime::ordering::{LEN, check},
    support::keep_busy,
};
use selvedge::{Result, Stream, Tensor};

fn filled(stream: &Stream, value: i32) -> Result<Tensor<i32>> {
    stream.upload(&[value; LEN], [LEN])
}

#[test]
fn reads_follows_another_streams_write() {
    check(|busy, idle, _| {
        let (mut input, mut output) = (filled(&busy, 1)?, filled(&idle, 0)?);
        keep_busy(&busy);
        busy.fill(2, &mut input)?;
        sum(&idle, &[input.view()], output.span())?;
        Ok(idle.download(&output)? == [2; LEN])
    });
}

#[test]
fn another_streams_write_follows_each_of_many_reads() {
    check(|busy, idle, _| {
        let (first, mut last, mut output) =
            (filled(&busy, 1)?, filled(&busy, 10)?, filled(&busy, 0)?);
        keep_busy(&busy);
        let mut inputs = [first.view(); 9];
        inputs[8] = last.view();
        sum(&busy, &inputs, output.span())?;
        idle.fill(20, &mut last)?;
        idle.synchronize()?;
        Ok(busy.download(&output)? == [18; LEN])
    });
}

#[test]
fn writes_follows_another_streams_read() {
    check(|busy, idle, _| {
        let (mut tensor, mut copy) = (filled(&busy, 1)?, filled(&busy, 5)?);
        keep_busy(&busy);
        busy.copy(&tensor, &mut copy)?;
        sum(&idle, &[], tensor.span())?;
        idle.synchronize()?;
        Ok(busy.download(&copy)? == [1; LEN])
    });
}

#[test]
fn another_streams_read_follows_writes() {
    check(|busy, idle, _| {
        let (input, mut output) = (filled(&busy, 1)?, filled(&busy, 0)?);
        keep_busy(&busy);
        sum(&busy, &[input.view()], output.span())?;
        Ok(idle.download(&output)? == [1; LEN])
    });
}

#[test]
fn updates_follows_another_streams_update() {
    check(|busy, idle, _| {
        let (input, mut total) = (filled(&busy, 1)?, filled(&busy, 10)?);
        keep_busy(&busy);
        accumulate(&busy, input.view(), total.span())?;
        accumulate(&idle, input.view(), total.span())?;
        Ok(idle.download(&total)? == [12; LEN])
    });
}

#[test]
fn an_input_may_be_dropped_before_the_kernel_runs() {
    let stream = crate::support::stream();
    let (input, mut output) = (filled(&stream, 1).unwrap(), filled(&stream, 0).unwrap());
    let other = stream.device().stream().unwrap();
    keep_busy(&other);
    sum(&other, &[input.view()], output.span()).unwrap();
    drop(input);
    let _takes_freed_memory = filled(&stream, 2).unwrap();
    assert_eq!(stream.download(&output).unwrap(), [1; LEN]);
}
