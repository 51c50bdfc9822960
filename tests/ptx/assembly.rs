//! Every kernel assembles, and keeps its values in registers. These tests need `ptxas`.

use super::{TARGETS, assert_none_for, ptxas};
use selvedge_kernel::Entry;
use selvedge_test_kernels::closures::{blend, magnitude, mix, normalise, square};

fn local_memory(name: &str, ptx: &str, arch: u32) -> Option<String> {
    let kernel = match ptxas::suits(ptx, arch).then(|| ptxas::assemble(name, ptx, arch))? {
        Ok(kernel) => kernel,
        Err(error) => return Some(error),
    };
    assert!(kernel.figure("registers") > 0, "the report of ptxas was not understood");
    // Such as of launch bounds that were not cut to its size, which it would ignore.
    if arch == 75
        && let Some(warning) = kernel.warning()
    {
        return Some(warning.into());
    }
    let (spilled, stack) = (kernel.spilled_bytes(), kernel.stack_bytes());
    (spilled + stack > 0).then(|| format!("spills {spilled} bytes, with {stack} of stack"))
}

#[track_caller]
fn assert_in_registers(entry: &Entry) {
    for &target in TARGETS {
        let (ptx, arch) =
            (entry.ptx_for((target / 10, target % 10)), if target == 80 { 90 } else { target });
        assert_eq!(local_memory(entry.name, ptx.unwrap(), arch), None, "{entry:?} on sm_{arch}");
    }
}

fn assert_all_assemble_without_local_memory(arch: u32) {
    assert_none_for(arch, |name, ptx| local_memory(name, ptx, arch));
}

#[test]
fn light_closures_stay_in_registers() {
    let closures =
        [blend.erased(), magnitude.erased(), mix.erased(), normalise.erased(), square.erased()];
    for (kernels, _) in closures {
        let reductions = kernels.reduce.iter().chain([&kernels.reduce_partials]);
        let entries = kernels.map.iter().map(|map| &map.entry);
        for entry in entries.chain(reductions.map(|reduction| &reduction.entry)) {
            assert_in_registers(entry);
        }
    }
}

#[test]
fn the_recipes_stay_in_registers() {
    use selvedge_recipes::{alpha_blur, sobel_magnitude, ssim, unsharp};
    // Each with the window at which it is most used.
    for (kernels, window) in [
        (sobel_magnitude.kernels(), 0),
        (unsharp.kernels(), 2),
        (alpha_blur.kernels(), 1),
        (ssim.kernels(), 4),
    ] {
        assert!(kernels.rolling.iter().all(|kernel| !kernel.ptx().unwrap().contains(".local")));
        for entry in [&kernels.rolling[window].entry, &kernels.tile.entry] {
            assert_in_registers(entry);
        }
    }
}

#[test]
#[cfg(feature = "turing")]
fn sm_75() {
    assert_all_assemble_without_local_memory(75);
}

#[test]
fn sm_80() {
    assert_all_assemble_without_local_memory(80);
}

#[test]
fn sm_86() {
    assert_all_assemble_without_local_memory(86);
}

#[test]
fn sm_89() {
    assert_all_assemble_without_local_memory(89);
}

#[test]
fn sm_90() {
    assert_all_assemble_without_local_memory(90);
}

#[test]
fn sm_120() {
    assert_all_assemble_without_local_memory(120);
}
