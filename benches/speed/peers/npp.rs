//! NPP, loaded at run time. Each call is timed, and then its pixels are compared with ours.

use crate::{
    Outcome,
    bench::Bench,
    driver,
    gpu::{BUFFER_BYTES, Gpu},
    taps::{Taps, Values, integers},
    work::{Filter, Pad, Work},
};
use libloading::Library;
use selvedge::{
    Border, Convolution, Element, ElementType, FilterOutput, ImageLayout::Interleaved, Tensor,
};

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
pub(super) struct Pair(pub i32, pub i32);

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
pub(super) struct Images {
    pub from: u64,
    pub from_pitch: i32,
    pub to: u64,
    pub to_pitch: i32,
    pub size: Pair,
    pub channels: usize,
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
        let (Images { from, from_pitch, to, to_pitch, size, .. }, context) = ($images, $session.context);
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
            Work::Filter(work) if work.taps == Taps::Conv || work.taps == Taps::ConvWide => {
                session.convolve(work)
            }
            Work::Filter(Filter { images, kernel, .. })
                if images.count() * images.channels > 1 || kernel[0] != kernel[1] =>
            {
                Err("no call of NPP is set up for this filter".into())
            }
            Work::Filter(work) if work.taps == Taps::ConvSobel => session.sobel(work),
            Work::Filter(work) if work.taps == Taps::ConvBinomial => session.binomial(work),
            Work::Filter(work) if work.taps == Taps::ConvBox => session.box_blur(work),
            Work::Filter(work) => session.filter(work),
            Work::Pad(work)
                if work.is_pitched && work.images.len() == work.images.size[0].pow(2) =>
            {
                session.pad(work)
            }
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
        Images { from, from_pitch: pitch, to, to_pitch: pitch, size, channels }
    }

    fn region(&self, work: &Filter) -> Images {
        let work = work.images;
        let [height, width] = work.size;
        let whole = self.images(ElementType::U8, [height, work.offset + width], work.channels);
        let (skip, size) =
            ((work.offset * work.channels) as u64, Pair(width as i32, height as i32));
        Images { from: whole.from + skip, to: whole.to + skip, size, ..whole }
    }

    /// For a call that takes integer taps and a divisor.
    fn check_convolution(
        &self,
        call: &str,
        images: Images,
        taps: &[i16],
        size: [usize; 2],
    ) -> Outcome {
        let ours = Convolution::from_slice(taps, size)?.flipped(true);
        let ours = ours.border(Border::Replicate).layout(Interleaved);
        // With some divisors, NPP's quotient of an exact multiple is 1 too low.
        self.bench
            .agrees_with_npp(call, images, 1.0, |input| ours.apply::<u8>(&self.bench.stream, input))
    }

    fn check_filter<T: Element, U: FilterOutput<T> + Into<f64>>(
        &self,
        call: &str,
        images: Images,
        tolerance: f64,
        ours: selvedge::Filter,
    ) -> Outcome {
        let ours = ours.border(Border::Replicate).layout(Interleaved);
        self.bench.agrees_with_npp(call, images, tolerance, |input| {
            ours.apply::<U, T>(&self.bench.stream, input)
        })
    }

    fn upload_taps(&self, taps: &[i16]) -> Outcome<Tensor<i32>> {
        Ok(self
            .bench
            .stream
            .upload(&Vec::from_iter(taps.iter().map(|&tap| tap.into())), [taps.len()])?)
    }

    fn convolve(&self, work: &Filter) -> Timed {
        // NPP flips its kernel.
        let reversed: Vec<i16> =
            integers(&work.taps.values(work.kernel).matrix())?.into_iter().rev().collect();
        let (taps, divisor) = (self.upload_taps(&reversed)?, divisor(&reversed));
        let (taps, [rows, columns]) = (taps.device_pointer(), work.kernel.map(|len| len as i32));
        let name = format!("nppiFilterBorder_8u_C{}R_Ctx", work.images.channels);
        let first = self.region(work);
        let mut calls = Vec::new();
        for offset in (0..work.images.len() as u64).step_by(work.images.len() / work.images.count())
        {
            calls.push(filter!(
                self, &name, Images { from: first.from + offset, to: first.to + offset, ..first },
                taps => u64, Pair(columns, rows) => Pair, Pair(columns / 2, rows / 2) => Pair,
                divisor => i32
            ));
        }
        let us = self.gpu.time(&mut || calls.iter().try_for_each(|call| call()))?;
        self.check_convolution(&name, first, &reversed, work.kernel)?;
        Ok((
            if work.images.count() > 1 { "FilterBorder, a call an image" } else { "FilterBorder" },
            us,
        ))
    }

    fn sobel(&self, work: &Filter) -> Timed {
        let images = self.region(work);
        let (images, mask) = (Images { to_pitch: 2 * images.to_pitch, ..images }, MASK_3X3);
        let name = "nppiFilterSobelHorizBorder_8u16s_C1R_Ctx";
        let us = self.gpu.time(&mut filter!(self, name, images, mask => i32))?;
        self.check_filter::<u8, i16>(name, images, 0.0, selvedge::Filter::sobel([1, 0], 3)?)?;
        let other = "nppiFilterSobelVertBorder_8u16s_C1R_Ctx";
        filter!(self, other, images, mask => i32)()?;
        self.check_filter::<u8, i16>(other, images, 0.0, selvedge::Filter::sobel([0, 1], 3)?)?;
        Ok(("FilterSobelHorizBorder", us))
    }

    /// The faster of NPP's two ways. The second rounds between its passes.
    fn binomial(&self, work: &Filter) -> Timed {
        let images = self.region(work);
        let len = work.kernel[0];
        let whole = self.gaussian::<u8>("8u", images, len, 1.0)?;

        let pass = |name, images, taps: &Tensor<i32>, divisor: i32| -> Outcome<_> {
            let (taps, len) = (taps.device_pointer(), len as i32);
            Ok(filter!(self, name, images, taps => u64, len => i32, len / 2 => i32, divisor => i32))
        };
        let names = ["nppiFilterRowBorder_8u_C1R_Ctx", "nppiFilterColumnBorder_8u_C1R_Ctx"];
        // Binomial taps are symmetric, and would not show which way round NPP takes them.
        let ramp: Vec<i16> = (1..=len as i16).collect();
        let taps = self.upload_taps(&ramp)?;
        for (name, size) in names.into_iter().zip([[1, len], [len, 1]]) {
            pass(name, images, &taps, divisor(&ramp))?()?;
            self.check_convolution(name, images, &ramp, size)?;
        }

        let Values::Factors([row, _]) = work.taps.values(work.kernel) else { return Ok(whole) };
        let row = integers(&row)?;
        let (taps, divisor) = (self.upload_taps(&row)?, divisor(&row));
        let between = images.to + BUFFER_BYTES as u64 / 2;
        let rows = pass(names[0], Images { to: between, ..images }, &taps, divisor)?;
        let columns = pass(names[1], Images { from: between, ..images }, &taps, divisor)?;
        let us = self.gpu.time(&mut || rows().and_then(|()| columns()))?;
        Ok(if us < whole.1 { ("FilterRowBorder + FilterColumnBorder", us) } else { whole })
    }

    fn box_blur(&self, work: &Filter) -> Timed {
        let [rows, columns] = work.kernel.map(|len| len as i32);
        let mut call = filter!(
            self, "nppiFilterBoxBorder_8u_C1R_Ctx", self.region(work),
            Pair(columns, rows) => Pair, Pair(columns / 2, rows / 2) => Pair
        );
        let us = self.gpu.time(&mut call)?;
        // NPP truncates.
        let ours = selvedge::Filter::box_blur(work.kernel)?;
        self.check_filter::<u8, u8>("FilterBoxBorder", self.region(work), 1.0, ours)?;
        Ok(("FilterBoxBorder", us))
    }

    /// `element` is NPP's name for the type.
    fn gaussian<T: FilterOutput<T> + Into<f64>>(
        &self,
        element: &str,
        images: Images,
        side: usize,
        tolerance: f64,
    ) -> Timed {
        if let Some(mask) = mask(side) {
            let name = format!("nppiFilterGaussBorder_{element}_C1R_Ctx");
            let mut call = filter!(self, &name, images, mask => i32);
            let us = self.gpu.time(&mut call)?;
            // NPP's header has the two numbers the other way round. Its `u8` results are truncated.
            let sigma = 0.6 + 0.4 * (side / 2) as f64;
            let ours = selvedge::Filter::gaussian([side; 2], [sigma; 2])?;
            self.check_filter::<T, T>(&name, images, tolerance, ours)?;
            return Ok(("FilterGaussBorder", us));
        }
        let name = format!("nppiFilterGaussAdvancedBorder_{element}_C1R_Ctx");
        let (taps, len) = (self.gpu.random_floats.device_pointer(), side as i32);
        let mut call = filter!(self, &name, images, len => i32, taps => u64);
        Ok(("FilterGaussAdvancedBorder", self.gpu.time(&mut call)?))
    }

    fn filter(&self, work: &Filter) -> Timed {
        let images = self.images(work.images.element, work.images.size, 1);
        match (work.images.element, work.taps) {
            (ElementType::U8, Taps::Gaussian) => {
                self.gaussian::<u8>("8u", images, work.kernel[0], 1.0)
            }
            (ElementType::F32, Taps::Gaussian) => {
                self.gaussian::<f32>("32f", images, work.kernel[0], 1e-5)
            }
            (ElementType::F32, Taps::Matrix) => {
                let (taps, side) = (images.from, work.kernel[0] as i32);
                let mut call = filter!(
                    self, "nppiFilterBorder_32f_C1R_Ctx", images,
                    taps => u64, Pair(side, side) => Pair, Pair(side / 2, side / 2) => Pair
                );
                let us = self.gpu.time(&mut call)?;
                let count = work.kernel[0].pow(2);
                let taps = self
                    .bench
                    .stream
                    .download(self.gpu.random_floats.view().narrow(0, ..count)?)?;
                let ours = selvedge::Filter::from_slice(&taps, work.kernel)?.flipped(true);
                // Each term is below 1, and the two add them in different orders.
                self.check_filter::<f32, f32>("FilterBorder", images, 1e-6 * count as f64, ours)?;
                Ok(("FilterBorder", us))
            }
            (other, _) => {
                Err(format!("no call of NPP is set up for this filter of {other}").into())
            }
        }
    }

    fn pad(&self, work: &Pad) -> Timed {
        let images @ Images { from, from_pitch, to, size, .. } =
            self.images(ElementType::U8, work.images.size, 1);
        let [side, pitch, width] =
            [work.padded().size[0], work.pitch(), work.widths[0]].map(|n| n as i32);
        let context = self.context;
        let mut call = call!(
            self.npp.copies, "nppiCopyReplicateBorder_8u_C1R_Ctx",
            from => u64, from_pitch => i32, size => Pair, to => u64, pitch => i32,
            Pair(side, side) => Pair, width => i32, width => i32, context => Context
        );
        let us = self.gpu.time(&mut call)?;
        let ours = selvedge::Pad::new([work.widths[0]; 2], [work.widths[0]; 2], Border::Replicate)
            .layout(Interleaved);
        let images = Images { to_pitch: pitch, ..images };
        self.bench.agrees_with_npp::<u8, u8>("CopyReplicateBorder", images, 0.0, |input| {
            ours.apply(&self.bench.stream, input)
        })?;
        Ok(("CopyReplicateBorder", us))
    }
}

/// Our automatic scale.
fn divisor(taps: &[i16]) -> i32 {
    taps.iter().map(|&tap| i32::from(tap)).sum::<i32>().abs().max(1)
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
