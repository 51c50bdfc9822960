//! Gives each instruction the line of Rust that says most about it.
//!
//! All of a kernel is inlined, and LLVM's `.loc` names the innermost line: every load would belong to
//! the one `asm!` that loads. Its comment lists the callers too, as `a.rs:1:5 @[ b.rs:7:9 ]`.
//!
//! A name there may be relative to wherever its crate was compiled. Only the innermost has a number,
//! for which a `.file` gives the whole path. Paths are kept as PTX writes them, with escapes.

use crate::{Result, error::variable};
use std::{
    collections::{BTreeSet, HashMap},
    path::{self, Path, PathBuf},
};

/// The parts of `selvedge-kernel` that only wrap an instruction, or repeat their caller's code.
const WRAPPERS: [&str; 7] =
    ["ptx", "math", "access.rs", "layout.rs", "mma.rs", "pointer.rs", "unroll.rs"];

/// The source files of a crate's PTX.
pub struct Files<'a> {
    /// LLVM's paths, by its numbers.
    paths: HashMap<&'a str, &'a str>,
    /// Those that each name in a comment is seen to stand for.
    meanings: HashMap<&'a str, BTreeSet<&'a str>>,
    /// Where to look for any other name.
    roots: [PathBuf; 3],
    wrappers: [String; WRAPPERS.len()],
    /// Those that the rewritten lines name, by our numbers from 1.
    named: Vec<String>,
}

impl<'a> Files<'a> {
    /// `root` is where the compiler ran.
    pub fn new(ptx: &'a str, root: &Path) -> Result<Self> {
        let files = ptx.lines().filter_map(|line| line.trim().strip_prefix(".file\t"));
        let paths: HashMap<_, _> =
            files.filter_map(|file| file.strip_suffix('"')?.split_once(" \"")).collect();
        let mut meanings = HashMap::<_, BTreeSet<_>>::new();
        for (number, mut frames) in ptx.lines().filter_map(parse_loc) {
            if let (Some(path), Some((name, ..))) = (paths.get(number), frames.next().flatten()) {
                meanings.entry(name).or_default().insert(*path);
            }
        }
        let library = PathBuf::from(variable("DEP_SELVEDGE_KERNEL_SOURCE")?);
        let wrappers = WRAPPERS.map(|part| escape(&library.join("src").join(part)));
        let roots = [variable("CARGO_MANIFEST_DIR")?.into(), path::absolute(root)?, library];
        Ok(Self { paths, meanings, roots, wrappers, named: Vec::new() })
    }

    /// What a line of PTX becomes: a `.loc` is aimed anew, and other debugging data is left out.
    pub fn rewrite(&mut self, text: &str) -> Option<String> {
        let Some((innermost, frames)) = parse_loc(text) else {
            let others = [".loc\t", ".file\t", ".section\t.debug", "$L__tmp", "$L__func_"];
            let is_code = !others.iter().any(|start| text.trim_start().starts_with(start));
            return is_code.then(|| text.into());
        };
        let (path, line, column) = frames.enumerate().find_map(|(depth, frame)| {
            let (name, line, column) = frame.filter(|&(_, line, _)| line > 0)?;
            let path =
                if depth == 0 { self.paths.get(innermost)?.to_string() } else { self.find(name)? };
            (!self.is_wrapper(path.as_ref())).then_some((path, line, column))
        })?;
        let place = self.named.iter().position(|other| *other == path).unwrap_or_else(|| {
            self.named.push(path);
            self.named.len() - 1
        });
        Some(format!("\t.loc {} {line} {column}", place + 1))
    }

    /// A `.file` for each that a rewritten line names.
    pub fn directives(&self) -> String {
        (1..)
            .zip(&self.named)
            .map(|(number, path)| format!(".file {number} \"{path}\"\n"))
            .collect()
    }

    /// `None` for a name that several crates have, so that a caller's line is taken and no wrong one.
    fn find(&self, name: &str) -> Option<String> {
        if let Some(paths) = self.meanings.get(name) {
            return paths.first().filter(|_| paths.len() == 1).map(ToString::to_string);
        }
        self.roots
            .iter()
            .map(|root| root.join(name))
            .find(|file| file.exists())
            .map(|file| escape(&file))
    }

    fn is_wrapper(&self, file: &Path) -> bool {
        self.wrappers.iter().any(|wrapper| file.starts_with(wrapper))
            || file.ancestors().any(|folder| folder.ends_with("library/core"))
    }
}

/// A file's name, a line and a column.
type Frame<'a> = (&'a str, u32, u32);

/// The number of a `.loc`'s file, and its frames from the innermost.
fn parse_loc(text: &str) -> Option<(&str, impl Iterator<Item = Option<Frame<'_>>>)> {
    let (operands, frames) = text.trim_start().strip_prefix(".loc\t")?.split_once("// ")?;
    let frames = frames.trim_end_matches([' ', ']']).split(" @[ ").map(parse_frame);
    Some((operands.split(' ').next()?, frames))
}

/// From `FILE:LINE:COLUMN`, in which a column of 0 may be left out, and a file may have a drive.
fn parse_frame(frame: &str) -> Option<Frame<'_>> {
    fn last_number(text: &str) -> Option<(&str, u32)> {
        text.rsplit_once(':').and_then(|(rest, number)| Some((rest, number.parse().ok()?)))
    }
    let (rest, last) = last_number(frame)?;
    Some(last_number(rest).map_or((rest, last, 0), |(name, line)| (name, line, last)))
}

/// PTX is ASCII, and its strings have C's escapes.
fn escape(path: &Path) -> String {
    let escape = |byte| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    path.to_string_lossy().bytes().map(escape).collect()
}
