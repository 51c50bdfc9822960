//! Integer convolution.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    work::{Convolve, Taps},
};
use selvedge::{Border, Convolution, ConvolutionOutput, ImageLayout, Tensor};

pub fn measure(bench: &Bench, work: &Convolve) -> Outcome<Timing> {
    match work.taps {
        Taps::Sobel => measure_as(bench, work, |value| value.clamp(-32768, 32767) as i16),
        _ => measure_as(bench, work, |value| value.clamp(0, 255) as u8),
    }
}

fn measure_as<U: ConvolutionOutput>(
    bench: &Bench,
    work: &Convolve,
    saturate: fn(i64) -> U,
) -> Outcome<Timing> {
    let Convolve { batch, size: [height, width], channels, kernel: [rows, columns], .. } = *work;
    let offset = work.offset;
    let shape = [batch, height, offset + width, channels];
    let taps = work.coefficients();
    let convolution = Convolution::from_slice(&taps, work.kernel)?
        .border(Border::Replicate)
        .layout(ImageLayout::Interleaved);
    let input = bench.random(shape, |bits| bits as u8)?;

    let scale = taps.iter().map(|&tap| i64::from(tap)).sum::<i64>().abs().max(1);
    let expected = |image: usize, y: usize, x: usize, channel: usize| {
        let term = |(index, &tap): (usize, &i16)| {
            let y = (y + index / columns).saturating_sub(rows / 2).min(height - 1);
            let x = (x + index % columns).saturating_sub(columns / 2).min(width - 1);
            let pixel = (image * height + y) * shape[2] + offset + x;
            i64::from(tap) * i64::from(input.at(pixel * channels + channel))
        };
        saturate(taps.iter().enumerate().map(term).sum::<i64>() / scale)
    };
    let region = input.tensor.view().narrow(2, offset..)?;
    let check = |output: &Tensor<U>| {
        for image in bench.samples(batch, 1, 2) {
            for y in bench.samples(height, 2, 8) {
                let row = bench.stream.download(output.view().select(0, image)?.select(0, y)?)?;
                let row = &row[offset * channels..];
                for at in bench.samples(row.len(), 300, 500) {
                    let (got, expected) =
                        (row[at], expected(image, y, at / channels, at % channels));
                    if got != expected {
                        return Err(format!(
                            "{got:?} for {expected:?} at {at} of row {y} of image {image}"
                        )
                        .into());
                    }
                }
            }
        }
        Ok(())
    };
    let mut output = bench.poisoned(shape)?;
    bench.measure(
        &mut output,
        |output| convolution.run(&bench.stream, region, output.span().narrow(2, offset..)?),
        check,
    )
}
