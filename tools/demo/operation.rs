//! From the options to an operation of the library.

use crate::{
    Outcome,
    options::{self, Matrix, Options},
    recipe::{self, Recipe},
};
use selvedge::{Convolution, Filter, ImageLayout::Interleaved};

const EMBOSS: &str = "-2,-1,0;-1,1,1;0,1,2";

pub struct Operation {
    pub kind: Kind,
    pub description: String,
    /// What it would multiply a flat alpha by.
    gain: f64,
}

pub enum Kind {
    Exact(Convolution),
    Float(Filter),
    Fused(Recipe),
}

impl Operation {
    pub fn new(options: &Options, is_8_bit: bool) -> Outcome<Self> {
        if let Some(name) = options.filter.as_ref().filter(|_| options.is_fused()) {
            let recipe = Recipe::new(name, options)?;
            let ([height, width], gain) = (recipe.size(), recipe.filters_alpha().into());
            let description =
                format!("{height}x{width} {name}, with its closures in the filter's launch");
            return Ok(Self { kind: Kind::Fused(recipe), description, gain });
        }
        let border = options.border.clone();
        let scale = options.scale.unwrap_or(0);
        let (filter, name, gain) = if let Some(name) = &options.filter {
            let filter = named(name, options, is_8_bit)?.delta(options.delta.unwrap_or(0.0));
            let is_blur = matches!(name.as_str(), "gaussian" | "box");
            (filter, name.clone(), if is_blur { 1.0 } else { 0.0 })
        } else {
            let matrix = options.kernel.clone().map_or_else(|| options::matrix(EMBOSS), Ok)?;
            let sum = sum(&matrix);
            if let Some(taps) = as_i16(&matrix).filter(|_| is_8_bit) {
                let exact = Convolution::from_slice(&taps, matrix.size)?.scale(scale);
                let ([height, width], scale) = (exact.size(), exact.effective_scale());
                let description = format!("{height}x{width} integer taps over {scale}, exact");
                let kind = Kind::Exact(exact.border(border).layout(Interleaved));
                return Ok(Self { kind, description, gain: sum / scale as f64 });
            }
            let scale = match scale {
                0 if sum == 0.0 => 1.0,
                0 => sum.abs(),
                _ => scale as f64,
            };
            let taps: Vec<_> = matrix.taps.iter().map(|tap| (tap / scale) as f32).collect();
            let name = format!("taps over {}", scale as f32);
            (Filter::from_slice(&taps, matrix.size)?, name, sum / scale)
        };
        let [height, width] = filter.size();
        let description =
            format!("{height}x{width} {name}, summed in f32 and rounded to the nearest");
        Ok(Self { kind: Kind::Float(filter.border(border).layout(Interleaved)), description, gain })
    }

    /// Whether filtering alpha would hide the picture, or make an opaque one translucent.
    pub fn spoils_alpha(&self, options: &Options, is_opaque: bool) -> bool {
        let darkens = self.gain < 1.0 || options.delta.is_some_and(|delta| delta < 0.0);
        self.gain <= 0.0 || is_opaque && darkens
    }
}

fn as_i16(matrix: &Matrix) -> Option<Vec<i16>> {
    matrix.taps.iter().map(|&tap| Some(tap as i16).filter(|&n| f64::from(n) == tap)).collect()
}

/// Decimal taps that are meant to cancel seldom do so exactly.
fn sum(matrix: &Matrix) -> f64 {
    let sum = matrix.taps.iter().sum::<f64>();
    if sum.abs() > 1e-9 * matrix.taps.iter().map(|tap| tap.abs()).sum::<f64>() { sum } else { 0.0 }
}

fn named(name: &str, options: &Options, is_8_bit: bool) -> Outcome<Filter> {
    Ok(match name {
        "gaussian" => {
            let size = options.size.unwrap_or([if options.sigma.is_some() { 0 } else { 9 }; 2]);
            let make =
                if is_8_bit { Filter::gaussian_for::<u8> } else { Filter::gaussian_for::<u16> };
            make(size, [options.sigma.unwrap_or(0.0); 2])
        }
        "box" => Filter::box_blur(options.size.unwrap_or([5; 2])),
        "sobel-x" => Filter::sobel([0, 1], options.side()?),
        "sobel-y" => Filter::sobel([1, 0], options.side()?),
        "scharr-x" => Filter::scharr([0, 1]),
        "scharr-y" => Filter::scharr([1, 0]),
        "laplacian" => Filter::laplacian(options.side()?),
        _ => {
            let names = "gaussian, box, sobel-x, sobel-y, scharr-x, scharr-y, laplacian";
            return Err(format!(
                "--filter: `{name}` is none of {names}, {}",
                recipe::NAMES.join(", ")
            )
            .into());
        }
    }?)
}
