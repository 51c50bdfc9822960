//! From the options to an operation of the library.

use crate::{
    Outcome,
    options::{self, Matrix, Options},
};
use selvedge::{Convolution, Filter, ImageLayout::Interleaved};

const EMBOSS: &str = "-2,-1,0;-1,1,1;0,1,2";

pub enum Operation {
    Exact(Convolution),
    Float(Filter),
}

impl Operation {
    /// The operation, and words for it.
    pub fn new(options: &Options, is_8_bit: bool) -> Outcome<(Self, String)> {
        let border = options.border.clone();
        let scale = options.scale.unwrap_or(0);
        let (filter, name) = if let Some(name) = &options.filter {
            (named(name, options, is_8_bit)?.delta(options.delta.unwrap_or(0.0)), name.clone())
        } else {
            let matrix = options.kernel.clone().map_or_else(|| options::matrix(EMBOSS), Ok)?;
            if let Some(taps) = as_i16(&matrix).filter(|_| is_8_bit) {
                let exact = Convolution::from_slice(&taps, matrix.size)?.scale(scale);
                let ([height, width], scale) = (exact.size(), exact.effective_scale());
                let words = format!("{height}x{width} integer taps over {scale}, exact");
                return Ok((Self::Exact(exact.border(border).layout(Interleaved)), words));
            }
            let scale = if scale == 0 { automatic_scale(&matrix) } else { scale as f64 };
            let taps: Vec<_> = matrix.taps.iter().map(|tap| (tap / scale) as f32).collect();
            (Filter::from_slice(&taps, matrix.size)?, format!("taps over {}", scale as f32))
        };
        let [height, width] = filter.size();
        let words = format!("{height}x{width} {name}, summed in f32 and rounded to the nearest");
        Ok((Self::Float(filter.border(border).layout(Interleaved)), words))
    }
}

fn as_i16(matrix: &Matrix) -> Option<Vec<i16>> {
    matrix.taps.iter().map(|&tap| Some(tap as i16).filter(|&n| f64::from(n) == tap)).collect()
}

/// Decimal taps that are meant to cancel seldom do so exactly.
fn automatic_scale(matrix: &Matrix) -> f64 {
    let sum = matrix.taps.iter().sum::<f64>().abs();
    if sum > 1e-9 * matrix.taps.iter().map(|tap| tap.abs()).sum::<f64>() { sum } else { 1.0 }
}

fn named(name: &str, options: &Options, is_8_bit: bool) -> Outcome<Filter> {
    let side = || match options.size.unwrap_or([3; 2]) {
        [height, width] if height == width => Ok(height),
        _ => Err(format!("the --size of {name} must be square")),
    };
    Ok(match name {
        "gaussian" => {
            let size = options.size.unwrap_or([if options.sigma.is_some() { 0 } else { 9 }; 2]);
            let make =
                if is_8_bit { Filter::gaussian_for::<u8> } else { Filter::gaussian_for::<u16> };
            make(size, [options.sigma.unwrap_or(0.0); 2])
        }
        "box" => Filter::box_blur(options.size.unwrap_or([5; 2])),
        "sobel-x" => Filter::sobel([0, 1], side()?),
        "sobel-y" => Filter::sobel([1, 0], side()?),
        "scharr-x" => Filter::scharr([0, 1]),
        "scharr-y" => Filter::scharr([1, 0]),
        "laplacian" => Filter::laplacian(side()?),
        _ => {
            let names = "gaussian, box, sobel-x, sobel-y, scharr-x, scharr-y or laplacian";
            return Err(format!("--filter: `{name}` is none of {names}").into());
        }
    }?)
}
