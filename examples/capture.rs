//! Runs a filter and a scatter inside a `cudarc` stream capture, and replays them: the histogram of
//! each blurred frame.

use cudarc::driver::{
    CudaContext,
    sys::{CUgraphInstantiate_flags, CUstreamCaptureMode},
};
use selvedge::{Border, Device, Filter, Reduce, Scatter};

const SHAPE: [usize; 2] = [480, 640];
const PIXELS: usize = SHAPE[0] * SHAPE[1];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::cuda(0)?;
    let theirs = CudaContext::new(0)?.new_stream()?;
    // SAFETY: the clone keeps the stream alive, there is one thread, and the graph is launched on
    // this stream.
    let stream = unsafe { device.adopt_stream(theirs.cu_stream().cast(), theirs.clone())? };
    let (mut frame, one) = (stream.zeros::<u8>(SHAPE)?, stream.upload(&[1i32], [1])?);

    theirs.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
    // The filter, the blurred frame and the zeros are dropped here. The graph keeps their memory.
    let histogram = {
        let blur = Filter::box_blur([1, 3])?.border(Border::Replicate);
        let blurred = blur.apply::<u8, _>(&stream, &frame)?;
        let (bins, ones) = (blurred.view().reshape([PIXELS])?, one.view().broadcast_to([PIXELS])?);
        Scatter::along(0).reduce(Reduce::Add).apply(&stream, &stream.zeros([256])?, bins, ones)?
    };
    let graph = theirs.end_capture(CUgraphInstantiate_flags(0))?.ok_or("nothing was captured")?;

    for bright in [30, 90, 240] {
        // Black on the left, and bright on the right.
        let is_right = |at| at % SHAPE[1] >= SHAPE[1] / 2;
        let pixels = Vec::from_iter((0..PIXELS).map(|at| if is_right(at) { bright } else { 0 }));
        stream.upload_into(&pixels, &mut frame)?;
        graph.launch()?;
        theirs.synchronize()?;
        // A bad index in the launch would show here.
        stream.poll_fault()?;

        let counts = stream.download(&histogram)?.into_iter().enumerate();
        let found = Vec::from_iter(counts.filter(|&(_, count)| count > 0));
        let (third, side) = (usize::from(bright / 3), 480 * 319);
        assert_eq!(found, [(0, side), (third, 480), (2 * third, 480), (3 * third, side)]);
        println!("a replay on {} counted {found:?}", device.info());
    }
    Ok(())
}
