//! One layer of a graph attention network: each node takes a weighted sum of its neighbours'
//! features, with weights that it works out from theirs and its own.
//!
//! It runs on GPU 0 if the crate has a CUDA back end, and else on the emulator. Nothing waits for
//! the device between the uploads and the one download.

use selvedge::{
    Device, Gather, GroupInput, GroupReduce, GroupSoftmax, Grouping, Reduce, Result, Scatter,
};

const NODES: usize = 5;
const FEATURES: usize = 4;
const HEADS: usize = 3;
const HEAD_SIZE: usize = 2;
/// A triangle with a tail, and one node on its own.
const LINKS: [[u32; 2]; 4] = [[0, 1], [1, 2], [2, 0], [2, 3]];

/// Stands in for real features and trained parameters.
fn made_up(len: usize) -> Vec<f32> {
    (1..=len).map(|at| ((at * len) as f32).sin()).collect()
}

fn main() -> Result<()> {
    let device = if cfg!(any(feature = "cuda", feature = "cuda-dynamic")) {
        Device::cuda(0)?
    } else {
        Device::emulated()
    };
    let stream = device.stream()?;
    let upload = |shape: &[usize]| stream.upload(&made_up(shape.iter().product()), shape);
    let features = upload(&[NODES, FEATURES])?;
    let projection = upload(&[FEATURES, HEADS * HEAD_SIZE])?;
    // Each head scores a node in two roles: as a sender, and as a receiver.
    let attention = upload(&[HEADS, HEAD_SIZE, 2])?;

    // Each link is an edge in both directions, and each node also attends to itself.
    let mut edges: Vec<_> = LINKS.iter().flat_map(|&[a, b]| [[a, b], [b, a]]).collect();
    edges.extend((0..NODES as u32).map(|node| [node, node]));
    let count = edges.len();
    let edges = stream.upload(edges.as_flattened(), [count, 2])?;
    let (senders, receivers) = (edges.view().select(1, 0)?, edges.view().select(1, 1)?);
    // One grouping serves every layer and every step, for as long as the graph stays the same.
    let by_receiver = Grouping::from_indices(&stream, receivers, NODES)?;

    let projected = stream.matmul(&features, &projection)?;
    let projected = projected.view().reshape([NODES, HEADS, HEAD_SIZE])?;
    let roles = stream.matmul(projected.transpose(0, 1)?, &attention)?;
    let roles = roles.view().transpose(0, 1)?; // [NODES, HEADS, 2]

    // An edge's score for each head is its sender's plus its receiver's.
    let mut scores = Gather::rows(0).apply(&stream, roles.select(2, 0)?, senders)?;
    let of_receivers = Gather::rows(0).apply(&stream, roles.select(2, 1)?, receivers)?;
    stream.axpby(1.0, &of_receivers, 1.0, &mut scores)?;

    // LeakyReLU is max(x, 0.2 x). A scatter of one row onto one row is an elementwise maximum.
    let (mut leak, first) = (stream.zeros([1, count, HEADS])?, stream.zeros::<u32>([1])?);
    stream.axpby(0.2, &scores, 0.0, &mut leak)?;
    let max = Scatter::rows(0).reduce(Reduce::Max);
    max.run_in_place(&stream, scores.span().unsqueeze(0)?, &first, &leak)?;

    // The messages are gathered, weighed and summed in one pass, and never stored.
    let weights = GroupSoftmax::new().apply(&stream, &by_receiver, &scores)?;
    let messages = GroupInput::gather(projected, senders).weighted(&weights);
    let updated = GroupReduce::new(Reduce::Add).apply(&stream, &by_receiver, messages)?;

    println!("{HEADS} heads of {HEAD_SIZE} features, on {}", device.info());
    for (node, features) in stream.download(&updated)?.chunks(HEADS * HEAD_SIZE).enumerate() {
        println!("node {node}: {features:6.3?}");
    }
    Ok(())
}
