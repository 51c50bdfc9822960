//! Compiles the runtime's one kernel to PTX. The families are compiled by `device/build.rs`, since a
//! kernel carries its own PTX.

fn main() -> selvedge_build::Result {
    // `cfg(cuda)`: there is a CUDA back end, by either feature.
    if cfg!(any(feature = "cuda", feature = "cuda-dynamic")) {
        println!("cargo::rustc-cfg=cuda");
    }
    selvedge_build::file("host/src/runtime/recording/move_reports.rs")
}
