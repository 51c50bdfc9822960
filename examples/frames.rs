//! Streams frames through upload, filter and download on three overlapping streams, and reports
//! the rate beside that of the copies alone. With no CUDA back end it runs small, on the emulator.

use selvedge::{Border, Convolution, Device, PinnedBuffer, Result, Stream, Tensor, Transfer};
use std::{collections::VecDeque, time::Instant};

const ON_GPU: bool = cfg!(any(feature = "cuda", feature = "cuda-dynamic"));
const SHAPE: [usize; 2] = if ON_GPU { [2160, 3840] } else { [27, 48] };
const PIXELS: usize = SHAPE[0] * SHAPE[1];
const FRAMES: usize = if ON_GPU { 500 } else { 8 };
/// One frame for each stage, and one for the host to fill.
const IN_FLIGHT: usize = 4;

/// A frame's memory on the device.
struct Slot {
    input: Tensor<u8>,
    output: Tensor<u8>,
}

/// The streams that upload, filter and download. They may all be one.
type Stages<'a> = [&'a Stream; 3];

fn main() -> Result<()> {
    let device = if ON_GPU { Device::cuda(0)? } else { Device::emulated() };
    let [first, second, third] = [device.stream()?, device.stream()?, device.stream()?];
    let binomial = [1, 4, 6, 4, 1];
    let blur = Convolution::separable(binomial, binomial)?.border(Border::Replicate);
    // The first call compiles the kernel.
    blur.apply::<u8>(&first, &first.zeros(SHAPE)?)?;

    println!("{FRAMES} frames of {}x{} on {}", SHAPE[1], SHAPE[0], device.info());
    for (what, stages, filter) in [
        ("copies alone, both ways at once", [&first, &second, &third], None),
        ("upload, filter, download on one stream", [&first; 3], Some(&blur)),
        ("the same on three streams", [&first, &second, &third], Some(&blur)),
    ] {
        let rate = frames_a_second(stages, filter)?;
        println!("{what:40}{rate:7.0} frames/s, {:5.1} GB/s each way", rate * PIXELS as f64 / 1e9);
    }
    Ok(())
}

fn frames_a_second(
    [uploads, filters, downloads]: Stages<'_>,
    filter: Option<&Convolution>,
) -> Result<f64> {
    let (mut slots, mut spare) = (Vec::new(), Vec::new());
    for _ in 0..IN_FLIGHT {
        slots.push(Slot { input: uploads.zeros(SHAPE)?, output: uploads.zeros(SHAPE)? });
        spare.push([uploads.device().pinned(PIXELS)?, uploads.device().pinned(PIXELS)?]);
    }
    uploads.synchronize()?;

    let mut flying = VecDeque::<(usize, [Transfer<u8>; 2])>::new();
    let land = |(frame, [upload, download]): (usize, [Transfer<u8>; 2])| -> Result<_> {
        let buffers = [upload.wait()?, download.wait()?];
        assert!(filter.is_none() || buffers[1][0] == frame as u8, "frame {frame} came back wrong");
        Ok(buffers)
    };
    let start = Instant::now();
    for frame in 0..FRAMES {
        let [mut source, result] = match spare.pop() {
            Some(buffers) => buffers,
            None => land(flying.pop_front().expect("every buffer is spare or flying"))?,
        };
        draw(frame, &mut source);
        // No events: each stream waits by itself for the others' work on these two tensors.
        let Slot { input, output } = &mut slots[frame % IN_FLIGHT];
        let upload = uploads.upload_async(source, &mut *input)?;
        if let Some(filter) = filter {
            filter.run(filters, &*input, &mut *output)?;
        }
        flying.push_back((frame, [upload, downloads.download_async(&*output, result)?]));
    }
    // Kept until the clock stops, since freeing pinned memory is slow.
    let _landed = flying.into_iter().map(land).collect::<Result<Vec<_>>>()?;
    Ok(FRAMES as f64 / start.elapsed().as_secs_f64())
}

/// Stands in for a camera: it stamps the frame's number on a corner, which the blur leaves as it is.
fn draw(frame: usize, pixels: &mut PinnedBuffer<u8>) {
    for row in pixels.chunks_mut(SHAPE[1]).take(3) {
        row[..3].fill(frame as u8);
    }
}
