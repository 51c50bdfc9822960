use super::{
    layouts::{Window, assert_holds},
    views::random_factors,
};
use crate::support;
use selvedge::{Error, Reshape};

#[test]
fn reshape_between_random_layouts_keeps_the_order() {
    support::for_seeds(60, |stream, rng| {
        let [before, after] = [(); 2].map(|()| random_factors(120, rng));
        let (from, to) = (Window::random(&before, rng), Window::random(&after, rng));
        let (mut input, mut input_array) = from.parents(stream, || rng.i16(..));
        let (mut output, mut expected) = to.parents(stream, || rng.i16(..));
        let reshape = Reshape::new(Vec::from_iter(after.iter().map(|&len| len as i64)));
        reshape.run(stream, from.of_tensor(&mut input), to.of_tensor(&mut output)).unwrap();
        to.of_array(&mut expected)
            .assign(&from.of_array(&mut input_array).to_shape(after).unwrap());
        assert_holds(stream, &output, &expected);
    });
}

#[test]
fn zeros_and_minus_one_follow_onnx() {
    let shape = |shape: &[i64], allow, input: &[usize]| {
        Reshape::new(shape).allow_zero(allow).output_shape(input)
    };
    assert_eq!(shape(&[0, -1, 0], false, &[2, 6, 4]).unwrap(), [2, 6, 4]);
    assert_eq!(shape(&[3, 0], true, &[0, 5]).unwrap(), [3, 0]);
    assert_eq!(shape(&[5, -1], false, &[0, 5]).unwrap(), [5, 0]);
    assert!(shape(&[], false, &[1, 1]).unwrap().is_empty());
    for refused in [
        shape(&[3, -1], false, &[10]),
        shape(&[0, -1], true, &[0, 5]),
        shape(&[10, 0], false, &[10]),
        shape(&[-2, 5], false, &[10]),
        shape(&[i64::MAX, 2], false, &[10]),
    ] {
        assert!(matches!(refused, Err(Error::Shape { .. })), "{refused:?}");
    }
}

#[test]
fn views_and_in_place_runs_move_nothing() {
    let stream = support::stream();
    let mut tensor = stream.zeros_pitched::<u8>([4, 6], 0).unwrap();
    let elements = Vec::from_iter(0..24);
    stream.upload_into(&elements, &mut tensor).unwrap();
    let (address, split) = (tensor.device_pointer(), Reshape::new([2, 2, -1, 3]));
    let view = split.view(&tensor).unwrap().unwrap();
    assert_eq!((view.device_pointer(), view.strides()), (address, &[256, 128, 3, 1][..]));
    split.run_in_place(&stream, &mut tensor).unwrap();
    assert_eq!((tensor.device_pointer(), tensor.shape()), (address, &[2, 2, 2, 3][..]));

    let flatten = Reshape::new([-1]);
    assert!(flatten.view(&tensor).unwrap().is_none());
    flatten.run_in_place(&stream, &mut tensor).unwrap();
    assert_eq!((tensor.shape(), stream.download(&tensor).unwrap()), (&[24][..], elements));
    let mut short = stream.zeros::<u8>([23]).unwrap();
    assert!(matches!(flatten.run(&stream, &tensor, &mut short), Err(Error::Shape { .. })));
}
