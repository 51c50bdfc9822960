//! Batched attention scores, `Q Kᵀ / √d + mask`, straight from a fused projection.
//!
//! The heads of Q and K are strided views of one tensor, and reach the product with no copy.

use selvedge::{Device, Gemm, Tensor, f16};

const BATCH: usize = 2;
const TOKENS: usize = 48;
const HEADS: usize = 4;
const HEAD_SIZE: usize = 32;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = if cfg!(any(feature = "cuda", feature = "cuda-dynamic")) {
        Device::cuda(0)?
    } else {
        Device::emulated()
    };
    let stream = device.stream()?;

    // What a transformer's input projection leaves: for each token its Q, K and V, head by head.
    let shape = [BATCH, TOKENS, 3, HEADS, HEAD_SIZE];
    let values: Vec<_> =
        (0..shape.iter().product()).map(|i: usize| f16::from_f32((i as f32).sin())).collect();
    let projection = stream.upload(&values, shape)?;
    let heads = |part| projection.view().select(2, part)?.permute([0, 2, 1, 3]);
    let (queries, keys) = (heads(0)?, heads(1)?);

    // No token may attend to a later one. The mask broadcasts over the batch and the heads.
    let hidden = |i: usize| if i % TOKENS > i / TOKENS { f16::NEG_INFINITY } else { f16::ZERO };
    let mask: Vec<_> = (0..TOKENS * TOKENS).map(hidden).collect();
    let mask = stream.upload(&mask, [TOKENS, TOKENS])?;

    let scale = 1.0 / (HEAD_SIZE as f64).sqrt();
    let gemm = Gemm::new().alpha(scale).transpose_b(true);
    let scores: Tensor<f32> = stream.cast(&gemm.apply_with_bias(&stream, queries, keys, &mask)?)?;
    println!("scores of shape {:?}, on {}", scores.shape(), device.info());

    // One row, beside the same sums on the host.
    let (batch, head, token) = (1, 2, 3);
    let row =
        stream.download(scores.view().select(0, batch)?.select(0, head)?.select(0, token)?)?;
    let vector = |token: usize, part: usize| {
        let start = (((batch * TOKENS + token) * 3 + part) * HEADS + head) * HEAD_SIZE;
        values[start..start + HEAD_SIZE].iter().map(|value| value.to_f64())
    };
    for (other, &score) in row.iter().enumerate().take(token + 1) {
        let exact = scale * vector(token, 0).zip(vector(other, 1)).map(|(q, k)| q * k).sum::<f64>();
        println!("token {token} to token {other}: {score:7.3} (exactly {exact:7.3})");
        assert!((f64::from(score) - exact).abs() < 1e-2);
    }
    println!("token {token} to later tokens: {}", row[token + 1]);
    assert!(row[token + 1..].iter().all(|&score| score == f32::NEG_INFINITY));
    Ok(())
}
