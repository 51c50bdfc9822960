//! Arguments that do not fit together are refused, with their shapes, before anything is written.

use crate::support::stream;
use selvedge::{Device, Error, Gather, Reduce, Scatter, ScatterNd};

/// The message for these shapes of data, indices, updates and output. No axis means ScatterND.
fn refusal(axis: Option<isize>, [data, indices, updates, output]: [&[usize]; 4]) -> String {
    let stream = stream();
    let [data, indices, updates] =
        [data, indices, updates].map(|shape| stream.zeros::<i32>(shape).unwrap());
    let poison = vec![77; output.iter().product()];
    let mut output = stream.upload(&poison, output).unwrap();
    let result = match axis {
        Some(axis) => Scatter::along(axis).run(&stream, &data, &indices, &updates, &mut output),
        None => ScatterNd::new().run(&stream, &data, &indices, &updates, &mut output),
    };
    assert_eq!(stream.download(&output).unwrap(), poison);
    result.unwrap_err().to_string()
}

#[test]
fn scatter_names_the_shapes() {
    let square = &[3, 3][..];
    assert_eq!(
        refusal(Some(0), [square, &[3], &[3], square]),
        "Scatter: `indices` is of shape [3], but must be of the same rank as the data, of shape [3, 3]"
    );
    assert_eq!(
        refusal(Some(0), [square, &[2, 3], square, square]),
        "Scatter: `updates` is of shape [3, 3], but must be of shape [2, 3]"
    );
    assert_eq!(
        refusal(Some(0), [square, &[9, 4], &[9, 4], square]),
        "Scatter: `indices` is of shape [9, 4], but must be no larger than the data, of shape [3, 3], except along axis 0"
    );
    assert_eq!(
        refusal(Some(0), [square, square, square, &[9]]),
        "Scatter: `output` is of shape [9], but must be of shape [3, 3]"
    );
    assert_eq!(refusal(Some(-3), [square; 4]), "Scatter: axis -3 is out of range for shape [3, 3]");
    assert_eq!(refusal(Some(0), [&[]; 4]), "Scatter: axis 0 is out of range for shape []");
}

#[test]
fn scatter_nd_names_the_shapes() {
    let data = &[4, 2][..];
    for indices in [&[5, 3][..], &[]] {
        let needs = "of a shape that ends in at most 2, the rank of the data, of shape [4, 2]";
        assert_eq!(
            refusal(None, [data, indices, &[5], data]),
            format!("ScatterNd: `indices` is of shape {indices:?}, but must be {needs}")
        );
    }
    assert_eq!(
        refusal(None, [data, &[5, 1], &[5], data]),
        "ScatterNd: `updates` is of shape [5], but must be of shape [5, 2]"
    );
}

#[test]
fn gather_refuses_what_scatter_does() {
    let stream = stream();
    let [data, wide, mut flat] =
        [&[2, 2][..], &[2, 3], &[4]].map(|shape| stream.zeros::<i32>(shape).unwrap());
    assert!(matches!(
        Gather::along(2).apply(&stream, &data, &data),
        Err(Error::Axis { axis: 2, .. })
    ));
    for indices in [&wide, &flat] {
        let result = Gather::along(0).apply(&stream, &data, indices);
        assert!(matches!(result, Err(Error::Shape { argument: "indices", .. })));
    }
    let result = Gather::along(0).run(&stream, &data, &data, &mut flat);
    assert!(matches!(result, Err(Error::Shape { argument: "output", .. })));
}

#[test]
fn an_argument_on_another_device_is_named() {
    let (stream, elsewhere) = (stream(), Device::emulated().stream().unwrap());
    let [own, foreign] = [&stream, &elsewhere].map(|stream| stream.zeros::<i32>([1]).unwrap());
    let result = Scatter::along(0).apply(&stream, &own, &own, &foreign);
    assert!(matches!(result, Err(Error::WrongDevice { argument: "updates", .. })));
    let result = Gather::along(0).apply(&stream, &own, &foreign);
    assert!(matches!(result, Err(Error::WrongDevice { argument: "indices", .. })));
}

#[test]
fn an_unknown_reduction_lists_the_known_ones() {
    assert_eq!(
        "sum".parse::<Reduce>().unwrap_err().to_string(),
        "Scatter: `reduction` is \"sum\", but must be one of none, add, mul, max, min, mean"
    );
}
