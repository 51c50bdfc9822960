//! Batches of images, and their borders as the checks understand them.

use crate::{Outcome, bench::Bench};
use selvedge::{Border, DynTensor, ElementType, FilterElement, Tensor, bf16, f16};
use std::fmt;

/// Evaluates an expression with a name for the [`Pixel`] of an `ElementType`.
macro_rules! with_pixel {
    ($element:expr, $name:ident => $body:expr) => {
        with_pixel!(
            $element, $name => $body;
            U8 u8, U16 u16, I16 i16, F16 selvedge::f16, BF16 selvedge::bf16, F32 f32, F64 f64
        )
    };
    ($element:expr, $name:ident => $body:expr; $($variant:ident $type:ty),*) => {
        match $element {
            $(selvedge::ElementType::$variant => {
                type $name = $type;
                $body
            })*
            other => return Err(format!("images have no pixels of {other}").into()),
        }
    };
}
pub(crate) use with_pixel;

#[derive(Clone, Copy, Debug)]
pub struct Images {
    pub element: ElementType,
    pub batch: usize,
    /// Planar channels, or the slices of a volume.
    pub planes: usize,
    /// Height and width.
    pub size: [usize; 2],
    /// Interleaved channels.
    pub channels: usize,
    /// Pixels at the start of each row, of the input and the output, that are outside the image.
    pub offset: usize,
}

impl Images {
    /// Counting each plane as one.
    pub fn count(&self) -> usize {
        self.batch * self.planes
    }

    /// In elements.
    pub fn len(&self) -> usize {
        self.count() * self.size[0] * self.size[1] * self.channels
    }

    /// Of the tensor that holds them.
    pub fn shape(&self) -> [usize; 4] {
        [self.count(), self.size[0], self.offset + self.size[1], self.channels]
    }

    /// Of that tensor.
    pub fn bytes(&self) -> usize {
        self.shape().iter().product::<usize>() * self.element.size()
    }

    /// No random pixel is larger.
    pub fn peak(&self) -> Outcome<f64> {
        Ok(with_pixel!(self.element, T => T::PEAK))
    }

    /// Few and small enough for the emulator. Odd sides stay odd.
    pub fn shrunk(self) -> Self {
        let size = self.size.map(|len| len.min(48 + len % 16));
        let channels = self.channels.min(8 + self.channels % 8);
        Self { batch: self.batch.min(3), planes: self.planes.min(2), size, channels, ..self }
    }
}

impl fmt::Display for Images {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { element, batch, planes, size: [height, width], channels, .. } = *self;
        [batch, planes].iter().filter(|&&len| len > 1).try_for_each(|len| write!(f, "{len}×"))?;
        write!(f, "{height}×{width}")?;
        if channels > 1 {
            write!(f, "×{channels}")?;
        }
        write!(f, " {element}")
    }
}

/// An element type of images.
pub trait Pixel: FilterElement + Into<f64> {
    /// The least and the greatest value.
    const RANGE: [f64; 2];
    /// No random pixel is larger.
    const PEAK: f64;

    fn random(bits: u64) -> Self;

    /// A value of this type that is next to `value`.
    fn near(value: f64) -> Self;

    /// The most that rounding to this type changes `value` by.
    fn rounding(value: f64) -> f64;
}

macro_rules! integer_pixels {
    ($($type:ty),*) => {$(
        impl Pixel for $type {
            const RANGE: [f64; 2] = [Self::MIN as f64, Self::MAX as f64];
            const PEAK: f64 = Self::MAX as f64 + 1.0;

            fn random(bits: u64) -> Self {
                bits as Self
            }

            fn near(value: f64) -> Self {
                value as Self
            }

            fn rounding(_: f64) -> f64 {
                0.5
            }
        }
    )*};
}

integer_pixels!(u8, u16, i16);

impl Pixel for f16 {
    const RANGE: [f64; 2] = [-65504.0, 65504.0];
    const PEAK: f64 = 1.0;

    /// From 1/16 to 1.
    fn random(bits: u64) -> Self {
        Self::from_bits(0x2C00 + (bits as u16 >> 4))
    }

    fn near(value: f64) -> Self {
        Self::from_f64(value)
    }

    fn rounding(value: f64) -> f64 {
        value.abs() / 2048.0
    }
}

impl Pixel for bf16 {
    const RANGE: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
    const PEAK: f64 = 1.0;

    /// From 1/16 to 1.
    fn random(bits: u64) -> Self {
        Self::from_bits(0x3D80 + (bits as u16 >> 7))
    }

    fn near(value: f64) -> Self {
        Self::from_f64(value)
    }

    fn rounding(value: f64) -> f64 {
        value.abs() / 256.0
    }
}

impl Pixel for f32 {
    const RANGE: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
    const PEAK: f64 = 1.0;

    fn random(bits: u64) -> Self {
        crate::data::unit(bits)
    }

    fn near(value: f64) -> Self {
        value as Self
    }

    fn rounding(_: f64) -> f64 {
        0.0
    }
}

impl Pixel for f64 {
    const RANGE: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
    const PEAK: f64 = 1.0;

    fn random(bits: u64) -> Self {
        (bits >> 11) as i64 as f64 / (1i64 << 53) as f64
    }

    fn near(value: f64) -> Self {
        value
    }

    fn rounding(_: f64) -> f64 {
        0.0
    }
}

/// A `Border` that can be copied.
#[derive(Clone, Copy, Debug)]
pub enum Edge {
    Replicate,
    Reflect,
    Reflect101,
    Wrap,
    Zero,
}

impl From<Edge> for Border {
    fn from(edge: Edge) -> Self {
        match edge {
            Edge::Replicate => Self::Replicate,
            Edge::Reflect => Self::Reflect,
            Edge::Reflect101 => Self::Reflect101,
            Edge::Wrap => Self::Wrap,
            Edge::Zero => Self::constant(0),
        }
    }
}

/// Random images, continued past their edges.
pub struct Input {
    pub tensor: DynTensor,
    element_at: Box<dyn Fn(usize) -> f64>,
    images: Images,
    border: Edge,
}

/// Some neighbouring pixels of one channel of one row.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub image: usize,
    pub y: isize,
    pub x: isize,
    pub len: usize,
    pub channel: usize,
}

impl Input {
    pub fn new(bench: &Bench, images: Images, border: Edge) -> Outcome<Self> {
        with_pixel!(images.element, T => {
            let (tensor, element_at) = bench.random(images.shape(), T::random)?.into_parts();
            let element_at = Box::new(move |index| Into::<f64>::into(element_at(index)));
            Ok(Self { tensor: tensor.into(), element_at, images, border })
        })
    }

    /// The plane that is `step` after this one in its volume, unless the border's zeros are there.
    pub fn neighbour(&self, image: usize, step: isize) -> Option<usize> {
        let slice = image % self.images.planes;
        Some(image - slice + self.resolve(slice as isize + step, self.images.planes)?)
    }

    pub fn read(&self, Run { image, y, x, len, channel }: Run) -> Vec<f64> {
        let Images { size: [height, width], channels, offset, .. } = self.images;
        let Some(y) = self.resolve(y, height) else { return vec![0.0; len] };
        let row = (image * height + y) * (offset + width) + offset;
        let pixel = |x| (self.element_at)((row + x) * channels + channel);
        (x..).take(len).map(|x| self.resolve(x, width).map_or(0.0, pixel)).collect()
    }

    /// The pixel at a position along an axis of `len`, unless the border's zeros are there.
    pub fn resolve(&self, at: isize, len: usize) -> Option<usize> {
        let len = len as isize;
        let mirrored = |period: isize, sum: isize| {
            let phase = at.rem_euclid(period.max(1));
            if phase < len { phase } else { sum - phase }
        };
        let inside = match self.border {
            _ if (0..len).contains(&at) => at,
            Edge::Replicate => at.clamp(0, len - 1),
            Edge::Reflect => mirrored(2 * len, 2 * len - 1),
            Edge::Reflect101 => mirrored(2 * len - 2, 2 * len - 2),
            Edge::Wrap => at.rem_euclid(len),
            Edge::Zero => return None,
        };
        Some(inside as usize)
    }
}

impl Bench {
    /// Compares runs at both ends and in the middle of some rows of `output`, which holds `images`,
    /// with what `expected` gives. `rows` says how many to take from each end of an image. Past four
    /// channels, it takes some of those too. It skips a pixel for which it is given `None`.
    pub fn check_images<U: Pixel, E: Into<Option<f64>>>(
        &self,
        output: &Tensor<U>,
        images: Images,
        rows: usize,
        expected: impl Fn(Run) -> Vec<E>,
        tolerance: impl Fn(f64) -> f64,
    ) -> Outcome {
        let Images { size: [height, width], channels, offset, .. } = images;
        let len = width.min(128);
        for image in self.samples(images.count(), 1, rows) {
            for y in self.samples(height, rows, rows) {
                let row = output.view().select(0, image)?.select(0, y)?;
                for x in self.samples(width - len + 1, 1, rows.div_ceil(2)) {
                    let pixels =
                        self.stream.download(row.narrow(0, offset + x..offset + x + len)?)?;
                    for channel in self.samples(channels, 2, 2) {
                        let run = Run { image, y: y as isize, x: x as isize, len, channel };
                        let own = pixels[channel..].iter().step_by(channels);
                        for ((x, wanted), &got) in (x..).zip(expected(run)).zip(own) {
                            let Some(wanted) = wanted.into() else { continue };
                            let saturated = |value: f64| value.clamp(U::RANGE[0], U::RANGE[1]);
                            let wanted = saturated(wanted);
                            let error = (saturated(got.into()) - wanted).abs();
                            if error.is_nan() || error > tolerance(wanted) {
                                let place = [image, y, x, channel];
                                return Err(format!("{got:?} for {wanted} at {place:?}").into());
                            }
                        }
                    }
                }
            }
        }
        Ok(())
    }
}
