//! Padding and fill-border.

use crate::case::{Case, Outcome};
use selvedge::{Border, Element, FillBorder, ImageLayout, Pad};

pub fn run(case: &Case) -> Outcome {
    dispatch!(case.input("src")?.element, T => run_typed::<T>(case))
}

/// The border that the case names. `constant` gives its value, if it has one.
pub fn named(case: &Case, constant: impl FnOnce() -> Outcome<Border>) -> Outcome<Border> {
    Ok(match case.param::<String>("border")?.as_str() {
        "constant" => constant()?,
        "replicate" => Border::Replicate,
        "reflect" => Border::Reflect,
        "reflect101" => Border::Reflect101,
        "wrap" => Border::Wrap,
        other => return Err(format!("the border {other} is unsupported").into()),
    })
}

fn run_typed<T: Element>(case: &Case) -> Outcome {
    let border = named(case, || Ok(Border::constant(&case.input("value")?.values::<T>()?[..])))?;
    let rows @ [top, _] = [case.param("top")?, case.param("bottom")?];
    let columns @ [left, _] = [case.param("left")?, case.param("right")?];
    let pad = Pad::new(rows, columns, border.clone()).layout(ImageLayout::Interleaved);
    let input = case.upload::<T>("src")?;
    let shape = pad.output_shape(input.shape())?;

    case.check("pad", || {
        let mut output = case.poisoned::<T>(&shape)?;
        pad.run(case.stream, &input, &mut output)?;
        Ok(output)
    })?;
    case.check("fill-border", || {
        let mut data = case.poisoned::<T>(&shape)?;
        let region = [top..top + input.shape()[0], left..left + input.shape()[1]];
        let inside = data.span().narrow(0, region[0].clone())?.narrow(1, region[1].clone())?;
        case.stream.copy(&input, inside)?;
        let fill = FillBorder::new(rows, columns, border).layout(ImageLayout::Interleaved);
        fill.run_in_place(case.stream, &mut data, region)?;
        Ok(data)
    })
}
