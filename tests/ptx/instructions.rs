//! Kernels hold the instructions that their speed and their correctness rest on.

use super::{TARGETS, opcodes, ptx_modules};

type Kind = (&'static str, fn(&str) -> bool);

const WIDE_LOAD: Kind = ("16-byte load from global memory", |opcode| {
    opcode.starts_with("ld.global") && is_16_bytes(opcode) || opcode.starts_with("cp.async.cg")
});

const WIDE_STORE: Kind = ("16-byte store to global memory", |opcode| {
    opcode.starts_with("st.global") && is_16_bytes(opcode)
});
const HALF_PRODUCT: Kind = ("m16n8k16 product", |opcode| opcode.contains("m16n8k16"));
const BYTE_PRODUCT: Kind = ("m16n8k32 product", |opcode| opcode.contains("m16n8k32"));
const DOT_PRODUCT: Kind = ("dot product of bytes", |opcode| opcode.starts_with("dp4a"));
const FUSED_PRODUCT: Kind = ("fused multiply-add", |opcode| opcode == "fma.rn.f32");
const SHARED_ATOMIC: Kind = ("atomic in shared memory", |opcode| {
    opcode.starts_with("atom.") && opcode.contains(".shared.")
});

/// The start of some kernels' names, and what each of them must hold.
const HOT_KERNELS: &[(&str, &[Kind])] = &[
    ("selftest_evict", &[WIDE_LOAD]),
    ("convolve_", &[WIDE_LOAD]),
    ("convolve_unrolled", &[WIDE_STORE, BYTE_PRODUCT]),
    ("convolve_direct", &[WIDE_STORE, BYTE_PRODUCT]),
    ("convolve_separable", &[WIDE_STORE, BYTE_PRODUCT]),
    ("convolve_rows", &[WIDE_STORE, BYTE_PRODUCT]),
    ("convolve_columns", &[BYTE_PRODUCT]),
    ("convolve_packed", &[WIDE_STORE]),
    ("filter_", &[WIDE_STORE, FUSED_PRODUCT]),
    ("filter_direct", &[WIDE_LOAD]),
    ("filter_unrolled", &[WIDE_LOAD]),
    ("filter_packed", &[WIDE_LOAD]),
    ("filter_ungathered", &[WIDE_LOAD]),
    ("band_", &[WIDE_LOAD, WIDE_STORE, HALF_PRODUCT]),
    ("box_rows", &[WIDE_STORE]),
    ("box_rows_u8", &[WIDE_LOAD, DOT_PRODUCT]),
    ("border_", &[WIDE_LOAD, WIDE_STORE]),
    ("correlate_factors", &[WIDE_LOAD, WIDE_STORE, FUSED_PRODUCT]),
    ("correlate_volume", &[WIDE_LOAD, WIDE_STORE, FUSED_PRODUCT]),
    ("correlate_matrix", &[WIDE_LOAD, WIDE_STORE, FUSED_PRODUCT]),
    ("correlate_channels", &[WIDE_LOAD, FUSED_PRODUCT]),
    ("correlate_dots", &[WIDE_LOAD, DOT_PRODUCT]),
    ("copy_rows", &[WIDE_LOAD, WIDE_STORE]),
    ("copy_tiles", &[WIDE_LOAD, WIDE_STORE]),
    ("copy_units_16", &[WIDE_LOAD, WIDE_STORE]),
    ("convert_narrow_quads", &[WIDE_LOAD, WIDE_STORE]),
    ("convert_tiles", &[WIDE_LOAD, WIDE_STORE]),
    ("axpby_tiles", &[WIDE_LOAD, WIDE_STORE]),
    ("gemm_", &[WIDE_LOAD, WIDE_STORE]),
    ("gemm_f16_dots", &[WIDE_LOAD]),
    ("gemm_bf16_dots", &[WIDE_LOAD]),
    ("gemm_f32_dots", &[WIDE_LOAD]),
    ("gemm_f64_dots", &[WIDE_LOAD]),
    ("gemm_f16_mma", &[HALF_PRODUCT]),
    ("gemm_bf16_mma", &[HALF_PRODUCT]),
    ("gather_u128", &[WIDE_LOAD, WIDE_STORE]),
    ("gather_rows_u128", &[WIDE_LOAD, WIDE_STORE]),
    ("scatter_packed_rows_", &[WIDE_LOAD, WIDE_STORE]),
    ("scatter_rows_f32", &[WIDE_LOAD, WIDE_STORE]),
    ("scatter_atomic_", &[SHARED_ATOMIC]),
    ("scatter_tile_", &[SHARED_ATOMIC]),
];

/// The ends of the names of products' kernels whose threads store single results.
const NOT_SLICES: [&str; 2] = ["_dots", "_epilogue"];

fn is_16_bytes(opcode: &str) -> bool {
    opcode.contains(".v4.") && opcode.ends_with("32")
        || opcode.contains(".v2.") && opcode.ends_with("64")
}

fn kernels_named(arch: u32, prefix: &str) -> Vec<(&str, &str)> {
    let mut kernels = ptx_modules(arch);
    kernels.retain(|(name, _)| name.starts_with(prefix));
    assert!(!kernels.is_empty(), "no kernel's name starts with {prefix}");
    kernels
}

#[test]
fn hot_kernels_hold_their_wide_and_matrix_instructions() {
    let mut missing = Vec::new();
    for (prefix, kinds) in HOT_KERNELS {
        for (name, ptx) in kernels_named(80, prefix) {
            if *prefix == "gemm_" && NOT_SLICES.iter().any(|end| name.ends_with(end)) {
                continue;
            }
            let absent = kinds.iter().filter(|(_, is_one)| !opcodes(ptx).any(is_one));
            missing.extend(absent.map(|(kind, _)| format!("{name} has no {kind}")));
        }
    }
    assert!(missing.is_empty(), "\n{}", missing.join("\n"));
}

/// A second copy would be run by only part of a block or a warp, which can hang or corrupt.
#[test]
fn convergent_instructions_are_not_copied_into_branches() {
    let copies = |(name, ptx)| {
        let is_convergent =
            |opcode: &&str| ["bar", "shfl.", "mma."].iter().any(|start| opcode.starts_with(start));
        (name, opcodes(ptx).filter(is_convergent).count())
    };
    for &arch in TARGETS {
        for (name, count) in kernels_named(arch, "selftest_divergent_").into_iter().map(copies) {
            let parts = if arch == 75 && name.ends_with("mma") { 4 } else { 1 };
            assert_eq!(count, parts, "{name} for sm_{arch}");
        }
    }
}
