//! The list of cases.

use crate::work::{
    Closure, Convolve, Filter, Function, Gemm, Pad, Reduction, Scatter, Taps, Transpose, Work,
};
use selvedge::ElementType::{F16, F32, U8};

pub type Case = (String, Work);

/// The first on a GPU. The emulator rehearses each case, and its check, with the second.
pub const fn scaled(full: usize, rehearsal: usize) -> usize {
    if cfg!(feature = "cuda") { full } else { rehearsal }
}

const SIDE: usize = scaled(16384, 96);
const HALF: usize = SIDE / 2;

pub fn all() -> Vec<Case> {
    let families = [convolutions(), filters(), scatters(), products(), closures()];
    let cases = families.into_iter().flatten().chain([("launch_overhead", Work::Launch)]);
    cases.map(|(name, work)| (name.to_owned(), work)).collect()
}

fn convolutions() -> Vec<(&'static str, Work)> {
    let square = |kernel, taps| Convolve::square(SIDE, kernel, taps);
    let small = |side| square(side, Taps::Small);
    let frame = [scaled(2160, 27), scaled(3840, 48)];
    let (batch, size) = (scaled(4096, 5), [scaled(224, 28); 2]);
    let cases = [
        ("conv_u8_3x3", small(3)),
        ("conv_u8_5x5", small(5)),
        ("conv_u8_7x7", small(7)),
        ("conv_u8_9x9", small(9)),
        ("conv_u8_9x9_wide", square(9, Taps::Wide)),
        ("conv_u8_15x15", small(15)),
        ("conv_u8_3x9", Convolve { kernel: [3, 9], ..small(3) }),
        ("conv_s16_3x3", square(3, Taps::Sobel)),
        ("sep_u8_5", square(5, Taps::Binomial)),
        ("sep_u8_7", square(7, Taps::Binomial)),
        ("sep_u8_9", square(9, Taps::Binomial)),
        ("conv_u8_5x5_odd", Convolve { size: [SIDE - 3; 2], ..small(5) }),
        ("conv_u8_5x5_rgb", Convolve { size: [HALF; 2], channels: 3, ..small(5) }),
        ("conv_u8_5x5_batch", Convolve { batch, size, ..small(5) }),
        ("conv_u8_3x3_4k", Convolve { size: frame, ..small(3) }),
        ("conv_u8_9x9_4k", Convolve { size: frame, ..small(9) }),
    ];
    cases.map(|(name, work)| (name, Work::Convolve(work))).into()
}

fn filters() -> Vec<(&'static str, Work)> {
    let filter = |element, kernel, is_gaussian| {
        Work::Filter(Filter { element, side: SIDE, kernel, is_gaussian })
    };
    vec![
        ("filter_f32_3x3", filter(F32, 3, false)),
        ("filter_f32_5x5", filter(F32, 5, false)),
        ("filter_f32_9x9", filter(F32, 9, false)),
        ("gaussian_u8_15", filter(U8, 15, true)),
        ("gaussian_f32_15", filter(F32, 15, true)),
        ("pad_u8", Work::Pad(Pad { side: SIDE, width: 4 })),
        ("transpose_f32", Work::Transpose(Transpose { side: HALF })),
    ]
}

fn scatters() -> Vec<(&'static str, Work)> {
    const SQUARE: &[usize] = &[HALF, HALF];
    const MANY: &[usize] = &[scaled(1 << 26, 1 << 12)];
    const EDGES: usize = scaled(1 << 20, 128);
    let rows = Scatter {
        data: SQUARE,
        indices: SQUARE,
        updates: SQUARE,
        axis: 1,
        reduction: Reduction::Add,
        is_deterministic: false,
    };
    let columns = Scatter { axis: 0, ..rows };
    let (data, indices, updates) =
        (const { &[scaled(100_000, 12), 64] }, &[EDGES, 1], &[EDGES, 64]);
    let graph = Scatter { data, indices, updates, ..columns };
    let data = const { &[scaled(1 << 24, 1 << 10)] };
    let flat = Scatter { data, indices: MANY, updates: MANY, ..columns };
    let hot = Scatter { data: &[256], ..flat };
    let deterministic = |work| Scatter { is_deterministic: true, ..work };
    let cases = [
        ("scatter_rows_none", Scatter { reduction: Reduction::None, ..rows }),
        ("scatter_rows_add", rows),
        ("scatter_rows_max", Scatter { reduction: Reduction::Max, ..rows }),
        ("scatter_cols_add", columns),
        ("scatter_graph_add", graph),
        ("scatter_graph_max", Scatter { reduction: Reduction::Max, ..graph }),
        ("scatter_flat_add", flat),
        ("scatter_hot_add", hot),
        ("scatter_rows_add_det", deterministic(rows)),
        ("scatter_graph_add_det", deterministic(graph)),
        ("scatter_flat_add_det", deterministic(flat)),
        ("scatter_hot_add_det", deterministic(hot)),
    ];
    cases.map(|(name, work)| (name, Work::Scatter(work))).into()
}

fn products() -> Vec<(&'static str, Work)> {
    let gemm = |element, batch, side| Work::Gemm(Gemm { element, batch, side });
    vec![
        ("gemm_f16_1024", gemm(F16, scaled(64, 2), scaled(1024, 48))),
        ("gemm_f32_1024", gemm(F32, scaled(64, 2), scaled(1024, 48))),
        ("gemm_f16_8", gemm(F16, scaled(1 << 18, 100), 8)),
        ("gemm_f32_8", gemm(F32, scaled(1 << 18, 100), 8)),
        ("gemm_f32_4", gemm(F32, scaled(1 << 20, 400), 4)),
    ]
}

fn closures() -> Vec<(&'static str, Work)> {
    const SQUARE: &[usize] = &[HALF, HALF];
    const RGB: &[usize] = &[HALF, HALF, 3];
    let closure = |function, shape, axes| Work::Closure(Closure { function, shape, axes });
    vec![
        ("map_magnitude", closure(Function::Magnitude, &[SIDE, HALF], &[])),
        ("map_blend_u8", closure(Function::Blend, &[SIDE, SIDE], &[])),
        ("map_normalise_rgb", closure(Function::Normalise, RGB, &[])),
        ("sum_f32_all", closure(Function::SumOfSquares, SQUARE, &[0, 1])),
        ("sum_f32_rows", closure(Function::SumOfSquares, SQUARE, &[1])),
        ("sum_f32_columns", closure(Function::SumOfSquares, SQUARE, &[0])),
        ("sum_u8_channels", closure(Function::SumOfBytes, RGB, &[0, 1])),
    ]
}
