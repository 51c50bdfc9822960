//! Tensors of more than 2^32 elements, checked on both sides of the 2^31 and 2^32 marks.

use crate::support;
use selvedge::{
    Border, Convolution, DepthwiseFilter, DeviceTaps, Filter, Gather, ImageLayout, Method, Pad,
    Reduce, Scatter, Stream, Tensor, VolumeFilter,
    internals::{CorrelationVariant, forcing},
};

/// Odd, so that no row is aligned and the marks fall inside rows.
const SHAPE: [usize; 2] = [65_601, 65_521];
const LEN: usize = SHAPE[0] * SHAPE[1];
/// A prime that divides neither side: a position that is off by 2^31 or 2^32 holds another value.
const PERIOD: usize = 1_000_003;

fn value(position: usize) -> u8 {
    ((position % PERIOD).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8
}

pub fn patterned(stream: &Stream, shape: &[usize]) -> Tensor<u8> {
    let period = stream.upload(&(0..PERIOD).map(value).collect::<Vec<_>>(), [PERIOD]).unwrap();
    let len = shape.iter().product();
    let mut tensor = stream.zeros([len]).unwrap();
    for start in (0..len).step_by(PERIOD) {
        let len = PERIOD.min(len - start);
        let to = tensor.span().narrow(0, start..start + len).unwrap();
        stream.copy(period.view().narrow(0, ..len).unwrap(), to).unwrap();
    }
    tensor.reshape(shape).unwrap();
    tensor
}

/// Compares a dense tensor near its ends and the marks, by row-major position.
#[track_caller]
fn assert_near_marks(stream: &Stream, tensor: &Tensor<u8>, expected: impl Fn(usize) -> u8) {
    const REACH: usize = 100_000;
    let flat = tensor.view().reshape([tensor.len()]).unwrap();
    for mark in [0, 1 << 31, 1 << 32, flat.len()].into_iter().filter(|&mark| mark <= flat.len()) {
        let range = mark.saturating_sub(REACH)..flat.len().min(mark + REACH);
        for (at, got) in range.clone().zip(stream.download(flat.narrow(0, range).unwrap()).unwrap())
        {
            assert_eq!(got, expected(at), "at {at}");
        }
    }
}

fn with_huge(test: impl FnOnce(&Stream, &mut Tensor<u8>)) {
    support::with_huge_memory(|stream| test(stream, &mut patterned(stream, &SHAPE)));
}

/// The pixel at `[row, column]` of the image that starts at `first`, with a
/// replicated border.
fn replicated(first: usize, [height, width]: [usize; 2], [row, column]: [isize; 2]) -> u8 {
    let clamp = |at: isize, len: usize| at.clamp(0, len as isize - 1) as usize;
    value(first + clamp(row, height) * width + clamp(column, width))
}

/// Checks three operations on a batch of images of `size`.
pub fn check_image_operations(
    stream: &Stream,
    input: &Tensor<u8>,
    size @ [height, width]: [usize; 2],
) {
    let near = |at: usize, [down, right]: [isize; 2]| {
        let (row, column) = ((at / width % height) as isize, (at % width) as isize);
        u32::from(replicated(at - at % (height * width), size, [row + down, column + right]))
    };
    let convolution = Convolution::new([[1, 0, 0], [0, 2, 0], [0, 4, 3]]).unwrap();
    let convolution = convolution.border(Border::Replicate).layout(ImageLayout::Planar);
    assert_near_marks(stream, &convolution.apply(stream, input).unwrap(), |at| {
        let sum =
            near(at, [-1, -1]) + 2 * near(at, [0, 0]) + 4 * near(at, [1, 0]) + 3 * near(at, [1, 1]);
        (sum / 10) as u8
    });

    let shift = Filter::new([[0.0, 0.0, 1.0], [0.0; 3], [0.0; 3]]).unwrap();
    let shift = shift.border(Border::Replicate).layout(ImageLayout::Planar);
    assert_near_marks(stream, &shift.apply(stream, input).unwrap(), |at| near(at, [-1, 1]) as u8);

    let pad = Pad::new([2, 1], [3, 4], Border::Replicate).layout(ImageLayout::Planar);
    assert_near_marks(stream, &pad.apply(stream, input).unwrap(), |at| {
        let (row, column) = (at / (width + 7), at % (width + 7));
        let (image, row) = (row / (height + 3), row % (height + 3));
        replicated(image * height * width, size, [row as isize - 2, column as isize - 3])
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn the_fourier_method() {
    with_huge(|stream, input| {
        let shift = Filter::new([[0.0, 0.0, 1.0], [0.0; 3], [0.0; 3]]).unwrap();
        let shift = shift.border(Border::Replicate).method(Method::Fourier);
        assert_near_marks(stream, &shift.apply(stream, &*input).unwrap(), |at| {
            replicated(0, SHAPE, [(at / SHAPE[1]) as isize - 1, (at % SHAPE[1]) as isize + 1])
        });
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn strides_and_taps_on_the_device() {
    with_huge(|stream, input| {
        let shift = [[0.0f32, 0.0, 1.0], [0.0; 3], [0.0; 3]];
        let taps = stream.upload(shift.as_flattened(), [3, 3]).unwrap();
        let expected = |[down, across]: [usize; 2], at: usize| {
            let width = SHAPE[1].div_ceil(across);
            let [row, column] = [at / width * down, at % width * across].map(|at| at as isize);
            replicated(0, SHAPE, [row - 1, column + 1])
        };
        for variant in [CorrelationVariant::Tiles, CorrelationVariant::Plain] {
            let filter = DepthwiseFilter::new([3, 3]).unwrap().border(Border::Replicate);
            let all = forcing(variant, || filter.apply(stream, &*input, DeviceTaps::matrix(&taps)));
            assert_near_marks(stream, &all.unwrap(), |at| expected([1, 1], at));
            let filter = Filter::new(shift).unwrap().border(Border::Replicate).stride([1, 2]);
            let half = forcing(variant, || filter.apply(stream, &*input));
            assert_near_marks(stream, &half.unwrap(), |at| expected([1, 2], at));
        }
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn many_channels_into_planes() {
    with_huge(|stream, input| {
        let shape @ [height, width, channels] = [SHAPE[0] / 111, SHAPE[1], 111];
        input.reshape(shape).unwrap();
        let deltas = Vec::from_iter((0..channels).map(|channel| channel as f32));
        let shift = Filter::new([[0.0, 0.0, 1.0]]).unwrap().border(Border::Wrap);
        let shift = shift.layout(ImageLayout::Interleaved).output_layout(ImageLayout::Planar);
        let planes = shift.channel_deltas(deltas).apply(stream, &*input).unwrap();
        assert_near_marks(stream, &planes, |at| {
            let (channel, row) = (at / (height * width), at / width % height);
            let pixel = value((row * width + (at + 1) % width) * channels + channel);
            pixel.saturating_add(channel as u8)
        });
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn volumes_and_signals() {
    with_huge(|stream, input| {
        let shape @ [depth, height, width] = [SHAPE[0] / 111, 111, SHAPE[1]];
        input.reshape(shape).unwrap();
        let (before, after) = ([1.0, 0.0, 0.0], [0.0, 0.0, 1.0]);
        let shift = VolumeFilter::separable(after, before, after).unwrap().border(Border::Wrap);
        assert_near_marks(stream, &shift.apply(stream, &*input).unwrap(), |at| {
            let (slice, row) = (at / (height * width) + 1, at / width + height - 1);
            value((slice % depth * height + row % height) * width + (at + 1) % width)
        });
        let shift = Filter::new([after]).unwrap().border(Border::Wrap);
        let slices = shift.clone().along(0).apply(stream, &*input);
        assert_near_marks(stream, &slices.unwrap(), |at| value((at + height * width) % LEN));
        input.reshape([LEN]).unwrap();
        let line = shift.along(0).apply(stream, &*input);
        assert_near_marks(stream, &line.unwrap(), |at| value((at + 1) % LEN));
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn copies() {
    with_huge(|stream, input| {
        let ([height, width], view) = (SHAPE, input.view());
        let copy = |view| stream.to_contiguous(view).unwrap();
        assert_near_marks(stream, &copy(view), value);
        assert_near_marks(stream, &copy(view.flip(0).unwrap().flip(1).unwrap()), |at| {
            value(LEN - 1 - at)
        });
        assert_near_marks(stream, &copy(view.transpose(0, 1).unwrap()), |at| {
            value(at % height * width + at / height)
        });
        assert_near_marks(stream, &copy(view.narrow(1, 1..).unwrap()), |at| {
            value(at + at / (width - 1) + 1)
        });
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn copies_and_fills_in_a_graph() {
    with_huge(|stream, input| {
        let mut copy = stream.zeros(SHAPE).unwrap();
        let graph = stream
            .device()
            .capture(|stream| stream.copy(&*input, &mut copy).and(stream.fill(9, &mut *input)));
        graph.unwrap().0.replay(stream, (&mut *input, &mut copy)).unwrap();
        assert_near_marks(stream, &copy, value);
        assert_near_marks(stream, input, |_| 9);
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn convolution_filter_and_pad() {
    with_huge(|stream, input| check_image_operations(stream, input, SHAPE));
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn scatter_into_and_gather_from_a_huge_axis() {
    with_huge(|stream, data| {
        data.reshape([LEN]).unwrap();
        let targets = [0, (1 << 31) - 1, 1 << 31, (1 << 32) - 1, 1 << 32, (1 << 32) + 1, LEN - 1];
        // Each is hit twice: once counted from the start, and once from the end.
        let indices =
            [0, LEN as i64].map(|back| targets.map(|target| target as i64 - back)).concat();
        let indices = stream.upload(&indices, [indices.len()]).unwrap();
        let gathered = Gather::along(0).apply(stream, &*data, &indices).unwrap();
        assert_eq!(stream.download(&gathered).unwrap(), targets.map(value).repeat(2));

        let updates = stream.upload(&[3u8; 14], [14]).unwrap();
        for deterministic in [false, true] {
            let add = Scatter::along(0).reduce(Reduce::Add).deterministic(deterministic);
            let output = add.apply(stream, &*data, &indices, &updates).unwrap();
            assert_near_marks(stream, &output, |at| {
                value(at).wrapping_add(6 * u8::from(targets.contains(&at)))
            });
        }
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn scatter_of_a_huge_number_of_updates() {
    with_huge(|stream, updates| {
        let [height, width] = SHAPE;
        let mut rows: Vec<_> = (0..height as i32).rev().collect();
        let mut output = stream.zeros(SHAPE).unwrap();
        let mut scatter = |rows: &[i32]| {
            let rows = stream.upload(rows, [height, 1])?;
            Scatter::along(0).run_in_place(
                stream,
                &mut output,
                rows.view().broadcast_to(SHAPE)?,
                &*updates,
            )?;
            stream.synchronize()?;
            assert_near_marks(stream, &output, |at| {
                value((height - 1 - at / width) * width + at % width)
            });
            Ok::<_, selvedge::Error>(())
        };
        scatter(&rows).unwrap();
        rows[height - 1] = height as i32;
        let message = scatter(&rows).unwrap_err().to_string();
        assert!(message.contains("index 65601 at position [65600, "), "{message}");
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn targets_lie_beyond_four_billion() {
    support::with_huge_memory(|stream| {
        let len = (1i64 << 32) + 100;
        let mut data = stream.zeros::<u8>([len as usize]).unwrap();
        let indices = stream.upload(&[len - 1, 5, -1, (1 << 32) - 1, (1 << 32) + 5], [5]).unwrap();
        let updates = stream.upload(&[1, 2, 4, 8, 16], [5]).unwrap();
        let gathered = |data: &_| {
            stream.download(&Gather::along(0).apply(stream, data, &indices).unwrap()).unwrap()
        };
        Scatter::along(0)
            .reduce(Reduce::Add)
            .run_in_place(stream, &mut data, &indices, &updates)
            .unwrap();
        assert_eq!(gathered(&data), [5, 2, 5, 8, 16]);
        Scatter::along(0)
            .reduce(Reduce::Mean)
            .run_in_place(stream, &mut data, &indices, &updates)
            .unwrap();
        assert_eq!(gathered(&data), [3, 2, 3, 8, 16]);
    });
}
