//! Compiles the runtime's one kernel to PTX. The families are compiled by `device/build.rs`, since a
//! kernel carries its own PTX.

fn main() -> selvedge_build::Result {
    selvedge_build::file("host/src/runtime/recording/move_reports.rs")
}
