//! Results that are written out in full, or that another call gives.

use super::ways;
use crate::support;
use fastrand::Rng;
use selvedge::{
    Border, DepthwiseFilter, DeviceTaps, Filter, FilterElement, FilterOutput,
    ImageLayout::{Interleaved, Planar},
    Result, Tensor, VolumeFilter, bf16, f16,
    internals::forcing,
};

/// What `call` gives, which is the same in every way to run it.
#[track_caller]
fn in_every_way<T: FilterElement>(call: impl Fn() -> Result<Tensor<T>>) -> Vec<T> {
    let download = |tensor: Tensor<T>| tensor.device().stream()?.download(&tensor);
    let mut results = ways().map(|way| (way, forcing(way, &call).and_then(download).unwrap()));
    let (_, planned) = results.next().unwrap();
    results.for_each(|(way, result)| assert!(result == planned, "{way:?} differs"));
    planned
}

#[test]
fn the_type_of_an_input_follows_from_a_u8_output() -> Result<()> {
    let (stream, blur) = (support::stream(), Filter::gaussian([5, 5], [1.2, 1.2])?);
    let x = stream.upload(&[90; 72], [6, 12])?;
    let y: Tensor<u8> = blur.apply(&stream, &x)?;
    assert_eq!(stream.download(&y)?, [90; 72]);
    Ok(())
}

#[test]
fn a_gaussian_of_a_signal() {
    let stream = &support::stream();
    let signal = stream.upload(&[0f32, 0.0, 100.0, 0.0, 0.0], [5]).unwrap();
    let smooth = Filter::gaussian([1, 0], [0.0, 1.0]).unwrap().along(0).border(Border::Replicate);
    let got = stream.download(&smooth.apply::<f32, _>(stream, &signal).unwrap()).unwrap();
    for (got, expected) in got.into_iter().zip([5.40, 24.20, 39.89, 24.20, 5.40]) {
        assert!((got - expected).abs() < 0.005, "{got} for {expected}");
    }
}

#[test]
fn sums_are_in_f64_if_either_side_is() {
    let stream = &support::stream();
    let ramp = stream.upload(&[1e9, 1e9 + 1.0, 1e9 + 3.0], [1, 3]).unwrap();
    let sobel = Filter::sobel([0, 1], 3).unwrap().border(Border::Replicate);
    assert_eq!(in_every_way(|| sobel.apply_as::<f64, f64>(stream, &ramp)), [4.0, 12.0, 8.0]);
    assert_eq!(in_every_way(|| sobel.apply_as::<u8, f64>(stream, &ramp)), [4, 12, 8]);

    let volume = stream.upload(&[1e9f32, 1.0], [2, 1, 1]).unwrap();
    let sum = VolumeFilter::separable([1.0; 2], [0.5; 2], [1.0; 2]).unwrap().border(Border::Wrap);
    assert_eq!(in_every_way(|| sum.apply::<f64, _>(stream, &volume)), [2e9 + 2.0; 2]);
}

#[test]
fn named_taps_are_not_rounded_to_f32_for_sums_in_f64() {
    let stream = &support::stream();
    let flat = stream.upload(&[1f64; 27], [3, 3, 3]).unwrap();
    let bell = Filter::gaussian([1, 7], [0.0, 1.3]).unwrap();
    let filters = [
        Filter::box_blur([3, 7]).unwrap().layout(Planar),
        bell.clone().layout(Interleaved),
        bell.along(0),
    ];
    let volume = VolumeFilter::gaussian([0; 3], [0.7, 0.9, 1.3]).unwrap();
    let results = filters.iter().map(|filter| filter.apply_as::<f64, _>(stream, &flat));
    for result in results.chain([volume.apply(stream, &flat)]) {
        let result = stream.download(&result.unwrap()).unwrap();
        assert!(result.iter().all(|one| (one - 1.0).abs() < 1e-14), "{result:?}");
    }
}

#[test]
fn a_result_is_rounded_once() {
    let stream = &support::stream();
    // Each is just past a tie, on which it would fall as an `f32`.
    let near = stream.upload(&[2049.0 + 1e-6, 257.0 + 1e-6, 2.5 + 1e-9], [1, 3]).unwrap();
    let same = Filter::new([[1.0]]).unwrap();
    assert_eq!(in_every_way(|| same.apply_as::<f16, f64>(stream, &near))[0].to_f32(), 2050.0);
    assert_eq!(in_every_way(|| same.apply_as::<bf16, f64>(stream, &near))[1].to_f32(), 258.0);
    assert_eq!(in_every_way(|| same.apply_as::<i16, f64>(stream, &near)), [2049, 257, 3]);
}

/// The result with a stride and five channels is that of plain planes, at the places that are kept.
fn assert_keeps_results<T: FilterElement, U: FilterElement + FilterOutput<T>>(
    filter: &Filter,
    mut pixel: impl FnMut() -> T,
) {
    let (stream, shape @ [channels, height, width]) = (&support::stream(), [5, 23, 38]);
    let pixels = Vec::from_iter((0..channels * height * width).map(|_| pixel()));
    let planes = stream.upload(&pixels, shape).unwrap();
    let image = stream.to_contiguous(planes.permute([1, 2, 0]).unwrap()).unwrap();
    let whole = filter.clone().layout(Planar).apply::<U, T>(stream, &planes).unwrap();
    for stride @ [down, across] in [[1, 1], [2, 2], [3, 5]] {
        let kept = whole.view().step_by(1, down).unwrap().step_by(2, across).unwrap();
        let filter = filter.clone().layout(Interleaved).output_layout(Planar).stride(stride);
        let is_same =
            in_every_way(|| filter.apply::<U, T>(stream, &image)) == stream.download(kept).unwrap();
        assert!(is_same, "{:?} at {stride:?}, {} to {}", filter.size(), T::TYPE, U::TYPE);
    }
}

#[test]
fn strided_means_are_rounded_as_whole_ones_are() {
    let mut rng = Rng::with_seed(0);
    for size in [[2, 2], [3, 3], [2, 3], [6, 7], [1, 10], [17, 18], [40, 41]] {
        let mean = Filter::box_blur(size).unwrap();
        assert_keeps_results::<u8, u8>(&mean, || rng.u8(..));
        assert_keeps_results::<u16, u16>(&mean, || rng.u16(65000..));
        assert_keeps_results::<i16, i16>(&mean, || rng.i16(..));
    }
}

#[test]
fn strided_large_derivatives_are_taken_as_whole_ones_are() {
    let mut rng = Rng::with_seed(0);
    for filter in [Filter::sobel([0, 1], 21), Filter::sobel([2, 0], 31), Filter::laplacian(13)] {
        let filter = filter.unwrap();
        assert_keeps_results::<u8, f32>(&filter, || rng.u8(..));
        assert_keeps_results::<u16, f32>(&filter, || 60001);
    }
}

#[test]
fn a_tap_that_is_not_finite_makes_nan_of_its_plane_alone() {
    let stream = &support::stream();
    for (layout, shape) in [(Planar, [3, 5, 6]), (Interleaved, [5, 6, 3])] {
        let image = stream.upload(&[2u8; 90], shape).unwrap();
        let filter = DepthwiseFilter::new([3, 3]).unwrap().layout(layout).output_layout(Planar);
        for (bad, at) in [(f32::NAN, 4), (f32::INFINITY, 3), (f32::NEG_INFINITY, 5)] {
            let mut lines = [1.0; 9];
            lines[at] = bad;
            let spoilt = stream.upload(&lines, [3, 3]).unwrap();
            let ones = stream.upload(&[1f32; 3], [3]).unwrap();
            let matrices = spoilt.view().unsqueeze(1).unwrap().broadcast_to([3, 3, 3]).unwrap();
            for taps in [
                DeviceTaps::matrix(matrices),
                DeviceTaps::separable(&spoilt, &ones),
                DeviceTaps::separable(&ones, &spoilt),
            ] {
                let bytes = in_every_way(|| filter.apply::<u8, _>(stream, &image, taps));
                assert_eq!(bytes, [[18; 30], [0; 30], [18; 30]].concat(), "{bad} in {taps:?}");
                for way in ways() {
                    let sums = forcing(way, || filter.apply::<f32, _>(stream, &image, taps));
                    let sums = stream.download(&sums.unwrap()).unwrap();
                    assert!(sums[30..60].iter().all(|sum| sum.is_nan()), "{bad}, {way:?}");
                    assert_eq!([&sums[..30], &sums[60..]], [[18.0; 30]; 2], "{bad}, {way:?}");
                }
            }
        }
    }
}

#[test]
fn taps_change_between_the_replays_of_a_graph() {
    let stream = &support::stream();
    let images = stream.upload(&[1u8, 2, 4, 10, 20, 40], [2, 1, 1, 3]).unwrap();
    let filter = DepthwiseFilter::new([1, 3]).unwrap().layout(Planar).border(Border::constant(0));
    let one = stream.upload(&[1f32], [1]).unwrap();
    for way in ways() {
        let mut rows = stream.zeros::<f16>([2, 1, 3]).unwrap();
        let [mut first, mut second] = [(); 2].map(|()| stream.zeros::<i16>([2, 1, 1, 3]).unwrap());
        let capture = stream.device().capture(|stream| {
            forcing(way, || {
                filter.run(stream, &images, DeviceTaps::separable(&one, &rows), &mut first)?;
                let taps = DeviceTaps::matrix(rows.view().unsqueeze(2)?);
                filter.run(stream, &images, taps, &mut second)
            })
        });
        let (graph, ()) = capture.unwrap();
        for (taps, expected) in [
            ([1.0, 0.0, 0.0, 0.0, 0.0, 1.0], [0, 1, 2, 20, 40, 0]),
            ([1.0, 1.0, 1.0, -1.0, 0.0, 0.5], [3, 7, 6, 10, 10, -20]),
        ] {
            stream.upload_into(&taps.map(f16::from_f32), &mut rows).unwrap();
            graph.replay(stream, (&mut first, &mut second)).unwrap();
            assert_eq!(stream.download(&first).unwrap(), expected, "{way:?}");
            assert_eq!(stream.download(&second).unwrap(), expected, "{way:?}");
        }
    }
}

#[test]
fn a_graph_outlives_the_filter_whose_tables_it_reads() {
    let stream = &support::stream();
    let image = stream.upload(&[1u8, 2, 3, 4, 5], [1, 1, 5]).unwrap();
    for way in ways() {
        let capture = stream.device().capture(|stream| {
            let filter = Filter::new([[1.0, 2.0]])?.border(Border::constant([10, 20, 30, 40, 50]));
            let filter = filter.layout(Interleaved).channel_gains([1.0, 1.0, 2.0, 2.0, -1.0]);
            forcing(way, || filter.apply::<i16, _>(stream, &image))
        });
        let (graph, mut sums) = capture.unwrap();
        graph.replay(stream, &mut sums).unwrap();
        assert_eq!(stream.download(&sums).unwrap(), [12, 24, 72, 96, -60], "{way:?}");
    }
}

#[test]
fn a_clone_with_other_gains_has_its_own() {
    let stream = &support::stream();
    let pixel = stream.upload(&[10u8, 20], [1, 1, 2]).unwrap();
    let first = Filter::new([[1.0]]).unwrap().layout(Interleaved).channel_gains([1.0, 2.0]);
    let (second, third) = (first.clone().channel_deltas([5.0, 0.0]), first.clone().gain(3.0));
    for (filter, expected) in [(&first, [10, 40]), (&second, [15, 40]), (&third, [30, 60])] {
        assert_eq!(in_every_way(|| filter.apply::<u8, _>(stream, &pixel)), expected);
    }
}

#[test]
fn apply_leaves_zeros_outside_the_valid_region() {
    let stream = &support::stream();
    let line = stream.upload(&[1u8, 2, 3, 4, 5, 6, 7], [1, 7]).unwrap();
    let taps = stream.upload(&[1f32; 3], [1, 3]).unwrap();
    let filter = Filter::new([[1.0; 3]]).unwrap().border(Border::Undefined).stride([1, 2]);
    assert_eq!(in_every_way(|| filter.apply::<u8, _>(stream, &line)), [0, 9, 15, 0]);
    let filter = DepthwiseFilter::new([1, 3]).unwrap().border(Border::Undefined).stride([1, 2]);
    let taps = DeviceTaps::matrix(&taps);
    assert_eq!(in_every_way(|| filter.apply::<u8, _>(stream, &line, taps)), [0, 9, 15, 0]);
    let filter = VolumeFilter::separable([1.0; 3], [2.0], [1.0]).unwrap().border(Border::Undefined);
    let slices = line.view().reshape([7, 1, 1]).unwrap();
    assert_eq!(in_every_way(|| filter.apply::<u8, _>(stream, slices)), [0, 12, 18, 24, 30, 36, 0]);
}

#[test]
fn a_broadcast_input_is_read_like_any_other() {
    let stream = &support::stream();
    let row = stream.upload(&[4u8, 8, 16], [3, 1]).unwrap();
    let image = row.view().broadcast_to([4, 3, 6]).unwrap();
    let filter = Filter::new([[1.0, 0.5], [1.0, 0.25]]).unwrap().border(Border::Wrap);
    let filter = filter.layout(Interleaved).output_layout(Planar).stride([2, 2]);
    assert_eq!(in_every_way(|| filter.apply::<u8, _>(stream, image)), [35, 28].repeat(12));
}

#[test]
fn empty_tensors_give_empty_results_and_launch_nothing() {
    let stream = &support::stream();
    let filter = Filter::box_blur([1, 3]).unwrap().stride([2, 2]);
    let depthwise = DepthwiseFilter::new([3, 3]).unwrap().layout(Interleaved).stride([2, 2]);
    let volume = VolumeFilter::gaussian([3; 3], [0.0; 3]).unwrap().layout(Interleaved);
    for shape @ [images, height, width, channels] in [[0, 5, 3, 7], [2, 0, 3, 7], [2, 5, 0, 7]] {
        let input = stream.zeros::<u8>(shape).unwrap();
        let taps = stream.zeros::<f32>([images, channels, 3, 3]).unwrap();
        let [rows, columns] = [height, width].map(|len| len.div_ceil(2));
        let plan = stream.device().plan(|stream| {
            let planes = filter.clone().layout(Interleaved).output_layout(Planar);
            let planes = planes.apply_as::<f16, _>(stream, &input)?;
            assert_eq!(planes.shape(), [images, channels, rows, columns]);
            let signals =
                filter.clone().stride([1, 2]).along(1).apply_as::<f64, _>(stream, &input)?;
            assert_eq!(signals.shape(), [images, rows, width, channels]);
            let maps = depthwise.apply::<f32, _>(stream, &input, DeviceTaps::matrix(&taps))?;
            assert_eq!(maps.shape(), [images, rows, columns, channels]);
            assert_eq!(volume.apply::<u8, _>(stream, &input)?.shape(), shape);
            Ok(())
        });
        assert!(plan.unwrap().launches().is_empty(), "{shape:?}");
    }
    let no_planes = stream.zeros::<u8>([0, 4, 4]).unwrap();
    let filter = filter.layout(Planar).channel_gains([]);
    assert_eq!(filter.apply::<u8, _>(stream, &no_planes).unwrap().shape(), [0, 2, 2]);
}

/// A product with the reciprocal of 14 would give 6.5000005.
#[test]
fn a_tied_mean_goes_to_the_even_number_between_any_integer_types() {
    let stream = &support::stream();
    let mean = Filter::box_blur([2, 7]).unwrap().border(Border::Wrap);
    let unsigned = stream.upload(&[[6u16; 7], [7; 7]].concat(), [2, 7]).unwrap();
    let signed = stream.upload(&[[6i16; 7], [7; 7]].concat(), [2, 7]).unwrap();
    let bytes = mean.apply_as::<u8, _>(stream, &unsigned).unwrap();
    let shorts = mean.apply_as::<u16, _>(stream, &signed).unwrap();
    assert_eq!(stream.download(&bytes).unwrap(), [6; 14]);
    assert_eq!(stream.download(&shorts).unwrap(), [6; 14]);
}

#[test]
fn an_infinite_tap_gives_nan_in_a_gradient_too() {
    let stream = &support::stream();
    let taps = stream.upload(&[1.0, f32::INFINITY, 1.0], [1, 3]).unwrap();
    let gradient = stream.upload(&[1f32; 40], [1, 40]).unwrap();
    let mut result = stream.zeros::<f32>([1, 40]).unwrap();
    let filter = DepthwiseFilter::new([1, 3]).unwrap().border(Border::Reflect);
    filter.backward(stream, DeviceTaps::matrix(&taps), &gradient, &mut result).unwrap();
    assert!(stream.download(&result).unwrap().iter().all(|value| value.is_nan()));
}

#[test]
fn a_huge_stride_over_a_huge_broadcast_keeps_one_pixel() {
    let stream = &support::stream();
    let pixel = stream.upload(&[3f32], [1, 1]).unwrap();
    let row = pixel.view().broadcast_to([1, 1 << 60]).unwrap();
    let filter = Filter::new([[1.0, 2.0, 1.0]]).unwrap().stride([1, usize::MAX]);
    assert_eq!(stream.download(&filter.apply::<f32, _>(stream, row).unwrap()).unwrap(), [12.0]);
}
