//! The definition of each border, and images laid out at random, for these tests and the filters'.

use fastrand::Rng;
use ndarray::{ArrayD, ArrayViewMutD, Axis, Slice};
use selvedge::{Border, Element, Stream, Tensor, TensorSpan};

/// Any border, with `constant` as the constant one's channels.
pub fn random_border<T: Element>(rng: &mut Rng, constant: &[T]) -> Border {
    let others =
        [Border::Undefined, Border::Replicate, Border::Reflect, Border::Reflect101, Border::Wrap];
    others.get(rng.usize(..7)).cloned().unwrap_or_else(|| Border::constant(constant))
}

/// A height, a width and channels. Half are grey and of even width, which packs store in pairs.
pub fn random_small_image(rng: &mut Rng) -> [usize; 3] {
    let [height, width] = [rng.usize(1..24), rng.usize(1..24)];
    if rng.bool() {
        [height, width.next_multiple_of(2), 1]
    } else {
        [height, width, rng.usize(1..=4)]
    }
}

/// The position that supplies `at`, by the table in `docs/borders.md`. `None` if no pixel does.
pub fn source_of(border: &Border, at: i64, len: usize) -> Option<usize> {
    let len = len as i64;
    let mirrored = |period: i64, turn: i64| {
        let phase = at.rem_euclid(period);
        if phase < len { phase } else { turn - phase }
    };
    let position = match border {
        _ if (0..len).contains(&at) => at,
        Border::Replicate => at.clamp(0, len - 1),
        Border::Reflect => mirrored(2 * len, 2 * len - 1),
        Border::Reflect101 => mirrored((2 * len - 2).max(1), 2 * len - 2),
        Border::Wrap => at.rem_euclid(len),
        _ => return None,
    };
    Some(position as usize)
}

/// A batch of interleaved images with dense rows, inside a larger buffer of random elements: at any
/// pitch and alignment, and sometimes upside down.
pub struct Embedded<T: Element> {
    /// `[batch, rows, elements of a row]`
    pub buffer: ArrayD<T>,
    shape: [usize; 4],
    corner: [usize; 2],
    upside_down: bool,
}

impl<T: Element> Embedded<T> {
    pub fn new(rng: &mut Rng, shape: [usize; 4], element: impl Fn(&mut Rng) -> T) -> Self {
        let [batch, height, width, channels] = shape;
        let unit = if rng.bool() { 16 } else { 1 };
        let corner =
            [rng.usize(..3), rng.usize(..20).next_multiple_of(if rng.bool() { unit } else { 1 })];
        let pitch = (corner[1] + width * channels + rng.usize(..20)).next_multiple_of(unit);
        let outer = [batch, corner[0] + height + rng.usize(..2), pitch];
        let upside_down = rng.u8(..8) == 0;
        // Several small images are often one dense run, which has paths of its own.
        let is_dense = batch > 2 && rng.bool();
        let (outer, corner) =
            if is_dense { ([batch, height, width * channels], [0; 2]) } else { (outer, corner) };
        Self {
            buffer: ArrayD::from_shape_simple_fn(&outer[..], || element(rng)),
            shape,
            corner,
            upside_down,
        }
    }

    pub fn upload(&self, stream: &Stream) -> Tensor<T> {
        stream.upload(self.buffer.as_slice().unwrap(), self.buffer.shape()).unwrap()
    }

    /// The images in an upload of the buffer.
    pub fn span<'a>(&self, upload: &'a mut Tensor<T>) -> TensorSpan<'a, T> {
        let ([top, left], [_, height, width, channels]) = (self.corner, self.shape);
        let rows = upload.span().narrow(1, top..top + height).unwrap();
        let rows = rows.narrow(2, left..left + width * channels).unwrap();
        if self.upside_down { rows.flip(1).unwrap() } else { rows }.reshape(self.shape).unwrap()
    }

    /// The images in the buffer, as `[batch, rows, elements of a row]`.
    pub fn images(&mut self) -> ArrayViewMutD<'_, T> {
        let ([top, left], [_, height, width, channels]) = (self.corner, self.shape);
        let mut view = self.buffer.view_mut();
        let step = if self.upside_down { -1 } else { 1 };
        view.slice_axis_inplace(Axis(1), Slice::from(top..top + height).step_by(step));
        view.slice_axis_inplace(Axis(2), Slice::from(left..left + width * channels));
        view
    }

    /// The images' elements in row-major order.
    pub fn elements(&mut self) -> Vec<T> {
        self.images().iter().copied().collect()
    }

    /// Replaces the images' elements, but for those given as `None`.
    pub fn replace(&mut self, elements: impl IntoIterator<Item = Option<T>>) {
        for (old, new) in self.images().iter_mut().zip(elements) {
            *old = new.unwrap_or(*old);
        }
    }
}
