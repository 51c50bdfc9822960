//! Sums and means over each image.

use crate::support;
use selvedge::{Filter, FusedFilter, ImageLayout};
use selvedge_test_kernels::fused::{bytes, singles};

fn identity() -> [Filter; 1] {
    [Filter::new([[1.0]]).unwrap()]
}

#[test]
fn floats_are_added_in_double_precision() {
    let (stream, sum) = (support::stream(), FusedFilter::new(&singles, identity()).unwrap().sum());
    let huge = 2f32.powi(127);
    for (row, expected) in [
        ([huge; 4], 2f64.powi(129)),
        ([1e8, 1.0, -1e8, 1.0], 2.0),
        ([16777216.0, 1.0, 1.0, 1.0], 16777219.0),
    ] {
        let image = stream.upload(&row, [1, 4]).unwrap();
        assert_eq!(stream.download(&sum.apply(&stream, &image).unwrap()).unwrap(), [expected]);
    }
}

#[test]
fn the_mean_of_a_flat_image_is_its_value() {
    let (stream, mean) = (support::stream(), FusedFilter::new(&bytes, identity()).unwrap().mean());
    for shape in [[10, 11], [30, 50], [7, 7]] {
        let image = stream.upload(&vec![1u8; shape[0] * shape[1]], shape).unwrap();
        assert_eq!(stream.download(&mean.apply(&stream, &image).unwrap()).unwrap(), [1.0]);
    }
}

#[test]
fn empty_images_have_nothing_to_write_and_a_sum_of_zero() {
    let stream = support::stream();
    let filter = FusedFilter::new(&bytes, identity()).unwrap().layout(ImageLayout::Planar);
    for shape in [[0, 4, 4], [2, 0, 4], [2, 4, 0]] {
        let empty = stream.zeros::<u8>(shape).unwrap();
        assert_eq!(filter.apply(&stream, &empty).unwrap().shape(), shape);
        let mut sums = stream.upload(&vec![1.0; shape[0]], [shape[0]]).unwrap();
        filter.sum().run(&stream, &empty, &mut sums).unwrap();
        assert_eq!(stream.download(&sums).unwrap(), vec![0.0; shape[0]]);
    }
}
