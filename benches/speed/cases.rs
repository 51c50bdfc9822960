//! The list of cases.

use crate::{
    Outcome, spec,
    work::{Closure, Function, Gemm, Reduction, Scatter, Transpose, Work},
};
use selvedge::ElementType::{F16, F32};

pub struct Case {
    pub name: String,
    pub work: Work,
    /// Its peer is the fastest of the calls whose names start so.
    pub peer: &'static str,
}

impl Case {
    pub fn spelt(name: &str, spec: &str) -> Outcome<Self> {
        Ok(Self { name: name.to_owned(), work: spec::parse(spec)?, peer: "" })
    }

    /// On a GPU, the same. For the emulator's rehearsal, with fewer pixels and taps.
    pub fn scaled(mut self) -> Self {
        match &mut self.work {
            _ if cfg!(feature = "cuda") => {}
            Work::Filter(work) => {
                work.images = work.images.shrunk();
                work.kernel = work.kernel.map(|len| len.min(32 + len % 4));
            }
            Work::Pad(work) => work.images = work.images.shrunk(),
            _ => {}
        }
        self
    }
}

/// The first on a GPU. The emulator rehearses each case, and its check, with the second.
pub const fn scaled(full: usize, rehearsal: usize) -> usize {
    if cfg!(feature = "cuda") { full } else { rehearsal }
}

const SIDE: usize = scaled(16384, 96);
const HALF: usize = SIDE / 2;

/// Names, spellings and peers.
const IMAGES: &[(&str, &str, &str)] = &[
    ("conv_u8_3x3", "conv:u8:16384x16384:3", "NPP"),
    ("conv_u8_5x5", "conv:u8:16384x16384:5", "NPP"),
    ("conv_u8_7x7", "conv:u8:16384x16384:7", "NPP"),
    ("conv_u8_9x9", "conv:u8:16384x16384:9", "NPP"),
    ("conv_u8_9x9_wide", "conv_wide:u8:16384x16384:9", "NPP"),
    ("conv_u8_15x15", "conv:u8:16384x16384:15", "NPP"),
    ("conv_u8_3x9", "conv:u8:16384x16384:3x9", "NPP"),
    ("conv_s16_3x3", "conv_sobel:u8:16384x16384:3:i16", "NPP FilterSobel"),
    ("sep_u8_5", "conv_binomial:u8:16384x16384:5", "NPP"),
    ("sep_u8_7", "conv_binomial:u8:16384x16384:7", "NPP"),
    ("sep_u8_9", "conv_binomial:u8:16384x16384:9", "NPP"),
    ("conv_u8_5x5_odd", "conv:u8:16381x16381:5", "NPP"),
    ("conv_u8_5x5_rgb", "conv:u8:8192x8192x3:5", "NPP"),
    ("conv_u8_5x5_batch", "conv:u8:4096x224x224:5", "NPP"),
    ("conv_u8_3x3_4k", "conv:u8:2160x3840:3", "NPP"),
    ("conv_u8_9x9_4k", "conv:u8:2160x3840:9", "NPP"),
    ("filter_u8_3x3", "matrix:u8:16384x16384:3", "NPP"),
    ("filter_u8_7x7", "matrix:u8:16384x16384:7", "NPP"),
    ("filter_f16_7x7", "matrix:f16:16384x8192:7", "PyTorch conv2d"),
    ("filter_f32_3x3", "matrix:f32:16384x16384:3", "NPP"),
    ("filter_f32_5x5", "matrix:f32:16384x16384:5", "NPP"),
    ("filter_f32_9x9", "matrix:f32:16384x16384:9", "NPP"),
    ("filter_f32_31x31", "matrix:f32:8192x8192:31:fourier", "PyTorch FFT"),
    ("filter_f32_101x101", "matrix:f32:4096x4096:101:fourier", "PyTorch FFT"),
    ("filter_f32_255x255", "matrix:f32:4096x4096:255:fourier", "PyTorch FFT"),
    ("gaussian_u8_5", "gaussian:u8:16384x16384:5", "NPP"),
    ("gaussian_u8_9", "gaussian:u8:16384x16384:9", "NPP"),
    ("gaussian_u8_15", "gaussian:u8:16384x16384:15", "NPP FilterGaussBorder"),
    ("gaussian_u8_61", "gaussian:u8:16384x8192:61", "NPP"),
    ("gaussian_rgb_11_4k", "gaussian:u8:8x2160x3840x3:11", "NPP"),
    ("gaussian_rgb_11_1080", "gaussian:u8:1080x1920x3:11", "NPP"),
    ("gaussian_rgb_23_224", "gaussian:u8:1024x224x224x3:23", "NPP"),
    ("gaussian_u16_9", "gaussian:u16:16384x8192:9", "NPP"),
    ("gaussian_f16_11", "gaussian:f16:128x3x512x512:11", "PyTorch conv2d"),
    ("gaussian_f32_15", "gaussian:f32:16384x16384:15", "NPP FilterGaussBorder"),
    ("gaussian_f32_31", "gaussian:f32:8192x8192:31", "NPP"),
    ("gaussian_f32_81", "gaussian:f32:8192x8192:81", "PyTorch FFT"),
    ("gaussian_f32_401", "gaussian:f32:8192x8192:401", "PyTorch FFT"),
    ("box_u8_5", "box:u8:16384x16384:5", "NPP FilterBoxBorder"),
    ("box_u8_31", "box:u8:16384x8192:31", "NPP FilterBoxBorder"),
    ("box_u8_201", "box:u8:16384x8192:201", "NPP FilterBoxBorder"),
    ("box_f32_201", "box:f32:8192x8192:201", "PyTorch FFT"),
    ("small_f32_3x3_32", "matrix:f32:16384x3x32x32:3", "PyTorch conv2d"),
    ("small_f16_3x3_14", "matrix:f16:512x512x14x14:3", "PyTorch conv2d"),
    ("small_f16_7x7_56", "matrix:f16:256x96x56x56:7", "PyTorch conv2d"),
    ("small_u8_3x3_28", "conv:u8:262144x28x28:3", "NPP"),
    ("pad_u8", "pad:u8:16384x16384:4:pitched", "NPP"),
];

pub fn all() -> Outcome<Vec<Case>> {
    let mut cases = Vec::new();
    for &(name, spec, peer) in IMAGES {
        cases.push(Case { peer, ..Case::spelt(name, spec)?.scaled() });
    }
    let transpose = vec![("transpose_f32", Work::Transpose(Transpose { side: HALF }))];
    let launch = vec![("launch_overhead", Work::Launch)];
    let others = [transpose, scatters(), products(), closures(), launch].concat();
    cases.extend(others.into_iter().map(|(name, work)| Case { name: name.into(), work, peer: "" }));
    Ok(cases)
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
