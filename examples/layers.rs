//! OpenCV's InnerProduct, Reshape, MatMul and Scatter layers, run from a list in a type that is named
//! on the command line: `cargo run --example layers -- bf16`.
//!
//! No code here names that type. Each blob carries it, and each operation checks it.

use selvedge::{
    Device, DynSharedTensor, ElementType, Gemm, INFER, Reduce, Reshape, Result, Scatter, Stream,
};
use std::process::ExitCode;

/// A layer's result is only read, so a later blob can share its memory.
type Blob = DynSharedTensor;

enum Layer {
    /// Flattens the axes from `axis` on. The weights have a row for each output.
    InnerProduct {
        axis: isize,
        weights: Blob,
        bias: Blob,
    },
    Reshape(Reshape),
    MatMul {
        right: Blob,
    },
    Scatter {
        scatter: Scatter,
        indices: Blob,
        updates: Blob,
    },
}

impl Layer {
    fn forward(&self, stream: &Stream, input: &Blob) -> Result<Blob> {
        let output = match self {
            Self::InnerProduct { axis, weights, bias } => {
                let rows = input.view().reshape([INFER, input.axes_len(*axis..)?])?;
                Gemm::new().transpose_b(true).apply_with_bias_dyn(stream, rows, weights, bias)?
            }
            Self::Reshape(reshape) => {
                match input.clone().reshape(reshape.output_shape(input.shape())?) {
                    Ok(same_memory) => return Ok(same_memory),
                    // Its strides rule the shape out, so it is copied.
                    Err(_) => reshape.apply_dyn(stream, input)?,
                }
            }
            Self::MatMul { right } => stream.matmul_dyn(input, right)?,
            Self::Scatter { scatter, indices, updates } => {
                scatter.apply_dyn(stream, input, indices, updates)?
            }
        };
        Ok(output.into_shared())
    }
}

/// Loads a constant as a model file holds one: bytes, and the name of their type.
fn load(
    stream: &Stream,
    bytes: &[u8],
    shape: &[usize],
    stored: &str,
    element: ElementType,
) -> Result<Blob> {
    let stored = stream.upload_dyn(bytes, shape, stored.parse()?)?;
    Ok(stream.cast_dyn(&stored, element)?.into_shared())
}

/// The input, and then each layer's result.
fn run_network(stream: &Stream, element: ElementType) -> Result<Vec<Blob>> {
    let constant = |bytes: &[u8], shape: &[usize]| load(stream, bytes, shape, "uint8", element);
    let layers = [
        Layer::InnerProduct {
            axis: 1,
            weights: constant(&[1, 0, 0, 0, 0, 1, 0, 1, 1, 1, 1, 1, 0, 0, 2, 0], &[4, 4])?,
            bias: constant(&[1, 0, 2, 0], &[4])?,
        },
        Layer::Reshape(Reshape::new([0, 2, -1])),
        Layer::MatMul { right: constant(&[1, 0, 1, 0, 1, 2], &[2, 3])? },
        Layer::Scatter {
            scatter: Scatter::along(2).reduce(Reduce::Add),
            indices: load(stream, &[0, 2, 1, 0], &[2, 2, 1], "uint8", ElementType::I64)?,
            updates: constant(&[10, 20, 30, 40], &[2, 2, 1])?,
        },
    ];
    let mut blobs = vec![constant(&[1, 2, 3, 4, 5, 6, 7, 8], &[2, 2, 2])?];
    for (number, layer) in layers.iter().enumerate() {
        blobs.push(layer.forward(stream, &blobs[number])?);
    }
    Ok(blobs)
}

fn values(stream: &Stream, blob: &Blob) -> Result<Vec<f64>> {
    stream.download(&stream.cast_dyn(blob, ElementType::F64)?.into_typed::<f64>()?)
}

fn open_stream() -> Result<Stream> {
    if cfg!(any(feature = "cuda", feature = "cuda-dynamic")) {
        Device::cuda(0)?
    } else {
        Device::emulated()
    }
    .stream()
}

fn print_blobs(type_name: &str) -> Result<()> {
    let (element, stream) = (type_name.parse()?, open_stream()?);
    for blob in run_network(&stream, element)? {
        let (shape, address) = (blob.shape(), blob.device_pointer());
        println!("{element} {shape:?} at {address:#x}: {:?}", values(&stream, &blob)?);
    }
    Ok(())
}

fn main() -> ExitCode {
    let type_name = std::env::args_os().nth(1).unwrap_or("f32".into());
    match print_blobs(&type_name.to_string_lossy()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("layers: {error}");
            ExitCode::FAILURE
        }
    }
}

#[test]
fn every_float_type_gives_the_same_exact_result() -> Result<()> {
    let stream = open_stream()?;
    for name in ["f16", "bf16", "f32", "f64"] {
        let blobs = run_network(&stream, name.parse()?)?;
        assert!(blobs.iter().all(|blob| blob.element_type().to_string() == name));
        assert_eq!(blobs[2].device_pointer(), blobs[1].device_pointer());
        let expected = [12, 6, 14, 12, 6, 44, 6, 44, 34, 68, 14, 56];
        assert_eq!(values(&stream, &blobs[4])?, expected.map(f64::from));
    }
    Ok(())
}
