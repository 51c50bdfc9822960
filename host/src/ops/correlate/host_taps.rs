//! Taps that the host holds, as a table for a correlation.

use super::problem::{Known, Taps};
use crate::{
    Device, ElementType, Result,
    runtime::{Table, TableCache},
    tensor::RawView,
};
use std::sync::Arc;

/// Taps in `f64`, which holds those of every filter. A kernel with narrower sums rounds them.
#[derive(Debug)]
pub(crate) struct HostTaps {
    /// The rows of the matrix, or else the column and then the row.
    values: Vec<f64>,
    form: Form,
    pub known: Known,
    /// By whether factors have been multiplied out.
    tables: TableCache<bool, Form>,
}

/// Taps on a device.
pub(crate) struct TapsTable(Arc<Table<Form>>);

#[derive(Clone, Copy, Debug)]
enum Form {
    /// Its height and width.
    Matrix([usize; 2]),
    /// Their lengths, with 0 for a single tap of 1.
    Factors([usize; 2]),
}

impl HostTaps {
    pub fn matrix(values: Vec<f64>, size: [usize; 2]) -> Self {
        Self {
            values,
            form: Form::Matrix(size),
            known: Known::default(),
            tables: TableCache::default(),
        }
    }

    /// From the vertical and the horizontal taps.
    pub fn factors(factors: [Vec<f64>; 2]) -> Self {
        let lens = factors.each_ref().map(|taps| if *taps == [1.0] { 0 } else { taps.len() });
        let (values, sizes) = (factors.concat(), (-76f64).exp2()..=20f64.exp2());
        let are_moderate = values.iter().all(|&tap| tap == 0.0 || sizes.contains(&tap.abs()));
        let is_whole = |&scale: &f32| {
            factors[1]
                .iter()
                .map(|tap| tap * f64::from(scale))
                .all(|tap| f64::from(tap as i8) == tap)
        };
        let row_scale = (0..16).map(|bits| (1 << bits) as f32).find(is_whole);
        let known = Known { are_moderate, row_scale };
        Self { values, form: Form::Factors(lens), known, tables: TableCache::default() }
    }

    /// The vertical and the horizontal taps, if it was made from those.
    pub fn as_factors(&self) -> Option<[&[f64]; 2]> {
        let Form::Factors([height, _]) = self.form else { return None };
        Some(self.values.split_at(height.max(1)).into())
    }

    /// Uploads them on their first use. `as_matrix` multiplies factors out.
    pub fn on(&self, device: &Device, as_matrix: bool) -> Result<TapsTable> {
        let factors = self.as_factors().filter(|_| as_matrix);
        let build = || match factors {
            Some([column, row]) => {
                let products = column.iter().flat_map(|y| row.iter().map(move |x| x * y));
                let bytes = products.flat_map(f64::to_le_bytes).collect();
                (bytes, Form::Matrix([column.len(), row.len()]))
            }
            None => (bytemuck::cast_slice(&self.values).to_vec(), self.form),
        };
        self.tables.get(device, factors.is_some(), build).map(TapsTable)
    }
}

impl TapsTable {
    pub fn taps(&self) -> Result<Taps<'_>> {
        let all = RawView::of_bytes(&self.0.memory).reinterpret(ElementType::F64)?;
        Ok(match self.0.facts {
            Form::Matrix(size) => Taps::Matrix(all.reshape(&size)?),
            Form::Factors([height, width]) => {
                let (column, row) = all.split_at(0, height.max(1))?;
                Taps::Factors([(height > 0).then_some(column), (width > 0).then_some(row)])
            }
        })
    }
}
