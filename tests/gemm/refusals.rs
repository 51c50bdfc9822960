use crate::support;
use selvedge::{Device, Error, Gemm};

#[test]
fn mismatched_shapes_are_named_and_change_nothing() {
    let stream = support::stream();
    let one = stream.upload(&[1.0f32], []).unwrap();
    let view = |shape: &[usize]| one.view().broadcast_to(shape).unwrap();
    let mut output = stream.upload(&[7.0; 8], [2, 4]).unwrap();
    type Shape = &'static [usize];
    let cases: [(Shape, Shape, Shape, &str); 6] = [
        (
            &[2, 3],
            &[5, 4],
            &[],
            "`b` is of shape [5, 4], but must be of 3 rows, for `a` of shape [2, 3]",
        ),
        (&[2, 2, 3], &[3, 3, 4], &[], "batch axes broadcast, for `a` of shape [2, 2, 3]"),
        (&[], &[3, 4], &[], "`a` is of shape [], but must be of rank 1 or more"),
        (&[2, 3], &[3, 5], &[], "`output` is of shape [2, 4], but must be of shape [2, 5]"),
        (&[2, 3], &[3, 4], &[2], "`bias` is of shape [2], but must be broadcastable to [2, 4]"),
        (&[2, 1 << 31], &[1 << 31, 4], &[], "limit of 2^31, for `a` of shape [2, 2147483648]"),
    ];
    for (a, b, bias, expected) in cases {
        let outcome = Gemm::new().run_with_bias(&stream, view(a), view(b), view(bias), &mut output);
        let error = outcome.unwrap_err();
        assert!(
            matches!(error, Error::Shape { .. }) && error.to_string().contains(expected),
            "{error}"
        );
    }
    assert_eq!(stream.download(&output).unwrap(), [7.0; 8]);
    let overflow = stream.matmul(view(&[1 << 40, 1, 2, 2]), view(&[1 << 40, 2, 2]));
    assert!(matches!(overflow, Err(Error::Shape { .. })));
}

#[test]
fn operands_on_another_device_are_refused() {
    let (stream, elsewhere) = (support::stream(), Device::emulated().stream().unwrap());
    let (own, mut foreign) =
        (stream.zeros::<f32>([2, 2]).unwrap(), elsewhere.zeros([2, 2]).unwrap());
    let argument = |error| match error {
        Error::WrongDevice { argument, .. } => argument,
        other => panic!("{other}"),
    };
    assert_eq!(argument(stream.matmul(&own, &foreign).unwrap_err()), "b");
    assert_eq!(
        argument(Gemm::new().apply_with_bias(&stream, &own, &own, &foreign).unwrap_err()),
        "bias"
    );
    assert_eq!(argument(Gemm::new().run(&stream, &own, &own, &mut foreign).unwrap_err()), "output");
}
