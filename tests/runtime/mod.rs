use crate::support;

#[test]
fn data_survives_a_round_trip() {
    let stream = support::stream();
    let tensor = stream.upload(&[1i16, -2, 3, -4, 5, -6], [2, 3]).unwrap();
    assert_eq!(stream.download(&tensor).unwrap(), [1, -2, 3, -4, 5, -6]);
    assert_eq!(stream.download(tensor.view().select(0, 1).unwrap()).unwrap(), [-4, 5, -6]);
    assert_eq!(stream.download(&stream.zeros::<f32>([3]).unwrap()).unwrap(), [0.0; 3]);
}
