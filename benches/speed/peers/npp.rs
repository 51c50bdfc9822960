//! NPP, loaded at run time.

use crate::{
    Outcome,
    bench::Bench,
    driver,
    gpu::{BUFFER_BYTES, Gpu},
    work::{Convolve, Filter, Pad, Taps, Work, binomial},
};
use libloading::Library;
use selvedge::ElementType;

const REPLICATE: i32 = 2;
const MASK_3X3: i32 = 200;

pub struct Npp {
    filters: Library,
    copies: Library,
    _core: Library,
}

/// `NppiSize` and `NppiPoint`: x, then y.
#[repr(C)]
#[derive(Clone, Copy)]
struct Pair(i32, i32);

/// `NppStreamContext`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Context {
    stream: usize,
    device: i32,
    multiprocessors: i32,
    threads_per_multiprocessor: i32,
    threads_per_block: i32,
    shared_bytes_per_block: usize,
    compute_capability: [i32; 2],
    stream_flags: u32,
    reserved: i32,
}

/// The arguments that every filter with a border starts with.
#[derive(Clone, Copy)]
struct Images {
    from: u64,
    from_pitch: i32,
    to: u64,
    to_pitch: i32,
    size: Pair,
}

/// A closure that calls a function of `library`, with the arguments given and their types.
macro_rules! call {
    ($library:expr, $name:expr, $($argument:expr => $type:ty),*) => {{
        let name: &str = $name;
        // SAFETY: these are the types in NPP's headers.
        let function = unsafe {
            *$library.get::<unsafe extern "C" fn($($type),*) -> i32>(name.as_bytes())?
        };
        // SAFETY: `Npp::time` checks that the images fit the buffers, and the taps outlive the call.
        move || match unsafe { function($($argument),*) } {
            0 => Outcome::Ok(()),
            status => Err(format!("{name} failed with status {status}").into()),
        }
    }};
}

/// As `call`, for a filter with a replicated border.
macro_rules! filter {
    ($session:expr, $name:expr, $images:expr, $($argument:expr => $type:ty),*) => {{
        let (Images { from, from_pitch, to, to_pitch, size }, context) = ($images, $session.context);
        call!(
            $session.npp.filters, $name,
            from => u64, from_pitch => i32, size => Pair, Pair(0, 0) => Pair,
            to => u64, to_pitch => i32, size => Pair,
            $($argument => $type,)* REPLICATE => i32, context => Context
        )
    }};
}

impl Npp {
    pub fn load() -> Outcome<Self> {
        let _core = library("nppc")?;
        Ok(Self { filters: library("nppif")?, copies: library("nppidei")?, _core })
    }

    pub fn time(&self, bench: &Bench, work: &Work) -> Outcome<(String, f64)> {
        let gpu = bench.gpu.as_ref().ok_or("NPP needs a GPU")?;
        if work.bytes() > BUFFER_BYTES * if matches!(work, Work::Filter(_)) { 2 } else { 1 } {
            return Err("the image is larger than the peers' buffers".into());
        }
        let session =
            Session { npp: self, bench, gpu, context: context(bench.stream.as_raw() as usize)? };
        let (name, us) = match work {
            Work::Convolve(work) if work.taps == Taps::Sobel => session.sobel(work),
            Work::Convolve(work) if work.taps == Taps::Binomial => session.binomial(work),
            Work::Convolve(work) if work.taps == Taps::Ones => session.box_blur(work),
            Work::Convolve(work) => session.convolve(work),
            Work::Filter(work) => session.filter(work),
            Work::Pad(work) => session.pad(work),
            _ => Err("NPP is not this case's peer".into()),
        }?;
        bench.stream.synchronize()?;
        Ok((format!("NPP {name}"), us))
    }
}

struct Session<'a> {
    npp: &'a Npp,
    bench: &'a Bench,
    gpu: &'a Gpu,
    context: Context,
}

type Timed = Outcome<(&'static str, f64)>;

impl Session<'_> {
    fn images(&self, element: ElementType, [height, width]: [usize; 2], channels: usize) -> Images {
        let from = match element {
            ElementType::F32 => self.gpu.random_floats.device_pointer(),
            _ => self.gpu.random_bytes.device_pointer(),
        };
        let pitch = (width * channels * element.size()) as i32;
        let (to, size) = (self.gpu.output.device_pointer(), Pair(width as i32, height as i32));
        Images { from, from_pitch: pitch, to, to_pitch: pitch, size }
    }

    fn region(&self, work: &Convolve) -> Images {
        let [height, width] = work.size;
        let whole = self.images(ElementType::U8, [height, work.offset + width], work.channels);
        let (skip, size) =
            ((work.offset * work.channels) as u64, Pair(width as i32, height as i32));
        Images { from: whole.from + skip, to: whole.to + skip, size, ..whole }
    }

    fn convolve(&self, work: &Convolve) -> Timed {
        // NPP flips its kernel.
        let taps: Vec<i32> = work.coefficients().into_iter().rev().map(i32::from).collect();
        let divisor = taps.iter().sum::<i32>().abs().max(1);
        let taps = self.bench.stream.upload(&taps, [taps.len()])?;
        let (taps, [rows, columns]) = (taps.device_pointer(), work.kernel.map(|len| len as i32));
        let name = format!("nppiFilterBorder_8u_C{}R_Ctx", work.channels);
        let first = self.region(work);
        let mut calls = Vec::new();
        for offset in (0..work.len() as u64).step_by(work.len() / work.batch) {
            calls.push(filter!(
                self, &name, Images { from: first.from + offset, to: first.to + offset, ..first },
                taps => u64, Pair(columns, rows) => Pair, Pair(columns / 2, rows / 2) => Pair,
                divisor => i32
            ));
        }
        let us = self.gpu.time(&mut || calls.iter().try_for_each(|call| call()))?;
        Ok((if work.batch > 1 { "FilterBorder, a call an image" } else { "FilterBorder" }, us))
    }

    fn sobel(&self, work: &Convolve) -> Timed {
        let images = self.region(work);
        let (images, mask) = (Images { to_pitch: 2 * images.to_pitch, ..images }, MASK_3X3);
        let name = "nppiFilterSobelHorizBorder_8u16s_C1R_Ctx";
        Ok((
            "FilterSobelHorizBorder",
            self.gpu.time(&mut filter!(self, name, images, mask => i32))?,
        ))
    }

    /// The faster of NPP's two ways. The second rounds between its passes.
    fn binomial(&self, work: &Convolve) -> Timed {
        let images = self.region(work);
        let whole = self.gaussian("8u", images, work.kernel[0])?;

        let taps: Vec<i32> = binomial(work.kernel[0]).into_iter().map(i32::from).collect();
        let (len, divisor) = (taps.len() as i32, taps.iter().sum::<i32>());
        let taps = self.bench.stream.upload(&taps, [taps.len()])?;
        let (taps, between) = (taps.device_pointer(), images.to + BUFFER_BYTES as u64 / 2);
        let pass = |name, images| -> Outcome<_> {
            Ok(filter!(self, name, images, taps => u64, len => i32, len / 2 => i32, divisor => i32))
        };
        let rows = pass("nppiFilterRowBorder_8u_C1R_Ctx", Images { to: between, ..images })?;
        let columns =
            pass("nppiFilterColumnBorder_8u_C1R_Ctx", Images { from: between, ..images })?;
        let us = self.gpu.time(&mut || rows().and_then(|()| columns()))?;
        Ok(if us < whole.1 { ("FilterRowBorder + FilterColumnBorder", us) } else { whole })
    }

    fn box_blur(&self, work: &Convolve) -> Timed {
        let [rows, columns] = work.kernel.map(|len| len as i32);
        let mut call = filter!(
            self, "nppiFilterBoxBorder_8u_C1R_Ctx", self.region(work),
            Pair(columns, rows) => Pair, Pair(columns / 2, rows / 2) => Pair
        );
        Ok(("FilterBoxBorder", self.gpu.time(&mut call)?))
    }

    /// `element` is NPP's name for the type.
    fn gaussian(&self, element: &str, images: Images, side: usize) -> Timed {
        if let Some(mask) = mask(side) {
            let name = format!("nppiFilterGaussBorder_{element}_C1R_Ctx");
            let mut call = filter!(self, &name, images, mask => i32);
            return Ok(("FilterGaussBorder", self.gpu.time(&mut call)?));
        }
        let name = format!("nppiFilterGaussAdvancedBorder_{element}_C1R_Ctx");
        let (taps, len) = (self.gpu.random_floats.device_pointer(), side as i32);
        let mut call = filter!(self, &name, images, len => i32, taps => u64);
        Ok(("FilterGaussAdvancedBorder", self.gpu.time(&mut call)?))
    }

    fn filter(&self, work: &Filter) -> Timed {
        let images = self.images(work.element, [work.side; 2], 1);
        match (work.element, work.is_gaussian) {
            (ElementType::U8, true) => self.gaussian("8u", images, work.kernel),
            (ElementType::F32, true) => self.gaussian("32f", images, work.kernel),
            (ElementType::F32, false) => {
                let (taps, side) = (images.from, work.kernel as i32);
                let mut call = filter!(
                    self, "nppiFilterBorder_32f_C1R_Ctx", images,
                    taps => u64, Pair(side, side) => Pair, Pair(side / 2, side / 2) => Pair
                );
                Ok(("FilterBorder", self.gpu.time(&mut call)?))
            }
            (other, _) => {
                Err(format!("no call of NPP is set up for this filter of {other}").into())
            }
        }
    }

    fn pad(&self, work: &Pad) -> Timed {
        let Images { from, from_pitch, to, size, .. } =
            self.images(ElementType::U8, [work.side; 2], 1);
        let [side, pitch, width] = [work.padded_side(), work.pitch(), work.width].map(|n| n as i32);
        let context = self.context;
        let mut call = call!(
            self.npp.copies, "nppiCopyReplicateBorder_8u_C1R_Ctx",
            from => u64, from_pitch => i32, size => Pair, to => u64, pitch => i32,
            Pair(side, side) => Pair, width => i32, width => i32, context => Context
        );
        Ok(("CopyReplicateBorder", self.gpu.time(&mut call)?))
    }
}

/// The `NppiMaskSize` of a square, if it has one.
fn mask(side: usize) -> Option<i32> {
    match side {
        3 => Some(MASK_3X3),
        5 => Some(201),
        7 | 9 | 11 | 13 | 15 => Some(50 * (side as i32 + 1)),
        _ => None,
    }
}

fn context(stream: usize) -> Outcome<Context> {
    let attribute = |number| {
        let mut value = 0;
        // SAFETY: it writes one integer.
        unsafe { driver::attribute(&mut value, number, 0) }.map(|()| value)
    };
    Ok(Context {
        stream,
        multiprocessors: attribute(16)?,
        threads_per_multiprocessor: attribute(39)?,
        threads_per_block: attribute(1)?,
        shared_bytes_per_block: attribute(8)? as usize,
        compute_capability: [attribute(75)?, attribute(76)?],
        // It does not synchronise with the default stream.
        stream_flags: 1,
        ..Context::default()
    })
}

fn library(name: &str) -> Outcome<Library> {
    let folders = ["", "/usr/local/cuda/lib64/", "/opt/cuda/lib64/"];
    let files =
        folders.map(|folder| [".13", ".12", ""].map(|v| format!("{folder}lib{name}.so{v}")));
    // SAFETY: NVIDIA's libraries do nothing harmful when they are loaded.
    let found = files.iter().flatten().find_map(|file| unsafe { Library::new(file) }.ok());
    Ok(found.ok_or_else(|| format!("lib{name}.so was not found; add it to LD_LIBRARY_PATH"))?)
}
