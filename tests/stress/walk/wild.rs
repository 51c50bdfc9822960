//! Arguments that are mostly plausible, and sometimes absurd.

use crate::tensor::layouts::Window;
use fastrand::Rng;
use selvedge::{Border, Element, ImageLayout, Result, Stream, Tensor, TensorSpan, TensorView};

/// More elements than this are given no random layout or contents.
pub const SMALL: usize = 4000;

pub struct Wild<'a> {
    pub stream: &'a Stream,
    pub rng: Rng,
}

/// A tensor with a random layout of the shape asked for.
pub struct Operand<T: Element> {
    parent: Tensor<T>,
    /// Absent if the shape is too wild for one.
    window: Option<Window>,
}

impl<T: Element> Operand<T> {
    pub fn span(&mut self) -> TensorSpan<'_, T> {
        match &self.window {
            Some(window) => window.of_tensor(&mut self.parent),
            None => self.parent.span(),
        }
    }

    pub fn view(&mut self) -> TensorView<'_, T> {
        self.span().into()
    }
}

impl Wild<'_> {
    pub fn rarely(&mut self) -> bool {
        self.rng.u8(..16) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// From 1 to `most`, or rarely 0 or more than any device holds.
    pub fn len(&mut self, most: usize) -> usize {
        if self.rng.u8(..24) == 0 {
            return self.pick(&[0, 0, 0, 1 << 40, 1 << 62, isize::MAX as usize, usize::MAX]);
        }
        self.rng.usize(1..=most)
    }

    pub fn pair(&mut self, most: usize) -> [usize; 2] {
        [self.len(most), self.len(most)]
    }

    pub fn axis(&mut self, rank: usize) -> isize {
        if self.rarely() || rank == 0 {
            return self.pick(&[0, -1, rank as isize, -1 - rank as isize, isize::MIN, isize::MAX]);
        }
        self.rng.isize(-(rank as isize)..rank as isize)
    }

    pub fn shape_of_rank(&mut self, rank: usize) -> Vec<usize> {
        let most = [1, 300, 40, 12, 6, 4, 3, 2, 2, 2][rank];
        (0..rank).map(|_| self.len(most)).collect()
    }

    pub fn shape(&mut self) -> Vec<usize> {
        let rank = if self.rarely() { self.rng.usize(..10) } else { self.rng.usize(1..5) };
        self.shape_of_rank(rank)
    }

    pub fn factor(&mut self) -> f64 {
        self.pick(&[0.0, 1.0, 1.0, -2.5, 0.1, 1e300, -1e-300, f64::NAN, f64::INFINITY])
    }

    pub fn border(&mut self) -> Border {
        let (value, channels) = (self.factor(), self.rng.usize(..6));
        let constants = [
            Border::constant(1u8),
            Border::constant(value),
            Border::constant(&vec![2u8; channels][..]),
        ];
        let others = [
            Border::Undefined,
            Border::Replicate,
            Border::Reflect,
            Border::Reflect101,
            Border::Wrap,
        ];
        self.pick(&[&constants[..], &others].concat())
    }

    /// The shape of some images, with their layout.
    pub fn images(&mut self) -> (Vec<usize>, ImageLayout) {
        let rank = self.rng.usize(2..5);
        let mut shape = if self.rarely() { self.shape() } else { self.shape_of_rank(rank) };
        if self.rng.bool() {
            return (shape, ImageLayout::Planar);
        }
        shape.push(self.len(5));
        (shape, ImageLayout::Interleaved)
    }

    /// Rarely of another shape than the one asked for.
    pub fn operand_of<T: Element>(
        &mut self,
        shape: &[usize],
        mut element: impl FnMut(&mut Rng) -> T,
    ) -> Result<Operand<T>> {
        let shape = if self.rng.u8(..32) == 0 { self.shape() } else { shape.to_vec() };
        let len = shape.iter().fold(1usize, |product, &len| product.saturating_mul(len.max(1)));
        if shape.len() > 7 || len > SMALL {
            return Ok(Operand { parent: self.stream.zeros(shape)?, window: None });
        }
        let window = Window::random(&shape, &mut self.rng);
        let (parent, _) = window.parents(self.stream, || element(&mut self.rng));
        Ok(Operand { parent, window: Some(window) })
    }

    /// Of any bit patterns, NaNs included.
    pub fn operand<T: Element + bytemuck::Pod>(&mut self, shape: &[usize]) -> Result<Operand<T>> {
        self.operand_of(shape, |rng| {
            bytemuck::pod_read_unaligned(&rng.u64(..).to_ne_bytes()[..size_of::<T>()])
        })
    }

    /// Now and then repeats the first position of an axis, which keeps the shape.
    pub fn repeated<'a, T: Element>(
        &mut self,
        view: TensorView<'a, T>,
    ) -> Result<TensorView<'a, T>> {
        if self.rng.u8(..4) > 0 {
            return Ok(view);
        }
        view.narrow(self.axis(view.rank()), ..1)?.broadcast_to(view.shape())
    }

    /// Any one change of a view.
    pub fn changed<'a, T: Element>(
        &mut self,
        view: TensorView<'a, T>,
    ) -> Result<TensorView<'a, T>> {
        let (rank, axis, at) = (view.rank(), self.axis(view.rank()), self.len(4).wrapping_sub(1));
        match self.rng.u8(..13) {
            0 => view.narrow(axis, at..self.len(8)),
            1 => view.narrow(axis, ..=at),
            2 => view.select(axis, at),
            3 => view.flip(axis),
            4 => view.transpose(axis, self.axis(rank)),
            5 => view.permute((0..rank).map(|_| self.axis(rank)).collect::<Vec<_>>()),
            6 => view.reshape([self.len(3), selvedge::INFER]),
            7 => view.broadcast_to([&[self.len(3)], view.shape()].concat()),
            8 => view.unsqueeze(axis),
            9 => view.squeeze().squeeze_to(at).or(view.squeeze_axis(axis)),
            10 => view.subview(at, self.pair(4)),
            11 => view.split_at(axis, at).map(|(_, rest)| rest),
            _ => view.axis_len(axis).and(view.axes_len(axis..self.axis(rank))).map(|_| view),
        }
    }
}
