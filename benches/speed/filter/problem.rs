//! What a filter's case computes, and the options that spell it.

use crate::{
    Outcome,
    images::{Edge, Images},
    spec::{lengths, pixel_type},
    taps::{Taps, Values, sigma},
};
use selvedge::{
    ElementType,
    ImageLayout::{self, Interleaved, Planar},
    Method,
    internals::CorrelationVariant,
};
use std::fmt;

/// A filter of any kind, as its taps and its form say.
#[derive(Clone, Copy, Debug)]
pub struct Filter {
    pub images: Images,
    pub output: ElementType,
    /// Of the input and the output.
    pub layouts: [ImageLayout; 2],
    pub form: Form,
    pub taps: Taps,
    /// Rows and columns of taps.
    pub kernel: [usize; 2],
    /// In place of the one that follows from a Gaussian's size.
    pub sigma: Option<f64>,
    pub stride: [usize; 2],
    /// A gain and a delta for each channel.
    pub has_gains: bool,
    pub border: Edge,
    pub method: Method,
    pub allows_fourier: bool,
    pub variant: Option<CorrelationVariant>,
    /// `torch.compile` is a peer too. It takes seconds.
    pub races_compiler: bool,
    /// What it computes in place of the output.
    pub gradient: Option<Gradient>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gradient {
    Input,
    Taps,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A `Filter` or a `Convolution` of images.
    Images,
    /// A `DepthwiseFilter`, and whether its taps differ between images and between channels.
    Depthwise([bool; 2]),
    /// A `VolumeFilter`, with so many taps along the depth. The slices are the images' planes.
    Volume(usize),
    /// `Filter::along`, of signals that are the columns (0) or the rows (1) of the images.
    Along(usize),
}

const SHARINGS: [(&str, [bool; 2], &str); 4] = [
    ("shared", [false, false], "on the device"),
    ("channel", [false, true], "for each channel"),
    ("image", [true, false], "for each image"),
    ("both", [true, true], "for each image and channel"),
];

impl Filter {
    pub fn new(images: Images, taps: Taps, kernel: [usize; 2], form: Form) -> Self {
        Self {
            images,
            output: images.element,
            layouts: [if images.channels > 1 { Interleaved } else { Planar }; 2],
            form,
            taps,
            kernel,
            sigma: None,
            stride: [if taps == Taps::PyrDown { 2 } else { 1 }; 2],
            has_gains: false,
            border: Edge::Replicate,
            method: Method::Auto,
            allows_fourier: false,
            variant: None,
            races_compiler: false,
            gradient: None,
        }
    }

    /// `None` if it has no such option.
    pub fn apply(&mut self, option: &str) -> Option<()> {
        let has_host_taps = matches!(self.form, Form::Images | Form::Along(_));
        let has_images = matches!(self.form, Form::Images | Form::Depthwise(_));
        let is_float = !self.taps.are_integers();
        let is_gaussian = matches!(self.taps, Taps::Gaussian | Taps::OpencvGaussian);
        match option.split_once('=').unwrap_or((option, "")) {
            ("method", "direct") if has_host_taps => self.method = Method::Direct,
            ("method", "separable") if has_host_taps => self.method = Method::Separable,
            ("method", "fourier") if has_host_taps => self.method = Method::Fourier,
            ("fourier", "") if has_host_taps => self.allows_fourier = true,
            ("variant", name) => {
                let is_named = |way: &_| format!("{way:?}").to_lowercase() == name;
                self.variant = Some(CorrelationVariant::ALL.into_iter().find(is_named)?);
            }
            ("sigma", value) if is_gaussian => {
                self.sigma = Some(value.parse().ok().filter(|sigma| *sigma > 0.0)?);
            }
            ("stride", steps) if self.taps != Taps::PyrDown => {
                match (self.form, &lengths(steps).ok()?[..]) {
                    (Form::Along(axis), &[step]) => self.stride[axis] = step,
                    (_, &[step]) if has_images => self.stride = [step; 2],
                    (_, &[down, across]) if has_images => self.stride = [down, across],
                    _ => return None,
                }
            }
            ("to_planar", "") if has_images => self.layouts[1] = Planar,
            ("to_interleaved", "") if has_images => self.layouts[1] = Interleaved,
            ("gains", "") if is_float && self.form == Form::Images => self.has_gains = true,
            ("compiled", "") if has_images => self.races_compiler = true,
            ("gradient", "input") if has_images && is_float => {
                self.gradient = Some(Gradient::Input)
            }
            ("gradient", "taps") if matches!(self.form, Form::Depthwise(_)) => {
                self.gradient = Some(Gradient::Taps)
            }
            _ => self.output = pixel_type(option)?,
        }
        Some(())
    }

    /// The batch and the channels, whatever the layout. Plane `p` of either side is channel
    /// `p % channels` of image `p / channels`.
    pub fn planes(&self) -> [usize; 2] {
        let Images { batch, planes, channels, .. } = self.images;
        if self.layouts[0] == Planar { [batch, planes] } else { [batch * planes, channels] }
    }

    pub fn output_images(&self) -> Images {
        let size = [0, 1].map(|axis| self.images.size[axis].div_ceil(self.stride[axis]));
        let (images, [batch, channels]) =
            (Images { element: self.output, size, ..self.images }, self.planes());
        match self.layouts {
            [Interleaved, Planar] => Images { batch, planes: channels, channels: 1, ..images },
            [Planar, Interleaved] => Images { batch, planes: 1, channels, ..images },
            _ => images,
        }
    }

    /// The shape that the operation is given the input (0) or the output (1) in, before any offset
    /// is cut from it, and the axis of the width or of the signals.
    pub fn shape(&self, side: usize) -> (Vec<usize>, isize) {
        let images @ Images { batch, planes, .. } = [self.images, self.output_images()][side];
        let [count, height, width, channels] = images.shape();
        match (self.form, self.layouts[side]) {
            (Form::Along(axis), _) => {
                let [outer, len, inner] = [[count, height, width], [height, width, channels]][axis];
                let [outer, inner] = [outer, inner].map(|len| vec![len; usize::from(len > 1)]);
                let axis = outer.len() as isize;
                ([outer, vec![len], inner].concat(), axis)
            }
            (_, Planar) => (vec![batch, planes, height, width], 3),
            (Form::Volume(_), _) => (vec![batch, planes, height, width, channels], 3),
            _ => (vec![count, height, width, channels], 2),
        }
    }

    /// The leading axes of its taps: 1 where images, or channels, share them.
    pub fn sets(&self) -> [usize; 2] {
        let Form::Depthwise(differs) = self.form else { return [1; 2] };
        [0, 1].map(|axis| if differs[axis] { self.planes()[axis] } else { 1 })
    }

    /// The number of a plane's taps among those.
    pub fn set_of(&self, plane: usize) -> usize {
        let ([_, channels], [image_sets, channel_sets]) = (self.planes(), self.sets());
        plane / channels % image_sets * channel_sets + plane % channels % channel_sets
    }

    /// Of taps on the device: that of the pixels if they are floats, as in a network.
    pub fn tap_type(&self) -> ElementType {
        use ElementType::{BF16, F16, F32, F64};
        Some(self.images.element).filter(|own| matches!(own, F16 | BF16 | F64)).unwrap_or(F32)
    }

    pub fn sigma_for(&self, len: usize) -> f64 {
        self.sigma.unwrap_or(sigma(len))
    }

    /// One of its [sets](Self::sets) of taps. The later ones have other seeds, or smaller sigmas.
    pub fn values(&self, set: usize) -> Values {
        let sigmas = self.kernel.map(|len| self.sigma_for(len) * (1.0 - (set % 13) as f64 / 26.0));
        self.taps.values(self.kernel, sigmas, 1 + set as u64)
    }

    /// A volume's taps along its depth.
    pub fn depth_values(&self, len: usize) -> Vec<f64> {
        self.taps.values([len, 1], [self.sigma_for(len); 2], 0).parts()[0].to_vec()
    }

    /// The gain and the delta of a channel. Random floats are below 1, so they are stretched to
    /// fill an integer type.
    pub fn scaling(&self, channel: usize) -> Outcome<[f32; 2]> {
        let [from, to] = [self.images.peak()?, self.output_images().peak()?].map(|x| x as f32);
        Ok(match self.form {
            _ if self.has_gains => {
                let [gain, delta] = [4 + channel % 7, 1 + channel % 5].map(|x| x as f32 / 8.0);
                [gain * to / from, -delta * to / 4.0]
            }
            Form::Depthwise(_) => [1.0, 0.0],
            _ => [if from == 1.0 { to } else { 1.0 }, 0.0],
        })
    }

    /// Whether it only weighs every pixel's window with one set of taps, in one layout.
    pub fn is_plain(&self) -> bool {
        self.stride == [1; 2] && self.is_plain_but_for_stride()
    }

    pub fn is_plain_but_for_stride(&self) -> bool {
        matches!(self.form, Form::Images | Form::Along(_))
            && !self.has_gains
            && self.gradient.is_none()
            && self.layouts[0] == self.layouts[1]
    }

    /// Of the input, the output and any taps on the device.
    pub fn bytes(&self) -> usize {
        let ([height, width], [images, channels]) = (self.kernel, self.sets());
        let taps = match self.form {
            Form::Depthwise(_) if self.taps.is_matrix() => height * width,
            Form::Depthwise(_) => height + width,
            _ => 0,
        };
        let pixels = [self.images, self.output_images()].map(|x| x.len() * x.element.size());
        pixels[0] + pixels[1] + images * channels * taps * self.tap_type().size()
    }

    /// Small enough for the emulator. Odd sizes stay odd.
    pub fn shrunk(self) -> Self {
        let (mut images, short) = (self.images.shrunk(), |len: usize| len.min(32 + len % 4));
        let mut form = self.form;
        if let Form::Volume(len) = &mut form {
            (*len, images.planes) = (short(*len), self.images.planes.min(6));
        }
        Self { images, form, kernel: self.kernel.map(short), ..self }
    }
}

impl Form {
    /// Of the option `taps=NAME`.
    pub fn depthwise(name: &str) -> Option<Self> {
        let (_, differs, _) = SHARINGS.into_iter().find(|&(own, ..)| own == name)?;
        Some(Self::Depthwise(differs))
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { images, output, kernel: [height, width], stride: [down, across], .. } = *self;
        f.write_str(match self.gradient {
            Some(Gradient::Input) => "Input gradient of ",
            Some(Gradient::Taps) => "Taps gradient of ",
            None => "",
        })?;
        if let Form::Volume(depth) = self.form {
            write!(f, "{depth}×")?;
        }
        write!(f, "{height}×{width} {}", self.taps.in_words())?;
        match self.form {
            Form::Along(_) => f.write_str(" along an axis")?,
            Form::Depthwise(differs) => {
                let mut own = SHARINGS.iter().filter(|sharing| sharing.1 == differs);
                own.try_for_each(|(.., words)| write!(f, " with taps {words}"))?;
            }
            _ => {}
        }
        if self.has_gains {
            f.write_str(" with a gain and a delta for each channel")?;
        }
        match self.layouts {
            [Interleaved, Planar] => write!(f, " to planar {output}")?,
            [Planar, Interleaved] => write!(f, " to interleaved {output}")?,
            _ if output != images.element => write!(f, " to {output}")?,
            _ => {}
        }
        if self.stride != [1; 2] {
            write!(f, ", stride {down}×{across}")?;
        }
        write!(f, ", {images}{}", if self.allows_fourier { ", Fourier allowed" } else { "" })?;
        self.variant.iter().try_for_each(|variant| write!(f, ", {variant:?} forced"))
    }
}
