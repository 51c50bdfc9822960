//! Strides, channels, taps on the device and volumes: in each layout, and in each way to run them.

use crate::{
    array::Array,
    case::{Case, Outcome, poison},
};
use selvedge::{
    Border, DepthwiseFilter, DeviceTaps, DynSpan, DynView, ElementType, Filter,
    ImageLayout::{self, Interleaved, Planar},
    Method, VolumeFilter,
    internals::{CorrelationVariant, forcing},
};

pub fn run(case: &Case) -> Outcome {
    match case.op() {
        "strided" | "channels" => filter(case),
        "depthwise" => depthwise(case),
        "volume" => volume(case),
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
