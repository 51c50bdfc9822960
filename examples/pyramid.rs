//! A Gaussian pyramid, with the bits of OpenCV's `buildPyramid`.
//!
//! Each level is a blur of the one before, computed only at every other row and column. All levels are
//! captured in one graph, so a video pays for one call a frame.

use selvedge::{Convolution, Device, ImageLayout, Result, Stream, Tensor};

/// Odd sizes halve upward.
const SHAPE: [usize; 3] = if cfg!(any(feature = "cuda", feature = "cuda-dynamic")) {
    [1080, 1920, 3]
} else {
    [45, 75, 3]
};
const LEVELS: usize = 4;

/// The levels below `image`, from the largest.
fn pyramid(stream: &Stream, image: &Tensor<u8>) -> Result<Vec<Tensor<u8>>> {
    let halve = Convolution::pyr_down().layout(ImageLayout::Interleaved);
    let mut levels = Vec::new();
    for _ in 0..LEVELS {
        levels.push(halve.apply(stream, levels.last().unwrap_or(image))?);
    }
    Ok(levels)
}

/// Black and white squares of `side` pixels.
fn chessboard(side: usize) -> Vec<u8> {
    let [height, width, channels] = SHAPE;
    let pixels = (0..height * width).map(|at| (at / width / side + at % width / side) % 2);
    pixels.flat_map(|is_white| vec![255 * is_white as u8; channels]).collect()
}

fn main() -> Result<()> {
    let device = if cfg!(any(feature = "cuda", feature = "cuda-dynamic")) {
        Device::cuda(0)?
    } else {
        Device::emulated()
    };
    let stream = device.stream()?;
    let mut frame = stream.zeros(SHAPE)?;
    let (graph, mut levels) = device.capture(|stream| pyramid(stream, &frame))?;

    // A pattern fades to grey once its squares are smaller than a level's pixels.
    for side in [2, 8] {
        stream.upload_into(&chessboard(side), &mut frame)?;
        graph.replay(&stream, Vec::from_iter(&mut levels))?;
        println!("squares of {side} pixels, on {}", device.info());
        for level in &levels {
            let middle = stream.download(level.select(0, level.shape()[0] / 2)?)?;
            let start = Vec::from_iter(middle.iter().step_by(SHAPE[2]).take(8));
            println!("  {:?}: the middle row starts {start:?}", level.shape());
        }
    }
    Ok(())
}
