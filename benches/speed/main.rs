//! Times each case through the public API, beside its peer and a plain copy of the same bytes.
//!
//! Without the CUDA back end it rehearses: each case runs small on the emulator, and is checked
//! but not timed.

mod bench;
mod cases;
mod cliffs;
mod data;
mod driver;
mod gpu;
mod images;
mod peers;
mod report;
mod spec;
mod spread;
mod survey;
mod taps;
mod work;

mod cast;
mod filter;
mod fused;
mod gemm;
mod launch;
mod map;
mod pad;
mod scatter;
mod transpose;

use bench::{Bench, Timing};
use cases::Case;
use lexopt::prelude::*;
use peers::Peers;
use report::Row;
use std::{
    io::{Write, stdout},
    path::PathBuf,
    process::ExitCode,
    time::Instant,
};
use work::Work;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
usage: bench [CASE]... [--json FILE] [--survey SEED | --cliffs] [--no-peers] [--list]

  CASE           Run only the case of this name, those whose names start so, or one spelt out
  --json FILE    Write the results there
  --survey SEED  In place of the usual cases, draw 180 from the work that users bring, and give the
                 median share of copy speed, the worst ten, and those that a peer wins
  --cliffs       In place of the usual cases, sweep kernel sizes, widths, offsets, image sizes, forms
                 of filters and spreads of indices, and fail if one is much slower than its like
                 or loses to NPP
  --no-peers     Time only selvedge and the copy
  --list         Name the cases, and run none";

#[derive(Default)]
struct Options {
    names: Vec<String>,
    json: Option<PathBuf>,
    survey: Option<u64>,
    seeks_cliffs: bool,
    skips_peers: bool,
    only_lists: bool,
}

fn measure_ours(bench: &Bench, work: &Work) -> Outcome<Timing> {
    match work {
        Work::Filter(work) => filter::measure(bench, work),
        Work::Pad(work) => pad::measure(bench, work),
        Work::Transpose(work) => transpose::measure(bench, work),
        Work::Cast(work) => cast::measure(bench, work),
        Work::Scatter(work) => scatter::measure(bench, work),
        Work::Gemm(work) => gemm::measure(bench, work),
        Work::Fused(work) => fused::measure(bench, work),
        Work::Closure(work) => map::measure(bench, work),
        Work::Launch => launch::measure(bench),
    }
}

fn main() -> ExitCode {
    match parse_options().and_then(|options| run(&options)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("bench: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Outcome {
    let started = Instant::now();
    let all = match (options.survey, options.seeks_cliffs) {
        (None, false) => cases::all()?,
        (None, true) => cliffs::cases()?,
        (Some(seed), false) => survey::cases(seed)?,
        (Some(_), true) => return Err("give --survey or --cliffs, not both".into()),
    };
    let cases = choose(all, &options.names)?;
    if options.only_lists {
        cases.iter().try_for_each(|case| writeln!(stdout(), "{}", case.name))?;
        return Ok(());
    }
    let wants_peers = cfg!(cuda) && !options.skips_peers;
    let mut peers = wants_peers.then(|| Peers::start(&cases));
    let bench = Bench::new()?;
    let device = bench.stream.device().info();
    writeln!(stdout(), "running {} cases on {device}", cases.len())?;

    let mut rows = Vec::new();
    let width = cases.iter().map(|case| case.name.len() + 1).max().unwrap_or(0);
    for (number, case @ Case { name, .. }) in (1..).zip(&cases) {
        let result = measure(&bench, peers.as_mut(), case);
        let seconds = started.elapsed().as_secs_f64();
        write!(stdout(), "[{number:3}/{} {seconds:4.1} s] {name:width$}", cases.len())?;
        match &result {
            Ok(_) if bench.gpu.is_none() => {
                writeln!(stdout(), "checked at a small size, and not timed")?
            }
            Ok(row) => writeln!(stdout(), "{row}")?,
            Err(error) => writeln!(stdout(), "FAILED: {error}")?,
        }
        rows.extend(result);
        // After each case, so that a run that is cut short leaves what it measured.
        if let Some(path) = &options.json {
            report::write(path, device.name(), options.survey, &rows)?;
        }
    }
    if options.survey.is_some() {
        survey::summary(&rows).iter().try_for_each(|line| writeln!(stdout(), "{line}"))?;
    }
    let cliffs = if options.seeks_cliffs { cliffs::find(&rows) } else { Vec::new() };
    cliffs.iter().try_for_each(|cliff| writeln!(stdout(), "CLIFF: {cliff}"))?;
    match (cases.len() - rows.len(), cliffs.len()) {
        (0, 0) => Ok(()),
        (0, cliffs) => Err(format!("found {cliffs} cliffs").into()),
        (failed, _) => Err(format!("{failed} of {} cases failed", cases.len()).into()),
    }
}

fn measure(bench: &Bench, peers: Option<&mut Peers>, case: &Case) -> Outcome<Row> {
    let Case { name, work, .. } = case;
    let Timing { us, peer_us } = measure_ours(bench, work)?;
    let mut row =
        Row { case: name.to_owned(), work: work.to_string(), us, peer_us, ..Row::default() };
    if matches!(work, Work::Launch) {
        row.peer = Some("a bare cuLaunchKernel".into());
    } else if let Some(gpu) = bench.gpu.as_ref().filter(|_| case.peer != cases::UNRACED) {
        row.copy_us = Some(gpu.time_copy(work.bytes())?);
        let race = peers.map(|peers| peers.race(bench, case)).transpose()?.unwrap_or_default();
        let mut times = race.times.into_iter();
        (row.peer, row.peer_us) = times.next().unzip();
        row.other_peers = times.collect();
        row.peer_missing = (!race.absences.is_empty()).then(|| race.absences.join("; "));
    }
    Ok(row)
}

fn choose(all: Vec<Case>, names: &[String]) -> Outcome<Vec<Case>> {
    let mut chosen = vec![names.is_empty(); all.len()];
    let (specs, names): (Vec<_>, Vec<_>) = names.iter().partition(|name| name.contains(':'));
    for name in names {
        let is_whole = all.iter().any(|case| case.name == *name);
        let picks = |case: &Case| case.name == *name || !is_whole && case.name.starts_with(name);
        if !all.iter().any(picks) {
            return Err(format!("no case's name starts with `{name}`; --list shows them").into());
        }
        chosen.iter_mut().zip(&all).for_each(|(chosen, case)| *chosen |= picks(case));
    }
    let named = all.into_iter().zip(chosen).filter_map(|(case, chosen)| chosen.then_some(Ok(case)));
    named.chain(specs.into_iter().map(|spec| Case::spelt(spec, spec))).collect()
}

fn parse_options() -> Outcome<Options> {
    let (mut options, mut parser) = (Options::default(), lexopt::Parser::from_env());
    while let Some(argument) = parser.next()? {
        match argument {
            Value(name) => options.names.push(name.string()?),
            Long("json") => options.json = Some(parser.value()?.into()),
            Long("survey") => options.survey = Some(parser.value()?.parse()?),
            Long("cliffs") => options.seeks_cliffs = true,
            Long("no-peers") => options.skips_peers = true,
            Long("list") => options.only_lists = true,
            // `cargo bench` passes this.
            Long("bench") => {}
            Short('h') | Long("help") => {
                writeln!(stdout(), "{USAGE}\n\n{}", spec::GRAMMAR)?;
                std::process::exit(0);
            }
            other => return Err(format!("{}\n{USAGE}", other.unexpected()).into()),
        }
    }
    if options.json.is_some() && !cfg!(cuda) {
        return Err("--json needs a GPU: nothing is timed on the emulator".into());
    }
    Ok(options)
}
