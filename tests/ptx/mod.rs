//! Properties of the generated PTX, which no run on the emulator can show.

mod assembly;
mod instructions;
mod launches;

use selvedge_ptx as ptxas;

/// The driver compiles about 400 KiB a second, and an operation's first call has half a second.
const KERNEL_LIMIT: usize = 160 << 10;
const TOTAL_LIMIT: usize = 18_000_000;

/// The architectures that this build has PTX for.
const TARGETS: &[u32] = if cfg!(feature = "turing") { &[75, 80] } else { &[80] };

/// The name and the PTX of each of selvedge's kernels, and of the tests' own, in the build that
/// serves `sm_{arch}`.
fn ptx_modules(arch: u32) -> Vec<(&'static str, &'static str)> {
    let capability = (arch / 10, arch % 10);
    let mut modules = selvedge::ptx_modules(capability);
    assert!(!modules.is_empty());
    let own = selvedge_test_kernels::COMPILED.iter();
    let own = own.filter(|kernel| arch >= 80 || kernel.needs <= capability);
    modules.extend(own.map(|kernel| (kernel.name, kernel.ptx_for(capability).unwrap())));
    modules
}

/// The name of each instruction, such as `ld.global.v4.b32`.
fn opcodes(ptx: &str) -> impl Iterator<Item = &str> {
    let code = ptx.lines().map(|line| line.split("//").next().unwrap_or(line));
    code.flat_map(|line| line.split(';')).filter_map(|statement| {
        let mut words = statement.split(|c: char| c.is_whitespace() || c == '{');
        words.find(|word| !word.is_empty() && !word.starts_with('@') && !word.ends_with(':'))
    })
}

/// Fails with every module, of any target, in which `fault` finds something.
#[track_caller]
fn assert_none(fault: impl Fn(&str, &str) -> Option<String> + Sync) {
    for &arch in TARGETS {
        assert_none_for(arch, &fault);
    }
}

#[track_caller]
fn assert_none_for(arch: u32, fault: impl Fn(&str, &str) -> Option<String> + Sync) {
    let faults = ptxas::map_in_parallel(&ptx_modules(arch), |(name, ptx)| {
        fault(name, ptx).map(|fault| format!("{name} for sm_{arch}: {fault}"))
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
    for &arch in TARGETS {
        let total: usize = ptx_modules(arch).iter().map(|(_, ptx)| ptx.len()).sum();
        assert!(total <= TOTAL_LIMIT, "all the PTX for sm_{arch} is {total} bytes");
    }
}

#[test]
fn turing_has_every_kernel_that_it_can_run_with_its_feature_and_none_without() {
    let (turing, later) = (selvedge::ptx_modules((7, 5)), selvedge::ptx_modules((8, 0)));
    assert!(turing.iter().all(|(_, ptx)| ptxas::target(ptx) == Some(75)));
    let needs_ampere = |ptx| {
        opcodes(ptx)
            .any(|op| op.ends_with(".bf16.f32") && op.starts_with("mma") || op.contains(".tf32"))
    };
    for (name, ptx) in later {
        let is_due = cfg!(feature = "turing") && ptxas::suits(ptx, 80) && !needs_ampere(ptx);
        assert_eq!(turing.iter().any(|(other, _)| name == *other), is_due, "{name}");
    }
}
