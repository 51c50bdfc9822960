//! The cost of a call on the host.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    driver,
};
use selvedge::{Border, Convolution, KernelLaunch, Stream};
use std::time::Instant;

const SIDE: usize = 64;
const TAPS: [[i16; 3]; 3] = [[1, 2, 3], [4, 5, 6], [7, 8, 10]];
const CALLS: usize = 1000;
const ROUNDS: usize = 21;

pub fn measure(bench: &Bench) -> Outcome<Timing> {
    let stream = &*bench.stream;
    let input = bench.random([SIDE; 2], |bits| bits as u8)?.tensor;
    let mut output = stream.zeros::<u8>([SIDE; 2])?;
    let convolution = Convolution::new(TAPS)?.border(Border::Replicate);
    let expected = reference(&stream.download(&input)?);
    let check = |pixels| if pixels == expected { Ok(()) } else { Err("wrong output") };
    convolution.run(stream, &input, &mut output)?;
    check(stream.download(&output)?)?;
    if bench.gpu.is_none() {
        return Ok(Timing::default());
    }

    let plan = stream.device().plan(|stream| convolution.run(stream, &input, &mut output))?;
    let [launch] = plan.launches() else { return Err("it takes more than one launch".into()) };
    let mut bare = bare_launcher(stream, launch)?;
    stream.fill(0, &mut output)?;
    bare()?;
    check(stream.download(&output)?)?;

    // In turns, so that a change in the host's speed reaches both.
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        ours.push(host_us(stream, || Ok(convolution.run(stream, &input, &mut output)?))?);
        theirs.push(host_us(stream, &mut bare)?);
    }
    let [us, peer_us] = [ours, theirs].map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    Ok(Timing { us, peer_us: Some(peer_us) })
}

fn host_us(stream: &Stream, mut call: impl FnMut() -> Outcome) -> Outcome<f64> {
    let start = Instant::now();
    (0..CALLS).try_for_each(|_| call())?;
    let us = start.elapsed().as_secs_f64() * 1e6 / CALLS as f64;
    stream.synchronize()?;
    Ok(us)
}

/// Launches the same kernel, with the same parameters, straight through the driver.
fn bare_launcher(stream: &Stream, launch: &KernelLaunch) -> Outcome<impl FnMut() -> Outcome> {
    let ptx = format!("{}\0", launch.ptx().ok_or("this build has no PTX")?);
    let (name, mut module, mut function) = (format!("{}\0", launch.name()), 0, 0);
    // SAFETY: both strings end in a zero, and the harness has made the context current.
    unsafe {
        driver::load_module(&mut module, ptx.as_ptr())?;
        driver::find_function(&mut function, module, name.as_ptr())?;
    }
    let ([x, y, z], threads, shared) = (launch.grid(), launch.threads(), launch.shared_bytes());
    // SAFETY: the tensors and the operation that the parameters point to outlive every launch.
    Ok(move || unsafe {
        driver::launch(
            function,
            x,
            y,
            z,
            threads,
            1,
            1,
            shared,
            stream.as_raw(),
            &launch.params(),
            0,
        )
    })
}

fn reference(pixels: &[u8]) -> Vec<u8> {
    let near = |at: usize, tap: usize| (at + tap).clamp(1, SIDE) - 1;
    let taps = || (0..).zip(TAPS.as_flattened().iter().map(|&tap| i32::from(tap)));
    let filtered = |at: usize| {
        let pixel = |tap: usize| pixels[near(at / SIDE, tap / 3) * SIDE + near(at % SIDE, tap % 3)];
        let sum: i32 = taps().map(|(place, tap)| tap * i32::from(pixel(place))).sum();
        (sum / taps().map(|(_, tap)| tap).sum::<i32>()) as u8
    };
    (0..SIDE * SIDE).map(filtered).collect()
}
