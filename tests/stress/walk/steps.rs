//! The steps of the walk. Each makes its own operands.

use super::wild::{SMALL, Wild};
use bytemuck::Pod;
use selvedge::{
    Convolution, ConvolutionOutput, Element, FillBorder, Filter, FilterOutput, Float, Gather, Gemm,
    IndexElement, Method, Pad, Reduce, Reshape, Result, Scatter, ScatterNd, Stream, Tensor,
    TensorSpan,
};

const METHODS: &[Method] = &[Method::Auto, Method::Auto, Method::Direct, Method::Separable];
const REDUCTIONS: &[Reduce] =
    &[Reduce::None, Reduce::Add, Reduce::Mul, Reduce::Max, Reduce::Min, Reduce::Mean];

/// Runs work into `output`: at once, on another stream, or from a graph. Then downloads it.
fn run<T: Element>(
    wild: &mut Wild<'_>,
    mut output: TensorSpan<'_, T>,
    work: impl Fn(&Stream, TensorSpan<'_, T>) -> Result<()>,
) -> Result<()> {
    let (stream, device) = (wild.stream, wild.stream.device());
    match wild.rng.u8(..4) {
        0 => work(&device.stream()?, output.span())?,
        1 => {
            let (graph, ()) = device.capture(|stream| work(stream, output.span()))?;
            graph.replay(stream, output.span())?;
        }
        _ => work(stream, output.span())?,
    }
    stream.download(&output).map(drop)
}

pub fn views<T: Element + Pod, U: Element + Pod>(wild: &mut Wild<'_>) -> Result<()> {
    let shape = wild.shape();
    let mut operand = wild.operand::<T>(&shape)?;
    let view = (0..6).fold(operand.view(), |view, _| wild.changed(view).unwrap_or(view));
    if view.len() > SMALL {
        return wild.stream.to_contiguous(view).map(drop);
    }
    let stream = wild.stream;
    stream.download_async(view, stream.device().pinned(view.len())?)?.wait()?;
    let (mut copy, mut cast) = (wild.operand(view.shape())?, wild.operand::<U>(view.shape())?);
    run(wild, copy.span(), |stream, to| stream.copy(view, to))?;
    run(wild, cast.span(), |stream, to| stream.cast_into(view, to))
}

pub fn owners<T: Element + Pod>(wild: &mut Wild<'_>) -> Result<()> {
    let (stream, shape) = (wild.stream, wild.shape());
    let mut tensor: Tensor<T> = stream.zeros_pitched(&shape, wild.axis(shape.len()))?;
    let mut lens: Vec<_> = (0..wild.rng.usize(..4))
        .map(|_| wild.pick(&[0, 0, 1, 1, 2, -2, i64::MAX, i64::MIN]))
        .collect();
    lens.push(-1);
    let reshape = Reshape::new(lens).allow_zero(wild.rarely());
    match wild.rng.u8(..5) {
        0 => tensor.resize(stream, wild.shape())?,
        1 => tensor.clear(),
        2 => reshape.run_in_place(stream, &mut tensor)?,
        3 => tensor = reshape.apply(stream, &tensor)?,
        _ => stream.upload_into(
            &vec![T::default(); tensor.len() + usize::from(wild.rarely())],
            &mut tensor,
        )?,
    }
    let value = bytemuck::pod_read_unaligned(&[1, 2, 3, 4, 5, 6, 7, 8][..size_of::<T>()]);
    run(wild, tensor.span(), |stream, to| stream.fill(value, to))
}

/// Sets the options that both kinds of filter have, and runs it.
macro_rules! run_filter {
    ($wild:ident, $filter:expr, $input:ty, $output:ty) => {{
        let (shape, layout) = $wild.images();
        let filter = $filter.border($wild.border()).layout(layout).flipped($wild.rng.bool());
        let filter = filter.method($wild.pick(METHODS));
        let filter = if $wild.rng.u8(..4) == 0 { filter.anchor($wild.pair(2)) } else { filter };
        filter.valid_region(&shape)?;
        let (mut input, mut output) =
            ($wild.operand::<$input>(&shape)?, $wild.operand::<$output>(&shape)?);
        let input = $wild.repeated(input.view())?;
        run($wild, output.span(), |stream, to| filter.run(stream, input, to))
    }};
}

/// The size of a matrix, and a count of taps that fits it unless the size is absurd.
fn matrix(wild: &mut Wild<'_>) -> ([usize; 2], usize) {
    let most = wild.pick(&[3, 9, 9, 40]);
    let size = wild.pair(most);
    (size, size[0].saturating_mul(size[1]).min(1600))
}

pub fn convolve<U: ConvolutionOutput + Pod>(wild: &mut Wild<'_>) -> Result<()> {
    let ((size, count), limit) = (matrix(wild), wild.pick(&[0, 100, i16::MAX]));
    let taps: Vec<_> = (0..count).map(|_| wild.rng.i16(-limit - 1..=limit)).collect();
    let convolution = match wild.rng.bool() {
        true => Convolution::from_slice(&taps, size)?,
        false => Convolution::separable(&taps[..count.min(size[0])], &taps[..count.min(size[1])])?,
    };
    run_filter!(wild, convolution.scale(wild.pick(&[0, 1, 7, 1 << 32, u64::MAX])), u8, U)
}

pub fn filter<T: Element + Pod, U: FilterOutput<T> + Pod>(wild: &mut Wild<'_>) -> Result<()> {
    let ((size, count), factor) = (matrix(wild), wild.factor() as f32);
    let taps: Vec<_> = (0..count).map(|_| wild.rng.f32() * factor).collect();
    let order = wild.pair(3).map(|order| order.wrapping_sub(1));
    let filter = match wild.rng.u8(..8) {
        0 => Filter::gaussian(size.map(|len| len | 1), [wild.factor(), wild.factor()]),
        1 => Filter::box_blur(size),
        2 => Filter::sobel(order, size[0]),
        3 => Filter::scharr(order).or(Filter::laplacian(size[0])),
        4 => Filter::separable(&taps[..count.min(size[0])], &taps[..count.min(size[1])]),
        _ => Filter::from_slice(&taps, size),
    }?;
    let filter = if wild.rarely() {
        filter.gain(wild.factor() as f32).delta(wild.factor() as f32)
    } else {
        filter
    };
    run_filter!(wild, filter, T, U)
}

pub fn borders<T: Element + Pod>(wild: &mut Wild<'_>) -> Result<()> {
    let (shape, layout) = wild.images();
    let [rows, columns] = [0; 2].map(|_| wild.pair(6).map(|width| width.wrapping_sub(1)));
    let pad = Pad::new(rows, columns, wild.border()).layout(layout);
    let (mut input, mut output) =
        (wild.operand::<T>(&shape)?, wild.operand::<T>(&pad.output_shape(&shape)?)?);
    let input = wild.repeated(input.view())?;
    run(wild, output.span(), |stream, to| pad.run(stream, input, to))?;
    let fill = FillBorder::new(rows, columns, wild.border()).layout(layout);
    let region = [rows, columns].map(|[before, _]| before..before.saturating_add(wild.len(3)));
    run(wild, output.span(), |stream, data| fill.run_in_place(stream, data, region.clone()))
}

/// Indices within `-len..len` or, in one operand of four, with some anywhere.
fn index<I: TryFrom<i64> + Default>(
    wild: &mut Wild<'_>,
    len: usize,
) -> impl Fn(&mut fastrand::Rng) -> I + use<I> {
    let (len, is_wild) = (len.clamp(1, SMALL) as i64, wild.rng.u8(..4) == 0);
    let outside = [len, -len - 1, 1 << 32, i32::MIN.into(), i32::MAX.into(), i64::MIN, i64::MAX];
    move |rng| {
        let index =
            if is_wild && rng.u8(..8) == 0 { outside[rng.usize(..7)] } else { rng.i64(-len..len) };
        I::try_from(index).unwrap_or_default()
    }
}

pub fn scatter<T: Element + Pod, I: IndexElement + TryFrom<i64>>(
    wild: &mut Wild<'_>,
) -> Result<()> {
    let shape = wild.shape();
    let axis = wild.axis(shape.len());
    let mut data = wild.operand::<T>(&shape)?;
    let mut walked: Vec<_> = shape
        .iter()
        .map(|&len| if wild.rng.bool() { len } else { wild.rng.usize(..=len.min(9)) })
        .collect();
    let mut len = 1;
    if let Some(along) = walked.get_mut(axis.rem_euclid(shape.len().max(1) as isize) as usize) {
        (len, *along) = (data.view().axis_len(axis).unwrap_or(1), wild.len(8));
    }
    let index = index::<I>(wild, len);
    let (mut indices, mut updates) =
        (wild.operand_of(&walked, index)?, wild.operand::<T>(&walked)?);
    let indices = wild.repeated(indices.view())?;
    let scatter = Scatter::along(axis).reduce(wild.pick(REDUCTIONS)).deterministic(wild.rng.bool());
    let scatter = scatter.check_first(wild.rng.bool());
    if wild.rng.u8(..3) == 0 {
        let data = wild.repeated(data.view())?;
        return run(wild, updates.span(), |stream, to| {
            Gather::along(axis).run(stream, data, indices, to)
        });
    }
    let updates = wild.repeated(updates.view())?;
    if wild.rng.bool() {
        return run(wild, data.span(), |stream, data| {
            scatter.run_in_place(stream, data, indices, updates)
        });
    }
    let (data, mut output) = (wild.repeated(data.view())?, wild.operand(&shape)?);
    run(wild, output.span(), |stream, to| scatter.run(stream, data, indices, updates, to))
}

pub fn scatter_nd<T: Element + Pod, I: IndexElement + TryFrom<i64>>(
    wild: &mut Wild<'_>,
) -> Result<()> {
    let shape = wild.shape();
    let (depth, outer) =
        (wild.rng.usize(..=shape.len()), wild.pair(3)[..wild.rng.usize(..3)].to_vec());
    let index = index::<I>(wild, shape[..depth].iter().copied().min().unwrap_or(1));
    let mut indices = wild.operand_of(&[&outer[..], &[depth]].concat(), index)?;
    let (mut data, mut updates) =
        (wild.operand::<T>(&shape)?, wild.operand(&[&outer, &shape[depth..]].concat())?);
    let (indices, updates) = (wild.repeated(indices.view())?, wild.repeated(updates.view())?);
    let scatter = ScatterNd::new().reduce(wild.pick(REDUCTIONS)).deterministic(wild.rng.bool());
    run(wild, data.span(), |stream, data| scatter.run_in_place(stream, data, indices, updates))
}

pub fn products<T: Float + Pod>(wild: &mut Wild<'_>) -> Result<()> {
    let most = wild.pick(&[4, 16, 24]);
    let ([rows, columns], depth) = (wild.pair(most), wild.len(most));
    let batch = wild.pair(3)[..wild.rng.usize(..3)].to_vec();
    let (alpha, beta, transposed) = (wild.factor(), wild.factor(), wild.rng.bool());
    let a_size = if transposed { [depth, rows] } else { [rows, depth] };
    let mut a = wild.operand::<T>(&[&batch[..], &a_size].concat())?;
    let b_batch = &batch[wild.rng.usize(..=batch.len())..];
    let mut b = wild.operand::<T>(&[b_batch, &[depth, columns]].concat())?;
    let (mut bias, mut output) =
        (wild.operand(&[columns])?, wild.operand(&[&batch[..], &[rows, columns]].concat())?);
    let (a, b, bias) = (wild.repeated(a.view())?, wild.repeated(b.view())?, bias.view());
    let gemm =
        Gemm::new().alpha(alpha).beta(beta).transpose_a(transposed).allow_tf32(wild.rng.bool());
    match wild.rng.u8(..4) {
        0 => run(wild, output.span(), |stream, to| gemm.run(stream, a, b, to)),
        1 => run(wild, output.span(), |stream, to| gemm.run_with_bias(stream, a, b, bias, to)),
        2 => run(wild, output.span(), |stream, to| stream.axpby(alpha, bias, beta, to)),
        _ => wild.stream.matmul(wild.changed(a).unwrap_or(a), b).map(drop),
    }
}
