//! The definition of every form: extend a plane by its border, and slide each factor over it.
//!
//! A plane has three axes here. An image has a depth of 1, and a signal a height of 1 too.

use crate::border::reference::source_of;
use selvedge::Border;
use std::{
    array,
    ops::{Add, Mul},
};

/// Dense and row-major.
pub struct Block<T> {
    pub values: Vec<T>,
    pub lens: [usize; 3],
}

/// Where the taps lie for each output.
#[derive(Clone, Debug)]
pub struct Window {
    pub size: [usize; 3],
    pub anchor: [usize; 3],
    pub stride: [usize; 3],
    pub flipped: bool,
    pub border: Border,
}

impl Window {
    pub fn output_lens(&self, lens: [usize; 3]) -> [usize; 3] {
        array::from_fn(|axis| lens[axis].div_ceil(self.stride[axis]))
    }

    /// The position that supplies each one that a tap reaches along an axis.
    pub fn sources(&self, axis: usize, len: usize) -> Vec<Option<usize>> {
        let (size, anchor) = (self.size[axis] as i64, self.anchor[axis] as i64);
        let first = if self.flipped { anchor - (size - 1) } else { -anchor };
        (0..len as i64 + size - 1).map(|at| source_of(&self.border, first + at, len)).collect()
    }

    /// Whether each output along an axis is written.
    pub fn written(&self, axis: usize, len: usize) -> Vec<bool> {
        let sources = self.sources(axis, len);
        let windows = sources.windows(self.size[axis]).step_by(self.stride[axis]);
        windows.map(|under| self.border != Border::Undefined || !under.contains(&None)).collect()
    }

    /// The same for each output of a plane.
    pub fn all_written(&self, lens: [usize; 3]) -> Vec<bool> {
        let [slices, rows, columns] = array::from_fn(|axis| self.written(axis, lens[axis]));
        let lines = slices.iter().flat_map(|&slice| rows.iter().map(move |&row| slice && row));
        let unwritten = vec![false; columns.len()];
        Vec::from_iter(lines.map(|line| if line { &columns[..] } else { &unwritten })).concat()
    }

    /// The sums of one plane, under taps that are the product of `factors`.
    pub fn sums<T>(
        &self,
        plane: &[T],
        lens: [usize; 3],
        constant: T,
        factors: &[Block<T>],
    ) -> Vec<T>
    where
        T: Copy + Default + Add<Output = T> + Mul<Output = T>,
    {
        let [slices, rows, columns] = array::from_fn(|axis| self.sources(axis, lens[axis]));
        let mut values = Vec::new();
        for z in &slices {
            for y in &rows {
                for x in &columns {
                    values.push(match (*z, *y, *x) {
                        (Some(z), Some(y), Some(x)) => plane[(z * lens[1] + y) * lens[2] + x],
                        _ => constant,
                    });
                }
            }
        }
        let mut block = Block { values, lens: [slices.len(), rows.len(), columns.len()] };
        for (nth, factor) in factors.iter().enumerate() {
            // An axis takes its stride once no factor has taps along it.
            let is_due = |axis: usize| {
                let last = factors.iter().rposition(|factor| factor.lens[axis] > 1);
                last.unwrap_or(0) == nth
            };
            let stride = array::from_fn(|axis| if is_due(axis) { self.stride[axis] } else { 1 });
            block = slide(&block, factor, stride, self.flipped);
        }
        block.values
    }
}

/// The sums at every `stride`th place where the taps lie wholly inside.
fn slide<T>(block: &Block<T>, taps: &Block<T>, stride: [usize; 3], flipped: bool) -> Block<T>
where
    T: Copy + Default + Add<Output = T> + Mul<Output = T>,
{
    let offsets = |lens: [usize; 3], stride: [usize; 3]| {
        let mut offsets = Vec::new();
        for z in 0..lens[0] {
            for y in 0..lens[1] {
                let row = (z * stride[0] * block.lens[1] + y * stride[1]) * block.lens[2];
                offsets.extend((0..lens[2]).map(|x| row + x * stride[2]));
            }
        }
        offsets
    };
    let lens = array::from_fn(|axis| (block.lens[axis] - taps.lens[axis]) / stride[axis] + 1);
    let mut under = offsets(taps.lens, [1; 3]);
    if flipped {
        under.reverse();
    }
    let (terms, pixels) = (Vec::from_iter(under.into_iter().zip(&taps.values)), &block.values[..]);
    let sum = |corner: usize| {
        // Tests are not optimised, and an iterator here would take most of their time.
        let (mut sum, mut rest) = (T::default(), &terms[..]);
        while let [(offset, tap), others @ ..] = rest {
            (sum, rest) = (sum + **tap * pixels[corner + *offset], others);
        }
        sum
    };
    Block { values: offsets(lens, stride).into_iter().map(sum).collect(), lens }
}
