//! Random calls of each operation, and what they must give.

use super::{
    numbers::{FLOATS, round},
    placement::Placement,
    reference::{Block, Window},
};
use crate::border::reference::random_border;
use fastrand::Rng;
use selvedge::{
    Border, ElementType,
    ElementType::*,
    ImageLayout,
    ImageLayout::{Interleaved, Planar},
    Method,
};
use std::{array, fmt};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Convolution,
    Filter,
    Depthwise,
    Volume,
    /// A filter along an axis.
    Signal,
}

impl Operation {
    /// How many of a plane's three axes its tensors have.
    pub fn axes(self) -> usize {
        match self {
            Self::Signal => 1,
            Self::Convolution | Self::Filter | Self::Depthwise => 2,
            Self::Volume => 3,
        }
    }
}

/// What a test chooses of a case. The rest is random.
#[derive(Clone, Debug)]
pub struct Outline {
    pub operation: Operation,
    pub types: [ElementType; 2],
    /// The batch axes, and then the channels.
    pub planes: Vec<usize>,
    /// Of each plane.
    pub lens: [usize; 3],
    pub size: [usize; 3],
    pub stride: [usize; 3],
    pub is_separable: bool,
    /// Whether both sides are interleaved, and the output is aligned.
    pub is_channels_last: bool,
}

/// Which axes of a call's tensors are what.
#[derive(Debug)]
pub struct Arrangement {
    pub layouts: [Option<ImageLayout>; 2],
    /// That of a signal.
    pub axis: isize,
    /// For the input and the output: the place of each axis among those of the planes and then their own.
    pub ranks: [Vec<usize>; 2],
    pub placements: [Placement; 2],
}

/// A matrix of taps, or those along one axis.
pub struct Factor {
    /// The axes that broadcast to the planes.
    pub leading: Vec<usize>,
    pub lens: [usize; 3],
    pub values: Vec<f64>,
    /// Only for taps on the device.
    pub placement: Option<Placement>,
    /// A power of two that divides every tap, or 0.
    unit: f64,
}

#[derive(Debug)]
pub struct Case {
    pub outline: Outline,
    pub arrangement: Arrangement,
    pub window: Window,
    pub method: Method,
    pub factors: Vec<Factor>,
    /// Each of these has one value, or one for each channel.
    pub constants: Vec<f64>,
    pub gains: Vec<f32>,
    pub deltas: Vec<f32>,
    pub pixels: Pixels,
}

/// How pixels are drawn.
#[derive(Clone, Copy, Debug)]
pub struct Pixels {
    element: ElementType,
    range: [f64; 2],
    are_whole: bool,
    /// One in so many is not finite.
    rarity: Option<usize>,
}

/// An unrounded result, and how far the sums may stray from it.
#[derive(Clone, Copy, Debug)]
pub struct Expected {
    pub value: f64,
    pub error: f64,
}

impl Expected {
    pub fn allows(self, element: ElementType, got: f64) -> bool {
        let [low, high] = [-self.error, self.error].map(|off| round(element, self.value + off));
        (low..=high).contains(&got) || low.is_nan() && got.is_nan()
    }
}

impl Arrangement {
    pub fn random(rng: &mut Rng, outline: &Outline, window: &Window) -> Self {
        let (planes, own) = (outline.planes.len(), outline.operation.axes());
        let mut layouts = match outline.operation {
            Operation::Signal => [None; 2],
            _ if planes == 0 => [rng.bool().then_some(Planar), None],
            _ if outline.is_channels_last => [Some(Interleaved), None],
            _ => [Some(if rng.u8(..5) < 3 { Interleaved } else { Planar }), None],
        };
        if own == 2 && planes > 0 && !outline.is_channels_last && rng.bool() {
            layouts[1] = rng.choice([Planar, Interleaved]);
        }
        let signal = rng.usize(..=planes);
        let sides = [layouts[0], layouts[1].or(layouts[0])];
        let ranks = sides.map(|layout| {
            let mut ranks = Vec::from_iter(0..planes + own);
            match layout {
                Some(Interleaved) => ranks[planes - 1..].rotate_left(1),
                None if own == 1 => ranks[signal..].rotate_right(1),
                _ => {}
            }
            ranks
        });
        let lens = [outline.lens, window.output_lens(outline.lens)];
        let placements = array::from_fn(|side| {
            let lens = [&outline.planes, &lens[side][3 - own..]].concat();
            let shape = Vec::from_iter(ranks[side].iter().map(|&rank| lens[rank]));
            let row_axes = 1 + usize::from(sides[side] == Some(Interleaved));
            let is_tidy = outline.is_channels_last && side == 1;
            let place = if is_tidy { Placement::tidy } else { Placement::random };
            place(rng, outline.types[side], &shape, row_axes)
        });
        let axis = signal as isize - if rng.bool() { planes as isize + 1 } else { 0 };
        Self { layouts, axis, ranks, placements }
    }
}

impl Window {
    /// With a border of zeros.
    pub fn random(rng: &mut Rng, &Outline { size, stride, .. }: &Outline) -> Self {
        let anchor =
            if rng.bool() { size.map(|len| len / 2) } else { size.map(|len| rng.usize(..len)) };
        Self { size, anchor, stride, flipped: rng.u8(..3) == 0, border: Border::constant(0) }
    }

    /// Draws the border, and gives its constant: one for all, or one for each of so many channels.
    pub fn draw_border(
        &mut self,
        rng: &mut Rng,
        channels: usize,
        draw: impl Fn(&mut Rng) -> f64,
    ) -> Vec<f64> {
        let constants = match rng.u8(..5) {
            0 => vec![0.0],
            1 => vec![draw(rng)],
            _ => (0..channels).map(|_| draw(rng)).collect(),
        };
        self.border = match (random_border(rng, &constants), &constants[..]) {
            (Border::Constant(_), &[all]) => Border::constant(all),
            (border, _) => border,
        };
        constants
    }
}

impl Factor {
    /// No tap is zero, since a NaN under such a tap is unspecified. Their sum is near 1.
    fn random(rng: &mut Rng, outline: &Outline, axes: &[usize], are_dyadic: bool) -> Self {
        let lens = array::from_fn(|axis| if axes.contains(&axis) { outline.size[axis] } else { 1 });
        let (mut leading, mut placement) = (Vec::new(), None);
        if outline.operation == Operation::Depthwise {
            let planes = &outline.planes[rng.usize(..=2 * outline.planes.len()) / 3..];
            leading.extend(planes.iter().map(|&len| if rng.u8(..3) == 0 { 1 } else { len }));
            leading.truncate(if rng.u8(..6) == 0 { 0 } else { usize::MAX });
            let shape = [leading.clone(), axes.iter().map(|&axis| lens[axis]).collect()].concat();
            let element = rng.choice(FLOATS).unwrap();
            placement = Some(Placement::random(rng, element, &shape, 1));
        }
        let (count, sets) = (lens.iter().product::<usize>(), leading.iter().product::<usize>());
        let unit = 0.5 / count.next_power_of_two() as f64;
        let element = placement.as_ref().map_or(F32, |placement| placement.element);
        let tap = |_| {
            let whole = rng.choice([-2.0, -1.0, 1.0, 2.0, 2.0, 3.0, 4.0, 5.0]).unwrap();
            round(element, unit * if are_dyadic { whole } else { whole + rng.f64() - 0.5 })
        };
        let mut values = Vec::from_iter((0..count * sets).map(tap));
        // A single 1 is no pass at all, which has paths of its own.
        if values.len() == 1 && rng.u8(..4) > 0 {
            values[0] = 1.0;
        }
        Self { leading, lens, values, placement, unit: if are_dyadic { unit } else { 0.0 } }
    }

    /// Where the taps of a plane start among the values.
    pub fn start(&self, planes: &[usize], mut plane: usize) -> usize {
        let count: usize = self.lens.iter().product();
        let (mut first, mut stride) = (0, count);
        for (&own, &len) in self.leading.iter().rev().zip(planes.iter().rev()) {
            (first, stride, plane) =
                (first + plane % len % own * stride, stride * own, plane / len);
        }
        first
    }

    fn of_plane(&self, planes: &[usize], plane: usize) -> Block<f64> {
        let values = &self.values[self.start(planes, plane)..][..self.lens.iter().product()];
        Block { values: values.to_vec(), lens: self.lens }
    }
}

impl fmt::Debug for Factor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { leading, lens, values, placement, .. } = self;
        let first = &values[..values.len().min(25)];
        write!(f, "{leading:?} sets of {lens:?} that start {first:?}, at {placement:?}")
    }
}

impl Pixels {
    fn random(rng: &mut Rng, [input, output]: [ElementType; 2], are_whole: bool) -> Self {
        // Few results should saturate.
        let range = match (input, output) {
            (U16, U16 | F32 | F64) if rng.bool() => [0.0, 65535.0],
            (I16, I16 | F32 | F64) if rng.bool() => [-32768.0, 32767.0],
            (U8 | U16, _) => [0.0, 255.0],
            _ => [-60.0, 255.0],
        };
        Self { element: input, range, are_whole, rarity: None }
    }

    fn finite(&self, rng: &mut Rng) -> f64 {
        let [low, high] = self.range;
        let value = low + rng.f64() * (high - low);
        if self.are_whole { value.round() } else { round(self.element, value) }
    }

    pub fn draw(&self, rng: &mut Rng, count: usize) -> Vec<f64> {
        let mut values = Vec::from_iter((0..count).map(|_| self.finite(rng)));
        for _ in 0..self.rarity.map_or(0, |rarity| count.div_ceil(rarity)) {
            let spoilt = rng.choice([f64::NAN, f64::INFINITY, f64::NEG_INFINITY]);
            values[rng.usize(..count)] = spoilt.unwrap();
        }
        values
    }
}

impl Case {
    pub fn random(rng: &mut Rng, outline: Outline) -> Self {
        let Outline { operation, types, size, is_separable, .. } = outline;
        let mut window = Window::random(rng, &outline);
        let arrangement = Arrangement::random(rng, &outline, &window);
        let (is_dyadic, channels) = (rng.u8(..5) > 0, outline.planes.last().copied().unwrap_or(1));

        let axes = &[0, 1, 2][3 - operation.axes()..];
        let groups = axes.chunks(if is_separable { 1 } else { 3 });
        let factors = groups.map(|axes| Factor::random(rng, &outline, axes, is_dyadic)).collect();

        let mut methods = vec![Method::Auto; 6];
        if matches!(operation, Operation::Filter | Operation::Signal) {
            methods.extend((size[1] * size[2] < 500).then_some(Method::Direct));
            methods.extend(is_separable.then_some(Method::Separable));
            // The emulator takes long over each plane's transforms.
            let has_few_planes = outline.planes.iter().product::<usize>() < 10;
            methods.extend((has_few_planes && !types.contains(&F64)).then_some(Method::Fourier));
        }
        let method = rng.choice(methods).unwrap();

        let mut pixels = Pixels::random(rng, types, is_dyadic);
        if FLOATS.contains(&types[0]) && method != Method::Fourier && rng.u8(..3) == 0 {
            pixels.rarity = Some(8 * size.iter().product::<usize>() + 50);
        }
        let interleaved = if arrangement.layouts[0] == Some(Interleaved) { channels } else { 1 };
        let constants = window.draw_border(rng, interleaved, |rng| pixels.finite(rng));

        let mut scaling = |neutral: f32, others: [f32; 5]| match (operation, rng.u8(..4)) {
            (Operation::Depthwise, _) | (_, 0 | 1) => vec![neutral],
            (Operation::Filter, 2) => (0..channels).map(|_| others[rng.usize(..5)]).collect(),
            _ => vec![others[rng.usize(..5)]],
        };
        let gains = scaling(1.0, [0.25, 0.75, 1.0, 2.0, -0.5]);
        let deltas = scaling(0.0, [0.0, 0.5, 17.25, -40.5, 128.0]);
        Self { outline, arrangement, window, method, factors, constants, gains, deltas, pixels }
    }

    /// For pixels in the order of the planes. `None` where nothing is written.
    pub fn expected(&self, pixels: &[f64]) -> Vec<Option<Expected>> {
        let Outline { ref planes, lens, .. } = self.outline;
        let (written, mut results) = (self.window.all_written(lens), Vec::new());
        for (plane, pixels) in pixels.chunks(lens.iter().product()).enumerate() {
            let taps = Vec::from_iter(self.factors.iter().map(|taps| taps.of_plane(planes, plane)));
            let constant = self.constants[plane % self.constants.len()];
            let [gain, delta] =
                [&self.gains, &self.deltas].map(|each| f64::from(each[plane % each.len()]));
            let error = self.error(&taps, gain, delta);
            let sums = self.window.sums(pixels, lens, constant, &taps);
            for (sum, &is_written) in sums.into_iter().zip(&written) {
                results.push(is_written.then_some(Expected { value: sum * gain + delta, error }));
            }
        }
        results
    }

    /// It is 0 if no sum, in any order, has more digits than its type.
    fn error(&self, taps: &[Block<f64>], gain: f64, delta: f64) -> f64 {
        let weight = |taps: &Block<f64>| taps.values.iter().map(|tap| tap.abs()).sum::<f64>();
        let [low, high] = self.pixels.range;
        let largest_sum = taps.iter().map(weight).product::<f64>() * high.max(-low);
        let magnitude = largest_sum * gain.abs() + delta.abs();
        // Gains and deltas are whole quarters.
        let unit = self.factors.iter().map(|factor| factor.unit).product::<f64>() / 4.0;
        let is_wide = self.outline.types.contains(&F64);
        let epsilon = if is_wide { f64::EPSILON } else { f32::EPSILON.into() };
        // Rounding errors add up like a random walk.
        let roundings = 2.0 + (self.window.size.iter().product::<usize>() as f64).sqrt();
        match self.method {
            Method::Fourier => magnitude / f64::from(1 << 18),
            _ if magnitude * epsilon < unit => 0.0,
            _ => roundings * epsilon * magnitude,
        }
    }
}
