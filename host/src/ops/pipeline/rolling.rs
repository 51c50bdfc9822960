//! Plans a rolling kernel.

use super::{
    images::Extent,
    policy::{
        BAND_BALANCE, BAND_START_ROWS, FusedVariant, MIN_BAND_ROWS, ROLLING_TAPS, TAPER_WAVES,
        TINY_SCALES,
    },
    sets::{TapSet, TapSets},
};
use crate::{DeviceInfo, ops::variant::forced};
use selvedge_kernel::{
    Kernel, WARP,
    block::tile::Taper,
    fused::{
        Frame, Kernels, Storage, channels,
        policy::{self, WINDOW_TAPS, WINDOWS},
        rolling::{Params, are_tiny, halo_lanes, useful_lanes},
    },
    offsets::Divisor,
};

pub(super) struct Rolling {
    pub kernel: &'static Kernel<Params>,
    /// The pixels of a group.
    pub group: usize,
    pub blocks: usize,
    pub storage: Storage,
    /// The warps of an image, if each has its own.
    pub chunks: usize,
    side: usize,
    is_matrix: bool,
    is_tiny: bool,
    line_lanes: usize,
    band_warps: usize,
    bands: Bands,
}

impl Rolling {
    /// `None` if no kernel takes these taps, or so many lanes.
    pub fn plan(
        kernels: &Kernels,
        taps: &TapSets,
        extent: &Extent,
        is_summed: bool,
        device: &DeviceInfo,
    ) -> Option<Self> {
        let window = window(kernels, taps)?;
        let ((side, is_matrix), kernel) = (WINDOWS[window], kernels.rolling[window]);
        let group = policy::rolling(&kernels.signature, window).group;
        let (useful, columns) = (useful_lanes(side, group) as usize, extent.region.columns());
        let line_lanes = columns.end.div_ceil(group) - columns.start / group
            + 2 * halo_lanes(side, group) as usize;

        // A warp's total belongs to one image.
        let line_lanes = line_lanes.next_multiple_of(if is_summed { useful } else { 1 });
        let lanes =
            line_lanes.checked_mul(extent.images).filter(|&lanes| lanes < (1 << 31) - 64)?;
        let (rows, band_warps) = (extent.region.rows().len(), lanes.div_ceil(useful));
        let totals = if is_summed { channels(kernels.signature.outputs) as u32 } else { 0 };
        let storage = Storage::new(
            WARP * group as u32,
            WARP * totals,
            policy::delay_floats(&kernels.signature, side, group),
        );
        let resident = device.multiprocessors()
            * device.multiprocessor.resident_blocks(&kernel.entry, WARP, storage.bytes());
        let bands = match forced() {
            Some(FusedVariant::Bands(unit_rows)) => {
                Bands::tapered(rows, unit_rows as usize, [1, 2])
            }
            Some(_) => return None,
            None => Bands::new(rows, side, f64::from(resident) / band_warps as f64),
        };
        let (blocks, chunks) =
            (bands.count * band_warps, bands.count * line_lanes.div_ceil(useful));
        let is_tiny = are_tiny(kernels.signature.planes, is_matrix);
        Some(Self {
            kernel,
            group,
            blocks,
            storage,
            chunks,
            side,
            is_matrix,
            is_tiny,
            line_lanes,
            band_warps,
            bands,
        })
    }

    pub fn params(&self, frame: Frame, taps: &TapSets) -> Params {
        let (group, halo) = (self.group as i32, halo_lanes(self.side, self.group) as i32);
        Params {
            line_lanes: Divisor::new(self.line_lanes as u32),
            line_warps: Divisor::new((self.chunks / self.bands.count) as u32),
            band_warps: Divisor::new(self.band_warps as u32),
            left: (frame.region[1][0] as i32 / group - halo) * group,
            taper: self.bands.taper,
            unit_rows: self.bands.unit_rows as u32,
            taps: std::array::from_fn(|nth| {
                taps.sets.get(nth).map_or([0.0; _], |set| self.padded(set))
            }),
            frame,
        }
    }

    fn padded(&self, set: &TapSet) -> [f32; WINDOW_TAPS] {
        let (mut taps, [top, left]) = ([0.0; _], set.reach.map(|reach| self.side / 2 - reach));
        match &set.factors {
            Some([column, row]) if !self.is_matrix => {
                taps[left..][..row.len()].copy_from_slice(row);
                taps[self.side + top..][..column.len()].copy_from_slice(column);
            }
            _ => (0..set.size[0]).for_each(|y| {
                (0..set.size[1])
                    .for_each(|x| taps[(top + y) * self.side + left + x] = set.tap(y, x));
            }),
        }
        if self.is_tiny {
            let scales = TINY_SCALES
                .iter()
                .flat_map(|&power| std::iter::repeat_n(2f32.powi(power), self.side));
            taps.iter_mut().zip(scales).for_each(|(tap, scale)| *tap *= scale);
        }
        taps
    }
}

/// The kernel for these taps, if there is one.
fn window(kernels: &Kernels, taps: &TapSets) -> Option<usize> {
    let reach = [0, 1].map(|axis| taps.halo(axis)).into_iter().flatten().max()?;
    let side = 2 * reach.max(1) + 1;
    let is_matrix = taps.sets.iter().any(|set| set.factors.is_none());
    let window = WINDOWS.iter().position(|&window| window == (side, is_matrix))?;
    let is_fit = |set: &TapSet| {
        let mut taps = set.factors.iter().flatten().chain([&set.matrix]).flatten();
        // A zero would spread a NaN or an infinity past the taps. Integers have neither.
        (set.size == [side; 2] || !kernels.signature.planes.element.is_float())
            && taps.all(|&tap| tap == 0.0 || ROLLING_TAPS.contains(&tap.abs()))
    };
    (policy::rolling(&kernels.signature, window).exists && taps.sets.iter().all(is_fit))
        .then_some(window)
}

/// How the rows are dealt out.
struct Bands {
    count: usize,
    taper: Taper,
    unit_rows: usize,
}

impl Bands {
    /// For a window of this `side`, where the device runs `at_once` bands.
    fn new(rows: usize, side: usize, at_once: f64) -> Self {
        let knobs: Vec<f64> = std::env::var("TAPER")
            .map_or(vec![BAND_BALANCE, TAPER_WAVES[0], TAPER_WAVES[1], 1.5], |a| {
                a.split(',').map(|x| x.parse().unwrap()).collect()
            });
        // Each band takes time to start, which favours long ones. The last leave the device partly idle,
        // which favours short ones.
        let (rows_each, overhead) = (rows as f64 / at_once, (side - 1 + BAND_START_ROWS) as f64);
        let long = (knobs[0] * overhead * rows_each).sqrt().min(rows as f64);
        if rows_each < knobs[3] * long {
            let unit_rows = rows.div_ceil((at_once as usize).max(1)).max(MIN_BAND_ROWS);
            return Self { count: rows.div_ceil(unit_rows), taper: Taper([0; 2]), unit_rows };
        }
        let unit_rows = (long / f64::from(Taper::UNITS)).ceil() as usize;
        Self::tapered(
            rows,
            unit_rows,
            [knobs[1], knobs[2]].map(|waves| (waves * at_once).round() as usize),
        )
    }

    /// With about so many bands of two units at the end, and of one.
    fn tapered(rows: usize, unit_rows: usize, [halves, quarters]: [usize; 2]) -> Self {
        let units = rows.div_ceil(unit_rows);
        let quarters = quarters.min(units);
        // The last of the long bands would not be cut short, unless none follows it.
        let long = match quarters + halves {
            0 => units.div_ceil(4),
            _ => (units - quarters).saturating_sub(2 * halves) / 4,
        };
        let halves = (units - quarters).saturating_sub(4 * long) / 2;
        let count = long + halves + units.saturating_sub(4 * long + 2 * halves);
        Self { count, taper: Taper([long as u32, (long + halves) as u32]), unit_rows }
    }
}
