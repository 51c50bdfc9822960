//! The command line.

use crate::Outcome;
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
  --filter NAME                 gaussian, box, sobel-x, sobel-y, scharr-x, scharr-y or laplacian
  --size N, --size HxW          The size of a named filter
  --sigma S                     The Gaussian's standard deviation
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

    fn refuse_idle_options(&self) -> Outcome {
        let (is_named, name) = (self.filter.is_some(), self.filter.as_deref().unwrap_or(""));
        let conflicts = [
            (is_named && self.kernel.is_some(), "give --kernel or --filter, not both"),
            (is_named && self.scale.is_some(), "--scale goes with --kernel"),
            (!is_named && self.size.is_some(), "--size goes with --filter"),
            (!is_named && self.delta.is_some(), "--delta goes with --filter"),
            (name != "gaussian" && self.sigma.is_some(), "--sigma goes with --filter gaussian"),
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
