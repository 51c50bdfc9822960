//! Filters a `cudarc` buffer on a `cudarc` stream, with no copy, and hands the result back.

use cudarc::driver::{CudaContext, DevicePtr, DevicePtrMut, result};
use selvedge::{Border, Convolution, Device, ForeignTensor};

const SHAPE: [usize; 2] = [480, 640];
const STRIDES: [isize; 2] = [640, 1];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let theirs = CudaContext::new(0)?.new_stream()?;
    let ramp: Vec<u8> = (0..SHAPE[0] * SHAPE[1]).map(|at| (at / SHAPE[1] / 2) as u8).collect();
    let pixels = theirs.clone_htod(&ramp)?;
    let mut edges = theirs.alloc_zeros::<i16>(ramp.len())?;

    // Both libraries use the GPU's primary context, so they can share pointers and streams.
    let device = Device::cuda(0)?;
    // SAFETY: the clone keeps the stream alive.
    let stream = unsafe { device.adopt_stream(theirs.cu_stream().cast(), theirs.clone())? };
    let sobel = Convolution::new([[-1, -2, -1], [0, 0, 0], [1, 2, 1]])?.border(Border::Replicate);
    {
        // The guards tell cudarc, as they drop, that its stream has used the buffers.
        let (from, _reading) = pixels.device_ptr(&theirs);
        let (to, _writing) = edges.device_ptr_mut(&theirs);
        // SAFETY: the buffers are this large, and all work on them, frees included, is on one stream.
        let (input, mut output) = unsafe {
            (
                ForeignTensor::<u8>::new(&device, from, SHAPE, STRIDES)?,
                ForeignTensor::<i16>::new(&device, to, SHAPE, STRIDES)?,
            )
        };
        sobel.run(&stream, &input, output.span()?)?;
    }
    let edges = theirs.clone_dtoh(&edges)?;
    theirs.synchronize()?;
    // The ramp rises by 1 every two rows, and the taps of a row sum to 4.
    assert!(edges[SHAPE[1]..edges.len() - SHAPE[1]].iter().all(|&edge| edge == 4));
    println!("filtered a cudarc buffer of {SHAPE:?} on a cudarc stream of {}", device.info());

    // The other way round: cudarc writes into one of our tensors.
    let mut tensor = stream.zeros::<u8>(SHAPE)?;
    // SAFETY: the tensor is this large, and the work goes on the stream that it is lent to.
    stream.lend_mut(&mut tensor, |to| unsafe {
        result::memset_d8_async(to, 7, ramp.len(), theirs.cu_stream())
    })??;
    assert!(device.stream()?.download(&tensor)?.iter().all(|&pixel| pixel == 7));
    println!("cudarc filled a selvedge tensor");
    Ok(())
}
