//! Cuts a crate's PTX into one module per entry point, so that the driver compiles only what runs.

use crate::{Error, Result, compiler::Arch, lines::Files};
use std::{fmt, path::Path, sync::Arc};

/// The start of the comment that `kernels!` leaves in an entry point.
const MARKER: &str = "// kernel ";

/// The most that one of Turing's multiprocessors holds.
const TURING_BLOCKS: u64 = 16;
const TURING_WARPS: u64 = 32;

/// What `kernels!` says of a kernel.
pub struct Declaration {
    /// As `selvedge_kernel::interface::Interface`: threads, blocks, architecture, the parameters' size
    /// and alignment, a closure's signature or 0, and where it is declared.
    pub interface: [u64; 7],
    /// The Rust module that holds it, if that is known.
    pub module: Option<String>,
    /// Its name, and for one of a closure's kernels, which.
    pub parts: Vec<String>,
}

/// A top-level declaration: an entry point, a function, its prototype, or a variable.
pub struct Item {
    pub name: String,
    pub text: String,
}

/// One kernel, with all that it uses.
pub struct Module {
    pub declaration: Declaration,
    pub entry: Arc<Item>,
    /// In their first order, which puts declarations before their uses.
    pub used: Vec<Arc<Item>>,
    /// A `.file` for each of the crate's sources. With gaps in their numbers, `nvdisasm` crashes.
    files: String,
}

impl Declaration {
    /// From the form that it is displayed in.
    pub fn parse(line: &str) -> Result<Self> {
        let parse = || {
            let mut words = line.split_whitespace();
            let numbers = words.by_ref().take(7).map(|word| word.parse().ok());
            let interface = numbers.collect::<Option<Vec<_>>>()?.try_into().ok()?;
            let module = Some(words.next()?).filter(|&path| path != "*").map(String::from);
            Some(Self { interface, module, parts: words.map(String::from).collect() })
        };
        parse().ok_or_else(|| Error(format!("unexpected declaration of a kernel: {line}")))
    }

    /// That of the entry point.
    pub fn name(&self) -> String {
        self.parts.join("_")
    }

    /// Whether the host can launch either for the other. `blocks` only caps the registers.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let ([threads, _, rest @ ..], [other_threads, _, other_rest @ ..]) =
            (self.interface, other.interface);
        (threads, rest, &self.parts) == (other_threads, other_rest, &other.parts)
    }

    pub fn crate_name(&self) -> Option<&str> {
        self.module.as_ref()?.split("::").next()
    }
}

impl fmt::Display for Declaration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.interface.iter().try_for_each(|number| write!(f, "{number} "))?;
        write!(f, "{} {}", self.module.as_deref().unwrap_or("*"), self.parts.join(" "))
    }
}

impl Item {
    /// Every word of its text that could be a name.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.text.split(|c: char| !c.is_alphanumeric() && !"_$".contains(c))
    }

    /// The statements that start with an instruction, without their predicates.
    pub fn statements(&self, instruction: &str) -> impl Iterator<Item = &str> {
        let lines = self.text.split_inclusive('\n').scan(0, |offset, line| {
            *offset += line.len();
            let code = line.trim_start();
            let code = code
                .strip_prefix('@')
                .and_then(|rest| rest.split_once(' '))
                .map_or(code, |split| split.1);
            Some(&self.text[*offset - code.trim_start().len()..])
        });
        lines
            .filter(move |rest| {
                rest.strip_prefix(instruction)
                    .is_some_and(|rest| rest.starts_with([' ', '\t', '.', ';']))
            })
            .filter_map(|rest| rest.split(';').next())
    }
}

impl Module {
    pub fn is_closure(&self) -> bool {
        self.declaration.interface[5] != 0
    }

    pub fn ptx(&self, arch: Arch) -> String {
        let [threads, mut blocks, needs, ..] = self.declaration.interface;
        let sm = needs.max(arch.number());
        if arch == Arch::Turing {
            // The assembler ignores bounds that a multiprocessor cannot meet.
            blocks = blocks.min(TURING_BLOCKS).min(TURING_WARPS / threads.div_ceil(32));
        }
        // The oldest that knows the target, and all that `selvedge-kernel` offers on it.
        let version = match sm {
            ..90 => "7.8",
            90..100 => "8.1",
            100.. => "8.7",
        };
        let mut ptx = format!(
            ".version {version}\n.target sm_{sm}\n.address_size 64\n\n\
             .extern .shared .align 16 .b8 shared_memory[];\n\n"
        );
        ptx += &self.files;
        ptx.extend(self.used.iter().map(|item| item.text.as_str()));
        let lines = self.entry.text.split_inclusive('\n');
        let entry: String = lines.filter(|line| !line.trim_start().starts_with(MARKER)).collect();
        let bounds = format!("\n.maxntid {threads}\n.minnctapersm {blocks}\n{{");
        // `param::load_f32` cannot know which kernel it is inlined into, so all use one name.
        let params = format!("{}_param_0", self.entry.name);
        let entry = entry.replacen("\n{", &bounds, 1).replace(&params, "own_params");
        // Every program holds its PTX, and these save a tenth of that.
        let mut shorter = vec![(" \t", " "), (", ", ","), ("\n\t", "\n"), ("$L__BB", "$L")];
        if arch == Arch::Turing {
            // This makes up for the length of its stand-in instructions.
            shorter.push(("%rd", "%d"));
        }
        ptx + &shorter.iter().fold(entry, |text, (long, short)| text.replace(long, short))
    }
}

/// The build for Ampere keeps the kernels that need a later card too. `root` is where the compiler ran.
pub fn modules(ptx: &str, arch: Arch, root: &Path) -> Result<Vec<Module>> {
    let mut files = Files::new(ptx, root)?;
    let is_entry = |item: &Arc<Item>| item.text.starts_with(".visible .entry");
    let (entries, others): (Vec<_>, Vec<_>) =
        parse(ptx, &mut files)?.into_iter().partition(is_entry);
    let modules = entries.into_iter().map(|entry| module(entry, &others, &files));
    let mut modules = modules.collect::<Result<Vec<_>>>()?;
    modules
        .retain(|module| arch == Arch::Ampere || module.declaration.interface[2] <= arch.number());
    Ok(modules)
}

fn module(entry: Arc<Item>, others: &[Arc<Item>], files: &Files<'_>) -> Result<Module> {
    let marker = entry.text.lines().find_map(|line| line.trim_start().strip_prefix(MARKER));
    let undeclared = || Error(format!("`{}` was not declared with `kernels!`", entry.name));
    let declaration = Declaration::parse(marker.ok_or_else(undeclared)?)?;
    let (mut is_used, mut unscanned) = (vec![false; others.len()], vec![&entry]);
    while let Some(user) = unscanned.pop() {
        for (item, is_used) in others.iter().zip(&mut is_used) {
            if !*is_used && user.words().any(|word| word == item.name) {
                *is_used = true;
                unscanned.push(item);
            }
        }
    }
    let used = others.iter().zip(is_used).filter(|(_, is_used)| *is_used);
    let (used, files) = (used.map(|(item, _)| item.clone()).collect(), files.directives());
    Ok(Module { declaration, entry, used, files })
}

fn parse(ptx: &str, files: &mut Files<'_>) -> Result<Vec<Arc<Item>>> {
    let is_noise = |line: &&str| {
        let line = line.trim_start();
        line.is_empty() || line.starts_with("//") && !line.starts_with(MARKER)
    };
    let body = ptx.lines().skip_while(|line| !line.starts_with(".address_size")).skip(1);
    let mut items = Vec::new();
    let (mut text, mut in_body) = (String::new(), false);
    for line in body.filter(|line| !is_noise(line)).filter_map(|line| files.rewrite(line)) {
        text += &line;
        text.push('\n');
        in_body |= line == "{";
        let code = line.split("//").next().unwrap_or(&line).trim_end();
        if if in_body { code == "}" } else { code.ends_with(';') } {
            let name =
                declared_name(&text).ok_or_else(|| Error(format!("unexpected PTX: {text}")))?;
            items.push(Arc::new(Item { name, text: std::mem::take(&mut text) }));
            in_body = false;
        }
    }
    Ok(items)
}

/// The first word that is no directive, number or return slot.
fn declared_name(text: &str) -> Option<String> {
    let mut words = text.split(|c: char| c.is_whitespace() || "()[];,".contains(c));
    let is_name = |word: &&str| {
        word.starts_with(|c: char| c.is_alphabetic() || "_$".contains(c))
            && !word.starts_with("func_retval")
    };
    words.find(is_name).map(str::to_owned)
}
