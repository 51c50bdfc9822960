//! Whether a band kernel should take a job, which one, and with what shared memory and strips.

use super::{
    super::{
        launch::Pass,
        ways::{BandForm, FilterVariant},
    },
    form::{Fitted, Work},
    schedule::Strips,
};
use crate::{
    DeviceInfo, ElementType, Method,
    ops::{image::Job, variant},
};
use selvedge_device::band::{
    GROUP_ROWS, STAGING_PADDING, Storage, TILE_WIDTH, pitch,
    policy::{self, CHUNK_BYTES, LEAST_TAPS_TO_F32, MATRIX_ROWS, MAX_SHARED_BYTES, THREADS, WARPS},
};
use selvedge_kernel::block::tile::MAX_STRIP_STRIDE;

/// What each block does. The fields mean what those of the kernel's parameters do.
pub(in super::super) struct Plan {
    pub(super) work: Work,
    pub(super) form: Fitted,
    pub(super) start: u32,
    pub(super) first_tap: u32,
    pub(super) chunk_rows: u32,
    pub(super) halo_rows: u32,
    pub(super) pitch: u32,
    pub(super) staging_pitch: u32,
    pub(super) storage: Storage,
    pub(super) breaks_ties: bool,
}

impl Plan {
    /// The fastest that is accurate enough, for a job whose output is the size of its input. `None`
    /// if there is none, or plain multiply-adds are faster.
    pub fn new(
        pass: &Pass<'_>,
        job: &Job<'_>,
        types: [ElementType; 2],
        device: &DeviceInfo,
    ) -> Option<Self> {
        let work = work(pass, job, types);
        let [height, width] = work.size;
        if types[1] == ElementType::F32 && height * width < LEAST_TAPS_TO_F32 {
            return None;
        }
        let has_factors = pass.weights.taps.factors().is_some() && pass.method != Method::Direct;
        let is_allowed = |form: BandForm| {
            if form.takes_factors() { has_factors } else { pass.method != Method::Separable }
        };
        let best =
            Self::fastest(work, job, is_allowed, policy::max_roundings(height * width), device)?;
        let terms = if has_factors { height + width } else { height * width };
        // The plain tiled kernels cannot divide.
        let wins =
            best.clocks(device) < policy::multiply_add_clocks(terms) || pass.divisor.is_some();
        (wins || variant::forced::<FilterVariant>().is_some()).then_some(best)
    }

    /// The fastest from `u8` into `u8`, for whole factors none of whose sums is rounded.
    pub fn for_exact_sums(
        pass: &Pass<'_>,
        job: &Job<'_>,
        breaks_ties: bool,
        device: &DeviceInfo,
    ) -> Option<Self> {
        let work = Work { is_whole: true, ..work(pass, job, [ElementType::U8; 2]) };
        let can_break_ties = |form| matches!(form, BandForm::Separable | BandForm::Parted);
        Some(Self { breaks_ties, ..Self::fastest(work, job, can_break_ties, u32::MAX, device)? })
    }

    fn fastest(
        work: Work,
        job: &Job<'_>,
        is_allowed: impl Fn(BandForm) -> bool,
        max_roundings: u32,
        device: &DeviceInfo,
    ) -> Option<Self> {
        let strides = [job.source.images.row_stride, job.target.images.row_stride];
        if strides.iter().any(|stride| stride.unsigned_abs() >= MAX_STRIP_STRIDE) {
            return None;
        }
        let forced = variant::forced::<FilterVariant>();
        (BandForm::ALL.into_iter())
            .filter(|&form| forced.is_none_or(|forced| forced == FilterVariant::Bands(form)))
            .filter(|&form| is_allowed(form))
            .filter_map(|form| form.fit(work))
            .filter(|form| form.kernel.needs() <= device.compute_capability)
            .filter(|form| form.roundings <= max_roundings)
            .map(|form| Self::of_form(form, work, device))
            .filter(|plan| plan.pitch <= 16 * THREADS)
            .filter(|plan| plan.storage.bytes() <= device.shared_bytes.min(MAX_SHARED_BYTES))
            .min_by(|a, b| a.clocks(device).total_cmp(&b.clocks(device)))
    }

    /// Roughly what a scheduler spends on 128 outputs.
    pub fn clocks(&self, device: &DeviceInfo) -> f64 {
        let Fitted { products, instructions, strip_width, warp_width, .. } = self.form;
        let busy = products * policy::product_clocks(device.compute_capability())
            + f64::from(instructions + policy::STRIP_INSTRUCTIONS);
        // A warp at the end of a row may be part empty. An idle one costs less: only its registers.
        let elements = self.work.row_elements;
        let padded = |width: u32| elements.next_multiple_of(width.into()) as f64 / elements as f64;
        busy * (padded(warp_width)
            + policy::IDLE_WARP_COST * (padded(strip_width) - padded(warp_width)))
    }

    fn of_form(form: Fitted, work: Work, device: &DeviceInfo) -> Self {
        // A narrow image needs only the memory of the warps that it keeps busy, and so takes more rows.
        let width = work.row_elements.min(form.strip_width.into()) as u32;
        let width = width.next_multiple_of(form.warp_width);
        let [input_bytes, output_bytes] = work.types.map(|element| width * element.size() as u32);
        // Rows are loaded from a multiple of 16 in the first image, which is fastest if all agree.
        let lead_bytes = form.bands.lead * form.place_bytes;
        let start = work.misalignment.wrapping_sub(lead_bytes) % 16;
        let overhang = (form.bands.steps * TILE_WIDTH - form.band_outputs) * form.place_bytes;
        let pitch = pitch(input_bytes + overhang, form.alignment);
        let staging_pitch = output_bytes + STAGING_PADDING;
        // The warps of a matrix kernel share out the rows of a chunk, and the others each take them all.
        let is_matrix = form.bands.form == BandForm::Matrix;
        let turn = if is_matrix { WARPS * MATRIX_ROWS as u32 } else { GROUP_ROWS };
        let mut chunk_rows =
            turn * ((CHUNK_BYTES[work.types[0].size() - 1] / pitch + turn / 2) / turn).max(1);
        let halo_rows = if is_matrix { work.size[0] - 1 } else { 0 };
        let storage = |rows| Storage::new((rows + halo_rows) * pitch, rows * staging_pitch);
        // The chunks' size is measured on cards that have more room.
        while device.is_turing()
            && chunk_rows > turn
            && storage(chunk_rows).bytes() > device.shared_bytes
        {
            chunk_rows -= turn;
        }
        Self {
            work,
            form,
            start,
            first_tap: start + lead_bytes,
            chunk_rows,
            halo_rows,
            pitch,
            staging_pitch,
            storage: storage(chunk_rows),
            breaks_ties: false,
        }
    }

    pub(super) fn strips(&self, device: &DeviceInfo) -> Strips {
        let (kernel, bytes) = (&self.form.kernel.entry, self.storage.bytes());
        Strips {
            width: self.form.strip_width,
            lag_rows: self.form.bands.lag_rows,
            multiprocessors: device.multiprocessors,
            resident: device.multiprocessor.resident_blocks(kernel, THREADS, bytes).max(1),
        }
    }
}

fn work(pass: &Pass<'_>, job: &Job<'_>, types: [ElementType; 2]) -> Work {
    let (taps, reach) = (&pass.weights.taps, job.reach[1] as u32 * job.source.pixel_bytes);
    let are_ones =
        taps.factors().is_some_and(|(row, column)| row.iter().chain(column).all(|&tap| tap == 1.0));
    Work {
        size: taps.size().map(|len| len as u32),
        types,
        channels: job.shape.channels as u32,
        row_elements: (job.shape.width * job.shape.channels) as u64,
        misalignment: (job.source.images.data.address() as u32).wrapping_sub(reach) % 16,
        are_ones,
        is_whole: are_ones,
    }
}
