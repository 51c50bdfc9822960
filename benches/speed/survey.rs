//! Cases drawn at random from the work that users bring, so that no list can be tuned to.

use crate::{Outcome, cases::Case, report::Row, spread::Spread};
use fastrand::Rng;

/// Spells out a case.
type Draw = fn(&mut Rng) -> String;

/// Each kind of work, after the number of cases that are drawn from it. New kinds go last, so that a
/// seed keeps its cases.
const WORKLOADS: &[(usize, Draw)] = &[
    (26, photographs),
    (14, exact_convolutions),
    (16, training_batches),
    (10, feature_maps),
    (18, scientific_images),
    (5, point_spreads),
    (5, signals),
    (6, paddings),
    (5, graph_layers),
    (5, grouped_layers),
    (3, embedding_gradients),
    (3, lookups),
    (3, poolings),
    (3, histograms),
    (2, point_clouds),
    (8, small_matrices),
    (4, attention_heads),
    (4, transforms),
    (4, vector_products),
    (4, linear_layers),
    (7, depthwise_layers),
    (3, augmentations),
    (4, resamplings),
    (4, preprocessing),
    (3, spectral_images),
    (3, volumes),
    (3, axes),
    (3, opencv_blurs),
    (2, pyramids),
];

pub fn cases(seed: u64) -> Outcome<Vec<Case>> {
    let mut rng = Rng::with_seed(seed);
    let draws = WORKLOADS.iter().flat_map(|&(count, draw)| std::iter::repeat_n(draw, count));
    let specs = draws.map(|draw| draw(&mut rng));
    specs.map(|spec| Ok(Case::spelt(&spec, &spec)?.scaled())).collect()
}

/// The median share of copy speed, the worst ten, and the cases that a peer wins.
pub fn summary(rows: &[Row]) -> Vec<String> {
    let mut shares: Vec<_> = rows.iter().filter_map(|row| Some((row.copy_share()?, row))).collect();
    shares.sort_by(|a, b| a.0.total_cmp(&b.0));
    let Some(last) = shares.len().checked_sub(1) else { return Vec::new() };
    let median = 50.0 * (shares[last / 2].0 + shares[last.div_ceil(2)].0);
    let mut lost: Vec<_> = rows.iter().filter_map(|row| Some((row.speedup()?, row))).collect();
    let raced = lost.len();
    lost.retain(|(speedup, _)| *speedup < 1.0);
    lost.sort_by(|a, b| a.0.total_cmp(&b.0));

    let width = rows.iter().map(|row| row.case.len()).max().unwrap_or(0);
    let line = |(_, row): &(f64, &Row)| format!("  {:width$}{row}", row.case);
    let mut lines = vec![format!("\nmedian of {} cases: {median:.0}% of copy speed", last + 1)];
    lines.push("\nfurthest from a copy:".into());
    lines.extend(shares.iter().take(10).map(line));
    lines.push(format!("\na peer wins {} of the {raced} cases that have one", lost.len()));
    lines.extend(lost.iter().map(line));
    lines
}

/// Stills and video frames.
fn photographs(rng: &mut Rng) -> String {
    let (shape, channels) = frames(rng);
    let (kind, size, output) = match rng.u32(..10) {
        0..5 => ("gaussian", odd(rng, 3, 63), ""),
        5..7 => ("box", odd(rng, 3, 101), ""),
        7..9 => ("matrix", odd(rng, 3, 15), ""),
        _ => ("sobel", odd(rng, 3, 7), pick(rng, &[":i16", ":f32"])),
    };
    format!("{kind}:u8:{shape}x{channels}:{size}{output}{}:fourier", border(rng))
}

/// The same images, with integer taps.
fn exact_convolutions(rng: &mut Rng) -> String {
    let (shape, channels) =
        if rng.u32(..4) == 0 { (crops(rng, 1, 3), pick(rng, &[1, 3])) } else { frames(rng) };
    let (kind, size, output) = match rng.u32(..10) {
        0..5 => ("conv", odd(rng, 3, 15), ""),
        5..7 => ("conv_binomial", odd(rng, 3, 9), ""),
        7..9 => ("conv_factors", odd(rng, 5, 101), ""),
        _ => ("conv_sobel", odd(rng, 3, 5), ":i16"),
    };
    format!("{kind}:u8:{shape}x{channels}:{size}{output}{}", border(rng))
}

/// Augmentation, and losses such as SSIM.
fn training_batches(rng: &mut Rng) -> String {
    let element = pick(rng, &["u8", "u8", "f16", "f32"]);
    let shape = if element == "u8" { crops(rng, 1, 3) + "x3" } else { crops(rng, 3, 1) };
    let (kind, size) = match rng.u32(..6) {
        0..4 => ("gaussian", odd(rng, 3, 23)),
        4 => ("box", odd(rng, 3, 11)),
        _ => ("matrix", odd(rng, 3, 7)),
    };
    format!("{kind}:{element}:{shape}:{size}{}:fourier", border(rng))
}

/// The activations of a network.
fn feature_maps(rng: &mut Rng) -> String {
    let side = pick(rng, &[7, 13, 14, 19, 28, 38, 56, 64, 112]);
    let planes = pick(rng, &[32, 64, 96, 128, 256, 512]);
    let batch = batch(rng, planes * side * side);
    let (kind, element) =
        (pick(rng, &["matrix", "matrix", "gaussian"]), pick(rng, &["f16", "f32"]));
    format!("{kind}:{element}:{batch}x{planes}x{side}x{side}:{}:constant:fourier", odd(rng, 3, 7))
}

/// Microscopy, medical scans, astronomy and remote sensing.
fn scientific_images(rng: &mut Rng) -> String {
    let element = pick(rng, &["u16", "u16", "i16", "f32", "f32"]);
    let (kind, size) = match rng.u32(..10) {
        0..5 => ("gaussian", odd(rng, 3, 201)),
        5..7 => ("box", odd(rng, 3, 255)),
        7 => ("factors", odd(rng, 3, 31)),
        _ => ("matrix", odd(rng, 3, 15)),
    };
    let output = if element != "f32" && rng.u32(..3) == 0 { ":f32" } else { "" };
    format!("{kind}:{element}:{}:{size}{output}{}:fourier", sensors(rng), border(rng))
}

/// Large matrices: blur by a measured point spread, and matched filters.
fn point_spreads(rng: &mut Rng) -> String {
    let element = pick(rng, &["u8", "u16", "f32", "f32"]);
    format!("matrix:{element}:{}:{}{}:fourier", sensors(rng), odd(rng, 17, 255), border(rng))
}

/// Long thin images: sound, spectrograms and lines of a scanner.
fn signals(rng: &mut Rng) -> String {
    let (height, width) = (pick(rng, &[1, 2, 8, 80, 128]), between(rng, 1000, 200_000));
    let rows = if height < 8 { 1 } else { odd(rng, 1, 7) };
    let (kind, element) = (pick(rng, &["gaussian", "factors"]), pick(rng, &["i16", "f32"]));
    let (batch, columns) = (batch(rng, height * width), odd(rng, 5, 127));
    format!("{kind}:{element}:{batch}x{height}x{width}:{rows}x{columns}{}:fourier", border(rng))
}

fn paddings(rng: &mut Rng) -> String {
    let images = if rng.bool() {
        photograph(rng)
    } else {
        format!("{}:{}", pick(rng, &["f16", "f32"]), crops(rng, 3, 1))
    };
    format!("pad:{images}:{}{}", between(rng, 1, 16), border(rng))
}

/// Messages along the edges of a graph, combined at their receivers.
fn graph_layers(rng: &mut Rng) -> String {
    let (width, degree) = (features(rng), between(rng, 3, 100));
    let edges = items(rng, width);
    let nodes = (edges / degree).max(2);
    let spread = spread(rng, &["uniform", "sorted", "skewed", "skewed", "runs"], edges, nodes);
    format!("scatter:{}:{edges}x{width}:{nodes}:{}:{spread}", float(rng), aggregation(rng))
}

/// The same on a graph that is grouped once: aggregation, convolution and attention.
fn grouped_layers(rng: &mut Rng) -> String {
    let (kind, width, reduce) = match rng.u32(..3) {
        0 => ("group", features(rng), format!(":{}", aggregation(rng))),
        1 => ("group_spmm", features(rng), String::new()),
        _ => ("group_softmax", pick(rng, &[1, 2, 4, 6, 8, 16]), String::new()),
    };
    let edges = items(rng, width);
    let nodes = (edges / between(rng, 3, 100)).max(2);
    let spread = spread(rng, &["uniform", "sorted", "skewed", "skewed", "hot"], edges, nodes);
    format!("{kind}:{}:{edges}x{width}:{nodes}{reduce}:{spread}", float(rng))
}

/// Common words and padding take much of them.
fn embedding_gradients(rng: &mut Rng) -> String {
    format!("scatter:{}", embeddings(rng))
}

fn lookups(rng: &mut Rng) -> String {
    format!("gather:{}", embeddings(rng))
}

/// The nodes of each graph of a batch, or the tokens of each text, into one row.
fn poolings(rng: &mut Rng) -> String {
    let width = features(rng);
    let rows = batch(rng, width);
    let pools = (rows / between(rng, 20, 5000)).max(2);
    format!("scatter:{}:{rows}x{width}:{pools}:{}:sorted", float(rng), aggregation(rng))
}

/// Counts and weighted counts, of everything or of each row of a batch.
fn histograms(rng: &mut Rng) -> String {
    let (element, rows) = (pick(rng, &["i32", "i64", "f32"]), pick(rng, &[1, 1, 24, 512]));
    // With their indices, more of these would pass what the plain copy can move.
    let count = batch(rng, rows).min(100_000_000 / rows);
    let bins = between(rng, 64, (count / 4).min(1 << 20));
    let spread = spread(rng, &["uniform", "skewed", "hot", "runs", "pair"], count, bins);
    format!("scatter_last:{element}:{rows}x{count}:{bins}:{spread}")
}

/// Points into the cells of a grid. A scanner's neighbouring points share a cell.
fn point_clouds(rng: &mut Rng) -> String {
    let (element, width) = (pick(rng, &["f32", "f32", "f16"]), pick(rng, &[1, 3, 4, 7, 9, 64]));
    let points = items(rng, width);
    let cells = (points / between(rng, 2, 64)).isqrt().pow(2);
    let spread = spread(rng, &["uniform", "runs", "runs", "skewed"], points, cells);
    format!("scatter_nd:{element}:{points}x{width}:{cells}:{}:{spread}", aggregation(rng))
}

/// Finite elements, Kalman filters, Jacobians and other batches of small matrices.
fn small_matrices(rng: &mut Rng) -> String {
    let (element, side) = (pick(rng, &["f16", "bf16", "f32", "f32", "f64"]), between(rng, 3, 64));
    let sides = if rng.bool() { [side; 3] } else { [side, rng.usize(2..=64), rng.usize(2..=64)] };
    let layout =
        pick(rng, &["", "", ":transpose_a", ":transpose_b", ":shared_b", ":gap=1", ":gap=8"]);
    products(rng, element, sides) + layout
}

/// The scores of windows or short texts, or their weighted values.
fn attention_heads(rng: &mut Rng) -> String {
    let (tokens, width) =
        (pick(rng, &[16, 32, 49, 50, 64, 77, 128, 197]), pick(rng, &[16, 32, 64]));
    let element = pick(rng, &["f16", "bf16", "f32"]);
    match rng.bool() {
        true => products(rng, element, [tokens, tokens, width]) + ":transpose_b",
        false => products(rng, element, [tokens, width, tokens]),
    }
}

/// Many points or pixels by a small matrix, interleaved or planar.
fn transforms(rng: &mut Rng) -> String {
    let (element, count) = (pick(rng, &["f16", "f32", "f32", "f64"]), between(rng, 500, 2_000_000));
    let [from, to] = pick(rng, &[[2, 2], [3, 3], [3, 3], [4, 4], [4, 3], [3, 1], [6, 6], [16, 3]]);
    match rng.u32(..3) {
        0 => products(rng, element, [to, count, from]) + pick(rng, &["", ":shared_a"]),
        _ => products(rng, element, [count, to, from]) + pick(rng, &["", ":transpose_b", ":bias"]),
    }
}

/// Similarities of pairs, and matrices by vectors.
fn vector_products(rng: &mut Rng) -> String {
    let (element, depth) = (float(rng), features(rng).max(2));
    let len = between(rng, 8, 4096);
    match rng.u32(..4) {
        0 => products(rng, element, [1, 1, depth]),
        1 => products(rng, element, [1, len, depth]),
        2 => products(rng, element, [len, 1, depth]),
        _ => format!("gemm:{element}:1:{}x1x{depth}:vector", batch(rng, depth)),
    }
}

/// Many tokens or nodes by one matrix of weights, with a bias and perhaps an activation.
fn linear_layers(rng: &mut Rng) -> String {
    let [from, to] = [features(rng), features(rng)].map(|width| width.max(2));
    let (rows, activation) = (batch(rng, from + to), pick(rng, &["", "", ":relu", ":gelu"]));
    format!("gemm:{}:1:{rows}x{to}x{from}:transpose_b:bias{activation}", float(rng))
}

/// Depthwise convolutions of a network, in either layout. Some halve the maps.
fn depthwise_layers(rng: &mut Rng) -> String {
    let side = pick(rng, &[7, 14, 19, 28, 38, 56, 75, 112]);
    let channels = pick(rng, &[24, 32, 72, 96, 144, 192, 384, 576, 960]);
    let (batch, size) = (batch(rng, channels * side * side), pick(rng, &[3, 3, 3, 5, 5, 7, 7, 13]));
    let shape = match rng.bool() {
        true => format!("{batch}x{channels}x{side}x{side}:{size}"),
        false => format!("{batch}x{side}x{side}x{channels}:{size}:interleaved"),
    };
    let (element, stride) = (pick(rng, &["f16", "bf16", "f32"]), pick(rng, &["", "", ":stride=2"]));
    format!("matrix:{element}:{shape}:taps=channel{stride}:constant")
}

/// A blur or a motion of its own for each sample of a training batch.
fn augmentations(rng: &mut Rng) -> String {
    let element = pick(rng, &["u8", "f16", "bf16", "f32"]);
    let shape = if element == "u8" { crops(rng, 1, 3) + "x3" } else { crops(rng, 3, 1) };
    let (kind, most) = pick(rng, &[("gaussian", 23), ("gaussian", 23), ("matrix", 11)]);
    format!("{kind}:{element}:{shape}:{}:taps=image{}", odd(rng, 3, most), border(rng))
}

/// Blurs that keep every second to fourth pixel.
fn resamplings(rng: &mut Rng) -> String {
    let images = match rng.u32(..3) {
        0 => format!("{}:{}", pick(rng, &["u16", "f32"]), sensors(rng)),
        1 => format!("{}:{}", float(rng), crops(rng, 3, 1)),
        _ => photograph(rng),
    };
    let (kind, stride) = (pick(rng, &["gaussian", "gaussian", "box"]), pick(rng, &[2, 2, 3, 4]));
    format!("{kind}:{images}:{}:stride={stride}{}", odd(rng, stride, 4 * stride), border(rng))
}

/// Frames into a network's planes, its planes back into frames, and other changes of type.
fn preprocessing(rng: &mut Rng) -> String {
    let (images, options) = match rng.u32(..4) {
        0..2 => {
            let shape = if rng.bool() { crops(rng, 1, 3) + "x3" } else { frames(rng).0 + "x3" };
            (format!("u8:{shape}"), format!("gains:to_planar:{}", float(rng)))
        }
        2 => (format!("{}:{}", float(rng), crops(rng, 3, 1)), "gains:to_interleaved:u8".into()),
        _ => {
            let pairs =
                [["u16", "u8"], ["u16", "f16"], ["f32", "u16"], ["i16", "bf16"], ["f64"; 2]];
            let [from, to] = pick(rng, &pairs);
            (format!("{from}:{}", sensors(rng)), to.into())
        }
    };
    format!("gaussian:{images}:{}:{options}{}", odd(rng, 3, 11), border(rng))
}

/// Satellites' and spectrometers' images, with their bands interleaved.
fn spectral_images(rng: &mut Rng) -> String {
    let (element, bands) = (pick(rng, &["u8", "u16", "u16", "i16", "f32"]), between(rng, 5, 224));
    let [height, width] = perhaps_cut(rng, &[[120, 120], [256, 256], [512, 512], [610, 340]]);
    let shape = format!("{}x{height}x{width}x{bands}", batch(rng, height * width * bands));
    let (kind, most) = pick(rng, &[("gaussian", 31), ("gaussian", 31), ("box", 15), ("matrix", 7)]);
    format!("{kind}:{element}:{shape}:{}:interleaved{}", odd(rng, 3, most), border(rng))
}

/// Scans and stacks. Slices are often further apart than pixels, and take fewer taps.
fn volumes(rng: &mut Rng) -> String {
    let sizes = [[96, 96], [128, 128], [240, 240], [256, 256], [512, 512], [1024, 1024]];
    let [height, width] = perhaps_cut(rng, &sizes);
    let depth = between(rng, 16, (128_000_000 / (height * width)).min(height));
    let shape = format!("{}x{depth}x{height}x{width}", batch(rng, depth * height * width));
    let (element, side) = (pick(rng, &["u8", "u16", "u16", "i16", "f32", "f32"]), odd(rng, 3, 33));
    let deep = if rng.bool() { side } else { odd(rng, 3, side) };
    let output = if element != "f32" && rng.u32(..3) == 0 { ":f32" } else { "" };
    format!("gaussian:{element}:{shape}:{deep}x{side}x{side}{output}{}", border(rng))
}

/// One long signal, recordings of several channels, the time of a video, and spectra.
fn axes(rng: &mut Rng) -> String {
    let (len, inner) = match rng.u32(..4) {
        0 => (batch(rng, 1), 1),
        1 => (between(rng, 1000, 200_000), pick(rng, &[2, 3, 12, 64, 384])),
        2 => (between(rng, 16, 300), pick(rng, &[224 * 224 * 3, 480 * 640])),
        _ => (between(rng, 30, 2000), 1),
    };
    let outer = if len > 200_000 { 1 } else { batch(rng, len * inner) };
    let (kind, element) = (pick(rng, &["gaussian", "matrix"]), pick(rng, &["i16", "f32", "f64"]));
    let size = odd(rng, 3, (len / 2).min(101));
    format!("{kind}:{element}:{outer}x{len}x{inner}:{size}:along=1{}", border(rng))
}

/// `GaussianBlur`, with its bits. Sigma is from a sixth to a quarter of the size.
fn opencv_blurs(rng: &mut Rng) -> String {
    let (images, size) = (photograph(rng), odd(rng, 3, 31));
    let sigma = size as f64 / (4.0 + 2.0 * rng.f64());
    format!("opencv_gaussian:{images}:{size}:sigma={sigma:.1}:reflect101")
}

/// A level of a pyramid, of photographs or of a training batch.
fn pyramids(rng: &mut Rng) -> String {
    let images =
        if rng.u32(..4) == 0 { format!("u8:{}x3", crops(rng, 1, 3)) } else { photograph(rng) };
    format!("pyr_down:{images}:5:reflect101")
}

/// The type and the shape of some frames.
fn photograph(rng: &mut Rng) -> String {
    let (shape, channels) = frames(rng);
    format!("u8:{shape}x{channels}")
}

/// A batch of products with these rows, columns and depth.
fn products(rng: &mut Rng, element: &str, [m, n, k]: [usize; 3]) -> String {
    format!("gemm:{element}:{}:{m}x{n}x{k}", batch(rng, m * k + k * n + m * n))
}

/// A type, the shape of the tokens' rows, the rows of their table, and a spread.
fn embeddings(rng: &mut Rng) -> String {
    let width = pick(rng, &[16, 50, 64, 100, 128, 300, 512, 768, 1024]);
    let (tokens, words) = (batch(rng, width), between(rng, 5000, 64_000_000 / width));
    let spread = spread(rng, &["uniform", "skewed", "skewed", "hot"], tokens, words);
    format!("{}:{tokens}x{width}:{words}:{spread}", float(rng))
}

/// One of `kinds`, or uniform if it would crowd a target so that PyTorch took seconds.
fn spread(rng: &mut Rng, kinds: &[&str], count: usize, targets: usize) -> String {
    let name = match pick(rng, kinds) {
        "hot" => format!("hot={}", between(rng, 2, 100)),
        "runs" => format!("runs={}", between(rng, 2, 200)),
        kind => kind.into(),
    };
    let is_quick = |spread: Spread| spread.busiest(count, targets) <= 1_000_000;
    if Spread::parse(&name).is_some_and(is_quick) { name } else { "uniform".into() }
}

/// A number of edges or points, each of `width` elements.
fn items(rng: &mut Rng, width: usize) -> usize {
    batch(rng, width).min(32_000_000)
}

/// The width of a row. One in four is arbitrary.
fn features(rng: &mut Rng) -> usize {
    let usual = pick(rng, &[1, 3, 16, 32, 64, 64, 100, 128, 128, 256, 512, 1024]);
    if rng.u32(..4) == 0 { between(rng, 2, 1024) } else { usual }
}

fn float(rng: &mut Rng) -> &'static str {
    pick(rng, &["f32", "f32", "f16", "bf16"])
}

fn aggregation(rng: &mut Rng) -> &'static str {
    pick(rng, &["add", "add", "mean", "max"])
}

/// A batch, a height and a width, and the channels.
fn frames(rng: &mut Rng) -> (String, usize) {
    let sizes = [[480, 640], [720, 1280], [1080, 1920], [2160, 3840], [3024, 4032], [4000, 6000]];
    let ([height, width], channels) = (perhaps_cut(rng, &sizes), pick(rng, &[1, 1, 3, 3, 3, 4]));
    (format!("{}x{height}x{width}", batch(rng, height * width * channels)), channels)
}

fn sensors(rng: &mut Rng) -> String {
    let sizes = [[512, 512], [1024, 1024], [2048, 2048], [2160, 2560], [4096, 4096], [7000, 8000]];
    let [height, width] = perhaps_cut(rng, &sizes);
    format!("{}x{height}x{width}", batch(rng, height * width))
}

/// A batch of the square images that networks take. The caller adds the channels.
fn crops(rng: &mut Rng, planes: usize, channels: usize) -> String {
    let side = pick(rng, &[28, 32, 64, 96, 128, 224, 224, 256, 299, 384, 512]);
    let batch = batch(rng, planes * side * side * channels);
    let planes = if planes > 1 { format!("x{planes}") } else { String::new() };
    format!("{batch}{planes}x{side}x{side}")
}

/// One of `sizes`. One time in four it is cut down, to any width.
fn perhaps_cut(rng: &mut Rng, sizes: &[[usize; 2]]) -> [usize; 2] {
    let (size, is_cut) = (pick(rng, sizes), rng.u32(..4) == 0);
    size.map(|len| if is_cut { rng.usize(len / 2..len) } else { len })
}

/// As many images or rows of `len` elements as make from 4 to 128 million, and at least one.
fn batch(rng: &mut Rng, len: usize) -> usize {
    (between(rng, 4_000_000, 128_000_000) / len).max(1)
}

fn border(rng: &mut Rng) -> &'static str {
    pick(
        rng,
        &["", "", ":reflect101", ":reflect101", ":reflect101", ":reflect", ":constant", ":wrap"],
    )
}

fn odd(rng: &mut Rng, least: usize, most: usize) -> usize {
    between(rng, least, most) | 1
}

/// Each doubling is as likely as the next.
fn between(rng: &mut Rng, least: usize, most: usize) -> usize {
    (least as f64 * ((most + 1) as f64 / least as f64).powf(rng.f64())) as usize
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
