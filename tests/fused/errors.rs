//! Bad input is refused by name, before anything is launched.

use crate::support;
use selvedge::{
    Border, Emulator, Error, Filter, FusedFilter, Generation,
    ImageLayout::{Interleaved, Planar},
    Method, Stream,
};
use selvedge_recipes::{sobel_magnitude, ssim, unsharp};
use selvedge_test_kernels::fused::bytes;

fn blur(side: usize) -> Filter {
    Filter::gaussian([side; 2], [0.0; 2]).unwrap()
}

/// That the call is refused in these words, and leaves no work behind it.
#[track_caller]
fn assert_refused<T>(
    stream: &Stream,
    words: &[&str],
    call: impl FnOnce(&Stream) -> selvedge::Result<T>,
) {
    let mut message = String::new();
    let plan = stream.device().plan(|stream| {
        message = call(stream).map(drop).unwrap_err().to_string();
        Ok(())
    });
    assert!(plan.unwrap().steps().is_empty(), "{message}");
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn filters_that_do_not_suit_are_refused_at_once() {
    let stream = &support::stream();
    let new = |filters: Vec<Filter>| move |_: &Stream| FusedFilter::new(&sobel_magnitude, filters);
    assert_refused(
        stream,
        &["sobel_magnitude", "`filters` is of length 1", "of length 2"],
        new(vec![blur(3)]),
    );
    for (other, words) in [
        (blur(3).border(Border::Wrap), "`border` is Reflect101 in one filter and Wrap"),
        (blur(3).layout(Planar), "Planar"),
        (blur(3).stride([2, 2]), "`stride` is [2, 2]"),
        (blur(1).along(0), "`along`"),
        (blur(3).method(Method::Fourier), "`method` is Fourier"),
        (blur(3).anchor([3, 0]), "`anchor`"),
        (blur(3).gain(f32::NAN), "`gain`"),
        (
            blur(3).channel_deltas([1.0, 2.0]),
            "sobel_magnitude: `channel_deltas` is 2 values, but must be 1, one for each plane",
        ),
    ] {
        assert_refused(stream, &[words], new(vec![blur(3), other]));
    }
}

#[test]
fn images_whose_shapes_differ_are_refused() {
    let stream = &support::stream();
    let (x, y) =
        (stream.zeros::<f32>([2, 20, 30]).unwrap(), stream.zeros::<f32>([1, 20, 30]).unwrap());
    let filter = FusedFilter::new(&ssim, [blur(3)]).unwrap().with((1.0, 1.0));
    assert_refused(stream, &["ssim", "`layout`"], |stream| filter.apply(stream, (&x, &x)));
    let filter = filter.layout(Planar);
    let words = ["`input 1` is of shape [1, 20, 30]", "[2, 20, 30]"];
    assert_refused(stream, &words, |stream| filter.apply(stream, (&x, &y)));
    assert_refused(stream, &words, |stream| filter.mean().apply(stream, (&x, &y)));
    let (mut output, mut totals) = (stream.zeros([2, 30, 20]).unwrap(), stream.zeros([3]).unwrap());
    assert_refused(stream, &["`output 0`", "[2, 20, 30]"], |stream| {
        filter.run(stream, (&x, &x), &mut output)
    });
    assert_refused(stream, &["`output`", "[2]"], |stream| {
        filter.sum().run(stream, (&x, &x), &mut totals)
    });
}

#[test]
fn channels_that_the_closure_was_not_written_for_are_refused() {
    let stream = &support::stream();
    let (rgb, rgba) =
        (stream.zeros::<u8>([8, 9, 3]).unwrap(), stream.zeros::<u8>([8, 9, 4]).unwrap());
    let filter = FusedFilter::new(&unsharp, [blur(3)]).unwrap().with((1.0, 0.0));
    assert_refused(stream, &["`layout`", "[u8; 3]"], |stream| filter.apply(stream, &rgb));
    assert_refused(stream, &["[.., 3, height, width]"], |stream| {
        filter.clone().layout(Planar).apply(stream, &rgb)
    });
    let filter = filter.layout(Interleaved);
    assert_refused(stream, &["[8, 9, 4]", "[.., height, width, 3]", "[u8; 3]"], |stream| {
        filter.apply(stream, &rgba)
    });
    assert_refused(stream, &["[9, 3]"], |stream| filter.apply(stream, rgb.view().select(0, 0)?));
    let two = filter.border(Border::constant([1, 2]));
    assert_refused(stream, &["`border` is 2 values"], |stream| two.apply(stream, &rgb));
    let grey = FusedFilter::new(&bytes, [blur(3)]).unwrap().layout(Interleaved);
    assert_refused(stream, &["[.., height, width, 1]", "one u8"], |stream| {
        grey.apply(stream, &rgb)
    });
}

#[test]
fn more_than_shared_memory_holds_is_refused_with_the_limit() {
    let stream = &Emulator::new().generation(Generation::Ampere86).device().stream().unwrap();
    let rgb = stream.zeros::<u8>([200, 200, 3]).unwrap();
    for (side, taps) in [(101, "101x101 taps on 3 planes"), (4095, "4095x4095")] {
        let filter =
            FusedFilter::new(&unsharp, [blur(side)]).unwrap().layout(Interleaved).with((1.0, 0.0));
        assert_refused(stream, &[taps, "shared memory", "101376 bytes"], |stream| {
            filter.apply(stream, &rgb)
        });
    }
    // Not even the zeros around an undefined border are written first.
    let filter =
        FusedFilter::new(&unsharp, [blur(101).border(Border::Undefined).layout(Interleaved)])
            .unwrap();
    assert_refused(stream, &["shared memory"], |stream| {
        filter.with((1.0, 0.0)).apply(stream, &rgb)
    });
}

#[test]
fn images_past_the_limits_are_refused_before_any_allocation() {
    let stream = &support::stream();
    let (pixel, filter) = (
        stream.zeros::<u8>([1]).unwrap(),
        FusedFilter::new(&bytes, [blur(3).layout(Planar)]).unwrap(),
    );
    for (shape, words) in [
        ([1, 1, (1 << 28) + 1], "2^28"),
        ([1 << 40, 1, 1], "2^31"),
        ([1 << 20, 1, 1 << 28], "2^31"),
    ] {
        assert_refused(stream, &[words], |stream| {
            filter.apply(stream, pixel.view().broadcast_to(shape)?)
        });
    }
}

#[test]
fn a_mean_needs_a_valid_pixel() {
    let stream = &support::stream();
    let (image, filter) =
        (stream.zeros::<u8>([4, 9]).unwrap(), FusedFilter::new(&bytes, [blur(5)]).unwrap());
    assert_refused(stream, &["5x5", "mean"], |stream| {
        filter.border(Border::Undefined).mean().apply(stream, &image)
    });
}

#[test]
fn types_counts_and_devices_are_checked() {
    let (stream, elsewhere) = (&support::stream(), Emulator::new().device().stream().unwrap());
    let (image, mut floats) =
        (stream.zeros::<u8>([4, 4]).unwrap(), stream.zeros::<f32>([4, 4]).unwrap());
    let filter = FusedFilter::new(&bytes, [blur(3)]).unwrap();
    assert_refused(stream, &["`inputs` is of length 0"], |stream| filter.apply_dyn(stream, &[]));
    assert_refused(stream, &["`input 0` is of type f32"], |stream| {
        filter.apply_dyn(stream, &[(&floats).into()])
    });
    assert_refused(stream, &["`output 0` is of type f32"], |stream| {
        filter.run_dyn(stream, &[(&image).into()], &mut [(&mut floats).into()])
    });
    assert!(matches!(filter.apply(&elsewhere, &image), Err(Error::WrongDevice { .. })));
}
