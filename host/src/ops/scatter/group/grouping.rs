//! A sort of rows by group, which is made once and kept.

use crate::{
    Device, DynView, Error, Result, Stream, Tensor, TensorView,
    element::check_type,
    ops::{
        scatter::{
            grid::blocks_for,
            indices::{
                Checked, INDEX_TYPES, IndexElement, Kind, byte_stride, index_axis, rank_one_len,
            },
            items::ItemMap,
            plan::{Arrays, Limits, SortPlan},
            row_launch::MOST_ROWS,
            sorter::Sorter,
            space::{Axis, OUT, Space, UPDATE},
        },
        variant::{self, Variant},
    },
    profiler,
    tensor::{Lend, Lent, RawTensor, RawView},
};
use selvedge_device::scatter::{CsrParams, Pairs, Segments, kernels, rows::Groups};
use selvedge_kernel::Global;
use std::fmt;

const NAME: &str = "Grouping";

/// Says which group each row of a tensor belongs to: the edges that end at a node, the points of a
/// voxel, or the words of a sentence.
///
/// Make it once, and use it for any number of [`GroupReduce`](crate::GroupReduce)s,
/// [`GroupSoftmax`](crate::GroupSoftmax)es and [`GroupGradient`](crate::GroupGradient)s. They give
/// the same bits on every run, and take about as long however the rows are spread over the groups.
///
/// ```
/// use selvedge::{Device, GroupReduce, Grouping, Reduce};
///
/// let stream = Device::emulated().stream()?;
/// let grouping = Grouping::from_indices(&stream, &stream.upload(&[2, 0, 2], [3])?, 3)?;
/// let rows = stream.upload(&[10.0, 5.0, 30.0], [3])?;
/// let means = GroupReduce::new(Reduce::Mean).apply(&stream, &grouping, &rows)?;
/// assert_eq!(stream.download(&means)?, [5.0, 0.0, 20.0]);
/// # Ok::<(), selvedge::Error>(())
/// ```
///
/// It holds 12 bytes for each row (4 if made from offsets) and 4 for each group, and does not borrow
/// what it was made from. Making one does not wait for the device, and can be captured: lend it to
/// [`replay`](crate::Graph::replay) as `&mut Grouping`.
#[doc(alias = "segment", alias = "CSR")]
pub struct Grouping {
    memory: Tensor<u8>,
    pub(super) segments: Segments,
    pub(super) of_rows: Groups,
}

/// A way to make or use a grouping that a test can force.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "internals"), allow(dead_code))]
pub enum GroupVariant {
    /// By a radix sort, with strips of columns and every level of partial results, as if it were huge.
    InParts,
}

impl Variant for GroupVariant {}

pub(super) fn limits(stream: &Stream) -> Limits {
    match variant::forced() {
        Some(GroupVariant::InParts) => Limits::TINY,
        None => Limits::of(stream.device().info()),
    }
}

impl Grouping {
    /// Puts row `e` into group `indices[e]`, of so many `groups`. The indices have rank 1, and can
    /// be in any order. A negative one counts from the end.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) for another rank; [`Argument`](Error::Argument) for 2^31 rows or
    /// groups, or more; [`WrongDevice`](Error::WrongDevice); [`OutOfMemory`](Error::OutOfMemory).
    ///
    /// An index out of range is found on the device, so the next synchronise or download reports
    /// it, as [`Index`](Error::Index). Its row is in no group, and all that is computed with this
    /// grouping is faulty.
    pub fn from_indices<'a, I: IndexElement>(
        stream: &Stream,
        indices: impl Into<TensorView<'a, I>>,
        groups: usize,
    ) -> Result<Self> {
        Self::from_indices_dyn(stream, indices.into(), groups)
    }

    /// As [`from_indices`](Self::from_indices), for indices whose type is known at run time.
    ///
    /// # Errors
    /// As [`from_indices`](Self::from_indices), and [`Type`](Error::Type) unless they are of an
    /// [`IndexElement`] type.
    pub fn from_indices_dyn<'a>(
        stream: &Stream,
        indices: impl Into<DynView<'a>>,
        groups: usize,
    ) -> Result<Self> {
        Self::sort(stream, indices.into().raw, groups, None)
    }

    /// As [`from_indices`](Self::from_indices), but a row whose index is `ignore_index` is in no
    /// group, as for padding. That is compared with the indices as they are stored, and need not be
    /// in range.
    ///
    /// # Errors
    /// As [`from_indices`](Self::from_indices).
    pub fn from_indices_ignoring<'a, I: IndexElement>(
        stream: &Stream,
        indices: impl Into<TensorView<'a, I>>,
        groups: usize,
        ignore_index: i64,
    ) -> Result<Self> {
        Self::from_indices_ignoring_dyn(stream, indices.into(), groups, ignore_index)
    }

    /// As [`from_indices_ignoring`](Self::from_indices_ignoring), for indices whose type is known
    /// at run time.
    ///
    /// # Errors
    /// As [`from_indices_ignoring`](Self::from_indices_ignoring), and [`Type`](Error::Type) unless
    /// they are of an [`IndexElement`] type.
    pub fn from_indices_ignoring_dyn<'a>(
        stream: &Stream,
        indices: impl Into<DynView<'a>>,
        groups: usize,
        ignore_index: i64,
    ) -> Result<Self> {
        Self::sort(stream, indices.into().raw, groups, Some(ignore_index))
    }

    /// Puts rows `offsets[g]..offsets[g + 1]`, of so many `rows`, into group `g`, as CSR does. It
    /// needs no sort. Rows before the first offset, or from the last on, are in no group.
    ///
    /// # Errors
    /// As [`from_indices`](Self::from_indices), and [`Shape`](Error::Shape) if there is no offset.
    ///
    /// An offset that is negative, is below the one before it, or passes `rows` is reported as a
    /// bad index is. Every group is then empty.
    pub fn from_offsets<'a, I: IndexElement>(
        stream: &Stream,
        offsets: impl Into<TensorView<'a, I>>,
        rows: usize,
    ) -> Result<Self> {
        Self::from_offsets_dyn(stream, offsets.into(), rows)
    }

    /// As [`from_offsets`](Self::from_offsets), for offsets whose type is known at run time.
    ///
    /// # Errors
    /// As [`from_offsets`](Self::from_offsets), and [`Type`](Error::Type) unless they are of an
    /// [`IndexElement`] type.
    pub fn from_offsets_dyn<'a>(
        stream: &Stream,
        offsets: impl Into<DynView<'a>>,
        rows: usize,
    ) -> Result<Self> {
        Self::expand(stream, offsets.into().raw, rows)
    }

    /// The number of groups, empty ones included.
    pub fn groups(&self) -> usize {
        self.segments.key_count as usize
    }

    /// The number of rows, those in no group included.
    pub fn rows(&self) -> usize {
        self.segments.count as usize
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        self.memory.device()
    }

    pub(super) fn memory(&self) -> RawView<'_> {
        self.memory.raw.view()
    }

    /// Its arrays must be filled before the user sees it. Rows that are in order need none for
    /// their order, and their keys are their groups.
    fn uninitialized(stream: &Stream, rows: usize, groups: usize, in_order: bool) -> Result<Self> {
        for (name, count) in [("rows", rows), ("groups", groups)] {
            if count > MOST_ROWS {
                return Err(Error::argument(NAME, name, count, "below 2^31"));
            }
        }
        let lay_out = |arrays: &mut Arrays| {
            let (state, offsets, of_row) =
                (arrays.take_state(), arrays.take(groups + 1), arrays.take(rows));
            let pairs = match in_order {
                true => Pairs { keys: of_row, values: Global::at(0) },
                false => arrays.take_pairs(rows, size_of::<u32>()),
            };
            let (count, key_count) = (rows as u64, groups as u32);
            (
                Segments { pairs, state, offsets, count, key_count },
                Groups { of_row, offsets, count: key_count },
            )
        };
        let memory = Tensor::uninitialized(stream, NAME, &[Arrays::bytes(lay_out)])?;
        let (segments, of_rows) = lay_out(&mut Arrays { end: memory.raw.view().address });
        Ok(Self { memory, segments, of_rows })
    }

    fn sort(
        stream: &Stream,
        indices: RawView<'_>,
        groups: usize,
        ignored: Option<i64>,
    ) -> Result<Self> {
        let _range = profiler::range(NAME);
        check_type(NAME, "indices", indices.element, INDEX_TYPES)?;
        stream.check_device(NAME, "indices", indices.device())?;
        let (rows, limits) = (rank_one_len(NAME, "indices", &indices.layout)?, limits(stream));
        let mut grouping = Self::uninitialized(stream, rows, groups, false)?;
        let (sorted, memory) = (grouping.segments, grouping.memory.raw.span());
        if rows == 0 {
            stream.fill_raw(memory, &[0])?;
            return Ok(grouping);
        }
        let plan = SortPlan::new(rows, groups, size_of::<u32>(), limits);
        let lay_out = |arrays: &mut Arrays| {
            let from =
                Pairs { keys: grouping.of_rows.of_row, values: arrays.take::<u32>(rows).cast() };
            (from, arrays.take_pairs(rows, size_of::<u32>()), arrays.take_bytes(plan.count_bytes()))
        };
        let mut scratch = RawTensor::scratch(stream, Arrays::bytes(lay_out))?;
        let (from, spare, counts) = lay_out(&mut Arrays { end: scratch.view().address });
        let memory = &[memory, scratch.span()];

        // A pair's key is its group, and its value is its row.
        let checked = Checked::new(stream, NAME, indices, &[groups], Kind::Indices, ignored)?;
        let (mut along, mut target) = (index_axis(&indices, 0), Axis::UNIT);
        (along.strides[UPDATE], target.strides[OUT]) = (1, 1);
        let space = Space::new([indices.address, 0, 0, 0, 0], [along]);
        space.for_each_part(limits.launch_positions, &mut |part| {
            let (first, items) = (part.origins[UPDATE], ItemMap::striped(part));
            let positions = items.keyed(&target, checked.params(groups), &(0..groups));
            let params =
                items.pairs(positions, from.skip(first as usize, size_of::<u32>()), sorted.state);
            let mut launch = stream.launch(&kernels::scatter_pairs_rows);
            launch.reads_raw(indices);
            launch.reports_to(&checked.check);
            memory.iter().for_each(|&span| _ = launch.updates_raw(span));
            // SAFETY: each item reads its own index, and writes its own pair.
            unsafe { launch.run(items.geometry(), &params) }
        })?;
        // SAFETY: the pairs are made, and every array is laid out for this plan, apart from the others.
        unsafe { Sorter { stream, memory, plan, from, spare, sorted, counts }.run()? };
        Ok(grouping)
    }

    fn expand(stream: &Stream, offsets: RawView<'_>, rows: usize) -> Result<Self> {
        let _range = profiler::range(NAME);
        check_type(NAME, "offsets", offsets.element, INDEX_TYPES)?;
        stream.check_device(NAME, "offsets", offsets.device())?;
        let Some(groups) = rank_one_len(NAME, "offsets", &offsets.layout)?.checked_sub(1) else {
            return Err(Error::shape(NAME, "offsets", "empty", "one longer than there are groups"));
        };
        let mut grouping = Self::uninitialized(stream, rows, groups, true)?;
        let checked = Checked::new(stream, NAME, offsets, &[rows], Kind::Offsets, None)?;
        let params = CsrParams {
            segments: grouping.segments,
            indices: checked.params(rows),
            first: offsets.pointer(),
            stride: byte_stride(&offsets, 0),
        };
        for (kernel, threads) in [
            (&kernels::group_check_offsets, groups + 1),
            (&kernels::group_keys, rows.max(groups + 1)),
        ] {
            let mut launch = stream.launch(kernel);
            launch.reads_raw(offsets);
            launch.reports_to(&checked.check);
            launch.updates_raw(grouping.memory.raw.span());
            // SAFETY: each thread writes its own offset and key, and offsets are searched only if
            // none is bad.
            unsafe { launch.run(blocks_for(threads), &params)? };
        }
        Ok(grouping)
    }
}

impl<'a> Lend<'a> for &'a mut Grouping {
    fn lend(self, lent: &mut Lent<'a>) {
        (&mut self.memory).lend(lent);
    }
}

impl fmt::Debug for Grouping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Grouping({} rows in {} groups)", self.rows(), self.groups())
    }
}
