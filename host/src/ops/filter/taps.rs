//! A filter's taps, and the tables in which the kernels read them.

use crate::{Error, Result, ops::correlate::HostTaps, runtime::TableCache};
use selvedge_device::filter::{direct, policy::PANEL_SIDE};

pub(super) const OPERATION: &str = "Filter";

/// Taps, with the tables that have been made of them.
#[derive(Debug)]
pub(super) struct Weights {
    pub taps: Taps,
    /// By order, and whether the taps are flipped. Each keeps a copy on the host.
    pub tables: TableCache<(Order, bool), Vec<f32>>,
}

impl Weights {
    pub fn new(taps: Taps) -> Self {
        Self { taps, tables: TableCache::default() }
    }
}

#[derive(Debug)]
pub(super) enum Taps {
    Matrix { taps: Vec<f32>, width: usize },
    Factors { row: Vec<f32>, column: Vec<f32> },
}

/// Which taps a direct kernel applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    /// The whole matrix.
    Matrix,
    /// The column taps alone.
    Column,
}

impl Order {
    /// The part of a `[row, column]` pair that it applies, with `neutral` in place of the other.
    pub fn keep(self, [row, column]: [usize; 2], neutral: usize) -> [u32; 2] {
        [row, if self == Self::Matrix { column } else { neutral }].map(|count| count as u32)
    }
}

impl Taps {
    pub fn of_matrix(taps: &[f32], size: [usize; 2]) -> Self {
        match size {
            [1, _] => Self::Factors { row: taps.to_vec(), column: vec![1.0] },
            [_, 1] => Self::Factors { row: vec![1.0], column: taps.to_vec() },
            [_, width] => Self::Matrix { taps: taps.to_vec(), width },
        }
    }

    /// From the vertical and the horizontal taps.
    pub fn rounded(factors: &[Vec<f64>; 2]) -> Self {
        let [column, row] = factors.each_ref().map(|taps| narrowed(taps));
        Self::Factors { row, column }
    }

    /// Height and width.
    pub fn size(&self) -> [usize; 2] {
        match self {
            Self::Matrix { taps, width } => [taps.len() / width, *width],
            Self::Factors { row, column } => [column.len(), row.len()],
        }
    }

    pub fn factors(&self) -> Option<(&[f32], &[f32])> {
        match self {
            Self::Matrix { .. } => None,
            Self::Factors { row, column } => Some((row, column)),
        }
    }

    pub fn widened(&self) -> HostTaps {
        let widened = |taps: &[f32]| taps.iter().copied().map(f64::from).collect();
        match self {
            Self::Matrix { taps, .. } => HostTaps::matrix(widened(taps), self.size()),
            Self::Factors { row, column } => HostTaps::factors([widened(column), widened(row)]),
        }
    }

    pub fn has_finite_matrix(&self) -> bool {
        let largest = |taps: &[f32]| taps.iter().fold(0f32, |most, tap| most.max(tap.abs()));
        self.factors().is_none_or(|(row, column)| (largest(row) * largest(column)).is_finite())
    }

    /// Whether the matrix is as good as the factors. No product may leave the range of `f32`, and no
    /// tap be negative: a difference gives exactly 0 on a flat area only if it is taken apart.
    pub fn multiplies_out(&self) -> bool {
        let is_kept = |x: f32, y: f32| x.min(y) == 0.0 || x.min(y) > 0.0 && (x * y).is_normal();
        self.factors()
            .is_none_or(|(row, column)| row.iter().all(|&x| column.iter().all(|&y| is_kept(x, y))))
    }

    /// The table for one launch, in the layout that the direct kernels describe.
    pub fn table(&self, order: Order, flipped: bool) -> Vec<f32> {
        let turned = |taps| Vec::from_iter(turned(taps, flipped));
        let (row, column) = match self {
            Self::Matrix { taps, width } => {
                let taps = turned(taps);
                return by_columns(self.size(), |y, x| taps[y * width + x]);
            }
            Self::Factors { row, column } => (turned(row), turned(column)),
        };
        match order {
            Order::Matrix => by_columns([column.len(), row.len()], |y, x| column[y] * row[x]),
            Order::Column => by_columns([column.len(), 1], |y, _| column[y]),
        }
    }
}

/// The taps in the order in which they are applied.
pub(super) fn turned(taps: &[f32], flipped: bool) -> impl Iterator<Item = f32> + use<'_> {
    (0..taps.len()).map(move |at| taps[if flipped { taps.len() - 1 - at } else { at }])
}

fn by_columns([height, width]: [usize; 2], tap: impl Fn(usize, usize) -> f32) -> Vec<f32> {
    let stride = direct::column_stride(height as u32) as usize;
    let mut table = Vec::new();
    for top in (0..height).step_by(PANEL_SIDE as usize) {
        for x in 0..width {
            table.extend((top..top + stride).map(|y| if y < height { tap(y, x) } else { 0.0 }));
        }
    }
    table
}

pub(super) fn check_finite(argument: &'static str, values: &[f32]) -> Result<()> {
    let Some(position) = values.iter().position(|value| !value.is_finite()) else { return Ok(()) };
    let got = match values {
        [value] => value.to_string(),
        _ => format!("{} at position {position}", values[position]),
    };
    Err(Error::argument(OPERATION, argument, got, "finite"))
}

pub(super) fn narrowed(taps: &[f64]) -> Vec<f32> {
    taps.iter().map(|&tap| tap as f32).collect()
}
