//! Gives each instruction the line of Rust that says most about it.
//!
//! All of a kernel is inlined, and LLVM's `.loc` names the innermost line: every load would belong to
//! the one `asm!` that loads. Its comment lists the callers too, as `a.rs:1:5 @[ b.rs:7:9 ]`.

use crate::{Result, error::variable};
use std::{
    collections::HashMap,
    path::{self, Path, PathBuf},
};

/// The parts of `selvedge-kernel` that only wrap an instruction, or repeat their caller's code.
const WRAPPERS: [&str; 7] =
    ["ptx", "math", "access.rs", "layout.rs", "mma.rs", "pointer.rs", "unroll.rs"];

/// The source files of a crate's PTX.
pub struct Files {
    /// Where the compiler ran.
    root: PathBuf,
    wrappers: [PathBuf; WRAPPERS.len()],
    /// By the name in a comment: its number, unless it is passed over.
    numbers: HashMap<String, Option<usize>>,
    /// A `.file` for each number, from 1.
    pub directives: Vec<String>,
}

impl Files {
    pub fn new(root: &Path) -> Result<Self> {
        let library = Path::new(&variable("DEP_SELVEDGE_KERNEL_SOURCE")?).join("src");
        let wrappers = WRAPPERS.map(|part| library.join(part));
        let root = path::absolute(root)?;
        Ok(Self { root, wrappers, numbers: HashMap::new(), directives: Vec::new() })
    }

    /// What a line of PTX becomes: a `.loc` is aimed anew, and other debugging data is left out.
    pub fn rewrite(&mut self, line: &str) -> Option<String> {
        let code = line.trim_start();
        if code.starts_with(".loc\t") {
            let frames = code.split_once("// ")?.1.trim_end_matches([' ', ']']);
            return frames.split(" @[ ").find_map(|frame| self.locate(frame));
        }
        let others = [".file\t", ".section\t.debug", "$L__tmp", "$L__func_"];
        (!others.iter().any(|start| code.starts_with(start))).then(|| line.into())
    }

    /// From `FILE:LINE:COLUMN`, in which a column of 0 may be left out, and a file may have a drive.
    fn locate(&mut self, frame: &str) -> Option<String> {
        fn last_number(text: &str) -> Option<(&str, u32)> {
            text.rsplit_once(':').and_then(|(rest, number)| Some((rest, number.parse().ok()?)))
        }
        let (rest, last) = last_number(frame)?;
        let (name, line, column) =
            last_number(rest).map_or((rest, last, 0), |(name, line)| (name, line, last));
        let number = self.number(name).filter(|_| line > 0)?;
        Some(format!("\t.loc {number} {line} {column}"))
    }

    fn number(&mut self, name: &str) -> Option<usize> {
        if let Some(&number) = self.numbers.get(name) {
            return number;
        }
        let file = self.root.join(name);
        let is_wrapper = self.wrappers.iter().any(|wrapper| file.starts_with(wrapper))
            || file.ancestors().any(|folder| folder.ends_with("library/core"));
        let number = (!is_wrapper && file.exists()).then(|| {
            let number = self.directives.len() + 1;
            self.directives.push(format!(".file {number} \"{}\"\n", escape(&file)));
            number
        });
        *self.numbers.entry(name.into()).or_insert(number)
    }
}

/// PTX is ASCII, and its strings have C's escapes.
fn escape(path: &Path) -> String {
    let escape = |byte| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    path.to_string_lossy().bytes().map(escape).collect()
}
