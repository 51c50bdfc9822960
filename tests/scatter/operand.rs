//! A tensor of a random layout, with its elements' bits on the host.

use crate::tensor::layouts::Window;
use fastrand::Rng;
use ndarray::ArrayD;
use selvedge::{Element, Stream, Tensor, TensorSpan, TensorView};

/// Calls `$check::<T, I>` with the element type of this number.
macro_rules! with_types {
    ($number:expr, $check:ident $arguments:tt) => {{
        use selvedge::{bf16, f16};
        let all = [
            $check::<f16, i64>, $check::<bf16, i32>, $check::<f32, i64>, $check::<f64, u32>,
            $check::<u8, i32>, $check::<i8, u16>, $check::<u16, i64>, $check::<i16, u8>,
            $check::<u32, u32>, $check::<i32, i64>, $check::<i64, i32>, $check::<f32, u16>,
        ];
        all[$number % all.len()] $arguments
    }};
}
pub(crate) use with_types;

/// What lies around a window, and in an output. It is no NaN, and out of range as most indices.
const POISON: u64 = 0x5B5B_5B5B_5B5B_5B5B;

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

    /// These values, in row-major order, amid poison.
    pub fn holding(
        stream: &Stream,
        shape: &[usize],
        dense: bool,
        rng: &mut Rng,
        values: impl IntoIterator<Item = u64>,
    ) -> Self {
        let mut operand = Self::poisoned(stream, shape, dense, rng);
        operand.places.iter().zip(values).for_each(|(&place, bits)| operand.parent[place] = bits);
        operand
    }

    pub fn poisoned(stream: &Stream, shape: &[usize], dense: bool, rng: &mut Rng) -> Self {
        Self::new(stream, (shape, shape), dense, rng, |_| POISON)
    }

    /// In row-major order.
    pub fn values(&self) -> Vec<u64> {
        self.places.iter().map(|&place| self.parent[place]).collect()
    }

    pub fn shape(&self) -> &[usize] {
        self.places.shape()
    }

    pub fn at(&self, position: &[usize]) -> u64 {
        self.parent[self.places[position]]
    }

    pub fn upload<T: Element>(&self, stream: &Stream) -> Tensor<T> {
        let elements: Vec<T> = self.parent.iter().map(|&bits| from_bits(bits)).collect();
        stream.upload(&elements, &self.parent_shape).unwrap()
    }

    pub fn span<'a, T: Element>(&self, parent: &'a mut Tensor<T>) -> TensorSpan<'a, T> {
        self.window.of_tensor(parent)
    }

    pub fn view<'a, T: Element>(&self, parent: &'a mut Tensor<T>) -> TensorView<'a, T> {
        TensorView::from(self.span(parent)).broadcast_to(self.shape()).unwrap()
    }

    /// What `write` leaves in the window, in row-major order. It must change nothing around it.
    pub fn written<T: Element>(
        &self,
        stream: &Stream,
        write: impl FnOnce(TensorSpan<T>),
    ) -> Vec<u64> {
        let mut parent = self.upload::<T>(stream);
        write(self.span(&mut parent));
        let mut after = download_bits(stream, &parent);
        let restore = |&place: &usize| std::mem::replace(&mut after[place], self.parent[place]);
        let values = self.places.iter().map(restore).collect();
        let same = |(&a, &b)| to_bits(from_bits::<T>(a)) == to_bits(from_bits::<T>(b));
        assert!(after.iter().zip(&self.parent).all(same), "a write outside {:?}", self.window);
        values
    }
}

/// Cuts the length of some axes to 1, so that they can be broadcast.
pub fn partly_broadcast(shape: &[usize], one_in: u8, rng: &mut Rng) -> Vec<usize> {
    shape.iter().map(|&len| if rng.u8(..one_in) == 0 { 1 } else { len }).collect()
}

pub fn from_bits<T: Element>(bits: u64) -> T {
    bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()])
}

fn to_bits<T: Element>(value: T) -> u64 {
    let mut bytes = [0; 8];
    bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
    u64::from_le_bytes(bytes)
}

pub fn download_bits<T: Element>(stream: &Stream, tensor: &Tensor<T>) -> Vec<u64> {
    stream.download(tensor).unwrap().into_iter().map(to_bits).collect()
}
