use crate::support::{device, for_seeds, stream};
use selvedge::{Device, ElementType, Error, Gather, HostSpan, HostView, Staging};

/// A random view of a buffer: its shape, strides, and the buffer's index of each element in turn.
fn random_view(rng: &mut fastrand::Rng) -> (Vec<usize>, Vec<isize>, Vec<usize>) {
    let shape = Vec::from_iter((0..rng.usize(0..5)).map(|_| rng.usize(1..7)));
    let (mut order, mut strides) = (Vec::from_iter(0..shape.len()), vec![0; shape.len()]);
    rng.shuffle(&mut order);
    let (mut reach, mut first) = (1, 0);
    for axis in order {
        let step = reach * rng.usize(1..3) + rng.usize(0..2);
        reach += step * (shape[axis] - 1);
        strides[axis] = if rng.bool() { step as isize } else { -(step as isize) };
        first += if strides[axis] < 0 { step * (shape[axis] - 1) } else { 0 };
    }
    let mut places = vec![first];
    for (&len, &stride) in shape.iter().zip(&strides) {
        let along =
            |place: usize| (0..len as isize).map(move |i| (place as isize + i * stride) as usize);
        places = places.into_iter().flat_map(along).collect();
    }
    (shape, strides, places)
}

#[test]
fn views_with_any_strides_go_up_and_come_down() {
    for_seeds(60, |stream, rng| {
        let mut staging = Staging::new(stream.device());
        let (shape, strides, places) = random_view(rng);
        let source = Vec::from_iter(0..=*places.iter().max().unwrap() as u32);
        let mut tensor = stream.zeros::<u32>(&shape).unwrap();
        let first = source.as_ptr().wrapping_add(places[0]).cast();
        // SAFETY: every place is in the vector.
        let view = unsafe { HostView::from_raw_parts(first, &shape, &strides, ElementType::U32) };
        staging.upload(stream, view.unwrap(), &mut tensor).unwrap();
        assert!(
            stream.download(&tensor).unwrap().into_iter().eq(places.iter().map(|&at| at as u32))
        );

        let (mut result, mut expected) =
            (vec![u32::MAX; source.len()], vec![u32::MAX; source.len()]);
        places.iter().for_each(|&at| expected[at] = at as u32);
        let first = result.as_mut_ptr().wrapping_add(places[0]).cast();
        // SAFETY: as above, and nothing else uses the vector meanwhile.
        let span = unsafe { HostSpan::from_raw_parts(first, &shape, &strides, ElementType::U32) };
        staging.download(stream, &tensor, span.unwrap()).unwrap();
        assert_eq!(result, expected);
    });
}

#[test]
fn rows_that_straddle_the_buffers_arrive_whole() {
    let (stream, [height, width, pitch]) = (stream(), [1201, 1499, 1503]);
    let source = Vec::from_iter(0..(height * pitch) as u32);
    let (mut staging, shape) = (Staging::new(stream.device()), [height, width]);
    let mut tensor = stream.zeros::<u32>(shape).unwrap();
    // SAFETY: the rows are in the vector.
    let rows = unsafe {
        HostView::from_raw_parts(
            source.as_ptr().cast(),
            shape,
            [pitch as isize, 1],
            ElementType::U32,
        )
    };
    staging.upload(&stream, rows.unwrap(), &mut tensor).unwrap();

    // One byte in, so that no element is aligned.
    let mut bytes = vec![0xff; 1 + 4 * height * width];
    let span = HostSpan::from_bytes(&mut bytes[1..], shape, ElementType::U32).unwrap();
    staging.download(&stream, &tensor, span).unwrap();
    let expected = source.chunks(pitch).flat_map(|row| &row[..width]);
    assert!(bytes[1..].iter().copied().eq(expected.flat_map(|value| value.to_le_bytes())));
}

#[test]
fn a_bad_index_is_reported_before_the_host_is_written() {
    let stream = stream();
    let (data, indices) = (stream.upload(&[1, 2], [2]).unwrap(), stream.upload(&[7], [1]).unwrap());
    let (mut staging, mut result) = (Staging::new(stream.device()), [9]);
    let faulty = Gather::along(0).apply(&stream, &data, &indices).unwrap();
    let outcome = staging.download(&stream, &faulty, HostSpan::new(&mut result, [1]).unwrap());
    assert!(matches!(outcome, Err(Error::Index { index: 7, .. })));
    assert_eq!(result, [9]);
    staging.download(&stream, &indices, HostSpan::new(&mut result, [1]).unwrap()).unwrap();
    assert_eq!(result, [7]);
}

#[test]
fn bad_views_are_refused() {
    let (stream, mut data) = (stream(), [0u16; 6]);
    let message = |error: Error| error.to_string();
    assert!(message(HostView::new(&data, [2, 4]).unwrap_err()).contains("6 elements"));
    assert!(
        message(HostView::from_bytes(&[0; 5], [3], ElementType::U16).unwrap_err())
            .contains("5 bytes")
    );
    // SAFETY: each is refused.
    unsafe {
        let null = HostView::from_raw_parts(std::ptr::null(), [1], [1], ElementType::U8);
        assert!(message(null.unwrap_err()).contains("null"));
        let twice =
            HostSpan::from_raw_parts(data.as_mut_ptr().cast(), [2, 3], [0, 1], ElementType::U16);
        assert!(message(twice.unwrap_err()).contains("overlap"));
    }

    let (mut staging, view) = (Staging::new(&device()), HostView::new(&data, [2, 3]).unwrap());
    let mut staging_here = Staging::new(stream.device());
    let wrong_shape = staging_here.upload(&stream, view, &mut stream.zeros::<u16>([3, 2]).unwrap());
    assert!(matches!(wrong_shape, Err(Error::Shape { argument: "from", .. })));
    let wrong_type = staging_here.upload(&stream, view, &mut stream.zeros::<i16>([2, 3]).unwrap());
    assert!(matches!(wrong_type, Err(Error::Type { argument: "from", .. })));
    let elsewhere = Device::emulated().stream().unwrap();
    let outcome = staging.upload(&elsewhere, view, &mut elsewhere.zeros::<u16>([2, 3]).unwrap());
    assert!(matches!(outcome, Err(Error::WrongDevice { .. })));
}
