//! An index tensor and the check of its values.

use super::{
    grid::blocks_for,
    space::{Axis, INDEX, ORDINAL, Space, UPDATE},
};
use crate::{
    Element, Error, MAX_RANK, Result, Stream,
    element::subset,
    runtime::IndexCheck,
    tensor::{RawLayout, RawSpan, RawView},
};
use selvedge_device::scatter::{Indices, TupleParams, kernels, rows::Sources};
use selvedge_kernel::{Global, offsets::LAUNCH_POSITIONS};

/// A type that indices can have: `i32`, `i64`, `u8`, `u16` or `u32`.
pub trait IndexElement: Element {}

subset!(pub(super) INDEX_TYPES: IndexElement = i32, i64, u8, u16, u32);

/// A view's stride in bytes. That of an axis which is never stepped along counts as zero.
pub(super) fn byte_stride(view: &RawView<'_>, axis: usize) -> i64 {
    let steps = view.layout.shape()[axis] > 1 && !view.layout.is_empty();
    if steps { view.byte_stride(axis) } else { 0 }
}

/// An axis of an index tensor. Along a broadcast one the ordinal stays, at the first repeat.
pub(super) fn index_axis(indices: &RawView<'_>, axis: usize) -> Axis {
    let shape = indices.layout.shape();
    let mut strides = Axis::UNIT.strides;
    strides[INDEX] = byte_stride(indices, axis);
    if strides[INDEX] != 0 {
        strides[ORDINAL] = shape[axis + 1..].iter().product::<usize>() as i64;
    }
    Axis { len: shape[axis], strides }
}

/// The length of an index tensor that has one index for each row.
pub(super) fn rank_one_len(
    operation: &'static str,
    argument: &'static str,
    indices: &RawLayout,
) -> Result<usize> {
    match *indices.shape() {
        [len] => Ok(len),
        ref shape => {
            Err(Error::shape(operation, argument, format!("of shape {shape:?}"), "of rank 1"))
        }
    }
}

/// One call's indices, with the record that takes the first bad one.
pub(super) struct Checked<'a> {
    pub view: RawView<'a>,
    pub check: IndexCheck,
    /// The length of the axis that each coordinate indexes.
    lens: [u64; MAX_RANK],
    arity: usize,
    /// Whether the last axis holds the coordinates of a tuple.
    tuples: bool,
    ignored: Option<i64>,
}

/// What the elements of an index tensor are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Indices,
    /// Its last axis holds the coordinates of a tuple.
    Tuples,
    /// Where each group of rows starts.
    Offsets,
}

/// Where the tuples go, each as the sum of `origin` and its coordinates times `weights`.
pub(super) struct Flattening<'a> {
    pub flat: RawSpan<'a>,
    pub weights: [i64; MAX_RANK],
    pub origin: i64,
}

impl<'a> Checked<'a> {
    pub fn new(
        stream: &Stream,
        operation: &'static str,
        view: RawView<'a>,
        indexed: &[usize],
        kind: Kind,
        ignored: Option<i64>,
    ) -> Result<Self> {
        debug_assert!(INDEX_TYPES.contains(&view.element));
        let (layout, arity) = (view.layout, indexed.len());
        let lens = std::array::from_fn(|axis| indexed.get(axis).map_or(0, |&len| len as u64));
        let check = stream.index_check(move |ordinal, index| {
            let (mut position, mut rest) = (layout.shape().to_vec(), ordinal as usize);
            for len in position.iter_mut().rev() {
                (*len, rest) = (rest % *len, rest / *len);
            }
            Error::Index {
                operation,
                index,
                position,
                len: lens[ordinal as usize % arity] as usize,
                is_offset: kind == Kind::Offsets,
            }
        })?;
        Ok(Self { view, check, lens, arity, tuples: kind == Kind::Tuples, ignored })
    }

    /// How kernels read these indices along an axis of `len`.
    pub fn params(&self, len: usize) -> Indices {
        Indices::new(self.check.sink(), self.view.element, len as u64, self.ignored)
    }

    /// How kernels read these indices, which lie along one axis, as the sources of rows in a table
    /// of `len`.
    pub fn sources(&self, &Axis { strides, .. }: &Axis, len: usize) -> Sources {
        let (indices, first) = (self.params(len), self.view.pointer());
        Sources { indices, first, stride: strides[INDEX], ordinal_stride: strides[ORDINAL] }
    }

    /// Checks every index in a pass of its own, and flattens the tuples if asked.
    pub fn check_all(&self, stream: &Stream, into: Option<&Flattening<'_>>) -> Result<()> {
        let (view, rank) = (&self.view, self.view.layout.rank() - usize::from(self.tuples));
        if view.layout.is_empty() && into.is_none() {
            return Ok(());
        }
        let axes = (0..rank).map(|number| {
            let mut axis = index_axis(view, number);
            axis.strides[UPDATE] = into.map_or(0, |into| byte_stride(&into.flat, number));
            axis
        });
        let distinct = axes.filter(|axis| axis.strides[INDEX] != 0 && self.arity > 0);
        let flat = into.map_or(0, |into| into.flat.address);

        Space::new([view.address, 0, flat, 0, 0], distinct).for_each_part(
            LAUNCH_POSITIONS,
            &mut |part| {
                let params = TupleParams {
                    offsets: part.offsets([INDEX, ORDINAL, UPDATE]),
                    indices: self.params(0),
                    index: Global::at(part.origins[INDEX]),
                    first_ordinal: part.origins[ORDINAL] as i64,
                    flat: Global::at(part.origins[UPDATE]),
                    stride: if self.tuples { byte_stride(view, rank) } else { 0 },
                    lens: self.lens,
                    weights: into.map_or([0; MAX_RANK], |into| into.weights),
                    origin: into.map_or(0, |into| into.origin),
                    arity: self.arity as u32,
                    count: part.len() as u32,
                };
                let mut launch = stream.launch(&kernels::scatter_tuples);
                launch.reads_raw(*view);
                launch.reports_to(&self.check);
                if let Some(into) = into {
                    launch.writes_raw(into.flat);
                }
                // SAFETY: each thread reads one tuple of the view, and writes its own flat index.
                unsafe { launch.run(blocks_for(part.len()), &params) }
            },
        )
    }
}
