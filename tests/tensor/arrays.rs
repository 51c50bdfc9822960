use super::layouts::{Window, random_shape};
use crate::support;
use ndarray::{Array2, ArrayD, Ix3, array};
use selvedge::Error;

#[test]
fn arrays_of_any_strides_survive_a_round_trip() {
    support::for_seeds(40, |stream, rng| {
        let window = Window::random(&random_shape(rng, 500), rng);
        let (mut parent, mut array) = window.parents(stream, || rng.i32(..));
        let array = window.of_array(&mut array);
        let tensor = stream.upload_array(&array).unwrap();
        assert_eq!(tensor.shape(), array.shape());
        assert!(stream.download(&tensor).unwrap().iter().eq(&array));
        let back: ArrayD<i32> = stream.download_array(window.of_tensor(&mut parent)).unwrap();
        assert_eq!(back, array);
    });
}

#[test]
fn broadcast_and_empty_arrays_are_uploaded() {
    let stream = support::stream();
    let column = array![[1u8], [2]];
    let tensor = stream.upload_array(&column.broadcast((2, 2, 3)).unwrap()).unwrap();
    assert_eq!(stream.download(&tensor).unwrap(), [1, 1, 1, 2, 2, 2].repeat(2));
    let huge = column.broadcast((1 << 50, 2, 3)).unwrap();
    assert!(matches!(stream.upload_array(&huge), Err(Error::OutOfMemory { .. })));
    assert_eq!(stream.upload_array(&Array2::<f32>::zeros((3, 0)).t()).unwrap().shape(), [0, 3]);
}

#[test]
fn ranks_that_do_not_fit_are_refused() {
    let stream = support::stream();
    let deep = ArrayD::<u8>::zeros(vec![1; 9]);
    assert!(matches!(stream.upload_array(&deep), Err(Error::Shape { .. })));
    let matrix = stream.zeros::<u8>([2, 3]).unwrap();
    let message = stream.download_array::<_, Ix3>(&matrix).unwrap_err().to_string();
    assert_eq!(message, "download_array: `from` is of shape [2, 3], but must be of rank 3");
}
