//! Integer convolution, on each kernel that can take the case.

use crate::{
    array::Array,
    case::{Case, Outcome, poison},
};
use selvedge::{
    Border, Convolution, ConvolutionOutput, ElementType, Method,
    internals::{ConvolutionVariant, forcing},
};

pub fn run(case: &Case) -> Outcome {
    match case.element_param("out_dtype")? {
        ElementType::U8 => run_as::<u8>(case),
        ElementType::I16 => run_as::<i16>(case),
        _ => Err(case.unsupported()),
    }
}

fn run_as<U: ConvolutionOutput>(case: &Case) -> Outcome {
    let border = match case.param::<String>("border")?.as_str() {
        "undefined" => Border::Undefined,
        "constant" => Border::constant(case.param::<u8>("border_value")?),
        "replicate" => Border::Replicate,
        _ => return Err(case.unsupported()),
    };
    let kernel = case.input("kernel")?;
    let convolution = Convolution::from_slice(&kernel.values()?, kernel.shape[..].try_into()?)?
        .scale(case.param("scale")?)
        .border(border);
    agree("effective_scale", convolution.effective_scale(), case.param("effective_scale")?)?;
    agree("rank_one", convolution.is_separable(), case.param("rank_one")?)?;

    let input = case.upload::<u8>("src")?;
    let region = convolution.valid_region(input.shape())?;
    let (rows, columns) = (region.rows(), region.columns());
    if let Some([x, y, width, height]) = case.param::<Option<[usize; 4]>>("valid_xywh")? {
        agree("valid size", [rows.len(), columns.len()], [height, width])?;
        if !region.is_empty() {
            agree("valid corner", [rows.start, columns.start], [y, x])?;
        }
    }

    let separable = convolution.is_separable().then_some(Method::Separable);
    for method in [Method::Auto, Method::Direct].into_iter().chain(separable) {
        for variant in
            [ConvolutionVariant::Unrolled, ConvolutionVariant::Sums32, ConvolutionVariant::Sums64]
        {
            case.check_array(format!("{method:?}, {variant:?}"), || {
                let mut output = case.poisoned::<U>(input.shape())?;
                let convolution = convolution.clone().method(method);
                forcing(variant, || convolution.run(case.stream, &input, &mut output))?;
                let (mut valid, width) = (Vec::new(), input.shape()[1]);
                for (at, value) in case.stream.download(&output)?.into_iter().enumerate() {
                    if rows.contains(&(at / width)) && columns.contains(&(at % width)) {
                        valid.push(value);
                    } else {
                        agree("a pixel outside the valid region", value, poison())?;
                    }
                }
                Ok(Array::new(&valid, [rows.len(), columns.len()]))
            })?;
        }
    }
    Ok(())
}

fn agree<T: PartialEq + std::fmt::Debug>(what: &str, got: T, expected: T) -> Outcome {
    if got == expected {
        Ok(())
    } else {
        Err(format!("{what} is {got:?}, not {expected:?}").into())
    }
}
