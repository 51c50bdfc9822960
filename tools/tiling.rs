//! Measures a `Tiler` on a large host image, beside the copies that it cannot do without.

use selvedge::{Device, Filter, HostSpan, HostView, Result, Staging, Tiler};
use std::{thread, time::Instant};

const SHAPE: [usize; 2] = [1 << 17, 1 << 16];
const BYTES: usize = SHAPE[0] * SHAPE[1];
/// As many as a `Tiler` takes, and about as much as one of its tiles.
const THREADS: usize = 8;
const PIECE: usize = 16 << 20;

fn main() -> Result<()> {
    let device = Device::cuda(0)?;
    // Neither is zeros, whose pages would first be made while the clock runs.
    let (image, mut result) = (vec![90u8; BYTES], vec![1u8; BYTES]);
    println!("{}x{} u8 on {}, the best of three", SHAPE[0], SHAPE[1], device.info());
    report("the bus alone: pinned, both ways at once", || bus_alone(&device))?;
    report("the copies alone: up and down again", || copies_alone(&device, &image, &mut result))?;
    for (size, limit) in [(15, 1 << 30), (15, 64 << 20), (255, 1 << 30)] {
        let (blur, tiler) =
            (Filter::gaussian([size; 2], [0.0; 2])?, Tiler::new(&device).memory_limit(limit));
        result.fill(1);
        report(&format!("{size}x{size} Gaussian within {} MiB", limit >> 20), || {
            tiler.run(&blur, HostView::new(&image, SHAPE)?, HostSpan::new(&mut result, SHAPE)?)
        })?;
        assert!(result == image, "a flat image must stay flat");
    }
    Ok(())
}

fn report(what: &str, mut work: impl FnMut() -> Result<()>) -> Result<()> {
    let mut best = f64::INFINITY;
    for _ in 0..3 {
        let start = Instant::now();
        work()?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    println!("{what:44}{:5.1} GB/s each way", BYTES as f64 / best / 1e9);
    Ok(())
}

fn bus_alone(device: &Device) -> Result<()> {
    let (uploads, downloads) = (device.stream()?, device.stream()?);
    let (mut up, down) = (uploads.zeros::<u8>([PIECE])?, downloads.zeros::<u8>([PIECE])?);
    let (mut source, mut target) = (device.pinned(PIECE)?, device.pinned(PIECE)?);
    for _ in 0..BYTES / PIECE {
        let upload = uploads.upload_async(source, &mut up)?;
        target = downloads.download_async(&down, target)?.wait()?;
        source = upload.wait()?;
    }
    Ok(())
}

fn copies_alone(device: &Device, image: &[u8], result: &mut [u8]) -> Result<()> {
    let lane = |(image, result): (&[u8], &mut [u8])| {
        let (stream, mut staging) = (device.stream()?, Staging::new(device));
        let mut tensor = stream.zeros::<u8>([PIECE])?;
        for (from, to) in image.chunks(PIECE).zip(result.chunks_mut(PIECE)) {
            staging.upload(&stream, HostView::new(from, [PIECE])?, &mut tensor)?;
            staging.download(&stream, &tensor, HostSpan::new(to, [PIECE])?)?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let shares = image.chunks(BYTES / THREADS).zip(result.chunks_mut(BYTES / THREADS));
        let lanes = Vec::from_iter(shares.map(|share| scope.spawn(move || lane(share))));
        lanes.into_iter().try_for_each(|lane| lane.join().expect("a lane does not panic"))
    })
}
