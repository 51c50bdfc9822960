//! Cases that are spelt out, such as `gaussian:u8:8x1080x1920x3:11x11`.

use crate::{
    Outcome,
    cast::Cast,
    filter::{Filter, Form},
    fused::Fused,
    gemm::Gemm,
    images::{Edge, Images},
    spread::Spread,
    taps::Taps,
    work::{Operation, Pad, Scatter, Work},
};
use selvedge::{ElementType, Reduce};

pub const GRAMMAR: &str = "\
A case can be spelt out as KIND:TYPE:SHAPE:SIZE[:OPTION]..., as in gaussian:u8:8x1080x1920x3:11x11

  KIND    Filter: gaussian, box, matrix, factors, sobel
          Convolution: conv, conv_wide, conv_factors, conv_binomial, conv_box, conv_sobel,
          opencv_gaussian, pyr_down
          FusedFilter: unsharp (3 channels of u8), alpha_blur (4), sobel_magnitude and dog (1); ssim (f32)
          Pad and FillBorder: pad, fill
  TYPE    u8, u16, i16, f16, bf16, f32 or f64
  SHAPE   [BATCHx][PLANESx]HEIGHTxWIDTH[xCHANNELS]. From three axes, a last one up to 4 is channels
  SIZE    The taps, or the border on each side: HEIGHTxWIDTH, or one number for both
          DEPTHxHEIGHTxWIDTH makes a VolumeFilter of gaussian or factors; the planes are its slices
  OPTION  A border in place of replicate: reflect, reflect101, wrap, constant
          interleaved, planar: the last axis is channels, or is not, whatever its length
          offset=N: the images start N pixels into their rows
          For taps: the output's TYPE; to_planar or to_interleaved, for its layout;
          stride=N or stride=ROWSxCOLUMNS; gains, for a gain and a delta for each channel;
          sigma=X, in place of the size over 6.3; fourier, to allow that method;
          method=direct, method=separable or method=fourier, to force one;
          variant=tiles, variant=plain or variant=steps, to force a CorrelationVariant;
          compiled, to race torch.compile too
          taps=channel, taps=image, taps=both or taps=shared: a DepthwiseFilter with taps for each
          gradient=input, of float images, or gradient=taps, with taps=: that in place of the output
          along=AXIS: Filter::along, of gaussian, box or matrix, on a SHAPE of any rank
          For a FusedFilter: variant=tiles, bands=ROWS or tile=ROWSxCOLUMNSxTHREADS, to force a kernel
          For pad and fill: pitched, for output rows that start on multiples of 128 pixels

Work by indices is KIND:TYPE:SHAPE:TARGETS[:OPTION]..., as in scatter:f16:1000000x100:50000:skewed

  KIND     One index a row: scatter (Scatter::rows), scatter_broadcast (Scatter::along(0) of a
           broadcast view), scatter_nd (ScatterNd, by tuples of two), gather (Gather::rows)
           One an element: scatter_columns (along axis 0), scatter_last (along the last)
           With a grouping made beforehand: group (GroupReduce), group_spmm (the same of weighted
           rows, gathered at random from a table of TARGETS rows), group_softmax
  TYPE     Any element type. Indices are i64
  SHAPE    Of the updates: COUNT[xWIDTH], or [ROWSx]COUNT for scatter_last
  TARGETS  The length of the axis that is indexed, or the number of groups
  OPTION   A reduction in place of add: none, mul, max, min, mean
           A spread in place of uniform: sorted; skewed, by the sixth power; hot=PERCENT, on target
           0; runs=LENGTH; pair, for two targets in turn
           For scatters: deterministic; out_of_place; by_sort, to force the sorting path

A cast that reorders axes is cast:TYPE:SHAPE:TYPE:AXES, as in cast:u8:32x1080x1920x3:f16:0,3,1,2

  AXES     The source's axes, in the order of the dense output's

Matrix products are gemm:TYPE:BATCH:SIDES[:OPTION]..., as in gemm:f16:16384:49x49x32:transpose_b

  SIDES    ROWSxCOLUMNSxDEPTH, or one number for all
  OPTION   transpose_a, transpose_b: it lies transposed; shared_a, shared_b: one serves the batch
           vector: b is one vector; gap=N: N elements lie between the lines of each operand
           bias, for a row that is added; relu or gelu";

const OPERATIONS: [(&str, Operation); 9] = [
    ("scatter", Operation::Rows),
    ("scatter_broadcast", Operation::Broadcast),
    ("scatter_columns", Operation::Columns),
    ("scatter_last", Operation::Last),
    ("scatter_nd", Operation::Nd),
    ("gather", Operation::Gather),
    ("group", Operation::Group),
    ("group_spmm", Operation::Spmm),
    ("group_softmax", Operation::Softmax),
];

pub fn parse(spec: &str) -> Outcome<Work> {
    Ok(parse_fields(spec).map_err(|error| format!("`{spec}`: {error}; --help has the forms"))?)
}

fn parse_fields(spec: &str) -> Outcome<Work> {
    let fields: Vec<_> = spec.split(':').collect();
    let [kind, element, shape, size, ref options @ ..] = fields[..] else {
        return Err("it needs a kind, a type, a shape and a size".into());
    };
    if let ("cast", [axes]) = (kind, options) {
        let axes = axes.split(',').map(str::parse).collect::<Result<Vec<_>, _>>()?;
        let types = [any_type(element)?, any_type(size)?];
        return Ok(Work::Cast(Cast::new(types, &lengths(shape)?, &axes)?));
    }
    let mut options = options.to_vec();
    let mut work = match OPERATIONS.into_iter().find(|&(name, _)| name == kind) {
        Some((_, operation)) => Work::Scatter(scatter(operation, element, shape, size)?),
        None if kind == "gemm" => Work::Gemm(gemm(element, shape, size)?),
        None => image_work(kind, element, shape, size, &mut options)?,
    };
    for option in options {
        apply(option, &mut work).ok_or_else(|| format!("`{option}` is no option of `{kind}`"))?;
    }
    Ok(work)
}

fn scatter(operation: Operation, element: &str, shape: &str, targets: &str) -> Outcome<Scatter> {
    let element = any_type(element)?;
    let (count, width) = match lengths(shape)?[..] {
        [count] => (count, 1),
        [rows, count] if operation == Operation::Last => (count, rows),
        [count, width] => (count, width),
        _ => return Err("the shape has more than two axes".into()),
    };
    let Ok(targets @ 1..) = targets.parse::<u32>() else {
        return Err(format!("`{targets}` is not a number of targets").into());
    };
    Ok(Scatter {
        operation,
        element,
        count,
        width,
        targets: targets as usize,
        spread: Spread::Uniform,
        reduce: if operation == Operation::Gather { Reduce::None } else { Reduce::Add },
        is_in_place: operation.is_scatter(),
        is_deterministic: false,
        forces_sort: false,
    })
}

fn gemm(element: &str, batch: &str, sides: &str) -> Outcome<Gemm> {
    let sizes = match lengths(sides)?[..] {
        [side] => [side; 3],
        [rows, columns, depth] => [rows, columns, depth],
        _ => return Err("a product has one side or three".into()),
    };
    Ok(Gemm::new(any_type(element)?, lengths(batch)?.iter().product(), sizes))
}

/// Takes out of `options` those that say how to read the shape, and which operation it is.
fn image_work(
    kind: &str,
    element: &str,
    shape: &str,
    size: &str,
    options: &mut Vec<&str>,
) -> Outcome<Work> {
    let mut take = |start: &str| {
        let is_it =
            |option: &&str| *option == start || start.ends_with('=') && option.starts_with(start);
        options.iter().position(is_it).map(|at| &options.remove(at)[start.len()..])
    };
    let element = pixel_type(element).ok_or_else(|| format!("`{element}` is no pixel type"))?;
    let (shape, size) = (lengths(shape)?, lengths(size)?);
    let taps = Taps::ALL.into_iter().find(|&(_, name, _)| name == kind).map(|(taps, ..)| taps);
    if taps.is_some() && size.iter().any(|&len| len > 4095) {
        return Err("no filter has more than 4095 taps an axis".into());
    }
    if let Some(taps @ (Taps::Gaussian | Taps::Box | Taps::Matrix)) = taps
        && let Some(axis) = take("along=")
    {
        return Ok(Work::Filter(signals(element, &shape, axis, taps, &size)?));
    }
    let is_interleaved =
        take("interleaved").map(|_| true).or_else(|| take("planar").map(|_| false));
    let mut images = images(element, shape, is_interleaved)?;
    let (mut form, size) = match (taps, &size[..]) {
        (_, &[side]) => (Form::Images, [side; 2]),
        (_, &[height, width]) => (Form::Images, [height, width]),
        (Some(Taps::Gaussian | Taps::Factors), &[depth, height, width]) => {
            if images.planes == 1 {
                (images.batch, images.planes) = (1, images.batch);
            }
            (Form::Volume(depth), [height, width])
        }
        _ => return Err("the size has too many axes".into()),
    };
    if let Some(work) = Fused::new(kind, images, size) {
        return work.map(Work::Fused);
    }
    if let "pad" | "fill" = kind {
        let (border, is_in_place) = (Edge::Replicate, kind == "fill");
        return Ok(Work::Pad(Pad { images, widths: size, border, is_in_place, is_pitched: false }));
    }
    let taps = taps.ok_or_else(|| format!("`{kind}` is no kind of case"))?;
    if taps == Taps::Sobel && (size[0] != size[1] || size[0] < 3) {
        return Err("a Sobel is square, and at least 3x3".into());
    }
    if taps == Taps::PyrDown && size != [5; 2] {
        return Err("pyr_down has a size of 5".into());
    }
    if form == Form::Images
        && !taps.are_integers()
        && let Some(name) = take("taps=")
    {
        form = Form::depthwise(name).ok_or_else(|| format!("taps are not for each `{name}`"))?;
    }
    Ok(Work::Filter(Filter::new(images, taps, size, form)))
}

/// The signals along an axis, as the rows of an image if few elements follow it, or else as columns.
fn signals(
    element: ElementType,
    shape: &[usize],
    axis: &str,
    taps: Taps,
    size: &[usize],
) -> Outcome<Filter> {
    let own = axis.parse().ok().filter(|&axis: &usize| axis < shape.len());
    let axis = own.ok_or_else(|| format!("the shape has no axis `{axis}`"))?;
    let &[count] = size else { return Err("along an axis, the size is one number".into()) };
    let [outer, inner] = [&shape[..axis], &shape[axis + 1..]].map(|lens| lens.iter().product());
    let (batch, size, channels, kernel, axis) = match inner {
        ..=4 => (1, [outer, shape[axis]], inner, [1, count], 1),
        _ => (outer, [shape[axis], inner], 1, [count, 1], 0),
    };
    let images = Images { element, batch, planes: 1, size, channels, offset: 0 };
    Ok(Filter::new(images, taps, kernel, Form::Along(axis)))
}

fn apply_to_scatter(option: &str, work: &mut Scatter) -> Option<()> {
    let is_scatter = work.operation.is_scatter();
    match option {
        "deterministic" if is_scatter => work.is_deterministic = true,
        "out_of_place" if is_scatter => work.is_in_place = false,
        "by_sort" if is_scatter => work.forces_sort = true,
        _ if let Some(spread) = Spread::parse(option) => work.spread = spread,
        _ if matches!(work.operation, Operation::Gather | Operation::Softmax) => return None,
        _ => work.reduce = option.parse().ok()?,
    }
    Some(())
}

fn apply(option: &str, work: &mut Work) -> Option<()> {
    match work {
        Work::Scatter(work) => return apply_to_scatter(option, work),
        Work::Gemm(work) => return work.apply(option),
        Work::Filter(Filter { form: Form::Along(_), .. }) if option.starts_with("offset=") => {
            return None;
        }
        _ => {}
    }
    let (Work::Filter(Filter { images, border, .. })
    | Work::Fused(Fused { images, border, .. })
    | Work::Pad(Pad { images, border, .. })) = work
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
            (_, Work::Filter(work)) => work.apply(option)?,
            (_, Work::Fused(work)) => work.apply(option)?,
            _ => return None,
        },
    }
    Some(())
}

fn any_type(name: &str) -> Outcome<ElementType> {
    Ok(name.parse().map_err(|_| format!("`{name}` is no element type"))?)
}

pub fn pixel_type(name: &str) -> Option<ElementType> {
    use ElementType::{BF16, F16, F32, F64, I16, U8, U16};
    name.parse().ok().filter(|element| matches!(element, U8 | U16 | I16 | F16 | BF16 | F32 | F64))
}

fn images(
    element: ElementType,
    mut shape: Vec<usize>,
    is_interleaved: Option<bool>,
) -> Outcome<Images> {
    let has_channels = shape.len() > 2;
    let channels =
        shape.pop_if(|len| is_interleaved.unwrap_or(has_channels && *len <= 4)).unwrap_or(1);
    let (batch, planes, size) = match shape[..] {
        [height, width] => (1, 1, [height, width]),
        [batch, height, width] => (batch, 1, [height, width]),
        [batch, planes, height, width] => (batch, planes, [height, width]),
        _ => return Err("the shape is not one of images".into()),
    };
    Ok(Images { element, batch, planes, size, channels, offset: 0 })
}

pub fn lengths(text: &str) -> Outcome<Vec<usize>> {
    let lengths: Option<Vec<usize>> = text.split('x').map(|len| len.parse().ok()).collect();
    let product = |lengths: &[usize]| lengths.iter().map(|&len| len as f64).product::<f64>();
    let lengths = lengths.filter(|lengths| (1.0..1e12).contains(&product(lengths)));
    Ok(lengths.ok_or_else(|| format!("`{text}` is not a size such as 480x640"))?)
}
