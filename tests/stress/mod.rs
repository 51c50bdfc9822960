//! Tests that are large, long or crowded.

mod huge;
mod memory;
mod threads;
mod walk;

#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "needs a GPU")]
fn the_driver_accepts_every_kernel() {
    crate::support::device().load_all_kernels().unwrap();
}
