use super::layouts::{Window, assert_holds, random_shape};
use crate::support;
use fastrand::Rng;
use ndarray::{Array2, Array3, Axis};
use selvedge::{Element, Error, Stream};

/// Runs a generic check for an element type of each width.
macro_rules! for_widths {
    ($check:ident($($argument:expr),*)) => {
        $check($($argument,)* |rng| rng.u8(..));
        $check($($argument,)* |rng| rng.i16(..));
        $check($($argument,)* |rng| rng.f32());
        $check($($argument,)* |rng| rng.i64(..));
    };
}

/// The whole parent is compared, so a write outside the window shows.
fn check_copy<T: Element>(
    stream: &Stream,
    rng: &mut Rng,
    from: &Window,
    to: &Window,
    element: fn(&mut Rng) -> T,
) {
    let (mut source, mut source_array) = from.parents(stream, || element(rng));
    let (mut target, mut expected) = to.parents(stream, || element(rng));
    stream.copy(from.of_tensor(&mut source), to.of_tensor(&mut target)).unwrap();
    to.of_array(&mut expected).assign(&from.of_array(&mut source_array));
    assert_holds(stream, &target, &expected);
}

#[test]
fn copies_between_random_layouts_match_ndarray() {
    support::for_seeds(150, |stream, rng| {
        let shape = random_shape(rng, 12_000);
        let (from, to) = (Window::random(&shape, rng), Window::random(&shape, rng));
        for_widths!(check_copy(stream, rng, &from, &to));
    });
}

#[test]
fn transposes_of_many_tiles_match_ndarray() {
    let cases: [(&[usize], &[usize]); 6] = [
        (&[272, 144], &[1, 0]),
        (&[259, 131], &[1, 0]),
        (&[3, 50, 151], &[2, 0, 1]),
        (&[2, 4, 4800], &[0, 2, 1]),
        (&[101, 90, 3], &[1, 0, 2]),
        (&[70, 66, 4], &[1, 0, 2]),
    ];
    let mut cases = cases.iter();
    support::for_seeds(6, |stream, rng| {
        let (shape, order) = cases.next().unwrap();
        let (dense, permuted) = (Window::dense(shape), Window::ordered(shape, order));
        for_widths!(check_copy(stream, rng, &dense, &permuted));
        for_widths!(check_copy(stream, rng, &permuted, &dense));
    });
}

#[test]
fn pixels_and_channels_are_reordered_by_tiles() {
    support::for_seeds(12, |stream, rng| {
        let (width, channels) = ([2100, 6001][rng.usize(..2)], rng.usize(1..=4));
        let kept = rng.usize(1..=channels);
        let mut array = Array3::from_shape_simple_fn([2, width, channels], || rng.u8(..));
        let image = stream.upload(array.as_slice().unwrap(), array.shape()).unwrap();
        array.slice_axis_inplace(Axis(2), (channels - kept..).into());
        let mut view = image.view().narrow(2, channels - kept..).unwrap();
        for axis in if channels == 1 { [1, 0, 2] } else { [2, 1, 2] } {
            array.invert_axis(Axis(axis));
            view = view.flip(axis as isize).unwrap();
            assert!(stream.download(view).unwrap().iter().eq(&array), "{view:?}");
            let plan = stream.device().plan(|stream| stream.to_contiguous(view)).unwrap();
            let name = plan.launches()[0].name();
            assert!(name.starts_with("copy_tiles") || name == "copy_units_4", "{view:?}");
        }
    });
}

#[test]
fn neighbouring_parts_of_one_tensor_are_copied() {
    support::for_seeds(8, |stream, rng| {
        let half = [5, 61][rng.usize(..2)];
        let mut array = Array2::from_shape_simple_fn([half, 2 * half], || rng.u8(..));
        let mut tensor = stream.upload(array.as_slice().unwrap(), array.shape()).unwrap();
        let (left, mut right) = tensor.span().split_at(1, half).unwrap();
        stream.copy(&left, &mut right).unwrap();
        stream.copy(right.view().transpose(0, 1).unwrap(), left).unwrap();
        let (mut left, mut right) = array.view_mut().split_at(Axis(1), half);
        right.assign(&left);
        left.assign(&right.t());
        assert_holds(stream, &tensor, &array.into_dyn());
    });
}

fn check_fill_and_transfers<T: Element>(
    stream: &Stream,
    rng: &mut Rng,
    window: &Window,
    element: fn(&mut Rng) -> T,
) {
    let (mut tensor, mut expected) = window.parents(stream, || element(rng));
    let elements: Vec<T> = window.of_array(&mut expected).iter().copied().collect();
    assert_eq!(stream.download(window.of_tensor(&mut tensor)).unwrap(), elements);

    let value = element(rng);
    stream.fill(value, window.of_tensor(&mut tensor)).unwrap();
    let mut filled = expected.clone();
    window.of_array(&mut filled).fill(value);
    assert_holds(stream, &tensor, &filled);

    stream.upload_into(&elements, window.of_tensor(&mut tensor)).unwrap();
    assert_holds(stream, &tensor, &expected);
}

#[test]
fn fills_and_transfers_of_random_layouts_match_ndarray() {
    support::for_seeds(40, |stream, rng| {
        let window = Window::random(&random_shape(rng, 3000), rng);
        for_widths!(check_fill_and_transfers(stream, rng, &window));
    });
}

#[test]
fn broadcast_views_are_expanded() {
    let stream = support::stream();
    let gray: Vec<u8> = (0..7001).map(|i| (i % 251) as u8).collect();
    let column = stream.upload(&gray, [7001, 1]).unwrap();
    let rgb = stream.to_contiguous(column.view().broadcast_to([7001, 3]).unwrap()).unwrap();
    assert!(stream.download(&rgb).unwrap().into_iter().eq(gray.iter().flat_map(|&v| [v; 3])));
    let rows = column.view().reshape([7001]).unwrap().broadcast_to([3, 7001]).unwrap();
    assert_eq!(stream.download(rows).unwrap(), gray.repeat(3));
}

#[test]
fn downloading_a_huge_broadcast_is_an_error() {
    let stream = support::stream();
    let one = stream.zeros::<f64>([]).unwrap();
    let download = |len: usize| stream.download(one.view().broadcast_to([len]).unwrap());
    assert!(matches!(download(1 << 55), Err(Error::OutOfMemory { .. })));
    assert!(matches!(download(1 << 62), Err(Error::Shape { .. })));
}

#[test]
fn pitched_rows_start_on_cache_lines() {
    let stream = support::stream();
    let mut image = stream.zeros_pitched::<i16>([2, 3, 25, 3], -3).unwrap();
    assert_eq!(image.strides(), [384, 128, 3, 1]);
    assert_eq!(stream.download(&image).unwrap(), [0; 450]);
    let pixels: Vec<i16> = (0..450).collect();
    stream.upload_into(&pixels, &mut image).unwrap();
    let mut back = [0; 450];
    stream.download_into(&image, &mut back).unwrap();
    assert_eq!(back[..], pixels);
    assert!(stream.zeros_pitched::<u8>([5, 0], 0).unwrap().is_empty());
    for shape in [[1 << 60, 1], [0, usize::MAX / 2]] {
        let refusal = stream.zeros_pitched::<u8>(shape, 0).unwrap_err();
        assert!(matches!(refusal, Error::Shape { got, .. } if got == format!("{shape:?} of u8")));
    }
}

#[test]
fn mismatched_sizes_change_nothing() {
    let stream = support::stream();
    let (from, mut to) =
        (stream.zeros::<u8>([2, 3]).unwrap(), stream.upload(&[7u8; 6], [3, 2]).unwrap());
    let message = stream.copy(&from, &mut to).unwrap_err().to_string();
    assert_eq!(message, "copy: `to` is of shape [3, 2], but must be of shape [2, 3]");
    assert!(matches!(stream.upload_into(&[1; 5], &mut to), Err(Error::Shape { .. })));
    assert!(matches!(stream.download_into(&to, &mut [1; 7]), Err(Error::Shape { .. })));
    assert_eq!(stream.download(&to).unwrap(), [7; 6]);
}
