//! The list of cases.

use crate::{
    Outcome, spec,
    work::{Closure, Function, Transpose, Work},
};

/// The peer of a case that is compared only with others of ours, and not even with a copy.
pub const UNRACED: &str = "none";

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

    /// On a GPU, the same. For the emulator's rehearsal, with fewer pixels, taps and updates.
    pub fn scaled(mut self) -> Self {
        match &mut self.work {
            _ if cfg!(cuda) => {}
            Work::Filter(work) => *work = work.shrunk(),
            Work::Fused(work) => *work = work.shrunk(),
            Work::Pad(work) => work.images = work.images.shrunk(),
            Work::Cast(work) => *work = work.shrunk(),
            Work::Gemm(work) => *work = work.shrunk(),
            Work::Scatter(work) => *work = work.shrunk(),
            _ => {}
        }
        self
    }
}

/// The first on a GPU. The emulator rehearses each case, and its check, with the second.
pub const fn scaled(full: usize, rehearsal: usize) -> usize {
    if cfg!(cuda) { full } else { rehearsal }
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
    ("opencv_gaussian_rgb", "opencv_gaussian:u8:8x2160x3840x3:7:sigma=1.5:reflect101", "NPP"),
    ("pyr_down_rgb", "pyr_down:u8:8x2160x3840x3:5:reflect101", "NPP FilterGaussPyramid"),
    ("depthwise_nchw", "matrix:f16:256x96x56x56:7:taps=channel:constant", "PyTorch conv2d"),
    (
        "depthwise_nhwc",
        "matrix:f16:256x28x28x384:3:interleaved:taps=channel:constant",
        "PyTorch conv2d",
    ),
    ("volume_u16_9", "gaussian:u16:128x1024x1024:9x9x9:reflect", "CuPy"),
    ("fused_normalise", "gaussian:u8:32x1080x1920x3:5:gains:to_planar:f16:compiled", "PyTorch"),
    ("fused_sobel_magnitude", "sobel_magnitude:u8:8x2160x3840:3", "PyTorch"),
    ("fused_unsharp", "unsharp:u8:8x2160x3840x3:7", "PyTorch"),
    ("fused_ssim", "ssim:f32:8x1080x1920:11", "PyTorch"),
    ("pad_u8", "pad:u8:16384x16384:4:pitched", "NPP"),
];

/// Names and spellings of scatters that run out of place.
const SCATTERS: &[(&str, &str)] = &[
    ("scatter_rows_none", "scatter_last:f32:8192x8192:8192:none"),
    ("scatter_rows_add", "scatter_last:f32:8192x8192:8192"),
    ("scatter_rows_max", "scatter_last:f32:8192x8192:8192:max"),
    ("scatter_cols_add", "scatter_columns:f32:8192x8192:8192"),
    ("scatter_graph_add", "scatter_broadcast:f32:1048576x64:100000"),
    ("scatter_graph_max", "scatter_broadcast:f32:1048576x64:100000:max"),
    ("scatter_flat_add", "scatter_columns:f32:67108864:16777216"),
    ("scatter_hot_add", "scatter_columns:f32:67108864:256"),
    ("scatter_rows_add_det", "scatter_last:f32:8192x8192:8192:deterministic"),
    ("scatter_graph_add_det", "scatter_broadcast:f32:1048576x64:100000:deterministic"),
    ("scatter_flat_add_det", "scatter_columns:f32:67108864:16777216:deterministic"),
    ("scatter_hot_add_det", "scatter_columns:f32:67108864:256:deterministic"),
];

/// Names, spellings and peers of the work of graphs and embeddings.
const INDEXED: &[(&str, &str, &str)] = &[
    ("rows_f32_128", "scatter:f32:2097152x128:200000", ""),
    ("rows_f32_128_sorted", "scatter:f32:2097152x128:200000:sorted", ""),
    ("rows_f32_128_skewed", "scatter:f32:2097152x128:200000:skewed", ""),
    ("rows_f32_100", "scatter:f32:2097152x100:1000000", ""),
    ("rows_f32_pool", "scatter:f32:500000x256:512:sorted", ""),
    ("rows_f16_128", "scatter:f16:2097152x128:200000", ""),
    ("rows_bf16_1024_skewed", "scatter:bf16:131072x1024:50000:skewed", ""),
    ("rows_bf16_100_padded", "scatter:bf16:32768x100:50000:hot=30", ""),
    ("rows_max_sorted", "scatter:f32:2097152x128:200000:max:sorted", "PyTorch segment_reduce"),
    ("rows_mean_small", "scatter:f32:10556x64:2708:mean", "PyTorch scatter_reduce_"),
    ("flat_f32_sorted", "scatter_columns:f32:67108864:1000000:sorted", ""),
    ("flat_f32_skewed", "scatter_columns:f32:67108864:1000000:skewed", ""),
    ("flat_f16_hot", "scatter_columns:f16:10000000:1000000:hot=10", ""),
    ("flat_mul_hot", "scatter_columns:f32:1000000:1000000:mul:hot=10", "PyTorch scatter_reduce_"),
    ("gather_f32_128", "gather:f32:2097152x128:200000", "PyTorch index_select"),
    ("gather_f32_3", "gather:f32:16777216x3:1000000", "PyTorch index_select"),
    ("grouped_sum", "group:f32:2097152x128:200000", "PyTorch segment_reduce"),
    ("grouped_spmm", "group_spmm:f32:4194304x128:200000:skewed", ""),
    ("grouped_softmax", "group_softmax:f32:4194304x8:200000:skewed", ""),
];

const PRODUCTS: &[(&str, &str, &str)] = &[
    ("gemm_f16_1024", "gemm:f16:64:1024", ""),
    ("gemm_f32_1024", "gemm:f32:64:1024", ""),
    ("gemm_f16_8", "gemm:f16:262144:8", ""),
    ("gemm_f32_8", "gemm:f32:262144:8", ""),
    ("gemm_f32_4", "gemm:f32:1048576:4", ""),
    ("gemm_f32_17", "gemm:f32:65536:17", ""),
    ("gemm_f32_24", "gemm:f32:32768:24", ""),
    ("gemm_f32_32", "gemm:f32:32768:32", ""),
    ("gemm_f16_20", "gemm:f16:65536:20", ""),
    ("gemm_f16_32", "gemm:f16:65536:32", ""),
    ("gemm_f16_49", "gemm:f16:16384:49x49x32", ""),
    ("gemm_points", "gemm:f32:4096:4096x3x3", ""),
    ("gemm_dots", "gemm:f32:1048576:1x1x64", ""),
    ("gemm_grey", "gemm:f32:8640:1920x1x3:vector", ""),
    ("gemm_linear_bias", "gemm:f32:1:1048576x64x64:bias", ""),
];

pub fn all() -> Outcome<Vec<Case>> {
    let spelt = |&(name, spec, peer): &(&str, &str, &'static str)| {
        Ok(Case { peer, ..Case::spelt(name, spec)?.scaled() })
    };
    let built = |(name, work): (&str, Work)| Ok(Case { name: name.into(), work, peer: "" });
    let scatters =
        SCATTERS.iter().map(|(name, spec)| spelt(&(name, &format!("{spec}:out_of_place"), "")));
    let transpose = ("transpose_f32", Work::Transpose(Transpose { side: HALF }));
    let others = [closures(), vec![("launch_overhead", Work::Launch)]].concat();
    let cast = spelt(&("cast_hwc_to_chw", "cast:u8:32x1080x1920x3:f16:0,3,1,2", ""));
    let cases = IMAGES.iter().map(spelt).chain([built(transpose), cast]).chain(scatters);
    cases
        .chain(INDEXED.iter().chain(PRODUCTS).map(spelt))
        .chain(others.into_iter().map(built))
        .collect()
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
