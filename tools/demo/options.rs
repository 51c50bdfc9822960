//! The command line.

use crate::{Outcome, recipe};
use lexopt::prelude::*;
use selvedge::Border;
use std::{ffi::OsString, path::PathBuf};

const USAGE: &str = "\
usage: demo [IN [OUT]] [OPTION]...

Filters a PNG or a JPEG into OUT (out.png), keeping its channels, its depth and its ICC colour
profile. Other metadata, such as a PNG's gamma, is dropped. With no arguments it embosses a
photograph of a cat.

  --kernel '1 2 1; 2 4 2; 1 2 1'
                                Taps, row by row, between spaces or commas. Integers on an 8-bit
                                image are exact: the sum is divided toward zero. Otherwise it is
                                rounded to the nearest
  --scale N                     The divisor. By default, the size of the taps' sum, or 1 if that is 0
  --filter NAME                 gaussian, box, sobel-x, sobel-y, scharr-x, scharr-y or laplacian; or
                                a fused filter, which works in 8 bits: unsharp, sobel-magnitude,
                                dog (a difference of Gaussians) or alpha-blur
  --size N, --size HxW          The size of a named filter
  --sigma S                     The Gaussian's standard deviation. That of dog's wider one is 1.6 S
  --amount A                    Multiplies the detail of unsharp (1.5), sobel-magnitude (1) or dog (4)
  --threshold T                 The least detail that unsharp changes (0)
  --delta D                     Added to a named filter's result; 128 shows negative derivatives
  --border MODE                 reflect101 (the default), reflect, replicate, wrap, undefined,
                                constant, or constant=V with one value or one for each channel
  --keep-alpha                  Leave alpha as it is, rather than filter it like the other channels.
                                It is left anyway if the taps sum to 0 or less, or if the picture
                                is opaque and the filter darkens";

#[derive(Default)]
pub struct Options {
    pub input: Option<PathBuf>,
    pub output: PathBuf,
    pub kernel: Option<Matrix>,
    pub scale: Option<u64>,
    pub filter: Option<String>,
    pub size: Option<[usize; 2]>,
    pub sigma: Option<f64>,
    pub delta: Option<f32>,
    pub amount: Option<f32>,
    pub threshold: Option<f32>,
    pub border: Border,
    pub keeps_alpha: bool,
}

/// Row-major taps.
#[derive(Clone)]
pub struct Matrix {
    pub taps: Vec<f64>,
    pub size: [usize; 2],
}

impl Options {
    pub fn parse(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Outcome<Self> {
        let (mut options, mut paths) = (Self::default(), Vec::new());
        let mut parser = lexopt::Parser::from_args(arguments);
        while let Some(argument) = parser.next()? {
            match argument {
                Value(path) if paths.len() < 2 => paths.push(PathBuf::from(path)),
                Long("kernel") => options.kernel = Some(value(&mut parser, "kernel", matrix)?),
                Long("scale") => options.scale = Some(value(&mut parser, "scale", number)?),
                Long("filter") => options.filter = Some(parser.value()?.string()?.to_lowercase()),
                Long("size") => options.size = Some(value(&mut parser, "size", size)?),
                Long("sigma") => options.sigma = Some(value(&mut parser, "sigma", number)?),
                Long("delta") => options.delta = Some(value(&mut parser, "delta", number)?),
                Long("amount") => options.amount = Some(value(&mut parser, "amount", finite)?),
                Long("threshold") => {
                    options.threshold = Some(value(&mut parser, "threshold", finite)?)
                }
                Long("border") => options.border = value(&mut parser, "border", border)?,
                Long("keep-alpha") => options.keeps_alpha = true,
                Short('h') | Long("help") => {
                    crate::print(USAGE)?;
                    std::process::exit(0);
                }
                other => return Err(format!("{}\n{USAGE}", other.unexpected()).into()),
            }
        }
        let mut paths = paths.into_iter();
        (options.input, options.output) = (paths.next(), paths.next().unwrap_or("out.png".into()));
        options.refuse_idle_options()?;
        Ok(options)
    }

    pub fn is_fused(&self) -> bool {
        self.filter.as_deref().is_some_and(|name| recipe::NAMES.contains(&name))
    }

    /// The size of a derivative.
    pub fn side(&self) -> Outcome<usize> {
        match self.size.unwrap_or([3; 2]) {
            [height, width] if height == width => Ok(height),
            _ => Err(format!(
                "the --size of {} must be square",
                self.filter.as_deref().unwrap_or("")
            )
            .into()),
        }
    }

    fn refuse_idle_options(&self) -> Outcome {
        let (is_named, name) = (self.filter.is_some(), self.filter.as_deref().unwrap_or(""));
        let has_sigma = matches!(name, "gaussian" | "unsharp" | "dog" | "alpha-blur");
        let has_amount = matches!(name, "unsharp" | "sobel-magnitude" | "dog");
        let conflicts = [
            (is_named && self.kernel.is_some(), "give --kernel or --filter, not both"),
            (is_named && self.scale.is_some(), "--scale goes with --kernel"),
            (!is_named && self.size.is_some(), "--size goes with --filter"),
            (!is_named && self.delta.is_some(), "--delta goes with --filter"),
            (
                !has_sigma && self.sigma.is_some(),
                "--sigma goes with --filter gaussian, unsharp, dog or alpha-blur",
            ),
            (
                !has_amount && self.amount.is_some(),
                "--amount goes with --filter unsharp, sobel-magnitude or dog",
            ),
            (
                name != "unsharp" && self.threshold.is_some(),
                "--threshold goes with --filter unsharp",
            ),
            (name == "dog" && self.size.is_some(), "the size of dog follows from --sigma"),
            (
                self.is_fused() && name != "dog" && self.delta.is_some(),
                "of the fused filters, only dog takes --delta",
            ),
            (name.starts_with("scharr") && self.size.is_some(), "Scharr's filter takes no --size"),
        ];
        conflicts.iter().find(|(holds, _)| *holds).map_or(Ok(()), |&(_, why)| Err(why.into()))
    }
}

fn value<T>(parser: &mut lexopt::Parser, name: &str, parse: fn(&str) -> Outcome<T>) -> Outcome<T> {
    Ok(parse(&parser.value()?.string()?).map_err(|error| format!("--{name}: {error}"))?)
}

fn number<T: std::str::FromStr>(text: &str) -> Outcome<T> {
    let kind = std::any::type_name::<T>();
    Ok(text.trim().parse().map_err(|_| format!("`{text}` is not a number of type {kind}"))?)
}

fn finite(text: &str) -> Outcome<f32> {
    Ok(Some(number::<f32>(text)?).filter(|value| value.is_finite()).ok_or("it must be finite")?)
}

fn numbers(text: &str) -> Outcome<Vec<f64>> {
    let between_commas = |part: &str| match part.trim() {
        "" => vec![number(part)],
        part => part.split_whitespace().map(number).collect(),
    };
    text.split(',').flat_map(between_commas).collect()
}

pub fn matrix(text: &str) -> Outcome<Matrix> {
    let text = text.trim_end().strip_suffix(';').unwrap_or(text);
    // Where no semicolon parts the rows, line breaks do, unless a comma carries a row on.
    let separator = if text.contains(';') || text.contains(",\n") { ';' } else { '\n' };
    let rows: Vec<_> = text.trim().split(separator).map(numbers).collect::<Outcome<_>>()?;
    let width = rows[0].len();
    match rows.iter().position(|row| row.len() != width) {
        Some(odd) => {
            Err(format!("row {} has {} taps, but row 1 has {width}", odd + 1, rows[odd].len())
                .into())
        }
        None => Ok(Matrix { taps: rows.concat(), size: [rows.len(), width] }),
    }
}

fn size(text: &str) -> Outcome<[usize; 2]> {
    let (height, width) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
    Ok([number(height)?, number(width)?])
}

fn border(text: &str) -> Outcome<Border> {
    let mode = text.to_lowercase();
    Ok(match (mode.as_str(), mode.strip_prefix("constant=")) {
        ("reflect101", _) => Border::Reflect101,
        ("reflect", _) => Border::Reflect,
        ("replicate", _) => Border::Replicate,
        ("wrap", _) => Border::Wrap,
        ("undefined", _) => Border::Undefined,
        ("constant", _) => Border::constant(0u8),
        (_, Some(values)) => match numbers(values)?.as_slice() {
            [value] => Border::constant(*value),
            values => Border::constant(values),
        },
        _ => {
            let modes = "reflect101, reflect, replicate, wrap, undefined, constant or constant=V";
            return Err(format!("`{text}` is none of {modes}").into());
        }
    })
}
