//! How large a pack is, and whether packs cost less than tiles.

use super::{
    layout::Layout,
    problem::{Problem, ROW_SUM_BYTES, Work},
    schedule::Schedule,
};
use crate::{
    DeviceInfo,
    ops::variant::{self, Variant},
};
use selvedge_kernel::{
    Geometry,
    block::pack::{
        CELL_ROWS, Phases, QUAD, Run,
        policy::{
            BLOCKS, FULL_TILES, LARGER_PACKS, MAX_OVERHANG, MIN_PACKS, PACK_BYTES, THREADS, slots,
        },
    },
};

/// Whether small images share a block. Work that no kernel of packs can take is tiled regardless.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "internals"), allow(dead_code))]
pub enum PackVariant {
    /// Never.
    Tiled,
    /// Always, and in packs as large as a busy card has.
    Packed,
    /// Always, and in the smallest pieces, as only long images otherwise are.
    Pieces,
    /// As `Packed`, but with no gather. `Packed` and `Pieces` always gather.
    Ungathered,
}

impl Variant for PackVariant {}

/// What a family's tiled kernels would make of some work.
#[derive(Clone, Copy)]
pub(crate) struct Tiles {
    pub count: f64,
    /// The slots that one takes, however empty it is, if memory keeps up.
    pub slots: f64,
}

impl Tiles {
    /// For tiles of so many rows and elements, which take `slots` for each element.
    pub fn covering(problem: &Problem, [rows, elements]: [usize; 2], slots: f64) -> Self {
        let [height, width] = problem.output_size;
        let across = (width * problem.channels).div_ceil(elements) as f64;
        let images = problem.batch[0] as f64 * problem.batch[1] as f64;
        let (count, area) =
            (images * height.div_ceil(rows) as f64 * across, (rows * elements) as f64);
        // The estimates are too rough to take full tiles from the kernels that are made for them.
        let are_full = problem.outputs() > FULL_TILES * count * area;
        Self { count, slots: if are_full { 0.0 } else { area * slots } }
    }

    /// Whether to take a kernel that needs so many `slots` in all instead. With no more tiles than
    /// multiprocessors, the time is that of one block, and sharing gains nothing.
    pub fn lose_to(&self, slots: f64, device: &DeviceInfo) -> bool {
        match variant::forced::<PackVariant>() {
            Some(variant) => variant != PackVariant::Tiled,
            None => self.count > device.multiprocessors.into() && slots < self.count * self.slots,
        }
    }
}

/// A launch of packs.
pub(crate) struct Packs {
    pub phases: Phases,
    pub geometry: Geometry,
    /// What it costs in all.
    pub slots: f64,
}

impl Packs {
    /// `None` if `tiles` are better, or if the taps leave no room for a pack.
    pub fn plan(problem: &Problem, work: Work, tiles: Tiles, device: &DeviceInfo) -> Option<Self> {
        // Large images are turned away before anything is laid out.
        let bytes =
            problem.outputs() * (problem.element_bytes[0] + problem.element_bytes[1]) as f64;
        let is_allowed = variant::forced::<PackVariant>()
            .is_none_or(|forced| work.gathers != (forced == PackVariant::Ungathered));
        if !(is_allowed && tiles.lose_to(bytes * slots::BYTE, device) && problem.is_addressable()) {
            return None;
        }
        // A mirror stages as much of the image as a window overhangs.
        let mirrored = |axis: usize| problem.overhang(axis).min(problem.input_size[axis] as i64);
        if mirrored(0).max(mirrored(1)) > MAX_OVERHANG {
            return None;
        }

        let problem = &problem.with_long_inner_axis();
        let cost = |layout: &Layout| {
            let is_one_run = layout.phases.packing.output.run == Run::Pack;
            let memory = bytes * if is_one_run { slots::BYTE } else { slots::BYTE_OF_ROWS };
            memory.max(packs(problem, layout) as f64 * layout.slots)
        };
        let (room, [smallest, largest]) = (device.multiprocessor, PACK_BYTES);
        let budget = (room.shared_bytes / BLOCKS - room.reserved_bytes).clamp(smallest, largest);
        let layout = if work.gathers {
            match fit(problem, work, budget, device) {
                Some(whole) if whole.phases.packing.grid.is_linear => whole,
                // Larger pieces repeat less of their halo, but leave room for fewer blocks.
                small => {
                    let limit = small.as_ref().map_or(f64::INFINITY, cost) / LARGER_PACKS;
                    let large = fit(problem, work, largest, device);
                    large.filter(|large| cost(large) < limit).or(small)?
                }
            }
        } else {
            // Only a gather can wrap to an edge that is not staged.
            whole_images(problem, work, budget, device)
                .filter(|whole| !whole.phases.packing.input.may_read_global())?
        };
        let blocks = i32::try_from(packs(problem, &layout)).ok()? as u32;
        let geometry = Geometry::new([blocks, 1, 1], THREADS).shared(layout.bytes());
        let slots = cost(&layout);
        tiles.lose_to(slots, device).then_some(Self { phases: layout.phases, geometry, slots })
    }
}

fn packs(problem: &Problem, layout: &Layout) -> u64 {
    let counts = layout.phases.packing.grid.counts.map(|count| u64::from(count.get()));
    counts.into_iter().fold(problem.batch[0], u64::saturating_mul)
}

/// The largest packs of about `budget` bytes.
fn fit(problem: &Problem, work: Work, budget: u32, device: &DeviceInfo) -> Option<Layout> {
    let fits = |layout: &Layout| layout.bytes() <= PACK_BYTES[1];
    let of_piece =
        |[rows, pixels]: [usize; 2]| Layout::new(problem, work, [1, rows as u32, pixels as u32]);
    if variant::forced() == Some(PackVariant::Pieces) {
        let [height, width] = problem.output_size;
        return Some(of_piece([height.min(CELL_ROWS), width.min(6)])).filter(fits);
    }
    if let Some(whole) = whole_images(problem, work, budget, device) {
        return Some(whole);
    }
    let layout = of_piece(piece(problem, work, budget)?);
    if fits(&layout) {
        return Some(layout);
    }
    // `piece` only estimates the padding, which is most of a column of a few rows. So aim lower by as
    // much as it overshot, and by a sixteenth more.
    let lower = budget * (budget - budget / 16) / layout.bytes();
    piece(problem, work, lower).map(of_piece).filter(fits)
}

/// `None` if not even one fits.
fn whole_images(problem: &Problem, work: Work, budget: u32, device: &DeviceInfo) -> Option<Layout> {
    let [rows, pixels] = problem.output_size.map(|len| len as u32);
    let with = |images: u32| Layout::new(problem, work, [images, rows, pixels]);
    let may_fit = u64::from(rows) * u64::from(pixels) < budget.into();
    let one = may_fit.then(|| with(1)).filter(|one| one.bytes() <= budget)?;

    let images = problem.batch[0] * problem.batch[1];
    let spread = match variant::forced::<PackVariant>() {
        None => images / u64::from(MIN_PACKS * device.multiprocessors),
        Some(_) => images,
    };
    // The bytes are nearly linear in the images.
    let room = 1 + (budget - one.bytes()) / with(2).bytes().saturating_sub(one.bytes()).max(1);
    let mut most = spread.min(problem.batch[1]).min(room.into()) as u32;
    while most > 1 {
        let count = best_count(problem, work, [most, rows, pixels]);
        let layout = with(count);
        if layout.bytes() <= budget {
            return Some(layout);
        }
        most = (count * budget / layout.bytes()).min(count - 1);
    }
    Some(one)
}

/// The count of images, not far below `most`, that fills the warps best.
fn best_count(problem: &Problem, work: Work, [most, rows, pixels]: [u32; 3]) -> u32 {
    let counts = (most.div_ceil(2)..=most).rev().take(10);
    let image_slots =
        |count: u32| Schedule::new(problem, work, [count, rows, pixels]).slots / f64::from(count);
    counts.min_by_key(|&count| image_slots(count) as u64).unwrap_or(most)
}

/// The rows and pixels of the widest piece of an image that has more rows than its halo. `None` if the
/// halo would outweigh it.
fn piece(problem: &Problem, work: Work, budget: u32) -> Option<[usize; 2]> {
    let ([height, width], [halo_rows, halo_pixels]) = (problem.output_size, problem.halo);
    let ([input, output], plane) = (problem.element_bytes, work.plane_bytes as usize);
    let element_bytes = match work {
        Work { plane_bytes: 0, .. } => input + output,
        Work { row_slots: None, .. } => input.max(output) + plane,
        _ => ROW_SUM_BYTES as usize + plane.max(output),
    };
    let area = budget as usize / (problem.channels * element_bytes);
    // Columns are padded by about a quad, and rows that are not dense by about a vector.
    let gap = 16 / (problem.channels * element_bytes);
    let (spare_rows, spare_pixels) = (halo_rows + QUAD, halo_pixels + 1 + gap);

    let fewest_rows = (2 * halo_rows).max(2 * CELL_ROWS).next_multiple_of(CELL_ROWS).min(height);
    let most_pixels = (area / (fewest_rows + spare_rows)).checked_sub(spare_pixels)?;
    if most_pixels < halo_pixels.max(2).min(width) {
        return None;
    }
    let pixels = equal_parts(width, most_pixels, 2);
    let most_rows = area / (pixels + spare_pixels) - spare_rows;
    Some([equal_parts(height, most_rows, CELL_ROWS), pixels])
}

/// The length of the fewest equal parts of at most `most`: all of `len`, or a multiple of `unit`.
fn equal_parts(len: usize, most: usize, unit: usize) -> usize {
    if len <= most {
        return len;
    }
    len.div_ceil(len.div_ceil(most - most % unit)).next_multiple_of(unit)
}
