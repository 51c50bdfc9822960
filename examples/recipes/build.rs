//! Compiles the kernels to PTX, as any crate of kernels does.

fn main() -> selvedge_build::Result {
    selvedge_build::kernels()
}
