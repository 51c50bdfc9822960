//! Padding.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    work,
};
use selvedge::{Border, Pad, Tensor};

pub fn measure(bench: &Bench, work: &work::Pad) -> Outcome<Timing> {
    let (side, padded) = (work.side, work.padded_side());
    let input = bench.random([side; 2], |bits| bits as u8)?;
    let pad = Pad::new([work.width; 2], [work.width; 2], Border::Replicate);
    let nearest = |at: usize| at.saturating_sub(work.width).min(side - 1);
    let check = |output: &Tensor<u8>| {
        for y in bench.samples(padded, 2 * work.width, 32) {
            let row = bench.stream.download(output.view().select(0, y)?)?;
            if let Some(x) =
                (0..padded).find(|&x| row[x] != input.at(nearest(y) * side + nearest(x)))
            {
                return Err(format!("{} at row {y}, column {x}", row[x]).into());
            }
        }
        Ok(())
    };
    bench.measure(
        &mut bench.poisoned([padded, work.pitch()])?,
        |output| pad.run(&bench.stream, &input.tensor, output.span().narrow(1, ..padded)?),
        check,
    )
}
