//! A cast that also reorders the axes.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    data,
};
use selvedge::{Element, ElementType, MAX_RANK, bf16, f16};
use std::fmt;

/// From a dense tensor, permuted, into a dense one of another type.
#[derive(Clone, Copy, Debug)]
pub struct Cast {
    pub from: ElementType,
    pub to: ElementType,
    shape: [usize; MAX_RANK],
    axes: [usize; MAX_RANK],
    rank: usize,
}

impl Cast {
    pub fn new([from, to]: [ElementType; 2], shape: &[usize], axes: &[usize]) -> Outcome<Self> {
        let rank = shape.len();
        if rank > MAX_RANK || axes.len() != rank || !(0..rank).all(|axis| axes.contains(&axis)) {
            return Err("the axes must name each of the shape's, at most 8, once".into());
        }
        let padded = |list: &[usize]| std::array::from_fn(|at| list.get(at).copied().unwrap_or(1));
        Ok(Self { from, to, shape: padded(shape), axes: padded(axes), rank })
    }

    /// Of the source.
    pub fn shape(&self) -> &[usize] {
        &self.shape[..self.rank]
    }

    pub fn axes(&self) -> &[usize] {
        &self.axes[..self.rank]
    }

    /// Small enough for the emulator. Odd lengths stay odd.
    pub fn shrunk(self) -> Self {
        Self { shape: self.shape.map(|len| len.min(16 + len % 16)), ..self }
    }
}

impl fmt::Display for Cast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shape = Vec::from_iter(self.shape().iter().map(usize::to_string)).join("×");
        write!(f, "Cast, {shape} {} to {} with axes {:?}", self.from, self.to, self.axes())
    }
}

/// Calls a generic function with the Rust type of an `ElementType` first.
macro_rules! with_type {
    ($element:expr, $function:ident, $arguments:tt $(, $second:ty)?) => {
        match $element {
            ElementType::U8 => $function::<u8 $(, $second)?> $arguments,
            ElementType::U16 => $function::<u16 $(, $second)?> $arguments,
            ElementType::I32 => $function::<i32 $(, $second)?> $arguments,
            ElementType::F16 => $function::<f16 $(, $second)?> $arguments,
            ElementType::BF16 => $function::<bf16 $(, $second)?> $arguments,
            ElementType::F32 => $function::<f32 $(, $second)?> $arguments,
            ElementType::F64 => $function::<f64 $(, $second)?> $arguments,
            other => Err(format!("no benchmark of casts of {other}").into()),
        }
    };
}

pub fn measure(bench: &Bench, work: &Cast) -> Outcome<Timing> {
    with_type!(work.to, measure_into, (bench, work))
}

fn measure_into<U: Element + From<u8>>(bench: &Bench, work: &Cast) -> Outcome<Timing> {
    with_type!(work.from, measure_as, (bench, work), U)
}

/// The values are bytes, which every type holds.
fn measure_as<T: Element + From<u8>, U: Element + From<u8>>(
    bench: &Bench,
    work: &Cast,
) -> Outcome<Timing> {
    let seed = bench.seed();
    let byte = |index: usize| data::split_mix(seed.wrapping_add(index as u64)) as u8;
    let input = bench.generate(work.shape(), &|index| T::from(byte(index)))?;
    let from = input.view().permute(Vec::from_iter(work.axes().iter().map(|&a| a as isize)))?;
    let source = |mut position: usize| {
        let axes = from.shape().iter().zip(from.strides()).rev();
        axes.fold(0, |index, (&len, &stride)| {
            let coordinate = position % len;
            position /= len;
            index + coordinate * stride as usize
        })
    };
    bench.measure(
        &mut bench.poisoned::<U>(from.shape())?,
        |output| bench.stream.cast_into(from, output),
        |output| {
            let run = from.len().min(4096);
            for start in bench.samples(from.len() - run + 1, 1, 32) {
                let got = bench.stream.download(output.view().subview(start, [run])?)?;
                if let Some(at) = (0..run).find(|at| got[*at] != byte(source(start + at)).into()) {
                    return Err(format!("at position {}", start + at).into());
                }
            }
            Ok(())
        },
    )
}
