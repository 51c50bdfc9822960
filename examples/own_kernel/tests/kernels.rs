//! `cargo test --no-default-features` runs these on the emulator, and `cargo test` on a GPU.

use own_kernels::count::{self, Params, Storage, THREADS};
use selvedge::{Emulator, Error, Geometry, Result};

#[test]
fn a_step_has_an_edge_on_each_side() -> Result<()> {
    let stream = own_kernel::device()?.stream()?;
    let image = stream.upload(&[10, 10, 90, 90, 10, 10, 90, 90], [2, 4])?;
    let edges = own_kernel::edges(&stream, &image)?;
    assert_eq!(stream.download(&edges)?, [0, 80, 80, 0, 0, 80, 80, 0]);
    Ok(())
}

#[test]
fn the_histogram_counts_every_pixel() -> Result<()> {
    let stream = own_kernel::device()?.stream()?;
    let pixels = Vec::from_iter((0..20_011u32).map(|i| (i * i / 7) as u8));
    let mut expected = [0; 256];
    pixels.iter().for_each(|&pixel| expected[usize::from(pixel)] += 1);

    let bins = own_kernel::count_values(&stream, &stream.upload(&pixels, [pixels.len()])?)?;
    assert_eq!(stream.download(&bins)?, expected);
    Ok(())
}

selvedge_kernel::kernels! {
    /// The histogram without its second barrier. Declared in a test, it has no PTX.
    hasty(Params) threads THREADS blocks 1 => |params| {
        count::clear();
        selvedge_kernel::thread::sync_threads();
        count::count(params);
        count::flush(params);
    };
}

#[test]
fn the_emulator_catches_a_missing_barrier() -> Result<()> {
    let stream = Emulator::new().check_races(true).device().stream()?;
    let (pixels, mut bins) = (stream.zeros([1000])?, stream.zeros([256])?);
    let geometry = Geometry::new([1; 3], THREADS).shared(Storage::new().bytes());

    let mut launch = stream.launch(&hasty);
    let params =
        Params { pixels: launch.reads(&pixels), bins: launch.updates(&mut bins), len: 1000 };
    // SAFETY: the emulator stops a kernel before it breaks a rule.
    let outcome = unsafe { launch.run(geometry, &params) };
    let Err(Error::Kernel { kernel: "hasty", reason, .. }) = outcome else {
        panic!("the race went unseen: {outcome:?}");
    };
    assert!(reason.starts_with("data race"), "{reason}");
    Ok(())
}
