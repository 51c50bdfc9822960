//! The layers of `docs/architecture.md`, checked against the source.

mod source;

use source::{Definition, Names, Source};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

const CRATES: [&str; 4] = ["host/src", "device/src", "kernel/src", "build/src"];

/// The host's modules, lowest first. Any other stands above them all.
const LAYERS: [&str; 9] =
    ["sync", "profiler", "error", "element", "backend", "runtime", "tensor", "launch", "ops"];

/// All the types and constants that operations may name of the runtime, beyond what any crate can.
/// Methods are not seen. Operations also call the crate's own for copies, cuBLAS and index checks.
const RUNTIME_FOR_OPS: &[&str] = &[
    // Index checks.
    "IndexCheck",
    // Tables of taps.
    "Table",
    "TableCache",
    // For `load_all_kernels`.
    "OWN_KERNELS",
    // The limits that a planner needs.
    "Multiprocessor",
    // A call to cuBLAS.
    "GemmCall",
    "MAX_SIZE",
    "Matrices",
    "Order",
    "Scaling",
];

fn read(folder: &str) -> Source {
    Source::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))
}

#[track_caller]
fn assert_none(offences: impl IntoIterator<Item = String>) {
    let offences = BTreeSet::from_iter(offences);
    assert!(offences.is_empty(), "\n{}", Vec::from_iter(offences).join("\n"));
}

/// Each file with one that it needs, and a path that shows it. A module does not need what it
/// merely exports from its own files.
fn dependencies(source: &Source) -> BTreeMap<(Names, Names), String> {
    let mut found = BTreeMap::new();
    for mention in &source.mentions {
        for definition in source.definitions(mention) {
            let Definition::Here { file, item } = definition else { continue };
            let is_export = mention.is_reexport && file.starts_with(&mention.file);
            let is_only_a_prefix =
                item.is_none() && !mention.is_glob && mention.file.starts_with(&file);
            if file != mention.file && !is_export && !is_only_a_prefix {
                found.insert((mention.file.clone(), file), mention.path.join("::"));
            }
        }
    }
    found
}

/// Each import that is part of a cycle among the entries of one folder.
fn cycles(source: &Source) -> Vec<String> {
    let mut folders: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for ((from, to), path) in dependencies(source) {
        let depth = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        let entry = |file: &Names| file.get(depth).cloned().unwrap_or("mod".into());
        folders
            .entry(from[..depth].join("/"))
            .or_default()
            .insert((entry(&from), entry(&to)), path);
    }
    let mut found = Vec::new();
    for (folder, imports) in &folders {
        for ((from, to), path) in imports {
            let (mut reached, mut open) = (BTreeSet::new(), vec![to]);
            while let Some(entry) = open.pop() {
                let next = imports.keys().filter(|(from, _)| from == entry).map(|(_, to)| to);
                open.extend(next.filter(|&to| reached.insert(to)));
            }
            if reached.contains(from) {
                found.push(format!("{folder}: {from} -> {to}, by {path}"));
            }
        }
    }
    found
}

fn layer(file: &Names) -> usize {
    let place = file.first().and_then(|top| LAYERS.iter().position(|layer| layer == top));
    place.unwrap_or(LAYERS.len())
}

fn is_in(file: &[String], folder: &str) -> bool {
    file.starts_with(&Vec::from_iter(folder.split("::").map(String::from)))
}

/// The host's files that name something under `path`, in another crate.
fn users_of(path: &str) -> BTreeSet<Names> {
    let source = read("host/src");
    let is_under =
        |found: &Definition| matches!(found, Definition::Outside(names) if is_in(names, path));
    let mentions =
        source.mentions.iter().filter(|mention| source.definitions(mention).iter().any(is_under));
    mentions.map(|mention| mention.file.clone()).collect()
}

#[test]
fn imports_run_one_way_in_every_folder() {
    let in_crate =
        |name| cycles(&read(name)).into_iter().map(move |cycle| format!("{name}/{cycle}"));
    assert_none(CRATES.into_iter().flat_map(in_crate));
}

#[test]
fn no_layer_names_a_higher_one() {
    let imports = dependencies(&read("host/src")).into_iter();
    let upward = imports.filter(|((from, to), _)| layer(from) < layer(to));
    assert_none(upward.map(|((from, _), path)| format!("{} names {path}", from.join("/"))));
}

#[test]
fn exports_are_named() {
    for name in CRATES {
        let globs =
            read(name).mentions.into_iter().filter(|found| found.is_reexport && found.is_glob);
        assert_none(globs.map(|glob| {
            format!("{name}/{} exports {}::*", glob.file.join("/"), glob.path.join("::"))
        }));
    }
}

#[test]
fn nothing_below_ops_names_the_kernel_families() {
    let (users, ops) = (users_of("selvedge_device"), layer(&vec!["ops".into()]));
    assert!(users.iter().any(|file| layer(file) == ops));
    let below = users.iter().filter(|file| layer(file) < ops);
    assert_none(below.map(|file| format!("selvedge_device is named by {}", file.join("/"))));
}

#[test]
fn only_the_emulator_names_its_engine() {
    let (inside, outside): (Vec<_>, Vec<_>) = users_of("selvedge_kernel::engine")
        .into_iter()
        .partition(|file| is_in(file, "backend::emulator"));
    assert!(!inside.is_empty());
    assert_none(outside.iter().map(|file| format!("the engine is named by {}", file.join("/"))));
}

#[test]
fn operations_use_little_that_another_crate_could_not() {
    let source = read("host/src");
    let exports = source.mentions.iter().filter(|found| found.file.is_empty() && found.is_reexport);
    let public: Vec<_> = exports.filter_map(|export| export.path.last()).collect();
    let (mut offences, mut unused) = (Vec::new(), RUNTIME_FOR_OPS.to_vec());
    for mention in source.mentions.iter().filter(|mention| is_in(&mention.file, "ops")) {
        let is_private = |definition| match definition {
            Definition::Here { file, item: Some(item) }
                if is_in(&file, "runtime") || is_in(&file, "backend") =>
            {
                unused.retain(|listed| *listed != item);
                !public.contains(&&item) && !RUNTIME_FOR_OPS.contains(&&*item)
            }
            _ => false,
        };
        if is_in(&mention.path, "crate::backend")
            || source.definitions(mention).into_iter().any(is_private)
        {
            offences.push(format!("{} names {}", mention.file.join("/"), mention.path.join("::")));
        }
    }
    assert_none(
        offences.into_iter().chain(unused.iter().map(|item| format!("no operation needs {item}"))),
    );
}

/// The cycles of a small crate, with `text` added to `low/b.rs`.
fn cycles_with(text: &str) -> Vec<String> {
    let mut source = Source::default();
    for (name, text) in [
        ("lib.rs", "mod high; mod low; pub use high::{High, High as Tall};"),
        (
            "high.rs",
            "use crate::low::A; pub struct High(A); #[macro_export] macro_rules! up { () => {} }",
        ),
        ("low/mod.rs", "mod a; mod b; pub(crate) use a::A; pub fn own() -> A { a::make() }"),
        ("low/a.rs", "use super::{self as parent, b}; pub struct A(b::B);"),
        ("low/b.rs", &format!("pub(in crate::low) struct B; {text}")),
    ] {
        source.add_file(name.as_ref(), text);
    }
    cycles(&source)
}

#[test]
fn a_planted_cycle_is_caught() {
    for harmless in
        ["", "/// [`crate::High`]\nfn f() {}", "#[cfg(test)] mod tests { use crate::High; }"]
    {
        assert_eq!(cycles_with(harmless), [""; 0], "{harmless}");
    }
    for (planted, import) in [
        ("use super::a::A;", "low: b -> a"),
        ("use super::A;", "low: b -> a"),
        ("use super::*;", "low: b -> mod"),
        ("mod inner { fn f() { super::super::own(); } }", "low: b -> mod"),
        ("use crate::{low::{}, High};", ": low -> high"),
        ("fn f() { assert!(size_of::<crate::Tall>() > 0) }", ": low -> high"),
        ("pub use crate::High;", ": low -> high"),
        ("crate::up!();", ": low -> high"),
    ] {
        let cycles = cycles_with(planted);
        assert!(cycles.iter().any(|cycle| cycle.starts_with(import)), "{planted}: {cycles:?}");
    }
}
