//! Arguments that do not fit together are refused, with their shapes, before anything is written.

use crate::support::stream;
use selvedge::{Device, Element, Error, Gather, Reduce, Scatter, ScatterNd};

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
fn rows_take_a_flat_index_and_whole_rows() {
    let stream = stream();
    let zeros = |shape: &[usize]| stream.zeros::<i32>(shape).unwrap();
    let data = zeros(&[2, 4, 3]);
    let refused = |result: selvedge::Result<()>| match result {
        Err(Error::Shape { argument, .. }) => argument,
        other => panic!("no shape error, but {other:?}"),
    };
    let cases: [(&[usize], &[usize], bool); 7] = [
        (&[5, 1], &[2, 5, 3], true),
        (&[2, 5, 3], &[2, 5, 3], true),
        (&[], &[2, 1, 3], true),
        (&[5], &[2, 4, 3], false),
        (&[5], &[2, 5, 2], false),
        (&[5], &[1, 5, 3], false),
        (&[5], &[5], false),
    ];
    for (indices, rows, blames_indices) in cases {
        let (indices, mut rows) = (zeros(indices), zeros(rows));
        let scatter = Scatter::rows(1).apply(&stream, &data, &indices, &rows).map(drop);
        let gather = Gather::rows(1).run(&stream, &data, &indices, &mut rows);
        let blamed = if blames_indices { ["indices"; 2] } else { ["updates", "output"] };
        assert_eq!([scatter, gather].map(refused), blamed, "{indices:?} and {rows:?}");
    }
    let indices = zeros(&[4]);
    let result = Scatter::rows(3).apply(&stream, &data, &indices, &data);
    assert!(matches!(result, Err(Error::Axis { axis: 3, .. })));
    let result = Gather::rows(-4).apply(&stream, &data, &indices);
    assert!(matches!(result, Err(Error::Axis { axis: -4, .. })));
}

#[test]
fn alpha_needs_a_sum_and_must_fit_an_integer_type() {
    fn takes<T: Element>(reduce: Reduce, alpha: f64) -> bool {
        let stream = stream();
        let (data, index) = (stream.zeros::<T>([1]).unwrap(), stream.zeros::<u8>([1]).unwrap());
        let results = [
            Scatter::along(0).reduce(reduce).alpha(alpha).apply(&stream, &data, &index, &data),
            ScatterNd::new().reduce(reduce).alpha(alpha).apply(
                &stream,
                &data,
                index.view().unsqueeze(0).unwrap(),
                &data,
            ),
        ];
        match results {
            [Ok(_), Ok(_)] => true,
            [Err(Error::Argument { argument: "alpha", .. }), Err(Error::Argument { .. })] => false,
            other => panic!("{other:?}"),
        }
    }
    for reduce in [Reduce::None, Reduce::Mul, Reduce::Max, Reduce::Min] {
        assert!(!takes::<f32>(reduce, 2.0), "{reduce}");
    }
    for alpha in [0.5, -1.0, 256.0, f64::NAN, f64::INFINITY] {
        assert!(!takes::<u8>(Reduce::Add, alpha), "{alpha}");
    }
    assert!(takes::<u8>(Reduce::Mean, 255.0));
    assert!(takes::<i8>(Reduce::Add, -128.0) && !takes::<i8>(Reduce::Add, 128.0));
    let bottom = i64::MIN as f64;
    assert!(takes::<i64>(Reduce::Add, bottom) && !takes::<i64>(Reduce::Add, -bottom));
}

#[test]
fn an_unknown_reduction_lists_the_known_ones() {
    let message = "total".parse::<Reduce>().unwrap_err().to_string();
    let start =
        "Scatter: `reduction` is \"total\", but must be one of none, add, mul, max, min, mean";
    assert!(message.starts_with(start), "{message}");
}
