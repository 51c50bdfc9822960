//! Results worked out beforehand.

use crate::support;
use selvedge::{
    Border, Element, Filter, FilterOutput, ImageLayout, Method, f16,
    internals::{PackVariant, forcing},
};

/// Both methods must agree.
#[track_caller]
fn run<T: Element, U: FilterOutput<T>>(filter: Filter, pixels: &[T], shape: &[usize]) -> Vec<U> {
    let stream = support::stream();
    let image = stream.upload(pixels, shape).unwrap();
    let [automatic, direct] = [Method::Auto, Method::Direct].map(|method| {
        stream.download(&filter.clone().method(method).apply(&stream, &image).unwrap()).unwrap()
    });
    assert!(automatic == direct, "the methods disagree");
    automatic
}

#[test]
fn nine_taps_over_three_pixels() {
    for (border, expected) in [
        (Border::constant(0), [6, 6, 6]),
        (Border::Replicate, [16, 18, 20]),
        (Border::Reflect, [20, 18, 16]),
        (Border::Reflect101, [17, 18, 19]),
        (Border::Wrap, [18, 18, 18]),
    ] {
        let row = Filter::new([[1.0; 9]]).unwrap().border(border.clone());
        assert_eq!(run::<u8, u8>(row, &[1, 2, 3], &[1, 3]), expected, "{border:?}");
        let column = Filter::new([[1.0]; 9]).unwrap().border(border.clone());
        assert_eq!(run::<u8, u8>(column, &[1, 2, 3], &[3, 1]), expected, "{border:?}");
    }
}

#[test]
fn a_row_of_1501_taps() {
    let filter = Filter::new([[1.0; 1501]]).unwrap().border(Border::Replicate);
    assert_eq!(run::<u8, i16>(filter, &[1; 40], &[1, 40]), [1501; 40]);
}

#[test]
fn the_edge_of_a_view_is_the_edge() {
    let stream = support::stream();
    let ones = stream.upload(&[1.0f32; 12], [3, 4]).unwrap();
    let filter = Filter::new([[1.0; 3]]).unwrap().border(Border::constant(0));
    let sums = filter.apply::<f32, _>(&stream, ones.view().narrow(1, 1..4).unwrap()).unwrap();
    assert_eq!(stream.download(&sums).unwrap(), [2.0, 3.0, 2.0].repeat(3));
}

#[test]
fn ties_go_to_even_and_results_saturate() {
    let times = |tap: f32| Filter::new([[tap]]).unwrap();
    assert_eq!(run::<u8, u8>(times(0.5), &[1, 3, 5, 7], &[1, 4]), [0, 2, 2, 4]);
    assert_eq!(run::<u8, u8>(times(2.0).delta(-10.0), &[1, 200], &[1, 2]), [0, 255]);
    assert_eq!(run::<u8, u16>(times(1e30).delta(-1.0), &[0, 1], &[1, 2]), [0, u16::MAX]);
    assert_eq!(
        run::<i16, i16>(times(1.5), &[-1, -3, -30000, 30000], &[1, 4]),
        [-2, -4, i16::MIN, i16::MAX]
    );
    let halves = [2048.0, 2050.0, 65504.0].map(f16::from_f32);
    let rounded = [2064.0, 2068.0, f32::INFINITY].map(f16::from_f32);
    assert_eq!(run::<f16, f16>(times(1.0).delta(17.0), &halves, &[1, 3]), rounded);
}

#[test]
fn row_sums_are_neither_rounded_nor_saturated() {
    let filter = |row, column| Filter::separable([column, 0.0], [row]).unwrap().anchor([0, 0]);
    assert_eq!(run::<u8, u8>(filter(0.25, 4.0), &[1, 201], &[1, 2]), [1, 201]);
    assert_eq!(run::<u8, u8>(filter(-512.0, -1.0 / 512.0), &[1, 201], &[1, 2]), [1, 201]);
}

#[test]
fn subnormal_pixels_survive() {
    let tiny = f32::from_bits(3);
    assert_eq!(
        run::<f32, f32>(Filter::new([[2.0]]).unwrap(), &[tiny], &[1, 1]),
        [f32::from_bits(6)]
    );
}

/// The kernels for three rows scale their taps, which must not show at any magnitude.
#[test]
fn taps_and_gains_of_every_magnitude_are_exact() {
    for exponent in [-120, -90, -50, -49, 0, 26, 27, 60, 110] {
        let (power, tap) = (2f32.powi(exponent), 1.0 + f32::EPSILON);
        let column = |tap| Filter::new([[0.0], [tap], [0.0]]).unwrap();
        for filter in [column(tap * power), column(tap).gain(power)] {
            let expected = [1.0, 255.0, 65535.0].map(|pixel| pixel * tap * power);
            assert_eq!(run::<u8, f32>(filter.clone(), &[1, 255], &[1, 2]), expected[..2]);
            assert_eq!(run::<u16, f32>(filter, &[1, 255, 65535], &[1, 3]), expected);
        }
    }
}

#[test]
fn flipping_makes_a_true_convolution() {
    let filter =
        Filter::new([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]).unwrap().border(Border::constant(0));
    let impulse = [0, 0, 0, 0, 1, 0, 0, 0, 0];
    assert_eq!(run::<u8, u8>(filter.clone(), &impulse, &[3, 3]), [0, 0, 0, 6, 5, 4, 3, 2, 1]);
    assert_eq!(run::<u8, u8>(filter.flipped(true), &impulse, &[3, 3]), [1, 2, 3, 4, 5, 6, 0, 0, 0]);
}

#[test]
fn planes_do_not_mix() {
    let filter =
        Filter::new([[1.0]; 3]).unwrap().border(Border::constant(0)).layout(ImageLayout::Planar);
    let pixels = [1, 2, 10, 20, 100, 200, 1000, 2000];
    assert_eq!(
        run::<u16, u16>(filter, &pixels, &[2, 2, 2, 1]),
        [3, 3, 30, 30, 300, 300, 3000, 3000]
    );
}

#[test]
fn an_undefined_border_leaves_zeros_in_a_new_tensor() {
    let filter = Filter::new([[1.0; 2]; 2]).unwrap().border(Border::Undefined).delta(1.0);
    let region = filter.valid_region([2, 3]).unwrap();
    assert_eq!((region.rows(), region.columns()), (1..2, 1..3));
    assert_eq!(run::<u8, u8>(filter, &[1; 6], &[2, 3]), [0, 0, 0, 0, 5, 5]);
}

#[test]
fn an_empty_image_gives_an_empty_one() {
    assert_eq!(run::<u8, u8>(Filter::box_blur([3, 3]).unwrap(), &[], &[0, 5]), [0u8; 0]);
}

mod stress {
    use super::*;

    #[test]
    #[cfg_attr(not(cuda), ignore = "needs a GPU")]
    fn more_rows_than_a_grid_axis_has_blocks() {
        for rows in [524_281, 2_200_000] {
            let filter = Filter::new([[-1.0, 0.0, 1.0]]).unwrap().border(Border::Replicate);
            for packing in [PackVariant::Tiled, PackVariant::Packed] {
                let slopes = || run::<u8, i16>(filter.clone(), &[1, 2, 4].repeat(rows), &[rows, 3]);
                assert!(forcing(packing, slopes) == [1, 3, 2].repeat(rows), "{packing:?}");
            }
        }
    }
}

mod huge {
    use super::*;

    #[test]
    #[cfg_attr(not(cuda), ignore = "needs a GPU")]
    fn an_image_of_more_than_4_gib() {
        support::with_huge_memory(|stream| {
            let side = 66_000;
            let column: Vec<u8> = (0..side).map(|y| (y % 100) as u8).collect();
            let column = stream.upload(&column, [side, 1]).unwrap();
            let image =
                stream.to_contiguous(column.view().broadcast_to([side, side]).unwrap()).unwrap();
            let filter = Filter::separable([1.0, 1.0], [0.5, 0.5]).unwrap().border(Border::Wrap);
            for method in [Method::Direct, Method::Separable] {
                let sums = filter.clone().method(method).apply::<u8, _>(stream, &image).unwrap();
                for (y, sum) in [(0, 99), (33_003, 5), (side - 1, 197)] {
                    let row = stream.download(sums.view().select(0, y).unwrap()).unwrap();
                    assert!(row == vec![sum; side], "{method:?}, row {y}");
                }
            }
        });
    }
}
