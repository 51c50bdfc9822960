//! Bad input is named, and leaves the output alone.

use crate::support;
use selvedge::{Border, Convolution, Device, Error, ImageLayout, Method};

fn blur() -> Convolution {
    Convolution::new([[1, 1, 1], [1, 2, 1], [1, 1, 1]]).unwrap()
}

/// The message of a run that must fail.
fn refusal(convolution: Convolution, input: &[usize], output: &[usize]) -> String {
    let stream = support::stream();
    let poison = vec![7u8; output.iter().product()];
    let mut output = stream.upload(&poison, output).unwrap();
    let error =
        convolution.run(&stream, &stream.zeros::<u8>(input).unwrap(), &mut output).unwrap_err();
    assert_eq!(stream.download(&output).unwrap(), poison);
    error.to_string()
}

#[track_caller]
fn assert_mentions(message: String, words: &[&str]) {
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn bad_taps() {
    let matrix = |count: usize, size| {
        Convolution::from_slice(&vec![1; count], size).unwrap_err().to_string()
    };
    assert_mentions(matrix(8, [3, 3]), &["8 coefficients", "3 rows of 3"]);
    assert_mentions(matrix(0, [0, 3]), &["empty"]);
    assert_mentions(matrix(0, [1 << 32, 1 << 32]), &["0 coefficients"]);
    assert_mentions(matrix(512, [2, 256]), &["2x256", "255x255"]);
    assert_mentions(matrix(4096, [1, 4096]), &["4095"]);
    assert_mentions(Convolution::separable([1], []).unwrap_err().to_string(), &["empty"]);
}

#[test]
fn bad_shapes() {
    assert_mentions(refusal(blur(), &[4, 5], &[5, 4]), &["`output`", "[5, 4]", "[4, 5]"]);
    assert_mentions(refusal(blur(), &[5], &[5]), &["`input`", "rank 2"]);
    assert_mentions(refusal(blur(), &[4, 5, 3], &[4, 5, 3]), &["`layout`"]);
    assert_mentions(
        refusal(blur().layout(ImageLayout::Interleaved), &[4, 5, 0], &[4, 5, 0]),
        &["at least one channel"],
    );
}

#[test]
fn bad_options() {
    let grey = |convolution| refusal(convolution, &[4, 5], &[4, 5]);
    assert_mentions(grey(blur().anchor([0, 3])), &["`anchor`", "[0, 3]"]);
    assert_mentions(grey(blur().border(Border::constant(256))), &["`border`", "256", "u8"]);
    assert_mentions(grey(blur().border(Border::constant(0.5))), &["`border`", "0.5"]);
    assert_mentions(grey(blur().border(Border::constant([1, 2, 3]))), &["`border`", "3 values"]);
    assert_mentions(grey(blur().method(Method::Separable)), &["`method`", "not separable"]);
    let long = Convolution::separable([1; 2], [1; 300]).unwrap();
    assert_mentions(grey(long.method(Method::Direct)), &["`method`", "255x255"]);
}

#[test]
fn a_tensor_from_another_device() {
    let (stream, other) = (support::stream(), Device::emulated().stream().unwrap());
    let mut own = stream.upload(&[7u8; 4], [2, 2]).unwrap();
    let mut foreign = other.zeros::<u8>([2, 2]).unwrap();
    let error = blur().run(&stream, &foreign, &mut own).unwrap_err();
    assert!(matches!(error, Error::WrongDevice { argument: "input", .. }), "{error}");
    let error = blur().run(&stream, &own, &mut foreign).unwrap_err();
    assert!(matches!(error, Error::WrongDevice { argument: "output", .. }), "{error}");
    assert_eq!(stream.download(&own).unwrap(), [7; 4]);
}
