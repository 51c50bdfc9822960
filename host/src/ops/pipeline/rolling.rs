//! Plans a rolling kernel.

use super::{
    images::Extent,
    policy::{FusedVariant, MAX_BAND_ROWS, MAX_PADDED_TAP, MIN_BAND_ROWS},
    sets::{TapSet, TapSets},
};
use crate::{DeviceInfo, ops::variant::forced};
use selvedge_kernel::{
    Kernel, WARP,
    fused::{
        Frame, Kernels,
        policy::{self, WINDOW_TAPS, WINDOWS},
        rolling::{Params, halo_lanes, useful_lanes},
    },
    offsets::Divisor,
};

pub(super) struct Rolling {
    pub kernel: &'static Kernel<Params>,
    /// The pixels of a group.
    pub group: usize,
    pub blocks: usize,
    /// The warps of an image, if each has its own.
    pub chunks: usize,
    side: usize,
    is_matrix: bool,
    line_lanes: usize,
    image_lanes: usize,
    band_rows: usize,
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

        let rows = extent.region.rows().len();
        let resident = device.multiprocessors()
            * device.multiprocessor.resident_blocks(&kernel.entry, WARP, 0);
        let band_rows = match forced() {
            Some(FusedVariant::Bands(rows)) => rows as usize,
            Some(_) => return None,
            None => band_rows(
                rows,
                extent.images.checked_mul(line_lanes)? as f64 / useful as f64,
                resident,
            ),
        };
        // A warp's total belongs to one image.
        let image_lanes = (rows.div_ceil(band_rows) * line_lanes).next_multiple_of(if is_summed {
            useful
        } else {
            1
        });
        let lanes =
            image_lanes.checked_mul(extent.images).filter(|&lanes| lanes < (1 << 31) - 64)?;
        let (blocks, chunks) = (lanes.div_ceil(useful), image_lanes.div_ceil(useful));
        Some(Self {
            kernel,
            group,
            blocks,
            chunks,
            side,
            is_matrix,
            line_lanes,
            image_lanes,
            band_rows,
        })
    }

    pub fn params(&self, frame: Frame, taps: &TapSets) -> Params {
        let (group, halo) = (self.group as i32, halo_lanes(self.side, self.group) as i32);
        Params {
            line_lanes: Divisor::new(self.line_lanes as u32),
            image_lanes: Divisor::new(self.image_lanes as u32),
            left: (frame.region[1][0] as i32 / group - halo) * group,
            band_rows: self.band_rows as u32,
            ahead: std::env::var("AHEAD").map_or(policy::ROWS_AHEAD, |a| a.parse().unwrap()),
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
        taps
    }
}

/// The kernel for these taps, if there is one.
fn window(kernels: &Kernels, taps: &TapSets) -> Option<usize> {
    let reach = [0, 1].map(|axis| taps.halo(axis)).into_iter().flatten().max()?;
    let side = 2 * reach.max(1) + 1;
    let is_matrix = taps.sets.iter().any(|set| set.factors.is_none());
    let window = WINDOWS.iter().position(|&window| window == (side, is_matrix))?;
    // A zero would spread a NaN or an infinity past the taps. Integers have neither.
    let is_fit = |set: &TapSet| {
        let is_tame = || {
            set.factors
                .iter()
                .flatten()
                .chain([&set.matrix])
                .flatten()
                .all(|tap| tap.abs() < MAX_PADDED_TAP)
        };
        let is_whole = set.size == [side; 2] && set.factors.is_none() == is_matrix;
        is_whole
            || (set.size == [side; 2] || !kernels.signature.planes.element.is_float()) && is_tame()
    };
    (policy::rolling(&kernels.signature, window).exists && taps.sets.iter().all(is_fit))
        .then_some(window)
}

/// For images of so many `rows`. A band of every image takes `warps`, and `resident` run at once.
fn band_rows(rows: usize, warps: f64, resident: u32) -> usize {
    let bands = (f64::from(resident) / warps).floor().max(1.0) as usize;
    let band_rows = rows.div_ceil(bands).clamp(MIN_BAND_ROWS, MAX_BAND_ROWS);
    rows.div_ceil(rows.div_ceil(band_rows))
}
