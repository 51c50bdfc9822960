//! Compiles the kernel families to PTX.

fn main() -> selvedge_build::Result {
    selvedge_build::families()
}
