//! A tensor of a random layout, with its elements' bits on the host.

use crate::tensor::layouts::Window;
use fastrand::Rng;
use ndarray::ArrayD;
use selvedge::{Element, Stream, Tensor, TensorSpan};

/// A random window of a parent, perhaps broadcast.
pub struct Operand {
    window: Window,
    parent_shape: Vec<usize>,
    pub parent: Vec<u64>,
    /// For each position, its element's place in the parent.
    pub places: ArrayD<usize>,
}

impl Operand {
    /// Only `stored` is in memory. Its axes of length 1 repeat to fill `shape`.
    pub fn new(
        stream: &Stream,
        (stored, shape): (&[usize], &[usize]),
        dense: bool,
        rng: &mut Rng,
        mut element: impl FnMut(&mut Rng) -> u64,
    ) -> Self {
        let window =
            if dense || rng.bool() { Window::dense(stored) } else { Window::random(stored, rng) };
        let parent_shape = window.parents(stream, || 0u8).1.shape().to_vec();
        let len = parent_shape.iter().product();
        let mut numbers = ArrayD::from_shape_vec(&parent_shape[..], (0..len).collect()).unwrap();
        let places = window.of_array(&mut numbers).broadcast(shape).unwrap().to_owned();
        Self { window, parent_shape, parent: (0..len).map(|_| element(rng)).collect(), places }
    }

    pub fn shape(&self) -> &[usize] {
        self.places.shape()
    }

    pub fn at(&self, position: &[usize]) -> u64 {
        self.parent[self.places[position]]
    }

    pub fn upload<T: Element>(&self, stream: &Stream) -> Tensor<T> {
        let element =
            |bits: &u64| bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()]);
        stream
            .upload(&self.parent.iter().map(element).collect::<Vec<T>>(), &self.parent_shape)
            .unwrap()
    }

    pub fn span<'a, T: Element>(&self, parent: &'a mut Tensor<T>) -> TensorSpan<'a, T> {
        self.window.of_tensor(parent)
    }
}

pub fn download_bits<T: Element>(stream: &Stream, tensor: &Tensor<T>) -> Vec<u64> {
    let bits = |value: &T| {
        bytemuck::bytes_of(value).iter().rfold(0, |high, &byte| high << 8 | u64::from(byte))
    };
    stream.download(tensor).unwrap().iter().map(bits).collect()
}
