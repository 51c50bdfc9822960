//! Cuts taps into the panels of their outline, and has a table written for each.

use super::{
    outline::{Columns, Kind, Outline, Recipe, cut},
    table::Table,
    taps::Taps,
};
use selvedge_device::convolve::Panel;

/// What the host must know of a table.
#[derive(Debug)]
pub(super) struct Program {
    pub outline: Outline,
    pub first_panel: Panel,
    pub panels: u32,
}

impl Program {
    /// With the bytes of its table.
    pub fn build(taps: &Taps, recipe: Recipe) -> (Vec<u8>, Self) {
        let outline @ Outline { kind, panel_size: [rows, columns], .. } =
            Outline::new(taps, recipe);
        let [height, width] = taps.size;
        let count = height.div_ceil(rows) * width.div_ceil(columns);
        let mut table = Table::new(taps, outline, count);
        let factors = taps.factors().filter(|_| recipe.separable);
        let column_taps = factors.map_or(0, |factors| match kind {
            Kind::TwoPasses => table.add_column_bands(factors),
            _ => table.add_column(&factors.column),
        });
        let mut panels = Vec::new();
        for columns in cut(width, columns).map(|range| Columns::new(range, &recipe)) {
            for rows in cut(height, rows) {
                let panel = match (factors, kind) {
                    (Some(factors), _) => Panel { column_taps, ..table.add_row(factors, &columns) },
                    (None, Kind::Unrolled { steps, .. }) => {
                        table.add_unrolled(&rows, &columns, steps)
                    }
                    (None, _) => table.add_direct(&rows, &columns),
                };
                let top = rows.start as i32 - recipe.reach[0] as i32;
                panels.push(match kind {
                    // The column pass has dealt with the rows.
                    Kind::TwoPasses => panel,
                    _ => Panel { top, halo_rows: rows.len() as u32 - 1, ..panel },
                });
            }
        }
        let program = Self { outline, first_panel: panels[0], panels: count as u32 };
        (table.finish(&panels), program)
    }
}
