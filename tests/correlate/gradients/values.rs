//! Particular calls: their bits, their kernels and their scratch.

use crate::support;
use fastrand::Rng;
use selvedge::{
    Border, DepthwiseFilter, DeviceTaps, Filter,
    ImageLayout::{Interleaved, Planar},
    Method, Plan, Stream, Tensor, f16,
    internals::{GradientVariant, forcing},
};

fn random(stream: &Stream, rng: &mut Rng, shape: &[usize]) -> Tensor<f32> {
    let values = Vec::from_iter((0..shape.iter().product()).map(|_: usize| rng.f32() - 0.5));
    stream.upload(&values, shape).unwrap()
}

fn names(plan: &Plan) -> Vec<String> {
    plan.launches().iter().map(|launch| launch.name().to_owned()).collect()
}

#[test]
fn the_order_of_threads_changes_no_bit() {
    let mut first = None;
    support::for_seeds(5, |stream, _| {
        let rng = &mut Rng::with_seed(0);
        let [input, gradient, taps, column, row] =
            [&[5, 2, 20, 33][..], &[5, 2, 20, 17], &[2, 5, 4], &[5, 1, 5], &[4]]
                .map(|shape| random(stream, rng, shape));
        let filter = DepthwiseFilter::new([5, 4]).unwrap().layout(Planar).stride([1, 2]);
        let mut results =
            [&input, &taps, &column, &row].map(|like| stream.zeros::<f32>(like.shape()).unwrap());
        let [pixels, matrix, vertical, horizontal] = results.each_mut();
        filter.backward(stream, DeviceTaps::matrix(&taps), &gradient, pixels).unwrap();
        filter.backward_matrix(stream, &input, &gradient, matrix).unwrap();
        filter
            .backward_separable(stream, &input, [&column, &row], &gradient, [vertical, horizontal])
            .unwrap();
        let bits = results.map(|result| {
            Vec::from_iter(stream.download(&result).unwrap().into_iter().map(f32::to_bits))
        });
        assert!(*first.get_or_insert(bits.clone()) == bits);
    });
}

#[test]
fn a_replay_takes_new_gradients() {
    let stream = support::stream();
    let input = stream.upload(&[1f32, 2.0, 4.0], [1, 3]).unwrap();
    let mut gradient = stream.zeros::<f32>([1, 3]).unwrap();
    let filter = Filter::new([[1.0, 10.0, 100.0]]).unwrap().border(Border::Wrap);
    let depthwise = DepthwiseFilter::new([1, 3]).unwrap().border(Border::Wrap);
    let capture = stream.device().capture(|stream| {
        let (mut pixels, mut taps) = (stream.zeros::<f32>([1, 3])?, stream.zeros::<f32>([1, 3])?);
        filter.backward(stream, &gradient, &mut pixels)?;
        depthwise.backward_matrix(stream, &input, &gradient, &mut taps)?;
        Ok((pixels, taps))
    });
    let (graph, (mut pixels, mut taps)) = capture.unwrap();
    for scale in [1.0, 3.0] {
        stream.upload_into(&[scale, 0.0, 0.0], &mut gradient).unwrap();
        graph.replay(&stream, (&mut pixels, &mut taps)).unwrap();
        assert_eq!(stream.download(&pixels).unwrap(), [10.0, 100.0, 1.0].map(|x| scale * x));
        assert_eq!(stream.download(&taps).unwrap(), [4.0, 1.0, 2.0].map(|x| scale * x));
    }
}

#[test]
fn an_empty_batch_gives_taps_a_gradient_of_zeros() {
    let stream = support::stream();
    let filter = DepthwiseFilter::new([1, 2]).unwrap().layout(Planar);
    let (images, mut result) =
        (stream.zeros::<f32>([0, 3, 3]).unwrap(), stream.zeros::<f32>([0, 3, 3]).unwrap());
    let [taps, column, row] =
        [&[1, 2][..], &[1], &[2]].map(|shape| random(&stream, &mut Rng::with_seed(0), shape));
    filter.backward(&stream, DeviceTaps::matrix(&taps), &images, &mut result).unwrap();
    let [mut matrix, mut vertical, mut horizontal] =
        [&taps, &column, &row].map(|taps| stream.to_contiguous(taps).unwrap());
    filter.backward_matrix(&stream, &images, &images, &mut matrix).unwrap();
    filter
        .backward_separable(
            &stream,
            &images,
            [&column, &row],
            &images,
            [&mut vertical, &mut horizontal],
        )
        .unwrap();
    assert_eq!(
        [matrix, vertical, horizontal].map(|taps| stream.download(&taps).unwrap()).concat(),
        [0.0; 5]
    );
}

#[test]
fn a_broadcast_gradient_counts_at_every_output() {
    let stream = support::stream();
    let one = stream.upload(&[1f32], [1]).unwrap();
    let (gradient, mut result) =
        (one.view().broadcast_to([2, 3]).unwrap(), stream.zeros::<f32>([2, 3]).unwrap());
    let filter = Filter::new([[1.0, 10.0, 100.0]]).unwrap();
    filter.backward(&stream, gradient, &mut result).unwrap();
    assert_eq!(stream.download(&result).unwrap(), [11.0, 212.0, 110.0].repeat(2));
}

#[test]
fn transforms_serve_the_gradient_too() {
    let (stream, rng) = (&support::stream(), &mut Rng::with_seed(0));
    let taps = Vec::from_iter((0..81).map(|_| rng.f32() / 40.0));
    let (filter, gradient) =
        (Filter::from_slice(&taps, [9, 9]).unwrap(), random(stream, rng, &[20, 30]));
    let [mut direct, mut transformed] = [(); 2].map(|()| stream.zeros::<f32>([20, 30]).unwrap());
    filter.backward(stream, &gradient, &mut direct).unwrap();
    let filter = filter.method(Method::Fourier);
    forcing(GradientVariant::Frame, || filter.backward(stream, &gradient, &mut transformed))
        .unwrap();
    let [direct, transformed] =
        [direct, transformed].map(|result| stream.download(&result).unwrap());
    assert!(
        direct != transformed && direct.iter().zip(transformed).all(|(a, b)| (a - b).abs() < 1e-5)
    );
}

#[test]
fn interleaved_halves_load_four_channels_at_once() {
    fn check<T: selvedge::Float + selvedge::FilterElement>(element: fn(f32) -> T) {
        let stream = support::stream();
        let pixels = Vec::from_iter((0..2 * 40 * 64).map(|at| element((at % 64) as f32)));
        let input = stream.upload(&pixels, [2, 5, 8, 64]).unwrap();
        let ones = stream.upload(&vec![element(1.0); pixels.len()], input.shape()).unwrap();
        let border = Border::constant(Vec::from_iter(0..64));
        let filter = DepthwiseFilter::new([3, 3]).unwrap().layout(Interleaved).border(border);
        let mut taps = stream.zeros::<f32>([64, 3, 3]).unwrap();
        let plan =
            stream.device().plan(|stream| filter.backward_matrix(stream, &input, &ones, &mut taps));
        assert!(names(&plan.unwrap())[0].contains("3x3x4"));
        filter.backward_matrix(&stream, &input, &ones, &mut taps).unwrap();
        assert_eq!(
            stream.download(&taps).unwrap(),
            Vec::from_iter((0..64 * 9).map(|at| (at / 9 * 80) as f32))
        );
    }
    check(f16::from_f32);
    check(selvedge::bf16::from_f32);
}

#[test]
fn a_large_image_is_passed_over_once() {
    let stream = support::stream();
    let (gradient, mut result) =
        (stream.zeros::<f32>([2048, 2048]).unwrap(), stream.zeros::<f32>([2048, 2048]).unwrap());
    let blur = Filter::gaussian([5, 5], [1.0; 2]).unwrap();
    let forward = stream.device().plan(|stream| blur.run(stream, &gradient, &mut result)).unwrap();
    let backward =
        stream.device().plan(|stream| blur.backward(stream, &gradient, &mut result)).unwrap();
    assert_eq!(names(&forward)[0], names(&backward)[0]);
    assert!(backward.launches()[1..].iter().all(|launch| launch.grid()[0] < 200), "{backward:?}");
}

#[test]
fn taps_far_longer_than_the_image_take_no_frame_around_it() {
    let stream = support::stream();
    let (gradient, mut result) =
        (stream.zeros::<f32>([100, 2, 2]).unwrap(), stream.zeros::<f32>([100, 2, 2]).unwrap());
    for border in [Border::Replicate, Border::Reflect101] {
        let blur = Filter::gaussian([4095; 2], [500.0; 2]).unwrap().layout(Planar).border(border);
        let plan =
            stream.device().plan(|stream| blur.backward(stream, &gradient, &mut result)).unwrap();
        // A frame of 4096x4096 around each image would take millions of blocks.
        let blocks = plan.launches().iter().map(|launch| launch.grid().iter().product::<u32>());
        assert!(blocks.sum::<u32>() < 50_000, "{plan:?}");
    }
}
