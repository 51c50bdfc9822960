//! Long sums must not drift: a flat image stays flat under taps that are not negative and sum to 1.

use crate::support;
use selvedge::{
    Border, Filter, Method,
    internals::{FilterVariant, forcing},
};

/// Every kernel that can take the filter must leave the image as it is.
#[track_caller]
fn assert_stays_flat(filter: Filter, value: u16, method: Method) {
    let stream = support::stream();
    let image = stream.upload(&[value; 6], [2, 3]).unwrap();
    let constant = filter.clone().border(Border::constant(value));
    let ways = [
        (filter.clone(), None),
        (filter.method(method), None),
        (constant, Some(FilterVariant::TwoPasses)),
    ];
    for (way, (filter, variant)) in ways.into_iter().enumerate() {
        let got = forcing(variant, || filter.apply::<u16, _>(&stream, &image)).unwrap();
        assert_eq!(stream.download(&got).unwrap(), [value; 6], "{:?}, way {way}", filter.size());
    }
}

/// Each of the others is just under half a unit in the last place of the sum that it joins.
fn one_large_tap_and_many_tiny(count: usize) -> Vec<f32> {
    let tiny = 0.98 * 2f64.powi(-25);
    let large = 1.0 - tiny * (count - 1) as f64;
    (0..count).map(|tap| if tap == 0 { large } else { tiny } as f32).collect()
}

#[test]
fn under_large_boxes() {
    for side in [81, 1001, 2001, 4095] {
        assert_stays_flat(Filter::box_blur([side; 2]).unwrap(), 60000, Method::Separable);
    }
}

#[test]
fn under_the_largest_matrix_of_equal_taps() {
    let filter = Filter::from_slice(&vec![1.0 / 65025.0; 65025], [255, 255]).unwrap();
    assert_stays_flat(filter, 60001, Method::Direct);
}

#[test]
fn under_taps_that_all_round_one_way() {
    for len in [81, 300, 4095] {
        let taps = one_large_tap_and_many_tiny(len);
        assert_stays_flat(Filter::separable(&taps, &taps).unwrap(), 65535, Method::Separable);
    }
    for size in [[17, 17], [60, 45], [4095, 1]] {
        let taps = one_large_tap_and_many_tiny(size[0] * size[1]);
        assert_stays_flat(Filter::from_slice(&taps, size).unwrap(), 65535, Method::Direct);
    }
}

#[test]
fn under_wide_gaussians() {
    for (side, value) in [(401, 65535), (1501, 60001), (4095, 43691)] {
        assert_stays_flat(Filter::gaussian([side; 2], [0.0; 2]).unwrap(), value, Method::Separable);
    }
}
