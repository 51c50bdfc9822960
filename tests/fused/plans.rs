//! Which kernels run, and that a fused filter is an operation like the others.

use crate::support;
use selvedge::{
    Border, Emulator, Filter, FusedFilter, FusedSum, Generation, ImageLayout, PlanStep, Stream,
};
use selvedge_recipes::{difference_of_gaussians, ssim, unsharp};
use selvedge_test_kernels::fused::{bytes, everything, singles};

fn launches(
    stream: &Stream,
    work: impl FnOnce(&Stream) -> selvedge::Result<()>,
) -> Vec<&'static str> {
    let plan = stream.device().plan(work).unwrap();
    plan.launches().iter().map(|launch| launch.name()).collect()
}

fn ones(size: [usize; 2]) -> Filter {
    Filter::separable(vec![1.0; size[0]], vec![1.0; size[1]]).unwrap()
}

#[test]
fn any_taps_and_any_view_take_one_step() {
    let stream = support::stream();
    let (input, mut output) = (
        stream.zeros::<u8>([3, 30, 2, 41, 4]).unwrap(),
        stream.zeros::<u8>([2, 3, 3, 40, 30]).unwrap(),
    );
    let view = input
        .view()
        .narrow(3, 1..)
        .unwrap()
        .narrow(4, ..3)
        .unwrap()
        .permute([2, 0, 3, 1, 4])
        .unwrap();
    for (filter, kernel) in [
        (ones([7, 7]), "unsharp_factors_7"),
        (ones([2, 9]), "unsharp_factors_9"),
        (Filter::laplacian(1).unwrap(), "unsharp_matrix_3"),
        (ones([19, 19]), "unsharp_tile"),
        (Filter::laplacian(7).unwrap(), "unsharp_tile"),
    ] {
        let filter = FusedFilter::new(&unsharp, [filter]).unwrap().with((1.0, 0.0));
        let filter = filter.layout(ImageLayout::Interleaved).output_layout(ImageLayout::Planar);
        assert_eq!(filter.output_shapes(view.shape()).unwrap(), [output.shape()]);
        let plan = stream.device().plan(|stream| filter.run(stream, view, &mut output)).unwrap();
        assert!(
            matches!(plan.steps(), [PlanStep::Launch(launch)] if launch.name() == kernel),
            "{plan:?}"
        );
        assert_eq!(plan.launches()[0].ptx().is_some(), cfg!(feature = "ptx"));
    }
}

#[test]
fn only_integer_planes_meet_padded_taps() {
    let stream = support::stream();
    let (grey, heights) =
        (stream.zeros::<u8>([20, 20]).unwrap(), stream.zeros::<f32>([20, 20]).unwrap());
    let of_floats = |size| {
        launches(&stream, |stream| {
            FusedFilter::new(&singles, [ones(size)])?.apply(stream, &heights).map(drop)
        })
    };
    assert_eq!([of_floats([5, 5]), of_floats([5, 3])], [["singles_factors_5"], ["singles_tile"]]);
    let difference =
        FusedFilter::new(&difference_of_gaussians, [ones([3, 3]), ones([9, 9])]).unwrap();
    assert_eq!(
        launches(&stream, |stream| difference.apply(stream, &grey).map(drop)),
        ["difference_of_gaussians_factors_9"]
    );
}

#[test]
fn a_sum_that_overflows_stays_in_its_window() {
    let stream = support::stream();
    let column = stream.upload(&[0u8, 0, 255, 0, 0], [5, 1]).unwrap();
    let filter = FusedFilter::new(&bytes, [Filter::new([[3e38]]).unwrap().delta(7.0)]).unwrap();
    assert_eq!(
        stream.download(&filter.apply(&stream, &column).unwrap()).unwrap(),
        [7, 7, 255, 7, 7]
    );
}

#[test]
fn a_mean_takes_one_more_launch() {
    let stream = support::stream();
    let image = stream.zeros::<f32>([40, 50]).unwrap();
    let mean = FusedFilter::new(&ssim, [ones([11, 11])]).unwrap().with((1.0, 1.0)).mean();
    assert_eq!(
        launches(&stream, |stream| mean.apply(stream, (&image, &image)).map(drop)),
        ["ssim_factors_11", "gradient_total_f64"]
    );
}

#[test]
fn a_graph_outlives_its_filter() {
    let stream = support::stream();
    let input = stream.upload(&[1.0f32, 2.0, 4.0], [1, 3]).unwrap();
    let (mut output, mut total) =
        (stream.zeros::<f32>([1, 3]).unwrap(), stream.zeros::<f64>([]).unwrap());
    let filter = FusedFilter::new(&singles, [ones([1, 2]).border(Border::Wrap)]).unwrap();
    let graph = stream.device().capture(|stream| {
        filter.run(stream, &input, &mut output)?;
        filter.sum().run(stream, &output, &mut total)
    });
    drop(filter);
    graph.unwrap().0.replay(&stream, (&mut output, &mut total)).unwrap();
    assert_eq!(stream.download(&output).unwrap(), [5.0, 3.0, 6.0]);
    assert_eq!(stream.download(&total).unwrap(), [28.0]);
}

#[test]
fn several_outputs_come_as_a_tuple() {
    let stream = support::stream();
    let (a, b) =
        (stream.upload(&[2u8, 9], [2, 1, 1]).unwrap(), stream.upload(&[5i16], [1, 1]).unwrap());
    let (c, d) = (stream.upload(&[4.0f64], [1, 1, 1]).unwrap(), stream.zeros([1, 1]).unwrap());
    let filter = FusedFilter::new(&everything, [ones([1, 1]), ones([1, 2])])
        .unwrap()
        .layout(ImageLayout::Planar);
    let (pair, whole, three, double) =
        filter.with((2.0, 1)).apply(&stream, (&a, &b, &c, &d)).unwrap();
    assert_eq!((pair.shape(), whole.shape()), (&[2, 1, 1][..], &[1, 1][..]));
    assert_eq!(stream.download(&pair).unwrap(), [22.0, 26.0]);
    assert_eq!(stream.download(&whole).unwrap(), [-9]);
    assert_eq!(stream.download(&three).unwrap(), [9, 5, 1]);
    assert_eq!(stream.download(&double).unwrap(), [26.0]);
}

#[test]
fn a_narrow_gaussian_in_a_wide_window_still_rolls() {
    let stream = support::stream();
    let mut spike = vec![0u8; 31];
    spike[15] = 200;
    let (image, blur) =
        (stream.upload(&spike, [1, 31]).unwrap(), Filter::gaussian([31, 31], [1.0, 1.0]).unwrap());
    let filter = FusedFilter::new(&bytes, [blur]).unwrap();
    assert_eq!(
        launches(&stream, |stream| filter.apply(stream, &image).map(drop)),
        ["bytes_factors_31"]
    );
    let blurred = stream.download(&filter.apply(&stream, &image).unwrap()).unwrap();
    assert_eq!(blurred[11..20], [0, 1, 11, 48, 80, 48, 11, 1, 0]);
}

#[test]
fn filters_may_share_a_border_of_nan() {
    let blur = ones([3, 3]).border(Border::constant(f32::NAN));
    assert!(FusedFilter::new(&difference_of_gaussians, [&blur, &blur]).is_ok());
}

#[test]
fn long_taps_fit_the_smallest_cards() {
    check_long_taps_fit(Generation::Ampere86, [[15, 15], [31, 31], [71, 71], [1, 401], [401, 1]]);
    check_long_taps_fit(Generation::Turing, [[15, 15], [31, 31], [55, 55], [1, 251], [251, 1]]);
}

fn check_long_taps_fit(generation: Generation, sizes: [[usize; 2]; 5]) {
    let stream = Emulator::new().generation(generation).device().stream().unwrap();
    let image = stream.zeros::<u8>([1, 1, 3]).unwrap();
    let image = image.view().broadcast_to([2160, 3840, 3]).unwrap();
    for size in sizes {
        let filter = FusedFilter::new(&unsharp, [ones(size)])
            .unwrap()
            .layout(ImageLayout::Interleaved)
            .with((1.0, 0.0));
        assert_eq!(launches(&stream, |stream| filter.apply(stream, image).map(drop)).len(), 1);
    }
}

#[test]
fn it_can_be_shared_between_threads() {
    fn is_shareable<T: Clone + Send + Sync + std::fmt::Debug>(value: T) -> String {
        format!("{value:?}")
    }
    let filter = FusedFilter::new(&bytes, [ones([3, 5])]).unwrap();
    assert_eq!(is_shareable::<FusedSum<u8>>(filter.mean()), "Mean of FusedFilter(bytes)");
    assert!(is_shareable(filter).contains("size: [3, 5]"));
}
