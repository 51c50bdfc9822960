//! One step of message passing on a graph: each node takes the mean of its own features and its
//! neighbours'. It runs on GPU 0 if the crate has its `cuda` feature, and else on the emulator.

use selvedge::{Device, Gather, Reduce, Result, Scatter};

const FEATURES: usize = 4;
/// A triangle with a tail, and one node on its own.
const LINKS: [[i32; 2]; 4] = [[0, 1], [1, 2], [2, 0], [2, 3]];
const NODES: [[f32; FEATURES]; 5] = [
    [12.0, 0.0, 0.0, 0.0],
    [0.0, 12.0, 0.0, 0.0],
    [0.0, 0.0, 12.0, 0.0],
    [0.0, 0.0, 0.0, 12.0],
    [1.0, 2.0, 3.0, 4.0],
];

fn main() -> Result<()> {
    let device = if cfg!(feature = "cuda") { Device::cuda(0)? } else { Device::emulated() };
    let stream = device.stream()?;
    let nodes = stream.upload(NODES.as_flattened(), [NODES.len(), FEATURES])?;

    // Each link is an edge in both directions. An edge's index serves all of its features.
    let edges: Vec<_> = LINKS.iter().flat_map(|&[a, b]| [[a, b], [b, a]]).collect();
    let shape = [edges.len(), FEATURES];
    let edges = stream.upload(edges.as_flattened(), [edges.len(), 2])?;
    let senders = edges.view().narrow(1, ..1)?.broadcast_to(shape)?;
    let receivers = edges.view().narrow(1, 1..)?.broadcast_to(shape)?;

    let messages = Gather::along(0).apply(&stream, &nodes, senders)?;
    let mean = Scatter::along(0).reduce(Reduce::Mean).deterministic(true);
    let updated = mean.apply(&stream, &nodes, receivers, &messages)?;

    println!("one step on {}", device.info());
    for (node, features) in stream.download(&updated)?.chunks(FEATURES).enumerate() {
        println!("node {node}: {:?} -> {features:?}", NODES[node]);
    }
    Ok(())
}
