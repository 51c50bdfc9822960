//! Cuts positions into the kernels' rows and groups.

use crate::tensor::{Joint, JointAxis};
use selvedge_kernel::{
    Global,
    map::{Mode, Rows, Types, VIEWS, View},
    offsets::{Divisor, OffsetCalculator},
};
use std::array;

const UNIT: JointAxis<VIEWS> = (1, [0; VIEWS]);

/// Rows with groups of `group` elements, if each of the `leaders` among the views can then be taken
/// in vectors. `across` holds any other axes, along which the rows repeat.
pub(super) fn in_vectors(
    positions: &Joint<VIEWS>,
    across: &[JointAxis<VIEWS>],
    types: Types,
    group: usize,
    leaders: &[usize],
) -> Option<Rows> {
    let cut_rows = |row_axes| cut(positions, across, types, group, row_axes);
    let suits = |rows: &Rows| {
        let is_mostly_whole =
            rows.row_len >= 4 * group as u32 || rows.row_len.is_multiple_of(group as u32);
        is_mostly_whole && leaders.iter().all(|&view| rows.views[view].mode == Mode::Vector)
    };
    // Rows of one axis leave more views in vectors, but may be short or start unaligned.
    [1, 2].into_iter().map(cut_rows).find(suits)
}

/// Rows of single elements, which suit any views.
pub(super) fn in_singles(positions: &Joint<VIEWS>, types: Types) -> Rows {
    cut(positions, &[], types, 1, 1)
}

/// A row spans the `row_axes` fastest axes: one or two.
fn cut(
    positions: &Joint<VIEWS>,
    across: &[JointAxis<VIEWS>],
    types: Types,
    group: usize,
    row_axes: usize,
) -> Rows {
    let (row, starts) = positions.axes().split_at(row_axes.min(positions.axes().len()));
    let [(inner_len, fast), (outer_len, slow)] = [0, 1].map(|axis| *row.get(axis).unwrap_or(&UNIT));
    let view = |view: usize| {
        let size = types[view].map_or(1, |element| element.size()) as i64;
        let (first, steps) = (positions.addresses[view], [fast[view], slow[view]]);
        let is_dense = steps[0] == size && (outer_len == 1 || steps[1] == size * inner_len as i64);
        let row_starts =
            starts.iter().chain(across).fold(first, |bits, axis| bits | axis.1[view] as u64);
        let mode = match steps {
            [0, 0] => Mode::Repeat,
            _ if is_dense && row_starts.is_multiple_of(group as u64 * size as u64) => Mode::Vector,
            _ => Mode::Strided,
        };
        View { first: Global::at(first), steps, mode }
    };
    let row_len = inner_len * outer_len;
    let row_groups = row_len.div_ceil(group);
    Rows {
        views: array::from_fn(view),
        starts: OffsetCalculator::new(starts.iter().copied()),
        inner: Divisor::new(inner_len as u32),
        row_groups: Divisor::new(row_groups as u32),
        row_len: row_len as u32,
        groups: (positions.len() / row_len * row_groups) as u32,
    }
}
