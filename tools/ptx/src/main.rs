//! Shows what kernels compile to. `./dev ptx` runs it; it needs `ptxas` and `nvdisasm`, but no GPU.

mod figures;
mod modules;

use figures::{COLUMNS, Figures};
use lexopt::prelude::*;
use modules::Modules;
use selvedge_ptx as ptxas;
use std::{
    collections::BTreeSet,
    env,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
usage: ./dev ptx [KERNEL] [--arch sm_NN]... [--diff REV | --against PATH...] [--crate PATH | PATH...]

  KERNEL          A whole name shows that kernel's PTX and SASS too; the start of one limits the table
  --arch sm_NN    Assemble for this, in place of sm_80, sm_90 and any later one that a kernel needs.
                  sm_75 shows the modules that are built for Turing
  --crate PATH    Build the package in this folder, and show its kernels in place of selvedge's
  PATH            The same for a file of PTX, or a folder of them. It holds a / or ends in .ptx
  --diff REV      Show only the kernels whose figures differ from selvedge's at a git revision
  --against PATH  The same, against a file or a folder of earlier PTX";

/// `./dev` turns `--crate` and `--diff` into paths.
#[derive(Default)]
struct Options {
    kernel: String,
    archs: Vec<u32>,
    sources: Vec<PathBuf>,
    against: Vec<PathBuf>,
}

fn main() -> ExitCode {
    let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match parse_options().and_then(|options| run(&options, &mut io::stdout())) {
        Err(error) if !error.downcast_ref().is_some_and(is_closed_pipe) => {
            eprintln!("ptx: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(options: &Options, out: &mut impl Write) -> Outcome {
    let (turing, later): (Vec<u32>, _) = options.archs.iter().partition(|&&arch| arch < 80);
    let has_turing = !turing.is_empty();
    if has_turing {
        show(options, turing, out)?;
    }
    if !has_turing || !later.is_empty() {
        show(options, later, out)?;
    }
    Ok(writeln!(out, "{}", figures::LEGEND)?)
}

/// For architectures that load the same modules. With none, it takes the usual ones.
fn show(options: &Options, mut archs: Vec<u32>, out: &mut impl Write) -> Outcome {
    let read = |paths| modules::read(paths, archs.iter().any(|&arch| arch < 80));
    let mut now = read(&options.sources)?;
    let mut before = (!options.against.is_empty()).then(|| read(&options.against)).transpose()?;
    let (kernel, is_whole_name) = (&options.kernel, now.contains_key(&options.kernel));
    for modules in before.iter_mut().chain([&mut now]) {
        modules.retain(|name, _| name == kernel || !is_whole_name && name.starts_with(kernel));
    }
    if now.is_empty() && before.as_ref().is_none_or(Modules::is_empty) {
        return Err(format!("no kernel's name starts with `{kernel}`").into());
    }

    let shows_code = is_whole_name && before.is_none();
    if shows_code {
        writeln!(out, "{}", now[kernel])?;
    }
    if archs.is_empty() {
        let later = now.values().filter_map(|ptx| ptxas::target(ptx)).filter(|&arch| arch > 90);
        archs.extend(BTreeSet::from_iter(later.chain([80, 90])));
    }
    for arch in archs {
        if shows_code && ptxas::suits(&now[kernel], arch) {
            let sass = figures::disassemble(&ptxas::assemble(kernel, &now[kernel], arch)?)?;
            writeln!(out, "// SASS for sm_{arch}\n{sass}")?;
        }
        write_table(out, arch, &now, before.as_ref())?;
    }
    let megabytes = |all: &Modules| all.values().map(String::len).sum::<usize>() as f64 / 1e6;
    write!(out, "{} kernels, {:.2} MB of PTX", now.len(), megabytes(&now))?;
    if let Some(before) = &before {
        write!(out, "; were {}, {:.2} MB", before.len(), megabytes(before))?;
    }
    Ok(writeln!(out, "\n")?)
}

fn write_table(
    out: &mut impl Write,
    arch: u32,
    now: &Modules,
    before: Option<&Modules>,
) -> Outcome {
    let mut names: BTreeSet<_> =
        now.keys().chain(before.into_iter().flat_map(Modules::keys)).collect();
    names.retain(|&name| before.is_none_or(|before| before.get(name) != now.get(name)));
    let rows = ptxas::map_in_parallel(&Vec::from_iter(names), |&name| {
        let figures = |ptx: Option<&String>| {
            let suitable = ptx.filter(|ptx| ptxas::suits(ptx, arch));
            suitable.map(|ptx| Figures::of(name, ptx, arch)).transpose()
        };
        let old = figures(before.and_then(|before| before.get(name)))?;
        Ok::<_, String>(match (figures(now.get(name))?, old) {
            (Some(new), Some(old)) if new == old => None,
            (Some(new), Some(old)) => Some((name.clone(), new.changes_since(&old))),
            (Some(new), None) if before.is_some() => Some((format!("{name} (new)"), new.0)),
            (Some(new), None) => Some((name.clone(), new.0)),
            (None, old) => old.map(|old| (format!("{name} (gone)"), old.0)),
        })
    });

    let mut table = vec![(format!("sm_{arch}"), COLUMNS.map(String::from).to_vec())];
    table.extend(rows.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten());
    if table.len() == 1 {
        let finding =
            if before.is_some() { "no figure changed" } else { "each needs a newer card" };
        return Ok(writeln!(out, "sm_{arch}: {finding}\n")?);
    }
    let name_width = table.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let width_of = |column: usize| table.iter().map(|row| row.1[column].len()).max().unwrap_or(0);
    for (name, cells) in &table {
        write!(out, "{name:name_width$}")?;
        for (column, cell) in cells.iter().enumerate() {
            write!(out, "  {cell:>0$}", width_of(column))?;
        }
        writeln!(out)?;
    }
    Ok(writeln!(out)?)
}

fn parse_options() -> Outcome<Options> {
    let (mut options, mut parser) = (Options::default(), lexopt::Parser::from_env());
    while let Some(argument) = parser.next()? {
        match argument {
            Value(path)
                if path.to_string_lossy().contains('/')
                    || path.to_string_lossy().ends_with(".ptx") =>
            {
                options.sources.push(path.into());
            }
            Value(name) if options.kernel.is_empty() => options.kernel = name.string()?,
            Long("arch") => {
                let number = |name: &str| name.trim_start_matches("sm_").parse();
                options.archs.push(parser.value()?.parse_with(number)?);
            }
            Long("against") => options.against.push(parser.value()?.into()),
            Short('h') | Long("help") => {
                writeln!(io::stdout(), "{USAGE}")?;
                std::process::exit(0);
            }
            other => return Err(format!("{}\n{USAGE}", other.unexpected()).into()),
        }
    }
    if options.sources.is_empty() {
        // Where a kit puts selvedge's.
        options.sources.push(env::current_exe()?.with_file_name("kernels"));
    }
    Ok(options)
}
