//! Short taps, with every sum in registers. A warp walks down a *band* of rows, a group to each lane.
//!
//! ```text
//!  lane      0      1      2     ..     30     31       Each lane takes the planes beside its own from
//!         | halo | ---- | ---- |  ..  | ---- | halo |   its neighbours. The outer lanes only give.
//!
//!  a row's sums  x  last column tap   + pending 1  ->  a row of output
//!                x  the one before    + pending 0  ->  pending 1
//!                x  first column tap               ->  pending 0
//! ```
//!
//! A *line* is the groups across one band, with those of the halo at each end. A band's warps take the lines
//! of all images end to end, so narrow images fill them too. Each kernel is made for one square
//! window, centred on the output. Smaller taps are padded with zeros.

use super::{
    delay::Delay,
    finish::{clear_totals, write_totals},
    frame::Frame,
    group::Group,
    load::Fetched,
    pixel::{Format, Pixel},
    policy::{ROWS_AHEAD, WINDOW_TAPS},
    prefetch::Prefetch,
    stages::Stages,
};
use crate::{
    ElementType, Number, WARP, block::tile::Taper, hint, math, offsets::Divisor, thread, unroll,
    warp,
};

/// A launch is sound if the frame's conditions hold, and:
///
/// - The grid has `band_warps` blocks of one warp for each band. The bands cover the region, and each starts in it.
/// - A line covers the region's columns and the halo. The useful lanes of a band's warps cover the lines of all
///   images, which have under 2^31 lanes.
/// - The storage has the [`delay_floats`](super::policy::delay_floats).
/// - For sums, a line is the useful lanes of `line_warps`. An image has a chunk for each of those in each band.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The images.
    pub frame: Frame,
    /// The warps of a band.
    pub band_warps: Divisor,
    /// The lanes of a line.
    pub line_lanes: Divisor,
    /// The warps of a line, if it has its own.
    pub line_warps: Divisor,
    /// The column of the first group of a line.
    pub left: i32,
    /// The bands, in units.
    pub taper: Taper,
    /// The output rows of a unit.
    pub unit_rows: u32,
    /// For each set: the row's and then the column's, or the rows of a matrix.
    pub taps: [f32; WINDOW_TAPS],
}

/// The lanes of halo on each side, for a window of this `side` and groups of `len`.
#[inline(always)]
pub const fn halo_lanes(side: usize, len: usize) -> u32 {
    (side / 2).div_ceil(len) as u32
}

/// The other lanes of a warp.
#[inline(always)]
pub const fn useful_lanes(side: usize, len: usize) -> u32 {
    WARP - 2 * halo_lanes(side, len)
}

/// The taps of one set.
#[inline(always)]
pub const fn set_taps(side: usize, is_matrix: bool) -> usize {
    side * if is_matrix { side } else { 2 }
}

/// Whether a kernel leaves these planes unconverted. The bits of an unsigned number are a subnormal float,
/// 2^149 times too small, which its two factors must make up for.
#[inline(always)]
pub const fn are_tiny(planes: Format, is_matrix: bool) -> bool {
    !is_matrix && matches!(planes.element, ElementType::U8 | ElementType::U16)
}

/// # Safety
/// As [`Params`] says.
#[inline(always)]
pub unsafe fn run<
    F: Stages,
    const SUMS: usize,
    const V: usize,
    const SIDE: usize,
    const IS_MATRIX: bool,
    const EXISTS: bool,
>(
    params: &Params,
) {
    // The builds that only look for panics and statics find the closures in the tile kernel.
    if const { EXISTS && !cfg!(only_audited) } {
        walk::<F, SUMS, V, SIDE, IS_MATRIX>(params);
    }
}

#[inline(always)]
unsafe fn walk<
    F: Stages,
    const SUMS: usize,
    const V: usize,
    const SIDE: usize,
    const IS_MATRIX: bool,
>(
    params: &Params,
) {
    let (frame, reach, halo) = (&params.frame, SIDE as u32 / 2, halo_lanes(SIDE, V));
    let [first_row, last_row] = frame.region[0];

    // 1. Find this warp's band, and this lane's group.
    let (band, warp) = params.band_warps.split(thread::block_x());
    let units = params.taper.units(band);
    let [top, bottom] =
        [units.start, units.end].map(|unit| (first_row + unit * params.unit_rows).min(last_row));
    let (image, nth) = params.line_lanes.split(warp * useful_lanes(SIDE, V) + thread::index());
    let offsets = frame.batch.get(image.min(frame.images - 1));
    let (mut y, left) = (top as i32 - reach as i32, params.left + (nth * V as u32) as i32);
    let mut group =
        Group::<V>::new::<F>(frame, &offsets, [y, left], [reach as i32 + 1, reach as i32]);
    let is_useful =
        (thread::index().wrapping_sub(halo) < useful_lanes(SIDE, V)) & (image < frame.images);
    // The row that completes this lane's first output.
    let ready = if is_useful & (group.kept != 0) { (top + reach) as i32 } else { i32::MAX };
    clear_totals::<F>(frame);

    let (mut fetched, mut prefetch) =
        (Fetched::default(), Prefetch::new::<F, V>(&group, bottom + reach));
    group.fetch::<F>(&mut fetched);
    unroll!(ROWS_AHEAD, |_| prefetch.next::<F>(1));
    let mut delay = Delay::<V>::new::<F>(frame.storage.floats().cast(), reach + 1);
    let mut pending = [[[0.0; V]; SIDE]; SUMS];
    loop {
        hint::keep_rolled();
        // 2. Start to load the next row. Add row `y` to the sums of each row that it reaches.
        let inputs = group.order::<F>(fetched);
        group.move_down::<F>(1);
        group.fetch::<F>(&mut fetched);
        prefetch.next::<F>(1);
        delay.push::<F>(inputs);
        let planes = group.planes::<F, SUMS>(
            &inputs,
            #[inline(always)]
            |plane| match const { are_tiny(F::Planes::FORMAT, IS_MATRIX) } {
                true => f32::from_bits(plane.bits() as u32),
                false => math::cast(plane),
            },
        );
        let mut sums = [[0.0; V]; SUMS];
        let mut line = Line([0.0; _]);
        unroll!(SUMS, |nth| {
            let (plane, set) = (nth / F::SETS, nth % F::SETS);
            if set == 0 {
                line = Line::new::<V, SIDE>(planes[plane]);
            }
            sums[set * F::Planes::FORMAT.channels + plane] = line.roll::<V, SIDE, IS_MATRIX>(
                &params.taps[set * set_taps(SIDE, IS_MATRIX)..],
                &mut pending[nth],
            );
        });

        // 3. The row `reach` above it is now complete.
        frame.scale(&mut sums);
        if y >= ready {
            group.finish::<F, SUMS>(&delay.oldest::<F>(), sums);
        }
        y += 1;
        if y == (bottom + reach) as i32 {
            break;
        }
    }
    let (image, chunk) = params.line_warps.split(warp);
    write_totals::<F>(frame, image, band * params.line_warps.get() + chunk);
}

/// One plane of a group, with the halo on each side.
struct Line([f32; Self::MOST]);

impl Line {
    /// The longest group under the longest window.
    const MOST: usize = 16 + 30;

    #[inline(always)]
    unsafe fn new<const V: usize, const SIDE: usize>(own: [f32; V]) -> Self {
        let mut line = Self([0.0; _]);
        let halo = halo_lanes(SIDE, V) as usize;
        for place in 0..V + SIDE - 1 {
            // From the first pixel of the furthest lane to the left.
            let pixel = halo * V + place - SIDE / 2;
            let (bits, lane) = (own[pixel % V].to_bits(), pixel / V);
            line.0[place] = f32::from_bits(match lane {
                _ if lane < halo => warp::shuffle_up(bits, (halo - lane) as u32),
                _ if lane > halo => warp::shuffle_down(bits, (lane - halo) as u32),
                _ => bits,
            });
        }
        line
    }

    /// Adds it to the pending sums, each of which moves up a place. Returns those that are then complete.
    #[inline(always)]
    fn roll<const V: usize, const SIDE: usize, const IS_MATRIX: bool>(
        &self,
        taps: &[f32],
        pending: &mut [[f32; V]; SIDE],
    ) -> [f32; V] {
        let mut row_sums = [0.0; V];
        if !IS_MATRIX {
            for (x, &tap) in taps[..SIDE].iter().enumerate() {
                add_products(&mut row_sums, x == 0, tap, &self.0[x..]);
            }
        }
        for nth in 0..SIDE {
            let y = SIDE - 1 - nth;
            let mut sums = pending[y.saturating_sub(1)];
            if IS_MATRIX {
                for x in 0..SIDE {
                    add_products(&mut sums, x + y == 0, taps[y * SIDE + x], &self.0[x..]);
                }
            } else {
                add_products(&mut sums, y == 0, taps[SIDE + y], &row_sums);
            }
            if nth == 0 {
                // Left to where they are used, these would keep a row of older sums alive.
                for sum in &mut sums {
                    *sum = f32::from_bits(hint::pin(sum.to_bits()));
                }
            }
            pending[y] = sums;
        }
        pending[SIDE - 1]
    }
}

/// The first product of a sum takes its place.
#[inline(always)]
fn add_products<const V: usize>(sums: &mut [f32; V], is_first: bool, tap: f32, values: &[f32]) {
    for pixel in 0..V {
        sums[pixel] =
            if is_first { tap * values[pixel] } else { math::fma(tap, values[pixel], sums[pixel]) };
    }
}
