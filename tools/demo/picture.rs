//! Reading and writing image files, with their channels, depth and colour profile unchanged.

use crate::Outcome;
use image::{
    ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader,
    codecs::{jpeg::JpegEncoder, png::PngEncoder},
};
use std::{fmt, fs, io::Cursor, path::Path};

const CAT: &[u8] = include_bytes!("../images/chelsea.png");
/// The encoder's default, 75, shows more of its own artefacts than of a subtle filter.
const JPEG_QUALITY: u8 = 95;

pub struct Picture {
    /// Interleaved. A palette has been replaced by its colours.
    pub samples: Samples,
    color: ColorType,
    width: u32,
    height: u32,
    /// The ICC profile of the file that it came from.
    profile: Option<Vec<u8>>,
}

pub enum Samples {
    Bytes(Vec<u8>),
    Words(Vec<u16>),
}

impl Picture {
    /// With no path, the photograph that the demo carries.
    pub fn read(path: Option<&Path>) -> Outcome<Self> {
        let Some(path) = path else { return Self::decode(CAT) };
        let picture = fs::read(path).map_err(Into::into).and_then(|bytes| Self::decode(&bytes));
        Ok(picture.map_err(|error| format!("cannot read {}: {error}", path.display()))?)
    }

    fn decode(bytes: &[u8]) -> Outcome<Self> {
        let Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) = image::guess_format(bytes) else {
            return Err("it is not a PNG or a JPEG image".into());
        };
        if format == ImageFormat::Jpeg && is_cut_short(bytes) {
            return Err("it is a JPEG that ends too soon".into());
        }
        let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
        // A damaged header can claim any size.
        if decoder.total_bytes() > 4 << 30 {
            return Err("its pixels take more than the 4 GiB that the demo allows".into());
        }
        let (orientation, profile) = (decoder.orientation()?, decoder.icc_profile()?);
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);

        let (color, width, height) = (image.color(), image.width(), image.height());
        let samples = match image.as_flat_samples_u16() {
            Some(words) => Samples::Words(words.samples.to_vec()),
            None => Samples::Bytes(image.into_bytes()),
        };
        Ok(Self { samples, color, width, height, profile })
    }

    /// Height, width and channels.
    pub fn shape(&self) -> [usize; 3] {
        [self.height as usize, self.width as usize, self.color.channel_count().into()]
    }

    pub fn is_8_bit(&self) -> bool {
        matches!(self.samples, Samples::Bytes(_))
    }

    pub fn narrow_to_8_bits(&mut self) {
        if let Samples::Words(words) = &self.samples {
            let bytes = words.iter().map(|&word| ((u32::from(word) + 128) / 257) as u8);
            self.samples = Samples::Bytes(bytes.collect());
            self.color = [ColorType::L8, ColorType::La8, ColorType::Rgb8, ColorType::Rgba8]
                [self.shape()[2] - 1];
        }
    }

    pub fn has_alpha(&self) -> bool {
        self.color.has_alpha()
    }

    /// Whether the last channel is at its most everywhere.
    pub fn is_opaque(&self) -> bool {
        let channels = self.shape()[2];
        match &self.samples {
            Samples::Bytes(bytes) => {
                bytes.chunks(channels).all(|pixel| pixel.ends_with(&[u8::MAX]))
            }
            Samples::Words(words) => {
                words.chunks(channels).all(|pixel| pixel.ends_with(&[u16::MAX]))
            }
        }
    }

    /// The profile, unless it is of another colour space: CMYK has become RGB by now.
    fn kept_profile(&self) -> Option<&Vec<u8>> {
        let space = if self.color.has_color() { b"RGB " } else { b"GRAY" };
        self.profile.as_ref().filter(|profile| profile.get(16..20) == Some(space))
    }

    pub fn profile_note(&self) -> &'static str {
        match (&self.profile, self.kept_profile()) {
            (None, _) => "",
            (_, Some(_)) => ", with its colour profile",
            (_, None) => "; its colour profile is of another colour space, and is dropped",
        }
    }

    /// The format that the path names, if that can hold this picture.
    pub fn format_for(&self, path: &Path) -> Outcome<ImageFormat> {
        let reason = match ImageFormat::from_path(path) {
            Ok(ImageFormat::Jpeg) if self.has_alpha() || !self.is_8_bit() => {
                "a JPEG holds no alpha and only 8 bits, so name a .png"
            }
            Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) => return Ok(format),
            _ => "the name must end in .png, .jpg or .jpeg",
        };
        Err(format!("cannot write {}: {reason}", path.display()).into())
    }

    pub fn write(&self, path: &Path, format: ImageFormat) -> Outcome {
        let mut file = Vec::new();
        let encoded = match format {
            ImageFormat::Jpeg => {
                self.encode(JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY))
            }
            _ => self.encode(PngEncoder::new(&mut file)),
        };
        let saved = encoded.and_then(|()| Ok(fs::write(path, file)?));
        Ok(saved.map_err(|error| format!("cannot write {}: {error}", path.display()))?)
    }

    fn encode(&self, mut encoder: impl ImageEncoder) -> Outcome {
        if let Some(profile) = self.kept_profile() {
            encoder.set_icc_profile(profile.clone())?;
        }
        let bytes = match &self.samples {
            Samples::Bytes(bytes) => bytes.as_slice(),
            Samples::Words(words) => bytemuck::cast_slice(words),
        };
        Ok(encoder.write_image(bytes, self.width, self.height, self.color.into())?)
    }
}

/// The decoder would make up the missing pixels. The segments before the first scan are skipped,
/// since a thumbnail in them has an end marker of its own.
fn is_cut_short(jpeg: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xDA;
    const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];
    let mut rest = &jpeg[2..];
    while let [0xFF, marker, high, low, ..] = *rest
        && !matches!(marker, START_OF_SCAN | 0xFF)
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).any(|pair| pair == END_OF_IMAGE)
}

impl fmt::Display for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = if self.is_8_bit() { 8 } else { 16 };
        let colour = if self.color.has_color() { "colour" } else { "grey" };
        let alpha = if self.has_alpha() { " with alpha" } else { "" };
        write!(f, "{} wide and {} high, {bits}-bit {colour}{alpha}", self.width, self.height)
    }
}
