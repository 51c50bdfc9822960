//! The calls of NPP that can do a case's work, each with our operation that gives the same pixels.

use super::library::{Context, Npp, Pair};
use crate::{
    filter,
    images::Images,
    taps::{Taps, sigma},
};
use selvedge::{Border, ElementType, Filter, Pad, Stream, Tensor};

const REPLICATE: i32 = 2;
const MASK_3X3: i32 = 200;

/// One image, and where its result goes. Pitches are in bytes.
#[derive(Clone, Copy)]
pub struct Operands {
    pub from: u64,
    pub from_pitch: i32,
    pub to: u64,
    pub to_pitch: i32,
    pub size: Pair,
}

pub struct Call {
    pub name: &'static str,
    /// Gives NPP's status.
    pub run: Box<dyn Fn(Operands) -> i32>,
    pub ours: Ours,
    /// How often it rounds or truncates to the output's type.
    pub roundings: u32,
    /// Products for each element, at most.
    pub terms: usize,
    /// Along both axes.
    pub stride: usize,
}

pub enum Ours {
    Filter(Filter),
    Pad(Pad),
}

/// Finds the calls for some images. Each method gives `None` where NPP has no such function.
pub struct Finder<'a> {
    pub npp: &'a Npp,
    pub stream: &'a Stream,
    pub context: Context,
    pub images: Images,
    pub output: ElementType,
}

/// A closure that runs a filter with a replicated border. The arguments given are its own, with
/// their types.
macro_rules! filter {
    ($finder:expr, $name:expr, $($argument:expr => $type:ty),*) => {{
        type Function = unsafe extern "C" fn(
            u64, i32, Pair, Pair, u64, i32, Pair, $($type,)* Context
        ) -> i32;
        let (symbol, context) = ($finder.symbol($name), $finder.context);
        // SAFETY: these are the types in NPP's headers.
        let function = *unsafe { $finder.npp.filters.get::<Function>(symbol.as_bytes()) }.ok()?;
        // SAFETY: operands lie in the peers' buffers, the closure owns the rest, and NPP stays loaded.
        move |Operands { from, from_pitch, to, to_pitch, size }| unsafe {
            function(from, from_pitch, size, Pair(0, 0), to, to_pitch, size, $($argument,)* context)
        }
    }};
}

impl Finder<'_> {
    pub fn filters(&self, work: &filter::Filter) -> Vec<Call> {
        let (taps, size @ [height, width]) = (work.taps, work.kernel);
        let is_matrix = taps.is_matrix();
        if work.stride != [1; 2] {
            let is_square = height == width && work.stride[0] == work.stride[1] && !is_matrix;
            return Vec::from_iter(
                is_square.then(|| self.pyramid(height, work.stride[0])).flatten(),
            );
        }
        let mut calls = Vec::new();
        if is_matrix || height.max(width) <= 15 || self.output == ElementType::F16 && height < 256 {
            calls.push(self.matrix(size, taps.are_integers()));
        }
        if !is_matrix || height == 1 || width == 1 {
            calls.push(self.factors(size, taps.are_integers()));
        }
        match taps {
            Taps::Gaussian | Taps::OpencvGaussian | Taps::ConvBinomial if height == width => {
                calls.extend([self.fixed_gaussian(height), self.gaussian(height)]);
            }
            Taps::Box | Taps::ConvBox => calls.extend([self.box_blur(size), self.large_box(size)]),
            Taps::Sobel | Taps::ConvSobel if size == [3, 3] && self.output == ElementType::I16 => {
                calls.push(self.sobel("FilterSobelHorizBorder", [1, 0]));
                calls.push(self.sobel("FilterSobelVertBorder", [0, 1]));
            }
            _ => {}
        }
        calls.into_iter().flatten().collect()
    }

    pub fn pad(&self, [top, left]: [usize; 2]) -> Option<Call> {
        type Function =
            unsafe extern "C" fn(u64, i32, Pair, u64, i32, Pair, i32, i32, Context) -> i32;
        let (name, context) = ("CopyReplicateBorder", self.context);
        let symbol = self.symbol(name).replace("16f", "16u");
        // SAFETY: these are the types in NPP's headers.
        let function = *unsafe { self.npp.copies.get::<Function>(symbol.as_bytes()) }.ok()?;
        let ours = Ours::Pad(Pad::new([top; 2], [left; 2], Border::Replicate));
        let Pair(left, top) = Pair::of([top, left]);
        let run = move |Operands { from, from_pitch, to, to_pitch, size }| {
            let padded = Pair(size.0 + 2 * left, size.1 + 2 * top);
            // SAFETY: operands lie in the peers' buffers, and NPP stays loaded.
            unsafe { function(from, from_pitch, size, to, to_pitch, padded, top, left, context) }
        };
        Some(Call { name, run: Box::new(run), ours, roundings: 0, terms: 1, stride: 1 })
    }

    fn symbol(&self, name: &str) -> String {
        let suffix = |element| match element {
            ElementType::U8 => "8u",
            ElementType::U16 => "16u",
            ElementType::I16 => "16s",
            ElementType::F16 => "16f",
            ElementType::F32 => "32f",
            // No function has this in its name.
            _ => "other",
        };
        let mut types = vec![suffix(self.images.element), suffix(self.output)];
        types.dedup();
        format!("nppi{name}_{}_C{}R_Ctx", types.concat(), self.images.channels)
    }

    /// Taps that rise, to show which way round NPP takes them, and that never saturate a pass. They
    /// are given as floats that sum to 1, on the device in either form, and with the integers' sum.
    fn ramp(&self, len: usize, as_integers: bool) -> Option<(Vec<f32>, Tensor<u32>, i32)> {
        let integers = (0..len).map(|at| 1 + (at * 9 / len) as u32);
        let sum: u32 = integers.clone().sum();
        let floats: Vec<_> = integers.clone().map(|tap| tap as f32 / sum as f32).collect();
        let words =
            if as_integers { integers.collect() } else { bytemuck::pod_collect_to_vec(&floats) };
        Some((floats, self.stream.upload(&words, [len]).ok()?, sum as i32))
    }

    fn matrix(&self, size: [usize; 2], as_integers: bool) -> Option<Call> {
        let terms = size[0] * size[1];
        let (floats, taps, divisor) = self.ramp(terms, as_integers)?;
        let ours = Filter::from_slice(&floats, size).ok()?.flipped(true);
        let (anchor, size) = (Pair::of(size.map(|len| len / 2)), Pair::of(size));
        if as_integers {
            let run = filter!(
                self, "FilterBorder",
                taps.device_pointer() => u64, size => Pair, anchor => Pair, divisor => i32,
                REPLICATE => i32
            );
            return Some(Call::new("FilterBorder", run, ours, terms));
        }
        let is_native = self.images.element == ElementType::F32;
        let name = if is_native { "FilterBorder" } else { "FilterBorder32f" };
        let run = filter!(
            self, name, taps.device_pointer() => u64, size => Pair, anchor => Pair, REPLICATE => i32
        );
        Some(Call::new(name, run, ours, terms))
    }

    /// One pass, and its taps. `axis` is `Row` or `Column`.
    fn pass(&self, axis: &str, len: usize, as_integers: bool) -> Option<(Call, Vec<f32>)> {
        let (floats, taps, divisor) = self.ramp(len, as_integers)?;
        let (name, size) = match axis {
            "Row" => ("FilterRowBorder", [1, len]),
            _ => ("FilterColumnBorder", [len, 1]),
        };
        let ours = Filter::from_slice(&floats, size).ok()?.flipped(true);
        let (terms, len) = (len, len as i32);
        if as_integers {
            let run = filter!(
                self, name,
                taps.device_pointer() => u64, len => i32, len / 2 => i32, divisor => i32,
                REPLICATE => i32
            );
            return Some((Call::new(name, run, ours, terms), floats));
        }
        let suffix = if self.images.element == ElementType::F32 { "" } else { "32f" };
        let run = filter!(
            self, &format!("{name}{suffix}"),
            taps.device_pointer() => u64, len => i32, len / 2 => i32, REPLICATE => i32
        );
        Some((Call::new(name, run, ours, terms), floats))
    }

    fn factors(&self, [height, width]: [usize; 2], as_integers: bool) -> Option<Call> {
        let (rows, row) = self.pass("Row", width, as_integers)?;
        let (columns, column) = self.pass("Column", height, as_integers)?;
        if height == 1 || width == 1 {
            return Some(if height == 1 { rows } else { columns });
        }
        let shape = self.images.shape();
        let between = self.stream.zeros::<u8>([shape[1], shape[2], shape[3], self.output.size()]);
        let between = between.ok()?;
        let run = move |operands| {
            let between = between.device_pointer();
            match (rows.run)(Operands { to: between, ..operands }) {
                0 => (columns.run)(Operands { from: between, ..operands }),
                status => status,
            }
        };
        let ours = Filter::separable(column, row).ok()?.flipped(true);
        let name = "FilterRowBorder + FilterColumnBorder";
        Some(Call { roundings: 2, ..Call::new(name, run, ours, height + width) })
    }

    fn fixed_gaussian(&self, side: usize) -> Option<Call> {
        let mask = match side {
            3 => MASK_3X3,
            5 => 201,
            7 | 9 | 11 | 13 | 15 => 50 * (side as i32 + 1),
            _ => return None,
        };
        let name = "FilterGaussBorder";
        let run = filter!(self, name, mask => i32, REPLICATE => i32);
        // NPP's header has the two numbers the other way round.
        let ours = Filter::gaussian([side; 2], [0.6 + 0.4 * (side / 2) as f64; 2]).ok()?;
        Some(Call::new(name, run, ours, side * side))
    }

    fn gaussian(&self, side: usize) -> Option<Call> {
        let ours = Filter::gaussian([side; 2], [sigma(side); 2]).ok()?;
        let taps = self.stream.upload(ours.factors()?.0, [side]).ok()?;
        let name = "FilterGaussAdvancedBorder";
        let run =
            filter!(self, name, side as i32 => i32, taps.device_pointer() => u64, REPLICATE => i32);
        Some(Call { roundings: 2, ..Call::new(name, run, ours, side * side) })
    }

    /// It takes any factor, the same for both axes.
    fn pyramid(&self, side: usize, stride: usize) -> Option<Call> {
        type Function = unsafe extern "C" fn(
            u64,
            i32,
            Pair,
            Pair,
            u64,
            i32,
            Pair,
            f32,
            i32,
            u64,
            i32,
            Context,
        ) -> i32;
        let (name, context) = ("FilterGaussPyramidLayerDownBorder", self.context);
        // SAFETY: these are the types in NPP's headers.
        let function =
            *unsafe { self.npp.filters.get::<Function>(self.symbol(name).as_bytes()) }.ok()?;
        let ours = Filter::gaussian([side; 2], [sigma(side); 2]).ok()?;
        let taps = self.stream.upload(ours.factors()?.0, [side]).ok()?;
        let run = move |Operands { from, from_pitch, to, to_pitch, size }| {
            let kept = Pair::of([size.1, size.0].map(|len| (len as usize).div_ceil(stride)));
            let (rate, len, taps) = (stride as f32, side as i32, taps.device_pointer());
            // SAFETY: operands lie in the peers' buffers, the closure owns the taps, and NPP stays loaded.
            unsafe {
                function(
                    from,
                    from_pitch,
                    size,
                    Pair(0, 0),
                    to,
                    to_pitch,
                    kept,
                    rate,
                    len,
                    taps,
                    REPLICATE,
                    context,
                )
            }
        };
        Some(Call { stride, ..Call::new(name, run, ours, side * side) })
    }

    fn box_blur(&self, size: [usize; 2]) -> Option<Call> {
        let (name, anchor) = ("FilterBoxBorder", Pair::of(size.map(|len| len / 2)));
        let run = filter!(self, name, Pair::of(size) => Pair, anchor => Pair, REPLICATE => i32);
        Some(Call::new(name, run, Filter::box_blur(size).ok()?, size[0] * size[1]))
    }

    fn large_box(&self, size: [usize; 2]) -> Option<Call> {
        type Query = unsafe extern "C" fn(Pair, i32, &mut i32) -> i32;
        let Images { size: image, channels, .. } = self.images;
        // Past this, the size of its scratch might not fit in the `int` that reports it.
        (image[0] * image[1] * channels <= 1 << 27).then_some(())?;
        let (query, mut bytes) = (b"nppiFilterBoxBorderAdvancedGetDeviceBufferSize", 0);
        // SAFETY: these are the types in NPP's headers, and it writes one integer.
        unsafe {
            self.npp.filters.get::<Query>(query).ok()?(Pair::of(image), channels as i32, &mut bytes)
        };
        let scratch = self.stream.zeros::<u8>([(bytes > 0).then_some(bytes as usize)?]).ok()?;
        let (name, anchor) = ("FilterBoxBorderAdvanced", Pair::of(size.map(|len| len / 2)));
        let run = filter!(
            self, name,
            Pair::of(size) => Pair, anchor => Pair, REPLICATE => i32, scratch.device_pointer() => u64
        );
        let ours = Filter::box_blur(size).ok()?;
        Some(Call { roundings: 2, ..Call::new(name, run, ours, size[0] + size[1]) })
    }

    fn sobel(&self, name: &'static str, order: [usize; 2]) -> Option<Call> {
        (self.images.element == ElementType::U8).then_some(())?;
        let run = filter!(self, name, MASK_3X3 => i32, REPLICATE => i32);
        Some(Call { roundings: 0, ..Call::new(name, run, Filter::sobel(order, 3).ok()?, 9) })
    }
}

impl Call {
    fn new(
        name: &'static str,
        run: impl Fn(Operands) -> i32 + 'static,
        ours: Filter,
        terms: usize,
    ) -> Self {
        Self { name, run: Box::new(run), ours: Ours::Filter(ours), roundings: 1, terms, stride: 1 }
    }
}
