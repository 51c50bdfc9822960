//! The reference is the same filter on the whole image, which has tests of its own. Taps and pixels are
//! small integers, so that float sums are exact in any order.

use crate::support::{device, device_apart, for_seeds};
use selvedge::{
    Border, Convolution, DynSpan, DynView, Element, Emulator, Error, Filter, HostSpan, HostView,
    ImageLayout, Method, Result, Stream, Tileable, Tiler, VolumeFilter,
};
use std::ops::ControlFlow;

fn random_border(rng: &mut fastrand::Rng) -> Border {
    use Border::*;
    [Undefined, Border::constant(7), Replicate, Reflect, Reflect101, Wrap, Wrap][rng.usize(..7)]
        .clone()
}

fn random_taps(rng: &mut fastrand::Rng, len: usize) -> Vec<f32> {
    Vec::from_iter((0..len).map(|_| rng.i8(-2..4).into()))
}

/// The least limit that the call takes, which its refusal of a lower one names.
fn least_limit(run: &mut dyn FnMut(u64) -> Result<usize>) -> u64 {
    let mut limit = 0;
    while let Err(error) = run(limit) {
        let Error::Argument { argument: "memory_limit", needs, .. } = error else {
            panic!("{error}")
        };
        let needed = needs.split(' ').next().unwrap().parse().unwrap();
        assert!(needed > limit);
        limit = needed;
    }
    limit
}

/// Runs in the smallest tiles and in larger ones, and gives how many the smallest were.
fn assert_same_in_tiles<U: Element>(
    stream: &Stream,
    rng: &mut fastrand::Rng,
    (filter, poison): (&dyn Tileable, U),
    [shape, output_shape]: [&[usize]; 2],
    whole: impl Fn(DynView<'_>, DynSpan<'_>) -> Result<()>,
) -> usize {
    let image = Vec::from_iter((0..shape.iter().product()).map(|_: usize| rng.u8(..)));
    let poisoned = vec![poison; output_shape.iter().product()];
    let mut expected = stream.upload(&poisoned, output_shape).unwrap();
    whole((&stream.upload(&image, shape).unwrap()).into(), (&mut expected).into()).unwrap();
    let (expected, mut most) = (stream.download(&expected).unwrap(), 0);

    let mut run = |limit| {
        let (mut result, mut tiles) = (poisoned.clone(), 0);
        let tiler = Tiler::new(stream.device()).memory_limit(limit);
        let (input, output) =
            (HostView::new(&image, shape)?, HostSpan::new(&mut result, output_shape)?);
        let _ = tiler.run_with_progress(filter, input, output, |done, _| {
            tiles = done;
            ControlFlow::<()>::Continue(())
        })?;
        assert_eq!(result, expected, "{shape:?} in {tiles} tiles");
        most = most.max(tiles);
        Ok(tiles)
    };
    let least = least_limit(&mut run);
    run(least * rng.u64(2..12)).unwrap();
    most
}

#[test]
fn an_integer_convolution_is_exact_in_tiles() {
    let mut split = 0;
    for_seeds(40, |stream, rng| {
        let size = [rng.usize(1..9), rng.usize(1..9)];
        let taps = Vec::from_iter((0..size[0] * size[1]).map(|_| rng.i16(-3..9)));
        let layouts = [ImageLayout::Planar, ImageLayout::Interleaved];
        let (layout, mut shape) =
            (layouts[rng.usize(..2)], vec![rng.usize(1..26), rng.usize(1..30)]);
        shape.insert(if layout == ImageLayout::Planar { 0 } else { 2 }, rng.usize(1..3));
        let mut filter = Convolution::from_slice(&taps, size).unwrap().layout(layout);
        filter = filter.anchor(size.map(|len| rng.usize(..len))).flipped(rng.bool());
        filter = filter.border(random_border(rng));
        if rng.bool() {
            filter = filter.stride([rng.usize(1..4), rng.usize(1..5)]);
            filter = filter.output_layout(layouts[rng.usize(..2)]);
        }
        let shapes = [&shape[..], &filter.output_shape(&shape).unwrap()];
        let whole = |from: DynView<'_>, to: DynSpan<'_>| filter.run_dyn(stream, from, to);
        split +=
            usize::from(assert_same_in_tiles(stream, rng, (&filter, -77i16), shapes, whole) > 3);
    });
    assert!(split >= 20, "only {split} images were split");
}

#[test]
fn signals_volumes_and_gains_for_each_channel_go_in_tiles() {
    for_seeds(8, |stream, rng| {
        let signals =
            Filter::separable([1.0], random_taps(rng, 6)).unwrap().along(rng.isize(-2..2));
        let gains = Filter::separable(random_taps(rng, 4), random_taps(rng, 3)).unwrap();
        let gains = gains.layout(ImageLayout::Planar).channel_gains([1.0, 2.0, 4.0]);
        for (filter, shape) in [(signals.stride([1, 2]), &[13, 14][..]), (gains, &[2, 3, 9, 5])] {
            let filter = filter.border(random_border(rng));
            let shapes = [shape, &filter.output_shape(shape).unwrap()];
            let whole = |from: DynView<'_>, to: DynSpan<'_>| filter.run_dyn(stream, from, to);
            assert!(assert_same_in_tiles(stream, rng, (&filter, 0.5f32), shapes, whole) > 1);
        }

        let [depth, column, row] = [4, 5, 6].map(|len| random_taps(rng, len));
        let filter =
            VolumeFilter::separable(depth, column, row).unwrap().border(random_border(rng));
        let whole = |from: DynView<'_>, to: DynSpan<'_>| filter.run_dyn(stream, from, to);
        assert!(assert_same_in_tiles(stream, rng, (&filter, 0.5f32), [&[8, 7, 11]; 2], whole) > 1);
    });
}

#[test]
fn an_image_larger_than_the_card_stays_within_the_limit() {
    // The emulated card is no larger than the limit and the taps, so it fails if scratch is miscounted.
    let (limit, shape) = (600_000, [400, 500]);
    let device = device_apart(Emulator::new().memory_bytes(limit + 20_000));
    let (image, mut blurred) = (vec![3f32; 400 * 500], vec![f32::NAN; 400 * 500]);
    let two_passes = Filter::separable([0.25, 0.75], [1.0 / 128.0; 128]).unwrap();
    let (input, output) = (HostView::new(&image, shape), HostSpan::new(&mut blurred, shape));
    let (tiler, mut calls) = (Tiler::new(&device).memory_limit(limit), Vec::new());
    let filter = two_passes.method(Method::Separable);
    let outcome = tiler.run_with_progress(&filter, input.unwrap(), output.unwrap(), |done, all| {
        calls.push((done, all));
        assert!(device.bytes_in_use().unwrap() <= limit + 20_000);
        ControlFlow::<()>::Continue(())
    });
    assert!(outcome.unwrap().is_continue());
    assert!(
        calls.len() > 3
            && calls.iter().copied().eq((1..=calls.len()).map(|done| (done, calls.len())))
    );
    assert!(blurred == image);
}

#[test]
fn a_break_stops_the_work() {
    let (image, mut result, shape) = (vec![1u8; 400 * 50], vec![0u8; 400 * 50], [400, 50]);
    let (input, output) = (HostView::new(&image, shape), HostSpan::new(&mut result, shape));
    let tiler = Tiler::new(&device()).memory_limit(6000);
    let (filter, stop) = (Filter::box_blur([3, 3]).unwrap(), |_, _| ControlFlow::Break("enough"));
    let outcome = tiler.run_with_progress(&filter, input.unwrap(), output.unwrap(), stop);
    assert_eq!(outcome.unwrap(), ControlFlow::Break("enough"));
    assert!(result.contains(&1) && result.contains(&0));
}

#[test]
fn bad_calls_write_nothing_and_empty_ones_pass() {
    let (tiler, blur) = (Tiler::new(&device()), Filter::box_blur([3, 3]).unwrap());
    let (image, mut result) = ([1u8; 24], [9u8; 24]);
    let mut refusal =
        |tiler: &Tiler, filter: &Filter, input: Result<HostView<'_>>, shape: [usize; 2]| {
            let output = HostSpan::new(&mut result, shape).unwrap();
            tiler.run(filter, input.unwrap(), output).unwrap_err().to_string()
        };
    let plain = || HostView::new(&image, [4, 6]);
    assert!(refusal(&tiler, &blur, plain(), [6, 4]).contains("`output` is of shape [6, 4]"));
    assert!(refusal(&tiler, &blur, HostView::new(&image, [2, 2, 6]), [4, 6]).contains("layout"));
    assert!(refusal(&tiler, &blur, HostView::new(&[1i32; 24], [4, 6]), [4, 6]).contains("i32"));
    assert!(
        refusal(&tiler, &blur.clone().border(Border::constant(-1)), plain(), [4, 6])
            .contains("border")
    );
    assert!(
        refusal(&tiler.clone().memory_limit(10), &blur, plain(), [4, 6]).contains("memory_limit")
    );
    assert_eq!(result, [9; 24]);

    let (input, output) = (HostView::new::<u8>(&[], [0, 5]), HostSpan::new::<u8>(&mut [], [0, 5]));
    tiler.run(&blur, input.unwrap(), output.unwrap()).unwrap();
}
