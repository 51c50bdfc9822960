//! Transfers that do not wait.

use super::assert_fails_with;
use crate::{
    support,
    tensor::layouts::{self, Window},
};
use selvedge::Error;

#[test]
fn any_layout_makes_the_round_trip_across_streams() {
    support::for_seeds(24, |stream, rng| {
        let (device, shape) = (stream.device(), layouts::random_shape(rng, 3000));
        let window = Window::random(&shape, rng);
        let (mut tensor, mut array) = window.parents(stream, || -1i16);
        let mut buffer = device.pinned::<i16>(shape.iter().product()).unwrap();
        assert!(buffer.iter().all(|&element| element == 0));
        buffer.fill_with(|| rng.i16(..));
        window.of_array(&mut array).iter_mut().zip(&*buffer).for_each(|(to, from)| *to = *from);

        let (other, back) = (device.stream().unwrap(), device.pinned(buffer.len()).unwrap());
        let upload = stream.upload_async(buffer, window.of_tensor(&mut tensor)).unwrap();
        let download = other.download_async(window.of_tensor(&mut tensor), back).unwrap();
        layouts::assert_holds(stream, &tensor, &array);
        drop(tensor);
        assert_eq!(*download.wait().unwrap(), *upload.wait().unwrap());
    });
}

#[test]
fn a_transfer_may_be_dropped_or_forgotten() {
    let stream = support::stream();
    let mut tensor = stream.zeros::<u8>([1 << 20]).unwrap();
    for (value, end) in [(1, drop as fn(_)), (2, std::mem::forget)] {
        let mut buffer = stream.device().pinned(tensor.len()).unwrap();
        buffer.fill(value);
        end(stream.upload_async(buffer, &mut tensor).unwrap());
        assert!(stream.download(&tensor).unwrap().iter().all(|&element| element == value));
    }
}

#[test]
fn empty_buffers_work_and_wrong_sizes_are_refused() {
    let stream = support::stream();
    let mut tensor = stream.zeros::<f32>([2, 0]).unwrap();
    let pinned = |len| stream.device().pinned::<f32>(len);
    let buffer = stream.upload_async(pinned(0).unwrap(), &mut tensor).unwrap().wait().unwrap();
    assert!(stream.download_async(&tensor, buffer).unwrap().wait().unwrap().is_empty());
    assert_fails_with(stream.upload_async(pinned(3).unwrap(), &mut tensor), "is 3 elements");
    assert_fails_with(stream.download_async(&tensor, pinned(3).unwrap()), "for shape [2, 0]");
    assert_fails_with(pinned(usize::MAX), "below 2^63 bytes");
    assert!(matches!(pinned(1 << 58), Err(Error::OutOfMemory { .. })));
}
