//! Every kernel assembles, and keeps its values in registers. These tests need `ptxas`.

use super::{assert_none, ptxas};
use selvedge_test_kernels::closures::{blend, magnitude, mix, normalise, square};

fn local_memory(name: &str, ptx: &str, arch: u32) -> Option<String> {
    let kernel = match ptxas::suits(ptx, arch).then(|| ptxas::assemble(name, ptx, arch))? {
        Ok(kernel) => kernel,
        Err(error) => return Some(error),
    };
    assert!(kernel.figure("registers") > 0, "the report of ptxas was not understood");
    let (spilled, stack) = (kernel.spilled_bytes(), kernel.stack_bytes());
    (spilled + stack > 0).then(|| format!("spills {spilled} bytes, with {stack} of stack"))
}

fn assert_all_assemble_without_local_memory(arch: u32) {
    assert_none(|name, ptx| local_memory(name, ptx, arch));
}

#[test]
fn light_closures_stay_in_registers() {
    let closures =
        [blend.erased(), magnitude.erased(), mix.erased(), normalise.erased(), square.erased()];
    for (kernels, _) in closures {
        let reductions = kernels.reduce.iter().chain([&kernels.reduce_partials]);
        let entries = kernels.map.iter().map(|map| &map.entry);
        for entry in entries.chain(reductions.map(|reduction| &reduction.entry)) {
            assert_eq!(local_memory(entry.name, entry.ptx.unwrap(), 90), None, "{entry:?}");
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
            assert_eq!(local_memory(entry.name, entry.ptx.unwrap(), 90), None, "{entry:?}");
        }
    }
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
