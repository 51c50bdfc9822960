//! Bad input names its argument, and leaves the output as it was.

use crate::support;
use selvedge::{Border, Device, Error, FillBorder, ImageLayout, Pad, Result};
use std::ops::Range;

#[track_caller]
pub fn assert_names<T>(result: Result<T>, expected: &str) {
    match result.map(drop) {
        Err(
            Error::Shape { argument, .. }
            | Error::Argument { argument, .. }
            | Error::WrongDevice { argument, .. },
        ) => assert_eq!(argument, expected),
        other => panic!("{other:?} is no error about `{expected}`"),
    }
}

#[test]
fn padding_refuses_bad_arguments() {
    let stream = support::stream();
    let mut output = stream.upload(&[7u8; 48], [4, 4, 3]).unwrap();
    let mut refuses = |pad: Pad, shape: &[usize], argument| {
        assert_names(pad.run(&stream, &stream.zeros(shape).unwrap(), &mut output), argument);
    };
    let pad = |margin, border| {
        Pad::new([margin; 2], [margin; 2], border).layout(ImageLayout::Interleaved)
    };
    refuses(pad(1, Border::Wrap), &[2, 3, 3], "output");
    refuses(pad(1, Border::Wrap), &[2, 2, 0], "input");
    refuses(Pad::new([1; 2], [1; 2], Border::Wrap), &[2, 2, 3], "input");
    refuses(pad(1, Border::constant([1, 2])), &[2, 2, 3], "border");
    refuses(pad(1, Border::constant(256)), &[2, 2, 3], "border");
    refuses(pad(usize::MAX, Border::Wrap), &[2, 2, 3], "border");
    for border in [Border::Replicate, Border::Reflect, Border::Reflect101, Border::Wrap] {
        refuses(pad(2, border), &[0, 0, 3], "input");
    }
    let foreign = Device::emulated().stream().unwrap().zeros([2, 2, 3]).unwrap();
    assert_names(pad(1, Border::Wrap).run(&stream, &foreign, &mut output), "input");
    assert_eq!(stream.download(&output).unwrap(), [7; 48]);
}

#[test]
fn the_constant_of_every_channel_is_checked() {
    let stream = support::stream();
    let mut data = stream.upload(&[7u8; 360], [3, 3, 40]).unwrap();
    for constants in [vec![1; 39], [vec![1; 39], vec![256]].concat()] {
        let fill = FillBorder::new([1; 2], [1; 2], Border::constant(constants));
        let fill = fill.layout(ImageLayout::Interleaved);
        assert_names(fill.run_in_place(&stream, &mut data, [1..2, 1..2]), "border");
    }
    assert_eq!(stream.download(&data).unwrap(), [7; 360]);
}

#[test]
fn filling_refuses_bad_arguments() {
    let stream = support::stream();
    let mut data = stream.upload(&[7u8; 20], [4, 5]).unwrap();
    let mut refuses = |rows, columns, border, region, argument| {
        let fill = FillBorder::new(rows, columns, border);
        assert_names(fill.run_in_place(&stream, &mut data, region), argument);
    };
    for (rows, columns) in [([2, 1], [1, 2]), ([1, 2], [1, 2]), ([1, 1], [2, 2]), ([1, 1], [1, 3])]
    {
        refuses(rows, columns, Border::constant(0), [1..3, 1..3], "border");
    }
    refuses([0, usize::MAX], [0, 0], Border::Undefined, [1..3, 1..3], "border");
    refuses([0, 0], [0, 0], Border::constant(0), [1..5, 1..3], "region");
    refuses([0, 0], [0, 0], Border::constant(0), [1..3, Range { start: 3, end: 1 }], "region");
    refuses([1, 1], [1, 1], Border::Reflect, [1..3, 1..1], "region");
    refuses([1, 1], [1, 1], Border::constant(0.5), [1..3, 1..3], "border");
    assert_eq!(stream.download(&data).unwrap(), [7; 20]);

    let other = Device::emulated().stream().unwrap();
    let fill = FillBorder::new([1, 1], [1, 1], Border::Replicate);
    assert_names(fill.run_in_place(&other, &mut data, [1..3, 1..3]), "data");
}
