//! Users' closures, and the math that they are written with.

mod elementwise;
mod errors;
mod math;
mod reductions;

use crate::tensor::layouts::Window;
use fastrand::Rng;
use ndarray::ArrayD;
use selvedge::{
    Element, Stream, Tensor, TensorSpan,
    internals::{MapVariant, forcing},
};

/// A tensor with a random layout, and the same on the host.
struct Operand<T: Element> {
    window: Window,
    tensor: Tensor<T>,
    array: ArrayD<T>,
}

impl<T: Element> Operand<T> {
    fn new(stream: &Stream, rng: &mut Rng, shape: &[usize], draw: fn(&mut Rng) -> T) -> Self {
        let window = if rng.bool() { Window::dense(shape) } else { Window::random(shape, rng) };
        let (tensor, array) = window.parents(stream, || draw(rng));
        Self { window, tensor, array }
    }

    /// One that may lack leading axes of `shape`, and have 1 for others.
    fn broadcasting(
        stream: &Stream,
        rng: &mut Rng,
        shape: &[usize],
        draw: fn(&mut Rng) -> T,
    ) -> Self {
        let mut own = shape.to_vec();
        if rng.bool() {
            own.drain(..rng.usize(..=shape.len()) / rng.usize(1..3));
            own.iter_mut().for_each(|len| *len = if rng.u8(..3) == 0 { 1 } else { *len });
        }
        Self::new(stream, rng, &own, draw)
    }

    fn span(&mut self) -> TensorSpan<'_, T> {
        self.window.of_tensor(&mut self.tensor)
    }

    fn values(&mut self, shape: &[usize]) -> ArrayD<T> {
        self.window.of_array(&mut self.array).broadcast(shape).unwrap().to_owned()
    }

    /// Checks that it now holds these values, and that nothing around it has changed.
    #[track_caller]
    fn assert_became(&mut self, stream: &Stream, expected: &ArrayD<T>) {
        self.window.of_array(&mut self.array).assign(expected);
        crate::tensor::layouts::assert_holds(stream, &self.tensor, &self.array);
    }
}

/// Runs `work`, at times in several launches, as if its `len` positions were huge.
fn perhaps_in_parts<R>(rng: &mut Rng, len: usize, work: impl FnOnce() -> R) -> R {
    match rng.u8(..4) {
        0 => forcing(MapVariant::InParts(len / rng.usize(2..9) + 2), work),
        _ => work(),
    }
}
