//! Every kernel assembles, and keeps its values in registers. These tests need `ptxas`.

use super::{assert_none, ptxas};

fn assert_all_assemble_without_local_memory(arch: u32) {
    assert_none(|name, ptx| {
        let kernel = match ptxas::suits(ptx, arch).then(|| ptxas::assemble(name, ptx, arch))? {
            Ok(kernel) => kernel,
            Err(error) => return Some(error),
        };
        assert!(kernel.figure("registers") > 0, "the report of ptxas was not understood");
        let (spilled, stack) = (kernel.spilled_bytes(), kernel.stack_bytes());
        (spilled + stack > 0).then(|| format!("spills {spilled} bytes, with {stack} of stack"))
    });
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
