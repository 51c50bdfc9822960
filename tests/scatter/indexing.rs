//! Random shapes and indices for each way of addressing a tensor.

use super::{
    indices::IndexStyle,
    operand::{Operand, partly_broadcast},
};
use crate::tensor::layouts::random_shape;
use fastrand::Rng;
use ndarray::Axis;
use selvedge::Stream;

#[derive(Clone, Copy, Debug)]
pub enum Addressing {
    Along(usize),
    Rows(usize),
    Tuples,
}

/// Indices for a tensor of `shape`.
pub struct Indexing {
    pub shape: Vec<usize>,
    pub addressing: Addressing,
    pub style: IndexStyle,
    pub indices: Operand,
    pub update_shape: Vec<usize>,
    /// Whether the other operands are plain tensors rather than random views.
    pub dense: bool,
}

pub type MakeIndexing = fn(&Stream, IndexStyle, &mut Rng) -> Indexing;

/// Indices of which each line along `axis` has the style, for an axis of length `len`.
fn lines(
    stream: &Stream,
    shapes: (&[usize], &[usize]),
    (axis, len): (usize, usize),
    (style, dense): (IndexStyle, bool),
    rng: &mut Rng,
) -> Operand {
    let mut indices = Operand::new(stream, shapes, dense, rng, |_| 0);
    for line in indices.places.lanes(Axis(axis)) {
        for (&place, index) in line.iter().zip(style.draw(line.len(), len, rng)) {
            indices.parent[place] = index as u64;
        }
    }
    indices
}

impl Indexing {
    pub fn along_an_axis(stream: &Stream, style: IndexStyle, rng: &mut Rng) -> Self {
        let mut update_shape = match rng.u8(..8) {
            0 => (0..7).map(|_| rng.usize(1..4)).collect(),
            1 | 2 => vec![rng.usize(1..200), 4 * rng.usize(1..10)],
            _ => random_shape(rng, 1500),
        };
        update_shape.extend(update_shape.is_empty().then_some(1));
        let longest = (0..update_shape.len()).max_by_key(|&axis| update_shape[axis]).unwrap();
        let axis = if rng.bool() { longest } else { rng.usize(..update_shape.len()) };
        let mut shape: Vec<_> =
            update_shape.iter().map(|len| len + usize::from(rng.u8(..8) == 0)).collect();
        let limit = if rng.bool() { 5 } else { 2 * update_shape[axis] };
        shape[axis] = rng.usize(1..=limit);
        let mut stored = partly_broadcast(&update_shape, 2, rng);
        if rng.u8(..8) > 0 {
            stored[axis] = update_shape[axis];
        }
        let indices =
            lines(stream, (&stored, &update_shape), (axis, shape[axis]), (style, false), rng);
        let addressing = Addressing::Along(axis);
        Self { shape, addressing, style, indices, update_shape, dense: false }
    }

    /// One index for each row, broadcast along it.
    pub fn dense_rows(stream: &Stream, style: IndexStyle, rng: &mut Rng) -> Self {
        let (count, len, columns) = (rng.usize(2..300), rng.usize(1..12), 8 * rng.usize(1..4));
        let (shape, update_shape) = (vec![len, columns], vec![count, columns]);
        let indices = lines(stream, (&[count, 1], &update_shape), (0, len), (style, true), rng);
        Self { shape, addressing: Addressing::Along(0), style, indices, update_shape, dense: true }
    }

    /// Rows of widths that fill no vector or warp, on any axis.
    pub fn rows(stream: &Stream, style: IndexStyle, rng: &mut Rng) -> Self {
        let width = rng.choice([1, 2, 3, 5, 8, 100]).unwrap();
        let count = rng.usize(1..=(1500 / width).min(300));
        // In the last case, there are many more targets than updates.
        let len = [rng.usize(1..5), rng.usize(1..=2 * count), 513 + 600 / width][rng.usize(..3)];
        let (shape, axis) = match if len > 512 && width > 8 { 0 } else { rng.u8(..6) } {
            0 | 1 => (vec![len, width], 0),
            2 => (vec![rng.usize(2..4), len, width], 1),
            3 => (vec![width, len], 1),
            4 => (vec![len, 2, width], 0),
            _ => (vec![len], 0),
        };
        Self::rows_of(stream, style, (shape, axis), count, rng)
    }

    /// Rows that four stripes seldom share equally, and enough of them for runs over several steps.
    pub fn odd_rows(stream: &Stream, style: IndexStyle, rng: &mut Rng) -> Self {
        let shape = vec![rng.usize(1..12), rng.usize(33..48)];
        Self { dense: true, ..Self::rows_of(stream, style, (shape, 0), rng.usize(50..70), rng) }
    }

    /// Rows that are wider than a block.
    pub fn wide_rows(stream: &Stream, style: IndexStyle, rng: &mut Rng) -> Self {
        let shape = vec![rng.usize(1..5), rng.usize(1025..1100)];
        Self::rows_of(stream, style, (shape, 0), rng.usize(4..12), rng)
    }

    /// Targets that need a third digit in a sort.
    pub fn many_targets(stream: &Stream, style: IndexStyle, rng: &mut Rng) -> Self {
        let shape = vec![(1 << 18) + rng.usize(1000..40_000)];
        Self::rows_of(stream, style, (shape, 0), rng.usize(200..400), rng)
    }

    fn rows_of(
        stream: &Stream,
        style: IndexStyle,
        (shape, axis): (Vec<usize>, usize),
        count: usize,
        rng: &mut Rng,
    ) -> Self {
        let mut update_shape = shape.clone();
        update_shape[axis] = count;
        let indices = lines(stream, (&[count], &[count]), (0, shape[axis]), (style, false), rng);
        let (addressing, dense) = (Addressing::Rows(axis), rng.bool());
        Self { shape, addressing, style, indices, update_shape, dense }
    }

    pub fn tuples(stream: &Stream, style: IndexStyle, rng: &mut Rng) -> Self {
        let arity = rng.usize(..4);
        let mut shape: Vec<_> = (0..arity).map(|_| rng.usize(1..6)).collect();
        shape.extend((0..rng.usize(..3)).map(|_| [1, 2, 3, 8][rng.usize(..4)]));
        let batch: Vec<_> = (0..rng.usize(..3)).map(|_| rng.usize(1..20)).collect();
        let update_shape = [&batch, &shape[arity..]].concat();
        let [stored, full] =
            [partly_broadcast(&batch, 6, rng), batch].map(|batch| [&batch[..], &[arity]].concat());
        let mut indices = Operand::new(stream, (&stored, &full), false, rng, |_| 0);
        for (places, &len) in indices.places.axis_iter(Axis(full.len() - 1)).zip(&shape) {
            for (&place, index) in places.iter().zip(style.draw(places.len(), len, rng)) {
                indices.parent[place] = index as u64;
            }
        }
        Self { shape, addressing: Addressing::Tuples, style, indices, update_shape, dense: false }
    }

    /// Where the update at this position goes, unless it is ignored.
    pub fn target(&self, position: &[usize]) -> Option<Vec<usize>> {
        let resolve = |at: &[usize], axis: usize| {
            self.style.resolve(self.indices.at(at) as i64, self.shape[axis])
        };
        let mut target = position.to_vec();
        match self.addressing {
            Addressing::Along(axis) => target[axis] = resolve(position, axis)?,
            Addressing::Rows(axis) => target[axis] = resolve(&[position[axis]], axis)?,
            Addressing::Tuples => {
                let (&arity, batch) = self.indices.shape().split_last().unwrap();
                let (batch, slice) = position.split_at(batch.len());
                let tuple = (0..arity).map(|axis| resolve(&[batch, &[axis]].concat(), axis));
                return tuple.chain(slice.iter().copied().map(Some)).collect();
            }
        }
        Some(target)
    }
}
