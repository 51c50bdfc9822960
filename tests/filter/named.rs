//! The named filters against OpenCV's own results, which `opencv.py` recorded.

use crate::support;
use selvedge::{Border, Filter, ImageLayout};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(tag = "filter", rename_all = "lowercase")]
enum Recorded {
    Gaussian { size: usize, sigma: f64, row: Vec<f32> },
    Sobel { size: usize, order: [usize; 2], row: Vec<f32>, column: Vec<f32> },
    Scharr { order: [usize; 2], row: Vec<f32>, column: Vec<f32> },
    Laplacian { size: usize, matrix: Vec<f32> },
}

#[test]
fn the_taps_are_opencvs() {
    let stream = support::stream();
    let cases: Vec<Recorded> = serde_json::from_str(include_str!("opencv_taps.json")).unwrap();
    assert_eq!(cases.len(), 30);
    for case in &cases {
        let (filter, row, column) = match case {
            Recorded::Gaussian { size, sigma, row } => {
                (Filter::gaussian([*size; 2], [0.0, *sigma]), row, row)
            }
            Recorded::Sobel { size, order, row, column } => {
                (Filter::sobel(*order, *size), row, column)
            }
            Recorded::Scharr { order, row, column } => (Filter::scharr(*order), row, column),
            Recorded::Laplacian { size, matrix } => {
                let filter = Filter::laplacian(*size).unwrap().border(Border::constant(0));
                let mut impulse = vec![0u8; matrix.len()];
                impulse[matrix.len() / 2] = 1;
                let impulse = stream.upload(&impulse, filter.size()).unwrap();
                let response = filter.apply::<f32, _>(&stream, &impulse).unwrap();
                assert_eq!(&stream.download(&response).unwrap(), matrix);
                continue;
            }
        };
        assert_eq!(filter.unwrap().factors(), Some((&column[..], &row[..])), "{case:?}");
    }
}

#[test]
fn a_gaussian_of_size_0_is_narrower_for_u8() {
    assert_eq!(Filter::gaussian_for::<u8>([0, 0], [2.0, 1.5]).unwrap().size(), [13, 11]);
    assert_eq!(Filter::gaussian_for::<u16>([0, 0], [2.0, 1.5]).unwrap().size(), [17, 13]);
    assert_eq!(Filter::gaussian([0, 3], [0.0, 1.5]).unwrap().size(), [13, 3]);
}

#[test]
fn a_vanishing_sigma_blurs_nothing() {
    let filter = Filter::gaussian([1, 3], [f64::MIN_POSITIVE; 2]).unwrap();
    assert_eq!(filter.factors(), Some((&[1.0][..], &[0.0, 1.0, 0.0][..])));
}

#[test]
fn a_box_takes_the_mean() {
    let filter = Filter::box_blur([2, 4]).unwrap();
    assert_eq!(filter.factors(), Some((&[0.5; 2][..], &[0.25; 4][..])));
}

mod stress {
    use super::*;

    #[test]
    fn a_blurred_photograph_is_within_1_of_opencvs_in_float() {
        let decode = |png: &[u8]| image::load_from_memory(png).unwrap().into_rgb8();
        let photograph = decode(include_bytes!("../../tools/images/chelsea.png"));
        let expected = decode(include_bytes!("opencv_blurred.png"));

        let stream = support::stream();
        let input = stream.upload(photograph.as_raw(), [300, 451, 3]).unwrap();
        let blur = Filter::gaussian([15, 15], [2.5, 2.5]).unwrap().layout(ImageLayout::Interleaved);
        let got = stream.download(&blur.apply::<u8, _>(&stream, &input).unwrap()).unwrap();
        let differences =
            got.iter().zip(expected.as_raw()).map(|(got, expected)| got.abs_diff(*expected));
        assert!(differences.clone().max() <= Some(1));
        // Only a sum within rounding of a tie can go the other way.
        assert!(differences.filter(|&difference| difference > 0).count() < got.len() / 5000);
    }
}
