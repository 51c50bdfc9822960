//! Which kernel filters a job, and with what grid.

use super::{OPERATION, taps::Order};
use crate::{
    DeviceInfo, ElementType, Error, Result,
    ops::Job,
    runtime::{Geometry, Kernel},
};
use selvedge_device::{
    filter::{Format, Params, RUN, THREADS, direct, kernels::*, separable},
    image::Tiling,
};

/// About how many blocks of a separable kernel a multiprocessor runs at once.
const RESIDENT_BLOCKS: u32 = 5;

pub(super) struct Plan {
    pub kernel: &'static Kernel<Params>,
    pub geometry: Geometry,
    pub tiling: Tiling,
    pub piece: u32,
    pub pitch: u32,
    pub strip_rows: u32,
}

pub(super) fn format(argument: &'static str, element: ElementType) -> Result<Format> {
    Ok(match element {
        ElementType::U8 => Format::U8,
        ElementType::U16 => Format::U16,
        ElementType::I16 => Format::I16,
        ElementType::F16 => Format::F16,
        ElementType::F32 => Format::F32,
        _ => return Err(Error::argument(OPERATION, argument, element, "u8, u16, i16, f16 or f32")),
    })
}

/// For taps of `height` by `width` between an input and an output of `formats`.
pub(super) fn plan(
    job: &Job<'_>,
    order: Order,
    [height, width]: [u32; 2],
    formats: [Format; 2],
    device: &DeviceInfo,
) -> Plan {
    let (channels, pixel_bytes) = (job.shape.channels as u32, job.source.pixel_bytes);
    let element_bytes = formats[0].bytes();
    let (kernel, piece, pitch, rows, shared_bytes);
    if order.is_direct() {
        (piece, pitch, rows) = (direct::piece(width, pixel_bytes), 0, RUN as u32);
        kernel = direct_kernel(formats[0]);
        shared_bytes = direct::shared_bytes(formats, height, piece);
    } else {
        kernel = separable_kernel(element_bytes, channels);
        piece = separable::piece(width, pixel_bytes);
        pitch = separable::pitch(element_bytes, channels, piece);
        rows = strip_rows(job.tiling(RUN, THREADS as usize), height, device);
        shared_bytes = separable::shared_bytes(height, piece, pitch);
    }
    let tiling = job.tiling(rows as usize, THREADS as usize);
    let geometry = Geometry { grid: tiling.grid(), threads: THREADS, shared_bytes };
    Plan { kernel, geometry, tiling, piece, pitch, strip_rows: rows }
}

fn direct_kernel(format: Format) -> &'static Kernel<Params> {
    match format {
        Format::U8 => &filter_direct_u8,
        Format::U16 => &filter_direct_u16,
        Format::I16 => &filter_direct_i16,
        Format::F16 => &filter_direct_f16,
        Format::F32 => &filter_direct_f32,
    }
}

fn separable_kernel(element_bytes: u32, channels: u32) -> &'static Kernel<Params> {
    let kernels = match element_bytes {
        1 => [
            &filter_separable_b8_c1,
            &filter_separable_b8_c2,
            &filter_separable_b8_c3,
            &filter_separable_b8_c4,
        ],
        2 => [
            &filter_separable_b16_c1,
            &filter_separable_b16_c2,
            &filter_separable_b16_c3,
            &filter_separable_b16_c4,
        ],
        _ => [
            &filter_separable_b32_c1,
            &filter_separable_b32_c2,
            &filter_separable_b32_c3,
            &filter_separable_b32_c4,
        ],
    };
    kernels[channels as usize - 1]
}

/// Each strip repeats the row pass on the rows above it, which favours long strips; the last
/// strips leave the device partly idle, which favours short ones. This is the least of the sum.
fn strip_rows(steps: Tiling, height: u32, device: &DeviceInfo) -> u32 {
    let total = steps.across * steps.down * steps.batch[0] * steps.batch[1];
    let rounds = total as f64 / f64::from(device.multiprocessors * RESIDENT_BLOCKS);
    let repeated = f64::from(height - 1) / RUN as f64;
    let useful = (2.0 * (repeated + 0.25) * rounds).sqrt().clamp(0.5, 64.0);
    let steps = (useful + repeated).ceil() as u32;
    steps * RUN as u32 - (height - 1)
}
