//! How a rolling kernel's rows are dealt out.

use super::policy::{BAND_BALANCE, BAND_START_ROWS, MIN_BAND_ROWS, ONE_WAVE_BANDS, TAPER_WAVES};
use selvedge_kernel::block::tile::Taper;

pub(super) struct Bands {
    pub count: usize,
    pub taper: Taper,
    pub unit_rows: usize,
}

impl Bands {
    /// For a window of this `side`, where the device runs `at_once` bands.
    pub fn new(rows: usize, side: usize, at_once: f64) -> Self {
        // Each band takes time to start, which favours long ones. The last leave the device partly idle,
        // which favours short ones.
        let (rows_each, overhead) = (rows as f64 / at_once, (side - 1 + BAND_START_ROWS) as f64);
        let long = (BAND_BALANCE * overhead * rows_each).sqrt().min(rows as f64);
        if rows_each < ONE_WAVE_BANDS * long {
            let unit_rows = rows.div_ceil((at_once as usize).max(1)).max(MIN_BAND_ROWS);
            return Self { count: rows.div_ceil(unit_rows), taper: Taper([0; 2]), unit_rows };
        }
        let unit_rows = (long / f64::from(Taper::UNITS)).ceil() as usize;
        Self::tapered(rows, unit_rows, TAPER_WAVES.map(|waves| (waves * at_once).round() as usize))
    }

    /// With about so many bands of two units at the end, and of one.
    pub fn tapered(rows: usize, unit_rows: usize, [halves, quarters]: [usize; 2]) -> Self {
        let units = rows.div_ceil(unit_rows);
        let quarters = quarters.min(units);
        // With no taper, the last long band is cut short by the image.
        let long = match quarters + halves {
            0 => units.div_ceil(4),
            _ => (units - quarters).saturating_sub(2 * halves) / 4,
        };
        let halves = (units - quarters).saturating_sub(4 * long) / 2;
        let count = long + halves + units.saturating_sub(4 * long + 2 * halves);
        Self { count, taper: Taper([long as u32, (long + halves) as u32]), unit_rows }
    }
}
