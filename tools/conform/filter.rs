//! Float and named filters.

use crate::case::{Case, Outcome};
use selvedge::{
    Border, Element, ElementType, Filter, FilterOutput, ImageLayout, Method, f16,
    internals::{FilterVariant, forcing},
};

pub fn run(case: &Case) -> Outcome {
    use ElementType::{F16, F32, I16, U8, U16};
    match (case.input("src")?.element, case.element_param("out_dtype")?) {
        (U8, U8) => run_typed::<u8, u8>(case),
        (U8, U16) => run_typed::<u8, u16>(case),
        (U8, I16) => run_typed::<u8, i16>(case),
        (U8, F32) => run_typed::<u8, f32>(case),
        (U16, U16) => run_typed::<u16, u16>(case),
        (U16, F32) => run_typed::<u16, f32>(case),
        (I16, I16) => run_typed::<i16, i16>(case),
        (I16, F32) => run_typed::<i16, f32>(case),
        (F16, F16) => run_typed::<f16, f16>(case),
        (F16, F32) => run_typed::<f16, f32>(case),
        (F32, F32) => run_typed::<f32, f32>(case),
        _ => Err(case.unsupported()),
    }
}

fn run_typed<T: Element, U: FilterOutput<T>>(case: &Case) -> Outcome {
    let border =
        crate::border::named(case, || Ok(Border::constant(case.param::<f64>("border_value")?)))?;
    let filter = construct::<T>(case)?;
    let [x, y]: [i64; 2] = case.param("anchor_xy")?;
    let [height, width] = filter.size();
    let anchor = [y.try_into().unwrap_or(height / 2), x.try_into().unwrap_or(width / 2)];
    let filter = filter
        .anchor(anchor)
        .delta(case.param("delta")?)
        .border(border)
        .layout(ImageLayout::Interleaved);

    let mut variants = vec![
        ("planned", filter.clone(), None),
        ("direct", filter.clone().method(Method::Direct), None),
    ];
    if filter.factors().is_some() {
        variants.push(("separable", filter.clone().method(Method::Separable), None));
        variants.push(("two passes", filter, Some(FilterVariant::TwoPasses)));
    }
    let input = case.upload::<T>("src")?;
    variants.iter().try_for_each(|(name, filter, variant)| {
        case.check(name, || {
            let mut output = case.poisoned::<U>(input.shape())?;
            forcing(*variant, || filter.run(case.stream, &input, &mut output))?;
            Ok(output)
        })
    })
}

fn construct<T: Element>(case: &Case) -> Outcome<Filter> {
    let taps = |role| case.input(role)?.values::<f32>();
    let size = || case.param("ksize_wh").map(|[width, height]: [usize; 2]| [height, width]);
    Ok(match case.op() {
        "filter2d" => {
            Filter::from_slice(&taps("kernel")?, case.input("kernel")?.shape[..].try_into()?)?
        }
        "sep_filter2d" => Filter::separable(taps("kernel_y")?, taps("kernel_x")?)?,
        "gaussian_blur" => {
            Filter::gaussian_for::<T>(size()?, [case.param("sigma_y")?, case.param("sigma_x")?])?
        }
        "blur" => Filter::box_blur(size()?)?,
        "sobel" => {
            let order = [case.param("dy")?, case.param("dx")?];
            let derivative = match case.param::<i64>("ksize")? {
                -1 => Filter::scharr(order)?,
                size => Filter::sobel(order, size.try_into()?)?,
            };
            derivative.gain(case.param("scale")?)
        }
        _ => return Err(case.unsupported()),
    })
}
