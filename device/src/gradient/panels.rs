//! The gradient of a filter's taps, as a partial sum for each block.
//!
//! A thread keeps the sums of a *panel* of taps in registers, and walks down a *strip* of one column of
//! outputs, in each of a *run* of images.
//!
//! ```text
//!   gradient         input           Each step loads one gradient and one row of pixels, and takes
//!     g[t-2]       . . . . .         the product of every gradient in the window with every pixel:
//!     g[t-1]       . . . . .
//!  -> g[t]      -> . a b c .         sums[j] += g[t - j] * [a, b, c]
//! ```
//!
//! Its columns never change, so it resolves their border once. Under a stride the rows of a panel are
//! that far apart, and so still slide over the same rows of the input.
//!
//! A block takes some *sets* of taps and some *walks* of each, with whichever lie closer in memory in
//! neighbouring lanes. At the end it adds up each set's walks through shared memory.

use super::{
    cell::Cell,
    policy::{PREFETCH_ROWS, Panel, THREADS},
    window::Window,
};
use selvedge_kernel::{
    ElementType, Global, Shared,
    block::tile::BorderMode,
    hint,
    math::{self, Float, cast},
    offsets::{Divisor, OffsetCalculator},
    shared, thread, unroll,
};

/// From one of a thread's sums in shared memory to the next. It is odd, to spread them over the banks.
const PITCH: u32 = THREADS + 1;

/// The shared memory of a block, in sums.
pub const fn shared_sums(panel: Panel) -> u32 {
    panel.height * panel.width * panel.channels * PITCH
}

/// A launch is sound if:
///
/// - The grid has a block of `THREADS` for each panel, group and chunk, with the panel's shared memory.
/// - Every image that the counts and `planes` give lies in a view of the launch, with the sizes in the
///   windows. Where a thread takes several channels, they are dense and aligned in those and in the
///   constants.
/// - The types suit the kernel's `Cell`. The constants have the input's.
/// - `partials` is a view of the launch: dense sums, `[chunks, sets * channels, height, width]`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The filter's input.
    pub input: Walked,
    /// The gradient of its output.
    pub gradient: Walked,
    /// The values of a constant border, or 0 if all are `fill`.
    pub constants: Global<u8>,
    /// The bytes of that constant, over and over.
    pub fill: [u32; 2],
    /// Before this row of the input, the one `ahead` of it is in the image too.
    pub prefetch_end: i64,
    /// The output.
    pub partials: Global<u8>,
    /// The taps from one row of a set in it to the next, and from one column to the next.
    pub taps_strides: [u32; 2],
    /// From a plane's number to its offsets in the input, the gradient and the constants. Planes count
    /// through the `inner` ones, the `outer` ones, and then the sets.
    pub planes: OffsetCalculator<3>,
    /// Down the rows, and along them.
    pub windows: [Window; 2],
    /// What lies past the edges.
    pub border: BorderMode,
    /// How blocks and threads share the work.
    pub deal: Deal,
}

/// Images that a thread walks through.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Walked {
    /// The first element.
    pub data: Global<u8>,
    /// The bytes between the images of a run, between rows, and between columns.
    pub strides: [i64; 3],
    /// The bytes that a walk moves in `PREFETCH_ROWS` steps.
    pub ahead: i64,
    /// The type of the elements.
    pub element: ElementType,
}

/// Blocks count through panels, *groups* of sets, and then *chunks* of walks. Walks count through the inner
/// planes, columns, strips, runs, and then the outer planes. Every count is below 2^31.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Deal {
    /// The panels across the taps, and down each phase of them.
    pub panels: [Divisor; 2],
    /// The groups.
    pub groups: Divisor,
    /// The sets in all.
    pub sets: u32,
    /// The walks of each.
    pub walks: u32,
    /// The sets and the walks of a block.
    pub block: [u32; 2],
    /// Whichever of those two neighbouring lanes count through.
    pub lanes: Divisor,
    /// Whether that is the sets.
    pub lanes_are_sets: bool,
    /// The planes of a set that lie closer together than its columns.
    pub inner: Divisor,
    /// Its other planes, but for those along the axis of the runs.
    pub outer: u32,
    /// The columns of outputs.
    pub columns: Divisor,
    /// The strips of a column.
    pub strips: Divisor,
    /// The rows of all but the last.
    pub strip_rows: u32,
    /// The runs.
    pub runs: Divisor,
    /// The images of all but the last.
    pub run_images: u32,
    /// The images of all runs.
    pub images: u32,
}

/// Sums in `S`, of `H` by `W` taps of `C` channels.
#[inline(always)]
pub(super) unsafe fn sum<S: Float, const H: usize, const W: usize, const C: usize>(
    params: &Params,
) {
    let Params { deal, windows: [down, across], .. } = params;
    let (rest, panel_x) = deal.panels[0].split(thread::block_x());
    let (rest, panel_y) = deal.panels[1].split(rest);
    let (rest, phase) = down.phases.split(rest);
    let (chunk, group) = deal.groups.split(rest);
    let corner = [phase + panel_y * H as u32 * down.phases.get(), panel_x * W as u32];
    if corner[0] >= down.taps {
        return;
    }
    let height = down.count_taps(corner[0], down.taps).min(H as u32);

    // 1. Each thread walks, and leaves its sums in a column of shared memory.
    let [sets, walks] = deal.block;
    let (slow, fast) = deal.lanes.split(thread::index());
    let (set, walk) = if deal.lanes_are_sets { (fast, slow) } else { (slow, fast) };
    let [sets_here, walks_here] =
        [sets.min(deal.sets - group * sets), walks.min(deal.walks - chunk * walks)];
    let shared = shared::base::<S>();
    if (set < sets_here) & (walk < walks_here) {
        let numbers = [group * sets + set, chunk * walks + walk];
        sum_walk::<S, H, W, C>(params, numbers, corner, height, shared.add(thread::index()));
    }
    thread::sync_threads();

    // 2. A thread for each tap of each set adds up the walks.
    let (count, one) = ((H * W * C) as u32, cast(1u8));
    let [set_step, walk_step] = if deal.lanes_are_sets { [1, sets] } else { [walks, 1] };
    let mut item = thread::index();
    while item < sets_here * count {
        hint::keep_rolled();
        let (set, nth) = (item / count, item % count);
        let (channel, j, i) = (nth / (H * W) as u32, nth / W as u32 % H as u32, nth % W as u32);
        if (j < height) & (corner[1] + i < across.taps) {
            let (mut from, mut sum) = (shared.add(nth * PITCH + set * set_step), S::default());
            for _ in 0..walks_here {
                (sum, from) = (math::mul_add(from.load(), one, sum), from.add(walk_step));
            }
            let set = u64::from(chunk) * u64::from(deal.sets) + u64::from(group * sets + set);
            let first = (set * C as u64 + u64::from(channel)) * u64::from(down.taps * across.taps);
            let tap = (corner[0] + j * down.phases.get()) * params.taps_strides[0]
                + (corner[1] + i) * params.taps_strides[1];
            params.partials.cast().add(first + u64::from(tap)).store(sum);
        }
        item += THREADS;
    }
}

/// For the panel whose first tap is at `corner`. Only `height` of its rows count.
#[inline(always)]
unsafe fn sum_walk<S: Float, const H: usize, const W: usize, const C: usize>(
    params: &Params,
    [set, walk]: [u32; 2],
    corner: [u32; 2],
    height: u32,
    results: Shared<S>,
) {
    let Params { input, gradient, deal, windows: [down, across], border, .. } = params;
    let (rest, inner) = deal.inner.split(walk);
    let (rest, column) = deal.columns.split(rest);
    let (rest, strip) = deal.strips.split(rest);
    let (outer, run) = deal.runs.split(rest);
    let offsets = params.planes.get((set * deal.outer + outer) * deal.inner.get() + inner);
    let (first_image, first_row) = (run * deal.run_images, strip * deal.strip_rows);
    let images = deal.run_images.min(deal.images - first_image);
    let rows = deal.strip_rows.min(down.outputs as u32 - first_row);
    let start = |walked: &Walked, offset: i64| {
        walked.data.offset(offset + i64::from(first_image) * walked.strides[0])
    };
    let mut constant = [Cell::<S, C>::new(params.fill)];
    if params.constants.address() != 0 {
        constant = Cell::load(input.element, |_| params.constants.offset(offsets[2]));
    }
    let left = across.origin + i64::from(column) * across.stride + i64::from(corner[1]);
    let (columns, constant_columns) = resolve_columns::<W>(params, left);

    let top = down.origin + i64::from(first_row) * down.stride + i64::from(corner[0]);
    let (mut image, mut position) = (start(input, offsets[0]), top);
    let first =
        i64::from(first_row) * gradient.strides[1] + i64::from(column) * gradient.strides[2];
    let mut next = start(gradient, offsets[1]).offset(first);
    let (zero, one) = (S::default(), cast(1u8));
    let (mut sums, mut window, mut total) = ([[[zero; C]; W]; H], [[zero; C]; H], [zero; C]);
    let (mut loaded_pixels, mut loaded_gradient) = ([Cell::new([0; 2]); W], [Cell::new([0; 2])]);
    // Past the strip the window fills with zeros, and so is clear for the next image.
    let (steps, mut step) = (rows + height - 1, 0);
    let mut remaining = images * steps;
    loop {
        hint::keep_rolled();
        let pixels = Cell::<S, C>::widen(loaded_pixels, input.element);
        unroll!(H, |j| if j + 1 < H {
            window[H - 1 - j] = window[H - 2 - j];
        });
        [window[0]] = Cell::widen(loaded_gradient, gradient.element);
        unroll!(C, |c| total[c] = math::mul_add(window[0][c], one, total[c]));

        // The next step's loads are in flight during this one's products.
        if remaining > 0 {
            loaded_gradient = [Cell::new([0; 2])];
            if step < rows {
                loaded_gradient = Cell::load(gradient.element, |_| next);
            }
            match border.resolve(position, down.len) {
                Some(row) => {
                    let pixels = image.offset(row * input.strides[1]);
                    loaded_pixels = Cell::load(input.element, |i| pixels.offset(columns[i]));
                    if (step + PREFETCH_ROWS < rows) & (row < params.prefetch_end) {
                        hint::prefetch_l2(pixels.offset(columns[W / 2] + input.ahead));
                        hint::prefetch_l2(next.offset(gradient.ahead));
                    }
                }
                None => loaded_pixels = [constant[0]; W],
            }
            (step, position) = (step + 1, position + down.stride);
            next = next.offset(gradient.strides[1]);
            if step == steps {
                let steps = i64::from(hint::pin(steps));
                (step, position, image) = (0, top, image.offset(input.strides[0]));
                next = next.offset(gradient.strides[0] - steps * gradient.strides[1]);
            }
        }

        unroll!(H, |j| unroll!(W, |i| unroll!(C, |c| {
            sums[j][i][c] = math::mul_add(window[j][c], pixels[i][c], sums[j][i][c]);
        })));
        if remaining == 0 {
            break;
        }
        remaining -= 1;
    }

    let result =
        |c: usize, j: u32, i: u32| results.add(((c * H * W) as u32 + j * W as u32 + i) * PITCH);
    unroll!(H, |j| unroll!(W, |i| unroll!(C, |c| result(c, j as u32, i as u32)
        .store(sums[j][i][c]))));
    // The loop took other pixels in place of a constant column's.
    let ([constant], mut rest) = (Cell::widen(constant, input.element), constant_columns);
    while rest != 0 {
        hint::keep_rolled();
        for j in 0..height {
            hint::keep_rolled();
            unroll!(C, |c| {
                result(c, j, rest.trailing_zeros()).store(math::mul_add(
                    constant[c],
                    total[c],
                    zero,
                ));
            });
        }
        rest &= rest - 1;
    }
}

/// The offsets of the columns from position `left` on, and a bit for each that holds the constant.
#[inline(always)]
fn resolve_columns<const W: usize>(params: &Params, left: i64) -> ([i64; W], u32) {
    let (mut offsets, mut constants) = ([0; W], 0);
    for nth in 0..hint::pin(W as u32) {
        hint::keep_rolled();
        // Else the compiler peels off a round for each offset.
        let nth = hint::pin(nth);
        let column = params.border.resolve(left + i64::from(nth), params.windows[1].len);
        constants |= u32::from(column.is_none()) << nth;
        let offset = column.unwrap_or(0) * params.input.strides[2];
        unroll!(W, |i| offsets[i] = if i as u32 == nth { offset } else { offsets[i] });
    }
    (offsets, constants)
}
