//! Padding, and filling a border in place.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    images::{Images, Input, Pixel, Run, with_pixel},
    work,
};
use selvedge::{FillBorder, ImageLayout::Interleaved, Pad, Tensor};

pub fn measure(bench: &Bench, work: &work::Pad) -> Outcome<Timing> {
    with_pixel!(work.images.element, T => measure_as::<T>(bench, work))
}

fn measure_as<T: Pixel>(bench: &Bench, work: &work::Pad) -> Outcome<Timing> {
    let (stream, padded, [top, left]) = (&*bench.stream, work.padded(), work.widths);
    let input = Input::new(bench, work.images, work.border)?;
    let pixels = input.tensor.view().into_typed::<T>()?.narrow(2, work.images.offset..)?;
    let expected =
        |run: Run| input.read(Run { y: run.y - top as isize, x: run.x - left as isize, ..run });
    let check = |output: &Tensor<T>| bench.check_images(output, padded, 4, expected, |_| 0.0);
    let mut output =
        bench.poisoned(Images { size: [padded.size[0], work.pitch()], ..padded }.shape())?;
    if work.is_in_place {
        let [rows, columns] = [top..top + work.images.size[0], left..left + work.images.size[1]];
        stream.copy(pixels, output.span().narrow(1, rows.clone())?.narrow(2, columns.clone())?)?;
        let fill = FillBorder::new([top; 2], [left; 2], work.border.into()).layout(Interleaved);
        let run = |data: &mut _| fill.run_in_place(stream, data, [rows.clone(), columns.clone()]);
        return bench.measure(&mut output, run, check);
    }
    let pad = Pad::new([top; 2], [left; 2], work.border.into()).layout(Interleaved);
    let run = |output: &mut Tensor<T>| {
        pad.run(stream, pixels, output.span().narrow(2, ..padded.size[1])?)
    };
    bench.measure(&mut output, run, check)
}
