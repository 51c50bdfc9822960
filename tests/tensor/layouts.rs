//! Random layouts of a given shape, made the same way on the device and in `ndarray`.

use fastrand::Rng;
use ndarray::{ArrayD, ArrayViewMutD, Axis, Slice};
use selvedge::{Element, PlanStep, Result, Stream, Tensor, TensorSpan};

/// A window of a larger parent, with axes reordered, reversed and stepped over.
#[derive(Clone, Debug)]
pub struct Window {
    /// The parent's shape. Its last axis is selected away, and spreads the elements if it is long.
    parent: Vec<usize>,
    /// For each other axis of the parent: the first position, the length and whether it is reversed.
    cuts: Vec<(usize, usize, bool)>,
    order: Vec<usize>,
}

impl Window {
    pub fn dense(shape: &[usize]) -> Self {
        Self {
            parent: shape.iter().copied().chain([1]).collect(),
            cuts: shape.iter().map(|&len| (0, len, false)).collect(),
            order: (0..shape.len()).collect(),
        }
    }

    /// Axis `i` of the shape is axis `order[i]` in memory.
    pub fn ordered(shape: &[usize], order: &[usize]) -> Self {
        let mut stored = shape.to_vec();
        order.iter().zip(shape).for_each(|(&axis, &len)| stored[axis] = len);
        Self { order: order.to_vec(), ..Self::dense(&stored) }
    }

    /// With a gap of `len` positions after an axis in memory.
    pub fn pitched(mut self, axis: usize, len: usize) -> Self {
        self.parent[axis] += len;
        self
    }

    /// With an axis in memory reversed.
    pub fn flipped(mut self, axis: usize) -> Self {
        self.cuts[axis].2 ^= true;
        self
    }

    pub fn random(shape: &[usize], rng: &mut Rng) -> Self {
        let mut order: Vec<_> = (0..shape.len()).collect();
        if rng.bool() {
            rng.shuffle(&mut order);
        }
        let mut window = Self::ordered(shape, &order);
        for (parent, (start, _, reversed)) in window.parent.iter_mut().zip(&mut window.cuts) {
            if rng.u8(..3) == 0 {
                *start = rng.usize(..3);
                *parent += *start + rng.usize(..3);
            }
            *reversed = rng.u8(..8) == 0;
        }
        window.parent[shape.len()] = if rng.u8(..8) == 0 { 2 } else { 1 };
        window
    }

    /// The parent on both sides, filled by `element`.
    pub fn parents<T: Element>(
        &self,
        stream: &Stream,
        element: impl FnMut() -> T,
    ) -> (Tensor<T>, ArrayD<T>) {
        let array = ArrayD::from_shape_simple_fn(&self.parent[..], element);
        (stream.upload(array.as_slice().unwrap(), &self.parent).unwrap(), array)
    }

    pub fn of_tensor<'a, T: Element>(&self, parent: &'a mut Tensor<T>) -> TensorSpan<'a, T> {
        let mut span = parent.span().select(-1, 0).unwrap();
        for (axis, &(start, len, reversed)) in (0..).zip(&self.cuts) {
            span = span.narrow(axis, start..start + len).unwrap();
            span = if reversed { span.flip(axis).unwrap() } else { span };
        }
        span.permute(self.order.iter().map(|&axis| axis as isize).collect::<Vec<_>>()).unwrap()
    }

    pub fn of_array<'a, T>(&self, parent: &'a mut ArrayD<T>) -> ArrayViewMutD<'a, T> {
        let mut view = parent.index_axis_mut(Axis(self.cuts.len()), 0);
        for (axis, &(start, len, reversed)) in self.cuts.iter().enumerate() {
            view.slice_axis_inplace(Axis(axis), Slice::from(start..start + len));
            if reversed {
                view.invert_axis(Axis(axis));
            }
        }
        view.permuted_axes(&self.order[..])
    }
}

/// A shape of rank 0 to 5 that mixes short and long axes, with at most `limit` elements.
pub fn random_shape(rng: &mut Rng, limit: usize) -> Vec<usize> {
    let (mut shape, mut room) = (Vec::new(), limit);
    for _ in 0..[0, 1, 2, 2, 2, 3, 3, 3, 4, 5][rng.usize(..10)] {
        let len = match rng.u8(..5) {
            0 | 1 => rng.usize(1..5),
            2 => 16 * rng.usize(1..10),
            _ => rng.usize(5..400),
        };
        shape.push(len.min(room));
        room /= len.min(room);
    }
    rng.shuffle(&mut shape);
    shape
}

/// All that `work` does is launch one kernel, with this in its name.
#[track_caller]
pub fn assert_one_launch(stream: &Stream, kernel: &str, work: impl FnOnce(&Stream) -> Result<()>) {
    let plan = stream.device().plan(work).unwrap();
    let is_one = matches!(plan.steps(), [PlanStep::Launch(only)] if only.name().contains(kernel));
    assert!(is_one, "not one {kernel}: {:?}", plan.steps());
}

/// Compares all of a dense tensor, naming the first difference.
#[track_caller]
pub fn assert_holds<T: Element>(stream: &Stream, tensor: &Tensor<T>, expected: &ArrayD<T>) {
    assert_eq!(tensor.shape(), expected.shape());
    for (at, (got, want)) in stream.download(tensor).unwrap().iter().zip(expected).enumerate() {
        assert!(got == want, "element {at} of {tensor:?} is {got:?}, not {want:?}");
    }
}
