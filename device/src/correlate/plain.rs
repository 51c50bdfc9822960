//! A thread for each output, straight from global memory, with sums in `f64`.
//!
//! It takes `f64` pixels, and whatever no tile suits: a window too large for shared memory, a stride
//! that skips most pixels, or images too low for a tile's rows. The L1 cache holds what neighbours share.

use super::{operand::Operand, policy::THREADS, window::Window};
use selvedge_kernel::{
    ElementType::{self, BF16, F16, F32, F64, I16, U8, U16},
    Global, Plain, bf16,
    block::tile::BorderMode,
    f16, hint,
    math::{self, cast},
    offsets::OffsetCalculator,
    thread,
};

/// A launch is sound if:
///
/// - The grid has a thread for each of `count` outputs, in blocks of `THREADS`.
/// - The operands lie in views of the launch, at every plane that `places` gives. The output's view
///   shares no byte with another. The windows have the sizes of the input and of the taps.
/// - The input and the constant have one type, of the kernel's size. The taps are `f64`, and the scaling is pairs
///   of `f32`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The pixels. Each plane counts as an image.
    pub input: Operand,
    /// A matrix.
    pub taps: Operand,
    /// The value of a constant border.
    pub constant: Operand,
    /// The gain and the delta.
    pub scaling: Operand,
    /// Only its address and its type count.
    pub output: Operand,
    /// From an output's number to its offset, its plane, its row and its column.
    pub places: OffsetCalculator<4>,
    /// Down the rows, and along them.
    pub windows: [Window; 2],
    /// What lies past the edges.
    pub border: BorderMode,
    /// The outputs.
    pub count: u32,
}

/// What holds an element of the input.
pub(super) trait Bits: Plain {
    fn value(self, element: ElementType) -> f64;
}

impl Bits for u16 {
    #[inline(always)]
    fn value(self, element: ElementType) -> f64 {
        let float = if element == F16 { math::f16_to_f32(self) } else { math::bf16_to_f32(self) };
        let whole = if element == I16 { (self as i16).into() } else { self.into() };
        f64::from(if (element == I16) | (element == U16) { math::i32_to_f32(whole) } else { float })
    }
}

macro_rules! numbers {
    ($($type:ty)*) => {$(
        impl Bits for $type {
            #[inline(always)]
            fn value(self, _: ElementType) -> f64 {
                self.into()
            }
        }
    )*};
}
numbers!(u8 f32 f64);

#[inline(always)]
pub(super) unsafe fn filter<E: Bits>(params: &Params) {
    let index = thread::block_x() * THREADS + thread::index();
    if index >= params.count {
        return;
    }
    let [offset, plane, row, column] = params.places.get(index);
    let sum = sum::<E>(params, plane as u32, [row as u32, column as u32]);

    let [gain, delta]: [f32; 2] = params.scaling.load(params.scaling.plane(plane as u32, 0));
    store(&params.output, offset, math::fma_f64(sum, gain.into(), delta.into()));
}

#[inline(always)]
unsafe fn sum<E: Bits>(params: &Params, plane: u32, [row, column]: [u32; 2]) -> f64 {
    let Params { input, taps, constant, windows: [down, across], border, .. } = params;
    let (image, mut taps_row) = (input.plane(plane, 0), taps.plane(plane, 0));
    let constant = constant.load::<E>(constant.plane(plane, 0)).value(input.element);
    let (top, left) = (down.start(row), across.start(column));
    let is_inside = |window: &Window, start: i64| {
        (window.dilation == 1) & (start >= 0) & (start + i64::from(window.taps) <= window.len)
    };
    let load = |pixel: Global<u8>| pixel.cast::<E>().load_readonly().value(input.element);
    // An infinite tap becomes NaN.
    let add =
        |sum: f64, tap: f64, value: f64| math::fma_f64(math::fma_f64(tap, 0.0, tap), value, sum);

    let mut sum = 0.0;
    if is_inside(down, top) & is_inside(across, left) & (taps.data.address() != 0) {
        let mut pixels = image.offset(top * input.strides[0] + left * input.strides[1]);
        for _ in 0..down.taps {
            hint::keep_rolled();
            let (mut pixel, mut tap) = (pixels, taps_row);
            for _ in 0..across.taps {
                sum = add(sum, tap.cast().load_readonly(), load(pixel));
                (pixel, tap) = (pixel.offset(input.strides[1]), tap.offset(taps.strides[1]));
            }
            (pixels, taps_row) =
                (pixels.offset(input.strides[0]), taps_row.offset(taps.strides[0]));
        }
        return sum;
    }
    for j in 0..down.taps {
        hint::keep_rolled();
        let y = down.resolve(*border, top + i64::from(j));
        let (pixels, mut tap) = (image.offset(y.unwrap_or(0) * input.strides[0]), taps_row);
        for i in 0..across.taps {
            hint::keep_rolled();
            let x = y.and_then(|_| across.resolve(*border, left + i64::from(i)));
            let value = x.map_or(constant, |x| load(pixels.offset(x * input.strides[1])));
            (sum, tap) = (add(sum, taps.load(tap), value), tap.offset(taps.strides[1]));
        }
        taps_row = taps_row.offset(taps.strides[0]);
    }
    sum
}

#[inline(always)]
unsafe fn store(output: &Operand, offset: i64, value: f64) {
    let to = output.data.offset(offset);
    match output.element {
        F64 => to.cast().store(value),
        F32 => to.cast().store(cast::<f32, _>(value)),
        F16 => to.cast().store(cast::<f16, _>(value)),
        BF16 => to.cast().store(cast::<bf16, _>(value)),
        U8 => to.store(cast(value)),
        U16 => to.cast().store(cast::<u16, _>(value)),
        I16 => to.cast().store(cast::<i16, _>(value)),
        // A filter writes no other type.
        _ => {}
    }
}
