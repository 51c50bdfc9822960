//! Strides, channels, taps on the device, volumes, gradients and OpenCV's bits: in each layout, and in each
//! way to run them.

use crate::{
    array::Array,
    case::{Case, Outcome, poison},
};
use selvedge::{
    Border, Convolution, DepthwiseFilter, DeviceTaps, DynSpan, DynTensor, DynView, ElementType,
    Filter,
    ImageLayout::{self, Interleaved, Planar},
    Method, VolumeFilter,
    internals::{CorrelationVariant, GradientVariant, forcing},
};

pub fn run(case: &Case) -> Outcome {
    match case.op() {
        "strided" | "channels" => filter(case),
        "depthwise" => depthwise(case),
        "volume" => volume(case),
        "input_gradient" => input_gradient(case),
        "taps_gradient" => taps_gradient(case),
        "opencv_gaussian" => {
            let blur =
                Convolution::opencv_gaussian(case.param("size_yx")?, case.param("sigma_yx")?)?;
            convolution(case, blur.border(border(case)?))
        }
        "pyr_down" => convolution(case, Convolution::pyr_down()),
        _ => Err(case.unsupported()),
    }
}

fn border(case: &Case) -> Outcome<Border> {
    crate::border::named(case, || Ok(Border::constant(0)))
}

fn taps(case: &Case, role: &str) -> Outcome<Vec<f32>> {
    case.input(role)?.values()
}

fn filter(case: &Case) -> Outcome {
    let mut filter = match case.has_input("kernel") {
        true => {
            Filter::from_slice(&taps(case, "kernel")?, case.input("kernel")?.shape[..].try_into()?)?
        }
        false => Filter::separable(taps(case, "kernel_y")?, taps(case, "kernel_x")?)?,
    };
    if case.has_input("gain") {
        filter = filter.channel_gains(taps(case, "gain")?).channel_deltas(taps(case, "delta")?);
    }
    let stride = case.param::<Option<[usize; 2]>>("stride_yx")?.unwrap_or([1, 1]);
    let filter = filter.stride(stride).border(border(case)?);
    let direct = filter.factors().map(|_| Method::Direct);
    for method in [Method::Auto].into_iter().chain(direct) {
        let element = case.element_param("out_dtype")?;
        check_images(case, Interleaved, element, &|[from, to], input, output| {
            let filter = filter.clone().layout(from).output_layout(to).method(method);
            filter.run_dyn(case.stream, input, output)
        })
        .map_err(|failure| format!("{method:?}, {failure}"))?;
    }
    Ok(())
}

fn convolution(case: &Case, convolution: Convolution) -> Outcome {
    [Method::Auto, Method::Direct, Method::Separable].into_iter().try_for_each(|method| {
        check_images(case, Interleaved, ElementType::U8, &|[from, to], input, output| {
            let convolution = convolution.clone().layout(from).output_layout(to).method(method);
            convolution.run_dyn(case.stream, input, output)
        })
        .map_err(|failure| format!("{method:?}, {failure}").into())
    })
}

fn depthwise(case: &Case) -> Outcome {
    let taps = case.upload::<f32>("kernel")?;
    let filter = DepthwiseFilter::new(taps.shape()[2..].try_into()?)?.border(border(case)?);
    check_images(case, Planar, case.element_param("out_dtype")?, &|[from, to], input, output| {
        let filter = filter.clone().layout(from).output_layout(to);
        filter.run_dyn(case.stream, input, DeviceTaps::matrix(&taps), output)
    })
}

fn volume(case: &Case) -> Outcome {
    let [depth, vertical, horizontal] =
        ["kernel_z", "kernel_y", "kernel_x"].map(|role| taps(case, role));
    let filter = VolumeFilter::separable(depth?, vertical?, horizontal?)?.border(border(case)?);
    let (input, element) =
        (case.input("src")?.upload(case.stream)?, case.element_param("out_dtype")?);
    for (layout, channel_axis) in [(Planar, 0), (Interleaved, -1)] {
        let filter = filter.clone().layout(layout);
        check_ways(case, &format!("{layout:?}"), &|| {
            let mut output = poisoned(element, input.shape()).upload(case.stream)?;
            let span = output.span().unsqueeze(channel_axis)?;
            filter.run_dyn(case.stream, input.view().unsqueeze(channel_axis)?, span)?;
            Array::download(case.stream, output.view())
        })?;
    }
    Ok(())
}

fn input_gradient(case: &Case) -> Outcome {
    use GradientVariant::{Edges, Frame, Gather, Pieces};
    let (taps, size) = (case.upload::<f32>("kernel")?, case.param::<[usize; 2]>("input_hw")?);
    let shape = [&case.input("grad")?.shape[..2], &size].concat();
    let ways = [Gather, Edges, Frame, Pieces];
    check_gradient(case, taps.shape()[1..].try_into()?, &ways, &|filter, layout, gradient| {
        let mut result = in_layout(case, &poisoned(ElementType::F32, &shape), layout)?;
        filter.backward_dyn(case.stream, DeviceTaps::matrix(&taps), gradient, &mut result)?;
        let planar = if layout == Planar { [0, 1, 2, 3] } else { [0, 3, 1, 2] };
        Array::download(case.stream, result.permute(planar)?)
    })
}

fn taps_gradient(case: &Case) -> Outcome {
    let (input, size @ [height, width]) =
        (case.input("src")?, case.param::<[usize; 2]>("kernel_hw")?);
    let ways = Vec::from_iter((0..8).map(GradientVariant::Panels).chain([GradientVariant::Pieces]));
    check_gradient(case, size, &ways, &|filter, layout, gradient| {
        let mut result =
            poisoned(ElementType::F32, &[input.shape[1], height, width]).upload(case.stream)?;
        filter.backward_matrix_dyn(
            case.stream,
            &in_layout(case, &input, layout)?,
            gradient,
            &mut result,
        )?;
        Array::download(case.stream, result.view())
    })
}

/// Checks a gradient in all four pairs of layouts. `run` is given that of the input, and `grad`.
fn check_gradient(
    case: &Case,
    size: [usize; 2],
    ways: &[GradientVariant],
    run: &dyn Fn(&DepthwiseFilter, ImageLayout, DynView) -> Outcome<Array>,
) -> Outcome {
    let filter = DepthwiseFilter::new(size)?.border(border(case)?).stride(case.param("stride_yx")?);
    for to in [Planar, Interleaved] {
        let gradient = in_layout(case, &case.input("grad")?, to)?;
        for from in [Planar, Interleaved] {
            let filter = filter.clone().layout(from).output_layout(to);
            for way in [None].into_iter().chain(ways.iter().copied().map(Some)) {
                case.check_array(format!("{from:?} to {to:?}, {way:?}"), || {
                    forcing(way, || run(&filter, from, gradient.view()))
                })?;
            }
        }
    }
    Ok(())
}

/// A dense copy of `[N, C, H, W]`.
fn in_layout(case: &Case, images: &Array, layout: ImageLayout) -> Outcome<DynTensor> {
    let order = if layout == Planar { [0, 1, 2, 3] } else { [0, 2, 3, 1] };
    Ok(case.stream.to_contiguous_dyn(images.upload(case.stream)?.permute(order)?)?)
}

/// A call, given the layouts of its input and its output.
type Call<'a> = &'a dyn Fn([ImageLayout; 2], DynView, DynSpan) -> selvedge::Result<()>;

/// Checks a call on `src` in all four pairs of layouts. The case's own tensors are `stored` in one.
fn check_images(case: &Case, stored: ImageLayout, element: ElementType, call: Call) -> Outcome {
    let source = case.input("src")?.upload(case.stream)?;
    let shape = case.expected()?.ok_or("the case expects no result")?.shape;
    let order = |from: ImageLayout, to: ImageLayout| {
        let mut order = Vec::from_iter(0..shape.len() as isize);
        match (from, to) {
            (Planar, Interleaved) => order[shape.len() - 3..].rotate_left(1),
            (Interleaved, Planar) => order[shape.len() - 3..].rotate_right(1),
            _ => {}
        }
        order
    };
    for from in [Planar, Interleaved] {
        let input = case.stream.to_contiguous_dyn(source.permute(order(stored, from))?)?;
        for to in [Planar, Interleaved] {
            let shape = Vec::from_iter(order(stored, to).iter().map(|&axis| shape[axis as usize]));
            check_ways(case, &format!("{from:?} to {to:?}"), &|| {
                let mut output = poisoned(element, &shape).upload(case.stream)?;
                call([from, to], input.view(), output.span())?;
                Array::download(case.stream, output.permute(order(to, stored))?)
            })?;
        }
    }
    Ok(())
}

/// Checks the planner's choice, and each variant.
fn check_ways(case: &Case, name: &str, run: &dyn Fn() -> Outcome<Array>) -> Outcome {
    let mut ways = [None].into_iter().chain(CorrelationVariant::ALL.map(Some));
    ways.try_for_each(|way| case.check_array(format!("{name}, {way:?}"), || forcing(way, run)))
}

fn poisoned(element: ElementType, shape: &[usize]) -> Array {
    Array::filled(element, shape, poison())
}
