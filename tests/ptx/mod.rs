//! Properties of the generated PTX, which no run on the emulator can show.

mod assembly;
mod instructions;
mod launches;

use selvedge_ptx as ptxas;

/// The driver compiles about 400 KiB a second, and an operation's first call has half a second.
const KERNEL_LIMIT: usize = 160 << 10;
const TOTAL_LIMIT: usize = 18_000_000;

/// The name and the PTX of each of selvedge's kernels, and of the tests' own.
fn ptx_modules() -> Vec<(&'static str, &'static str)> {
    assert!(!selvedge::ptx_modules().is_empty());
    let own =
        selvedge_test_kernels::COMPILED.iter().map(|kernel| (kernel.name, kernel.ptx.unwrap()));
    selvedge::ptx_modules().iter().copied().chain(own).collect()
}

/// The name of each instruction, such as `ld.global.v4.b32`.
fn opcodes(ptx: &str) -> impl Iterator<Item = &str> {
    let code = ptx.lines().map(|line| line.split("//").next().unwrap_or(line));
    code.flat_map(|line| line.split(';')).filter_map(|statement| {
        let mut words = statement.split(|c: char| c.is_whitespace() || c == '{');
        words.find(|word| !word.is_empty() && !word.starts_with('@') && !word.ends_with(':'))
    })
}

/// Fails with every kernel in which `fault` finds something.
#[track_caller]
fn assert_none(fault: impl Fn(&str, &str) -> Option<String> + Sync) {
    let faults = ptxas::map_in_parallel(&ptx_modules(), |(name, ptx)| {
        fault(name, ptx).map(|fault| format!("{name}: {fault}"))
    });
    let faults: Vec<_> = faults.into_iter().flatten().collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[track_caller]
fn assert_none_holds(is_banned: fn(&str) -> bool) {
    assert_none(|_, ptx| opcodes(ptx).find(|opcode| is_banned(opcode)).map(str::to_owned));
}

#[test]
fn opcodes_are_found_behind_predicates_and_braces() {
    let ptx = "$L1: @!%p1 trap; // call\n\t{ .reg .b32 t; ld.local.b32 t, [%rd1]; }";
    assert_eq!(opcodes(ptx).collect::<Vec<_>>(), ["trap", ".reg", "ld.local.b32", "}"]);
}

#[test]
fn no_kernel_has_local_memory() {
    assert_none_holds(|opcode| opcode.contains(".local"));
}

#[test]
fn no_kernel_has_a_panic_path() {
    assert_none_holds(|opcode| opcode == "trap");
    assert_none(|_, ptx| ptx.contains("panic").then(|| "refers to a panic".into()));
}

#[test]
fn no_kernel_calls_a_function() {
    assert_none_holds(|opcode| opcode == "call" || opcode.starts_with("call."));
    assert_none(|_, ptx| ptx.contains(".extern .func").then(|| "has an unresolved call".into()));
}

#[test]
fn each_module_has_one_entry_point_with_launch_bounds() {
    assert_none(|name, ptx| {
        let is_sound = ptx.matches(".entry ").count() == 1
            && ptx.contains(&format!(".entry {name}("))
            && ptx.contains(".maxntid");
        (!is_sound).then(|| "was split wrongly".into())
    });
}

#[test]
fn the_ptx_is_small_enough_to_load_quickly() {
    assert_none(|_, ptx| (ptx.len() > KERNEL_LIMIT).then(|| format!("{} KiB", ptx.len() >> 10)));
    let total: usize = ptx_modules().iter().map(|(_, ptx)| ptx.len()).sum();
    assert!(total <= TOTAL_LIMIT, "all the PTX is {total} bytes");
}
