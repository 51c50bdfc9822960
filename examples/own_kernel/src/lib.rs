//! Safe operations around the kernels.

use own_kernels::{
    count::{BINS, Params, Storage, THREADS},
    histogram, magnitude,
};
use selvedge::{Border, Convolution, Device, Geometry, Result, RunMap, Stream, Tensor};

/// GPU 0 in a build with the `cuda` feature, else the emulator, looking for races.
pub fn device() -> Result<Device> {
    match cfg!(feature = "cuda") {
        true => Device::cuda(0),
        false => Ok(selvedge::Emulator::new().check_races(true).device()),
    }
}

/// The strength of the edge at each pixel of a grey image.
pub fn edges(stream: &Stream, image: &Tensor<u8>) -> Result<Tensor<u8>> {
    let [x, y] = [([1, 2, 1], [-1, 0, 1]), ([-1, 0, 1], [1, 2, 1])].map(|(down, across)| {
        Convolution::separable(down, across)?.border(Border::Replicate).apply::<i16>(stream, image)
    });
    magnitude.with(0.25).apply(stream, (&x?, &y?))
}

/// How often each value occurs.
pub fn count_values(stream: &Stream, image: &Tensor<u8>) -> Result<Tensor<u32>> {
    // The kernel takes its pixels side by side, and this fails for a tensor with gaps.
    let pixels = image.view().subview(0, [image.len()])?;
    let mut bins = stream.zeros([BINS as usize])?;
    let blocks = 8 * stream.device().info().multiprocessors();
    let geometry = Geometry::new([blocks, 1, 1], THREADS).shared(Storage::new().bytes());

    let mut launch = stream.launch(&histogram);
    let len = pixels.len() as u64;
    let params = Params { pixels: launch.reads(pixels), bins: launch.updates(&mut bins), len };
    // SAFETY: there are `len` dense pixels and all the bins, and the geometry is the kernel's own.
    unsafe { launch.run(geometry, &params)? };
    Ok(bins)
}
