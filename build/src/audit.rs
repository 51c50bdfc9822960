//! Refuses kernels that could end the CUDA context, fail to load, or differ from the emulator.

use crate::{
    Error, Result,
    split::{Item, Module},
};
use std::collections::{BTreeSet, HashMap, HashSet};

/// A part of the name of each of `core`'s ways to panic, and what to say of it.
const PANICS: &[(&[&str], &str)] = &[
    (
        &["bounds_check", "slice_index_fail", "_index_len_fail", "_index_order_fail"],
        "an index may be out of bounds. Use `get`, or mask the index",
    ),
    (
        &["div_by_zero", "rem_by_zero", "div_overflow", "rem_overflow"],
        "an integer division may be by zero, or overflow. Use `checked_div` or `checked_rem`",
    ),
    (
        &["_overflow"],
        "integer arithmetic may overflow. Use `wrapping_add`, `saturating_add` or their like",
    ),
    (&["unwrap_failed", "expect_failed"], "an `unwrap` or `expect` may fail"),
];
const OTHER_PANIC: &str =
    "a `panic!` or `assert!` can be reached, perhaps in a method such as `clamp`";

/// The most local memory for a thread. The emulator gives each a stack of four times this.
const MOST_LOCAL_BYTES: usize = 64 << 10;

/// Sentences, each about one kernel or closure.
pub type Refusals = BTreeSet<String>;

pub fn refuse_any(refusals: Refusals) -> Result {
    match refusals.is_empty() {
        true => Ok(()),
        false => Err(Error(refusals.iter().map(|refusal| format!("\n  {refusal}")).collect())),
    }
}

fn subject(module: &Module) -> String {
    let kind = if module.is_closure() { "closure" } else { "kernel" };
    format!("{kind} `{}`", module.declaration.parts[0])
}

pub fn check_modules(modules: &[Module]) -> Refusals {
    let mut refusals = Refusals::new();
    for module in modules {
        let mut causes = Vec::new();
        let name = module.declaration.name();
        if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            || name == "shared_memory"
        {
            causes.push("needs another name, in ASCII".into());
        }
        let functions = || module.used.iter().chain([&module.entry]);
        let local_bytes: usize = functions().map(|function| local_bytes(function)).sum();
        if local_bytes > MOST_LOCAL_BYTES {
            let most = MOST_LOCAL_BYTES;
            causes.push(format!("has {local_bytes} bytes of local variables, of at most {most}"));
        }
        // Safe code can aim one at a local variable, for which PTX leaves it undefined.
        if module.is_closure() && functions().any(|function| has_atomics(function)) {
            causes.push("uses an atomic".into());
        }
        visit(module, &module.entry, &mut Vec::new(), &mut HashSet::new(), &mut causes);
        refusals.extend(causes.iter().map(|cause| format!("{} {cause}", subject(module))));
    }
    refusals
}

/// From `.local .align 8 .b8 __local_depot0[BYTES]`.
fn local_bytes(function: &Item) -> usize {
    let size = |array: &str| array.split(['[', ']']).nth(1)?.parse::<usize>().ok();
    function.statements(".local").filter_map(size).sum()
}

fn has_atomics(function: &Item) -> bool {
    let opcodes =
        |name| function.statements(name).filter_map(|text| text.split_whitespace().next());
    let is_ordered = |opcode: &str| {
        opcode.split('.').any(|part| ["relaxed", "acquire", "release", "volatile"].contains(&part))
    };
    opcodes("atom").chain(opcodes("red")).next().is_some()
        || opcodes("ld").chain(opcodes("st")).any(is_ordered)
}

/// Follows the calls of a function, which was reached through `callers`.
fn visit<'a>(
    module: &'a Module,
    function: &'a Item,
    callers: &mut Vec<&'a str>,
    seen: &mut HashSet<&'a str>,
    causes: &mut Vec<String>,
) {
    if callers.contains(&&*function.name) {
        return causes.push(format!("can recurse, through `{}`", demangle(&function.name)));
    }
    if !seen.insert(&function.name) {
        return;
    }
    callers.push(&function.name);
    let before = causes.len();
    for name in function.statements("call").map(callee) {
        // A function's prototype comes before its body.
        match module.used.iter().rfind(|item| item.name == name) {
            None => {
                causes.push("makes an indirect call, through a function pointer or `dyn`".into())
            }
            Some(_) if is_panic(name) => causes.push(format!("can panic: {}", panic_cause(name))),
            Some(callee) if callee.text.starts_with(".extern") => causes.push(format!(
                "calls `{}`, which the GPU lacks. `selvedge_kernel::math` has what it offers",
                demangle(name)
            )),
            Some(callee) => visit(module, callee, callers, seen, causes),
        }
    }
    // A trap also follows each call that never returns.
    if causes.len() == before && function.statements("trap").next().is_some() {
        causes.push(format!("can panic: {OTHER_PANIC}"));
    }
    callers.pop();
}

/// The name or the register in `call.uni (retval0), NAME, (param0)`.
fn callee(call: &str) -> &str {
    let operands = call.split_once(char::is_whitespace).map_or("", |split| split.1);
    operands.split(',').map(str::trim).find(|operand| !operand.starts_with('(')).unwrap_or_default()
}

fn is_panic(name: &str) -> bool {
    let name = demangle(name);
    name.contains("rust_begin_unwind")
        || name.starts_with("core::") && (name.contains("panic") || name.contains("_fail"))
}

fn panic_cause(name: &str) -> &'static str {
    let known = PANICS.iter().find(|(parts, _)| parts.iter().any(|part| name.contains(part)));
    known.map_or(OTHER_PANIC, |(_, cause)| cause)
}

/// `ir` is LLVM's text for the modules' crate.
pub fn check_statics(modules: &[Module], ir: &str) -> Refusals {
    // Each function and variable: the symbols that it names, and whether it can change.
    let mut symbols: HashMap<&str, (Vec<&str>, bool)> = HashMap::new();
    let mut owner = None;
    for line in ir.lines() {
        let mut names = line.split('@').skip(1).map(|rest| match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next().unwrap_or_default(),
            None => rest
                .split(|c: char| !c.is_alphanumeric() && !"_$.".contains(c))
                .next()
                .unwrap_or_default(),
        });
        if line.starts_with("define ") || line.starts_with('@') {
            owner = names.next();
        } else if !line.starts_with("  ") {
            continue;
        }
        let (named, is_mutable) = symbols.entry(owner.unwrap_or_default()).or_default();
        let kind = line.split(' ').find(|word| ["global", "constant"].contains(word));
        *is_mutable |= line.starts_with('@') && kind == Some("global");
        named.extend(names);
    }

    let mut refusals = Refusals::new();
    for module in modules {
        let (mut seen, mut open) = (HashSet::new(), vec![&*module.entry.name]);
        while let Some(name) = open.pop() {
            let Some((named, is_mutable)) = symbols.get(name) else { continue };
            if *is_mutable {
                let (subject, name) = (subject(module), demangle(name));
                refusals.insert(format!("{subject} touches the mutable static `{name}`"));
            }
            open.extend(named.iter().filter(|&&name| seen.insert(name)));
        }
    }
    refusals
}

fn demangle(name: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(name))
}
