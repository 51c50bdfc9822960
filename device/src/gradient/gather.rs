//! The gradient of a filter's input, with a thread for each pixel.
//!
//! ```text
//! position    -2 -1 | 0  1  2  3 | 4  5     A pixel lies at its own position, and at each copy that
//! pixel        c  b | a  b  c  d | c  b     the border makes of it. Its thread visits them in order,
//! b's thread      ^      ^            ^     and sums over just the outputs whose taps reach each.
//! ```
//!
//! So it takes each product of the filter once, however large the stride, the taps or the margins are.
//! Mostly it runs on the pixels near the edges alone, and adds the copies to what a correlation wrote.

use super::{
    cell::Cell,
    floats,
    policy::{BATCH, THREADS},
    window::Window,
};
use selvedge_kernel::{
    ElementType, Global,
    block::tile::BorderMode,
    hint,
    math::{self, Float, cast},
    offsets::OffsetCalculator,
    thread, unroll,
};

/// What a thread finds from its number: the addresses of its plane in the gradient, the taps, the column
/// of taps, the gains and the output, and then the numbers of its row and its column.
pub const PLACES: usize = 7;

/// A launch is sound if:
///
/// - The grid has `count` threads, in blocks of `THREADS`, whose places are distinct pixels of the output.
/// - Each plane lies in a view of the launch, with the sizes that the windows give. The output's view
///   shares no byte with another.
/// - The gradient's type suits the kernel's `Cell`, and the taps have that of its sums. The gains are `f32`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The places of the first thread. Taps or gains at address 0 are all 1.
    pub first: [i64; PLACES],
    /// From a thread's number to what it adds to those.
    pub places: OffsetCalculator<PLACES>,
    /// Down the rows, and along them.
    pub axes: [Axis; 2],
    /// The bytes from one tap of the column to the next. Those multiply the rows of the taps.
    pub column_stride: i64,
    /// What made the copies.
    pub border: BorderMode,
    /// The types of the gradient and of the output.
    pub elements: [ElementType; 2],
    /// Multiplies every sum.
    pub gain: f32,
    /// The threads.
    pub count: u32,
    /// Whether the output already holds what each pixel receives at its own position.
    pub adds_copies: bool,
}

/// The rows, or the columns.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    /// The filter's.
    pub window: Window,
    /// The first pixel that has no thread, and how many have none.
    pub gap: [i64; 2],
    /// After so many positions a border that reflects or wraps repeats itself.
    pub period: i64,
    /// A multiple of the period, at or before the window's origin.
    pub base: i64,
    /// In the period from 0, a pixel's position and that of its mirror image add up to this. It is
    /// negative if there are no such images.
    pub mirror: i64,
    /// The bytes from one to the next in the gradient, the taps and the output.
    pub strides: [i64; 3],
}

/// The positions of a pixel, in steps of two lengths that take turns.
#[derive(Clone, Copy)]
struct Copies {
    position: i64,
    step: i64,
    both_steps: i64,
    last: i64,
}

impl Copies {
    #[inline(always)]
    fn new(axis: &Axis, border: BorderMode, pixel: i64) -> Self {
        let Axis { ref window, period, base, mirror, .. } = *axis;
        let (repeats, last) = (border == BorderMode::Replicate, window.last());
        if repeats | (border == BorderMode::Constant) {
            let position = if repeats & (pixel == 0) { window.origin } else { pixel };
            let last = if repeats & (pixel == window.len - 1) { last } else { pixel.min(last) };
            return Self { position, step: 1, both_steps: 2, last };
        }
        let to_image = mirror - 2 * pixel;
        let has_image = (to_image > 0) & (to_image < period);
        let (step, both_steps) = if has_image { (to_image, period) } else { (period, 2 * period) };
        Self { position: base + pixel, step, both_steps, last }
    }

    /// Calls `visit` for each position that a tap lies on.
    #[inline(always)]
    fn for_each(mut self, window: &Window, mut visit: impl FnMut(i64, Terms)) {
        while self.position <= self.last {
            hint::keep_rolled();
            let reach = self.position - window.origin;
            if reach >= 0 {
                let stride = (window.stride as u64).max(1);
                let output = if stride == 1 { reach } else { (reach as u64 / stride) as i64 };
                let output = output.min(window.outputs - 1);
                let (tap, end) =
                    (reach - output * window.stride, (reach + 1).min(window.taps.into()));
                if tap < end {
                    let count = window.count_taps(tap as u32, end as u32);
                    visit(self.position, Terms { output, tap, count });
                }
            }
            (self.position, self.step) = (self.position + self.step, self.both_steps - self.step);
        }
    }
}

/// The products at one position: `count` outputs from `output` down, under taps from `tap` up.
#[derive(Clone, Copy)]
struct Terms {
    output: i64,
    tap: i64,
    count: u32,
}

#[inline(always)]
pub(super) unsafe fn gather<S: Float>(params: &Params) {
    let index = thread::block_x() * THREADS + thread::index();
    if index >= params.count {
        return;
    }
    let offsets = params.places.get(index);
    let address = |nth: usize| Global::<u8>::at((params.first[nth] + offsets[nth]) as u64);
    let pixel = |axis: &Axis, nth: usize| {
        let number = params.first[nth] + offsets[nth];
        number + if number >= axis.gap[0] { axis.gap[1] } else { 0 }
    };
    let [down, across] = &params.axes;
    let (y, x) = (pixel(down, 5), pixel(across, 6));
    let output = address(4).offset(y * down.strides[2] + x * across.strides[2]);
    let zero = S::default();
    let held = if params.adds_copies { floats::load(output, params.elements[1]) } else { zero };

    let (mut sum, columns) = (zero, Copies::new(across, params.border, x));
    Copies::new(down, params.border, y).for_each(
        &down.window,
        #[inline(always)]
        |row, rows| {
            columns.for_each(
                &across.window,
                #[inline(always)]
                |column, columns| {
                    if !(params.adds_copies & (row == y) & (column == x)) {
                        let planes = [address(0), address(1), address(2)];
                        sum = add_terms::<S>(params, planes, [rows, columns], sum);
                    }
                },
            );
        },
    );
    let gain = cast(params.gain * weight::<f32>(address(3)));
    floats::store(output, params.elements[1], math::mul_add(sum, gain, held));
}

/// `planes` are those of the gradient, the taps and the column of taps.
#[inline(always)]
unsafe fn add_terms<S: Float>(
    params: &Params,
    [gradient, taps, column]: [Global<u8>; 3],
    [rows, columns]: [Terms; 2],
    mut sum: S,
) -> S {
    let ([down, across], [element, _]) = (&params.axes, params.elements);
    let [rise, run] = [down, across].map(|axis| i64::from(axis.window.phases.get()));
    let mut gradient =
        gradient.offset(rows.output * down.strides[0] + columns.output * across.strides[0]);
    let mut taps = taps.offset(rows.tap * down.strides[1] + columns.tap * across.strides[1]);
    let mut column = column.offset(rows.tap * params.column_stride);
    for _ in 0..rows.count {
        hint::keep_rolled();
        let (mut row, mut value, mut tap) = (S::default(), gradient, taps);
        let mut left = columns.count;
        while left > 0 {
            hint::keep_rolled();
            let (mut places, mut weights) = ([value; BATCH], [S::default(); BATCH]);
            unroll!(BATCH, |i| {
                (places[i], weights[i]) = (value, weight(tap));
                // Past the last term it loads that one again.
                if left > i as u32 + 1 {
                    value = value.offset(-across.strides[0]);
                    tap = tap.offset(run * across.strides[1]);
                }
            });
            let values = Cell::<S, 1>::widen::<BATCH>(Cell::load(element, |i| places[i]), element);
            unroll!(BATCH, |i| if left > i as u32 {
                row = math::mul_add(weights[i], values[i][0], row);
            });
            left = left.saturating_sub(BATCH as u32);
        }
        sum = math::mul_add(weight(column), row, sum);
        (gradient, taps) = (gradient.offset(-down.strides[0]), taps.offset(rise * down.strides[1]));
        column = column.offset(rise * params.column_stride);
    }
    sum
}

#[inline(always)]
unsafe fn weight<S: Float>(at: Global<u8>) -> S {
    let tap: S = if at.address() == 0 { cast(1u8) } else { at.cast().load_readonly() };
    // An infinite tap becomes NaN.
    math::mul_add(tap, cast(0u8), tap)
}
