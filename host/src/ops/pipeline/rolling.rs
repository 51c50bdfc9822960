//! Plans a rolling kernel.

use super::{
    bands::Bands,
    images::Extent,
    policy::{FusedVariant, LARGEST_TAP, TINY_SCALES},
    sets::{TapSet, TapSets},
};
use crate::{DeviceInfo, ops::variant::forced};
use selvedge_kernel::{
    Kernel, WARP,
    fused::{
        Frame, Kernels, Storage, channels,
        policy::{self, WINDOWS},
        rolling::{Params, are_tiny, halo_lanes, set_taps, useful_lanes},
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
                Bands::tapered(rows, unit_rows.clamp(1, 1 << 16) as usize, [1, 2])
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
        let mut all = [0.0; _];
        all.chunks_mut(set_taps(self.side, self.is_matrix))
            .zip(&taps.sets)
            .for_each(|(to, set)| self.pad(set, to));
        Params {
            line_lanes: Divisor::new(self.line_lanes as u32),
            line_warps: Divisor::new((self.chunks / self.bands.count) as u32),
            band_warps: Divisor::new(self.band_warps as u32),
            left: (frame.region[1][0] as i32 / group - halo) * group,
            taper: self.bands.taper,
            unit_rows: self.bands.unit_rows as u32,
            taps: all,
            frame,
        }
    }

    /// Puts a set among the zeros of its window.
    fn pad(&self, set: &TapSet, taps: &mut [f32]) {
        let [top, left] = set.reach.map(|reach| self.side / 2 - reach);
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
    }
}

/// The kernel for these taps, if there is one.
fn window(kernels: &Kernels, taps: &TapSets) -> Option<usize> {
    let reach = [0, 1].map(|axis| taps.halo(axis)).into_iter().flatten().max()?;
    let is_matrix = taps.sets.iter().any(|set| set.factors.is_none());
    let window = WINDOWS.iter().position(|&(side, kind)| kind == is_matrix && side > 2 * reach)?;
    let side = WINDOWS[window].0;
    let is_fit = |set: &TapSet| {
        let mut lines = set.factors.iter().flatten().chain([&set.matrix]);
        let largest = |line: &Vec<f32>| line.iter().fold(0f32, |most, tap| most.max(tap.abs()));
        // A zero would spread a NaN or an infinity past the taps. Integers have neither.
        (set.size == [side; 2] || !kernels.signature.planes.element.is_float())
            && lines.all(|line| largest(line) == 0.0 || LARGEST_TAP.contains(&largest(line)))
    };
    (policy::rolling(&kernels.signature, window).exists && taps.sets.iter().all(is_fit))
        .then_some(window)
}
