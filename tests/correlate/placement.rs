//! Tensors of any type inside a flat buffer: at any pitch and alignment, reversed and reordered.

use self::Style::*;
use super::numbers::store;
use fastrand::Rng;
use selvedge::{DynSpan, DynTensor, ElementType, Stream};

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Dense,
    /// Dense, from any address.
    Shifted,
    /// With gaps that keep each row aligned.
    Aligned,
    /// With any gaps between rows.
    Pitched,
    /// With gaps anywhere, and often with its axes reordered.
    Wild,
}

#[derive(Clone, Debug)]
pub struct Placement {
    pub element: ElementType,
    pub shape: Vec<usize>,
    /// In elements, before any axis is reversed.
    strides: Vec<usize>,
    reversed: Vec<bool>,
    /// The axes, from the outermost in memory.
    order: Vec<usize>,
    offset: usize,
    len: usize,
}

impl Placement {
    /// Most have dense rows, which are their last `row_axes`, since kernels have fast paths for those.
    pub fn random(rng: &mut Rng, element: ElementType, shape: &[usize], row_axes: usize) -> Self {
        let styles = [Dense, Dense, Shifted, Aligned, Pitched, Pitched, Wild, Wild];
        Self::new(rng.choice(styles).unwrap(), rng, element, shape, row_axes)
    }

    /// With dense rows, the first of which is aligned.
    pub fn tidy(rng: &mut Rng, element: ElementType, shape: &[usize], row_axes: usize) -> Self {
        Self::new(rng.choice([Dense, Aligned]).unwrap(), rng, element, shape, row_axes)
    }

    fn new(
        style: Style,
        rng: &mut Rng,
        element: ElementType,
        shape: &[usize],
        row_axes: usize,
    ) -> Self {
        let (rank, is_dense) = (shape.len(), matches!(style, Dense | Shifted));
        let (is_aligned, is_wild) = (style == Aligned, style == Wild);
        let mut order = Vec::from_iter(0..rank);
        if is_wild && rng.bool() {
            rng.shuffle(&mut order);
        }
        let unit = if is_aligned { 16 } else { 1 };
        let (mut strides, mut reversed, mut extent) = (vec![0; rank], vec![false; rank], 1);
        for (depth, &axis) in order.iter().rev().enumerate() {
            if depth == row_axes && !is_dense {
                extent = (extent + rng.usize(..=extent.min(20))).next_multiple_of(unit);
            } else if (is_wild || depth > row_axes && !is_dense) && rng.u8(..4) == 0 {
                extent += unit * rng.usize(1..3);
            }
            reversed[axis] = (is_wild || depth >= row_axes && !is_dense) && rng.u8(..5) == 0;
            (strides[axis], extent) = (extent, extent * shape[axis]);
        }
        let offset =
            if is_aligned || style == Dense { 16 * rng.usize(..3) } else { rng.usize(..20) };
        let len = offset + extent + rng.usize(..40);
        Self { element, shape: shape.to_vec(), strides, reversed, order, offset, len }
    }

    /// Where each element lies in the buffer, with the axes taken in the order of their `ranks`.
    pub fn places(&self, ranks: &[usize]) -> Vec<usize> {
        let mut axes = Vec::from_iter(0..self.shape.len());
        axes.sort_by_key(|&axis| ranks[axis]);
        let mut places = vec![self.offset];
        for axis in axes {
            let (len, stride, reversed) =
                (self.shape[axis], self.strides[axis], self.reversed[axis]);
            let mut longer = Vec::with_capacity(places.len() * len);
            for first in places {
                for at in 0..len {
                    longer.push(first + stride * if reversed { len - 1 - at } else { at });
                }
            }
            places = longer;
        }
        places
    }

    /// A buffer whose bytes are all `filler`.
    pub fn filled(&self, filler: u8) -> Vec<u8> {
        vec![filler; self.len * self.element.size()]
    }

    pub fn upload(&self, stream: &Stream, bytes: &[u8]) -> DynTensor {
        stream.upload_dyn(bytes, [self.len], self.element).unwrap()
    }

    /// A buffer that holds `values`, in the order of [`places`](Self::places). The gaps of a float
    /// type hold NaN, which even a weight of zero does not hide.
    pub fn upload_values(&self, stream: &Stream, ranks: &[usize], values: &[f64]) -> DynTensor {
        let mut bytes = self.filled(0xff);
        for (at, &value) in self.places(ranks).into_iter().zip(values) {
            store(self.element, &mut bytes, at, value);
        }
        self.upload(stream, &bytes)
    }

    pub fn span<'a>(&self, buffer: &'a mut DynTensor) -> DynSpan<'a> {
        let (mut span, mut lens) = (buffer.span().narrow(0, self.offset..).unwrap(), Vec::new());
        for &axis in &self.order {
            let (len, stride) = (self.shape[axis], self.strides[axis]);
            lens.push(len);
            span = span.narrow(-1, ..len * stride).unwrap();
            span = span.reshape([&lens[..], &[stride]].concat()).unwrap();
            span = if self.reversed[axis] { span.flip(-2).unwrap() } else { span };
        }
        let mut back = Vec::from_iter(0..lens.len() as isize);
        back.sort_by_key(|&depth| self.order[depth as usize]);
        span.select(-1, 0).unwrap().permute(back).unwrap()
    }
}
