//! Cases that are spelt out, such as `gaussian:u8:8x1080x1920x3:11x11`.

use crate::{
    Outcome,
    images::{Edge, Images},
    taps::Taps,
    work::{Filter, Pad, Work},
};
use selvedge::{ElementType, Method};

pub const GRAMMAR: &str = "\
A case can be spelt out as KIND:TYPE:SHAPE:SIZE[:OPTION]..., as in gaussian:u8:8x1080x1920x3:11x11

  KIND    Filter: gaussian, box, matrix, factors, sobel
          Convolution: conv, conv_wide, conv_factors, conv_binomial, conv_box, conv_sobel
          Pad and FillBorder: pad, fill
  TYPE    u8, u16, i16, f16 or f32
  SHAPE   [BATCHx][PLANESx]HEIGHTxWIDTH[xCHANNELS]. From three axes, a last one up to 4 is channels
  SIZE    The taps, or the border on each side: HEIGHTxWIDTH, or one number for both
  OPTION  A border in place of replicate: reflect, reflect101, wrap, constant
          offset=N: the images start N pixels into their rows
          For taps: the output's TYPE; fourier, to allow that method;
          method=direct, method=separable or method=fourier, to force one
          For pad and fill: pitched, for output rows that start on multiples of 128 pixels";

pub fn parse(spec: &str) -> Outcome<Work> {
    Ok(parse_fields(spec).map_err(|error| format!("`{spec}`: {error}; --help has the forms"))?)
}

fn parse_fields(spec: &str) -> Outcome<Work> {
    let fields: Vec<_> = spec.split(':').collect();
    let [kind, element, shape, size, ref options @ ..] = fields[..] else {
        return Err("it needs a kind, a type, a shape and a size".into());
    };
    let element = element_type(element).ok_or_else(|| format!("`{element}` is no pixel type"))?;
    let (images, border) = (images(element, shape)?, Edge::Replicate);
    let size = match lengths(size)?[..] {
        [side] => [side; 2],
        [height, width] => [height, width],
        _ => return Err("the size has more than two axes".into()),
    };
    let mut work = if let "pad" | "fill" = kind {
        let is_in_place = kind == "fill";
        Work::Pad(Pad { images, widths: size, border, is_in_place, is_pitched: false })
    } else {
        let found = Taps::ALL.into_iter().find(|&(_, name, _)| name == kind);
        let (taps, ..) = found.ok_or_else(|| format!("`{kind}` is no kind of case"))?;
        if size.iter().any(|&len| len > 4095) {
            return Err("no filter has more than 4095 taps an axis".into());
        }
        if taps == Taps::Sobel && (size[0] != size[1] || size[0] < 3) {
            return Err("a Sobel is square, and at least 3x3".into());
        }
        let (output, method, allows_fourier) = (element, Method::Auto, false);
        Work::Filter(Filter { images, output, taps, kernel: size, border, method, allows_fourier })
    };
    for option in options {
        apply(option, &mut work).ok_or_else(|| format!("`{option}` is no option of `{kind}`"))?;
    }
    Ok(work)
}

fn apply(option: &str, work: &mut Work) -> Option<()> {
    let (Work::Filter(Filter { images, border, .. }) | Work::Pad(Pad { images, border, .. })) =
        work
    else {
        return None;
    };
    match option {
        "reflect" => *border = Edge::Reflect,
        "reflect101" => *border = Edge::Reflect101,
        "wrap" => *border = Edge::Wrap,
        "constant" => *border = Edge::Zero,
        _ if let Some(pixels) = option.strip_prefix("offset=") => {
            images.offset = pixels.parse::<u16>().ok()?.into();
        }
        _ => match (option, work) {
            ("pitched", Work::Pad(work)) => work.is_pitched = true,
            ("method=direct", Work::Filter(work)) => work.method = Method::Direct,
            ("method=separable", Work::Filter(work)) => work.method = Method::Separable,
            ("method=fourier", Work::Filter(work)) => work.method = Method::Fourier,
            ("fourier", Work::Filter(work)) => work.allows_fourier = true,
            (_, Work::Filter(work)) => work.output = element_type(option)?,
            _ => return None,
        },
    }
    Some(())
}

fn element_type(name: &str) -> Option<ElementType> {
    use ElementType::{F16, F32, I16, U8, U16};
    [U8, U16, I16, F16, F32].into_iter().find(|element| element.to_string() == name)
}

fn images(element: ElementType, shape: &str) -> Outcome<Images> {
    let mut shape = lengths(shape)?;
    let has_channels = shape.len() > 2;
    let channels = shape.pop_if(|len| has_channels && *len <= 4).unwrap_or(1);
    let (batch, planes, size) = match shape[..] {
        [height, width] => (1, 1, [height, width]),
        [batch, height, width] => (batch, 1, [height, width]),
        [batch, planes, height, width] => (batch, planes, [height, width]),
        _ => return Err("the shape is not one of images".into()),
    };
    Ok(Images { element, batch, planes, size, channels, offset: 0 })
}

fn lengths(text: &str) -> Outcome<Vec<usize>> {
    let lengths: Option<Vec<usize>> = text.split('x').map(|len| len.parse().ok()).collect();
    let product = |lengths: &[usize]| lengths.iter().map(|&len| len as f64).product::<f64>();
    let lengths = lengths.filter(|lengths| (1.0..1e12).contains(&product(lengths)));
    Ok(lengths.ok_or_else(|| format!("`{text}` is not a size such as 480x640"))?)
}
