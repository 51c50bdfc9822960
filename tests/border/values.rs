//! Results worked out beforehand.

use crate::support;
use selvedge::{
    Border, BorderValue, Convolution, Element, FillBorder, ImageLayout, Pad, bf16, f16,
};

#[test]
fn each_border_of_a_row_and_of_a_column() {
    let stream = support::stream();
    let line = stream.upload(&[1u8, 2, 3], [1, 3]).unwrap();
    for (border, expected) in [
        (Border::constant(9), [9, 9, 9, 9, 1, 2, 3, 9, 9, 9, 9]),
        (Border::Replicate, [1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3]),
        (Border::Reflect, [3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1]),
        (Border::Reflect101, [1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3]),
        (Border::Wrap, [3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1]),
        (Border::Undefined, [0, 0, 0, 0, 1, 2, 3, 0, 0, 0, 0]),
    ] {
        let row = Pad::new([0, 0], [4, 4], border.clone()).apply(&stream, &line).unwrap();
        assert_eq!(stream.download(&row).unwrap(), expected, "{border:?}");
        let upright = line.view().transpose(0, 1).unwrap();
        let column = Pad::new([4, 4], [0, 0], border.clone()).apply(&stream, upright).unwrap();
        assert_eq!(stream.download(&column).unwrap(), expected, "{border:?}");
    }
}

#[test]
fn filling_stops_at_four_widths_in_each_plane() {
    let stream = support::stream();
    let mut planes = stream.upload(&[0i16; 40], [2, 4, 5]).unwrap();
    let fill = FillBorder::new([1, 0], [0, 2], Border::constant(-7)).layout(ImageLayout::Planar);
    fill.run_in_place(&stream, &mut planes, [2..3, 1..2]).unwrap();
    let plane = [[0, 0, 0, 0, 0], [0, -7, -7, -7, 0], [0, 0, -7, -7, 0], [0, 0, 0, 0, 0]];
    assert_eq!(stream.download(&planes).unwrap(), plane.as_flattened().repeat(2));
}

#[test]
fn a_constant_surrounds_an_empty_image() {
    let stream = support::stream();
    for shape in [[0, 0], [0, 40], [3, 0]] {
        let empty = stream.zeros::<f32>(shape).unwrap();
        let padded =
            Pad::new([1, 2], [2, 1], Border::constant(1.5)).apply(&stream, &empty).unwrap();
        assert_eq!(padded.shape(), [shape[0] + 3, shape[1] + 3]);
        assert_eq!(stream.download(&padded).unwrap(), vec![1.5; padded.len()]);
    }
}

#[test]
fn a_constant_surrounds_empty_images_whose_batch_axes_do_not_merge() {
    let stream = support::stream();
    let images = stream.zeros::<u8>([3, 3, 3, 1, 2]).unwrap();
    let batch = images.view().narrow(1, ..2).unwrap().narrow(2, ..2).unwrap();
    let pad = Pad::new([1, 1], [0, 0], Border::constant(7)).layout(ImageLayout::Planar);
    let padded = pad.apply(&stream, batch.narrow(3, ..0).unwrap()).unwrap();
    assert_eq!(stream.download(&padded).unwrap(), [7; 3 * 2 * 2 * 2 * 2]);

    let mut planes = stream.zeros::<u8>([2, 2, 2, 3, 2]).unwrap();
    let fill = FillBorder::new([1, 0], [0, 0], Border::constant(7)).layout(ImageLayout::Planar);
    let permuted = planes.span().permute([2, 1, 0, 3, 4]).unwrap();
    fill.run_in_place(&stream, permuted, [2..2, 1..2]).unwrap();
    assert_eq!(stream.download(&planes).unwrap(), [0, 0, 0, 7, 0, 0].repeat(8));
}

#[test]
fn a_constant_just_past_a_tie_is_rounded_once() {
    fn border_of<T: Element>(value: impl Into<BorderValue>) -> T {
        let stream = support::stream();
        let pad = Pad::new([1, 0], [1, 0], Border::constant(value));
        let padded = pad.apply(&stream, &stream.zeros::<T>([0, 0]).unwrap()).unwrap();
        stream.download(&padded).unwrap()[0]
    }
    let past_one = |bits: i32| 1.0 + 2f64.powi(-bits) + 2f64.powi(-40);
    assert_eq!(border_of::<f16>(past_one(11)).to_bits(), 0x3c01);
    assert_eq!(border_of::<bf16>(past_one(8)).to_bits(), 0x3f81);
    assert_eq!(border_of::<f32>((1i64 << 60) + (1 << 36) + 1).to_bits(), 0x5d80_0001);
    assert_eq!(border_of::<bf16>((1i64 << 60) + (1 << 52) + 1).to_bits(), 0x5d81);
    assert_eq!(border_of::<f64>((1i64 << 60) + 1), 2f64.powi(60));
}

#[test]
fn filling_takes_the_valid_region_of_a_filter() {
    let stream = support::stream();
    let image = stream.upload(&[1u8, 2, 3, 4], [1, 4]).unwrap();
    let sum = Convolution::new([[1, 1, 1]]).unwrap().scale(1).border(Border::Undefined);
    let mut sums = sum.apply::<u8>(&stream, &image).unwrap();
    let fill = FillBorder::new([0, 0], [1, 1], Border::Replicate);
    fill.run_in_place(&stream, &mut sums, sum.valid_region(image.shape()).unwrap()).unwrap();
    assert_eq!(stream.download(&sums).unwrap(), [6, 6, 9, 9]);
}

#[test]
fn an_empty_batch_stays_empty() {
    let stream = support::stream();
    let none = stream.zeros::<u8>([0, 2, 2]).unwrap();
    let pad = Pad::new([1, 1], [1, 1], Border::Wrap).layout(ImageLayout::Planar);
    assert_eq!(pad.apply(&stream, &none).unwrap().shape(), [0, 4, 4]);
}

mod huge {
    use super::*;

    #[test]
    #[cfg_attr(not(cuda), ignore = "needs a GPU")]
    fn a_frame_of_more_than_4_gib() {
        support::with_huge_memory(|stream| {
            let (rows, columns) = (66_000, 66_000);
            let line: Vec<u8> = (0..columns).map(|x| (x % 251) as u8).collect();
            let image = stream.upload(&line, [1, columns]).unwrap();
            let image = image.view().broadcast_to([rows, columns]).unwrap();
            let padded = Pad::new([1, 1], [1, 0], Border::Wrap).apply(stream, image).unwrap();
            for row in [0, rows / 2, rows, rows + 1] {
                let got = stream.download(padded.view().select(0, row).unwrap()).unwrap();
                assert!(got[0] == line[columns - 1] && got[1..] == line, "row {row}");
            }
        });
    }
}
