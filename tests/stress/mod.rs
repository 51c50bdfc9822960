//! Tests that are large, long or crowded.

mod huge;
mod memory;
mod threads;
mod walk;

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn the_driver_accepts_every_kernel() {
    crate::support::device().load_all_kernels().unwrap();
}

/// Grids past 65,535 blocks along an axis.
#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn many_rows_of_blocks_and_many_images() {
    let stream = crate::support::stream();
    for shape in [[1, 20_000_000, 5], [70_000, 9, 11]] {
        huge::check_image_operations(
            &stream,
            &huge::patterned(&stream, &shape),
            [shape[1], shape[2]],
        );
    }
}
