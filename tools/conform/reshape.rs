//! Reshape.

use crate::case::{Case, Outcome};
use selvedge::{Element, Reshape};

pub fn run(case: &Case) -> Outcome {
    dispatch!(case.input("data")?.element, T => run_as::<T>(case))
}

fn run_as<T: Element>(case: &Case) -> Outcome {
    let (stream, data) = (case.stream, case.upload::<T>("data")?);
    let reshape = Reshape::new(case.input("shape")?.values::<i64>()?)
        .allow_zero(case.param::<u8>("allowzero")? != 0);
    case.check_array("view", || case.download(reshape.view(&data)?.ok_or("it needs a copy")?))?;
    case.check("run_in_place", || {
        let mut tensor = case.upload::<T>("data")?;
        reshape.run_in_place(stream, &mut tensor)?;
        Ok(tensor)
    })?;
    case.check("run", || {
        let mut output = case.poisoned::<T>(reshape.output_shape(data.shape())?)?;
        reshape.run(stream, &data, &mut output)?;
        Ok(output)
    })?;

    let reversed: Vec<_> = (0..data.rank() as isize).rev().collect();
    let stored = stream.to_contiguous(data.view().permute(&reversed)?)?;
    case.check("column-major", || Ok(reshape.apply(stream, stored.view().permute(&reversed)?)?))
}
