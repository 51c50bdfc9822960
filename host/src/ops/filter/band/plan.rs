//! A band kernel's shared memory and strips.

use super::form::{BandForm, Fitted, Work};
use crate::{DeviceInfo, ops::image::Job};
use selvedge_device::band::{
    STAGING_PADDING, Storage,
    policy::{CHUNK_BYTES, STRIP_ROWS, STRIP_START_ROWS, THREADS},
    separable::{GROUP_ROWS, TILE_WIDTH},
};

pub fn knob(name: &str) -> Option<u32> {
    std::env::var(name).ok()?.parse().ok()
}

/// What each block does. The fields mean what those of the kernel's parameters do.
pub(super) struct Block {
    pub form: Fitted,
    pub start: u32,
    pub first_tap: u32,
    pub chunk_rows: u32,
    pub halo_rows: u32,
    pub pitch: u32,
    pub staging_pitch: u32,
    pub storage: Storage,
}

impl Block {
    pub fn new(form: Fitted, work: Work) -> Self {
        // A narrow image needs only the memory of the warps that it keeps busy, and so takes more rows.
        let width = work.row_elements.min(form.strip_width.into()) as u32;
        let width = width.next_multiple_of(form.warp_width);
        let [input_bytes, output_bytes] = work.types.map(|element| width * element.size() as u32);
        // Rows are loaded from a multiple of 16 in the first image, which is fastest if all agree.
        let lead_bytes = form.bands.lead * form.place_bytes;
        let start = work.misalignment.wrapping_sub(lead_bytes) % 16;
        let row_bytes = start
            + input_bytes
            + (form.bands.steps * TILE_WIDTH - form.band_outputs) * form.place_bytes;
        // An odd count of these keeps the rows of a group on different banks.
        let unit = 4 * form.alignment;
        let pitch = ((row_bytes.next_multiple_of(16) + 16).div_ceil(unit) | 1) * unit;
        let staging_pitch = output_bytes + STAGING_PADDING;
        let chunk_rows = (knob("CHUNK").map_or(CHUNK_BYTES, |k| k * 1024) / input_bytes)
            .next_multiple_of(GROUP_ROWS);
        let halo_rows = if form.bands.form == BandForm::Matrix { work.size[0] - 1 } else { 0 };
        let storage = Storage::new((chunk_rows + halo_rows) * pitch, chunk_rows * staging_pitch);
        Self {
            form,
            start,
            first_tap: start + lead_bytes,
            chunk_rows,
            halo_rows,
            pitch,
            staging_pitch,
            storage,
        }
    }

    pub fn resident(&self, device: &DeviceInfo) -> u32 {
        device.multiprocessor.resident_blocks(
            &self.form.kernel.entry,
            THREADS,
            self.storage.bytes(),
        )
    }

    /// Each strip takes time to start and to fill its sums, which favours long ones. The last ones
    /// leave the device partly idle, which favours short ones. This is the least of the sum.
    pub fn strip_rows(&self, job: &Job<'_>, device: &DeviceInfo) -> u32 {
        let tiles = job.tiling(1, self.form.strip_width as usize);
        let all_rows = tiles.across * tiles.down * job.batch[0] * job.batch[1];
        let at_once = device.multiprocessors * self.resident(device).max(1);
        let lag_rows = self.form.bands.lag_rows;
        let overhead = f64::from(lag_rows + STRIP_START_ROWS);
        let best = (2.0 * overhead * all_rows as f64 / f64::from(at_once)).sqrt()
            * knob("STRIP").map_or(1.0, |n| f64::from(n) / 100.0);
        let strips = job.shape.height as f64 / best.clamp(STRIP_ROWS[0], STRIP_ROWS[1]);
        let rows = job.shape.height.div_ceil(strips.round().max(1.0) as usize) as u32;
        (rows + lag_rows).next_multiple_of(GROUP_ROWS) - lag_rows
    }
}
