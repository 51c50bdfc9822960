//! Chains of view operations, held against `ndarray`.

use crate::{runtime::assert_fails_with, support};
use fastrand::Rng;
use ndarray::{ArrayD, ArrayViewD, Axis, Slice};
use selvedge::{INFER, TensorView};

/// Lengths whose product is `len`, in a random order.
pub fn random_factors(mut len: usize, rng: &mut Rng) -> Vec<usize> {
    let mut shape = Vec::new();
    for _ in 0..rng.usize(..4) {
        let factor = rng.choice((1..=6).filter(|&f| len.is_multiple_of(f)).collect::<Vec<_>>());
        shape.extend(factor);
        len /= factor.unwrap();
    }
    shape.insert(rng.usize(..=shape.len()), len);
    shape
}

/// Takes one random step on both, and goes on from the results. It recurses because some of
/// `ndarray`'s views borrow from the view before.
fn walk(
    stream: &selvedge::Stream,
    rng: &mut Rng,
    view: TensorView<i32>,
    mut array: ArrayViewD<i32>,
    steps: u32,
) {
    assert_eq!(view.shape(), array.shape());
    assert_eq!(view.is_contiguous(), array.is_standard_layout());
    if steps == 0 || view.rank() == 0 {
        return assert!(stream.download(view).unwrap().iter().eq(&array), "{view:?}");
    }
    let rank = view.rank();
    let (position, other) = (rng.usize(..rank), rng.usize(..rank));
    let (axis, len) =
        (position as isize - if rng.bool() { rank as isize } else { 0 }, view.shape()[position]);
    let view = match rng.u8(..12) {
        0 => {
            let range = rng.usize(..=len / 2)..len - rng.usize(..=len / 3);
            array.slice_axis_inplace(Axis(position), Slice::from(range.clone()));
            view.narrow(axis, range)
        }
        1 if len > 0 => {
            let index = rng.usize(..len);
            array.index_axis_inplace(Axis(position), index);
            view.select(axis, index)
        }
        2 => {
            array.invert_axis(Axis(position));
            view.flip(axis)
        }
        3 => {
            let mut order = Vec::from_iter(0..rank);
            rng.shuffle(&mut order);
            array = array.permuted_axes(&order[..]);
            view.permute(Vec::from_iter(order.iter().map(|&axis| axis as isize)))
        }
        4 if rank < 8 => {
            array.insert_axis_inplace(Axis(position + 1));
            view.unsqueeze(position as isize + 1)
        }
        5 => {
            let index = rng.usize(..=len / 2);
            array = array.split_at(Axis(position), index).1;
            view.split_at(axis, index).map(|parts| parts.1)
        }
        6 if rank < 8 => {
            let grown =
                view.shape().iter().map(|&len| if len == 1 { rng.usize(1..3) } else { len });
            let shape = Vec::from_iter([2].into_iter().chain(grown));
            let (view, array) = (view.broadcast_to(&shape), array.broadcast(shape).unwrap());
            return walk(stream, rng, view.unwrap(), array, steps - 1);
        }
        7 | 8 if !view.is_empty() => {
            let mut shape = random_factors(view.len(), rng);
            let reshaped = array.to_shape(&shape[..]).unwrap();
            shape[0] = INFER;
            return match view.reshape(&shape) {
                Ok(view) => walk(stream, rng, view, reshaped.view(), steps - 1),
                Err(error) => assert!(!reshaped.is_view(), "ndarray needs no copy: {error}"),
            };
        }
        9 | 10 => {
            let step = rng.usize(1..5);
            array.slice_axis_inplace(Axis(position), Slice::new(0, None, step as isize));
            view.step_by(axis, step)
        }
        _ => {
            array.swap_axes(position, other);
            view.transpose(axis, other as isize)
        }
    };
    walk(stream, rng, view.unwrap(), array, steps - 1);
}

#[test]
fn chains_of_view_operations_match_ndarray() {
    support::for_seeds(30, |stream, rng| {
        let shape = random_factors(240, rng);
        let array = ArrayD::from_shape_vec(&shape[..], Vec::from_iter(0..240)).unwrap();
        let tensor = stream.upload(array.as_slice().unwrap(), &shape).unwrap();
        for steps in (1..8).cycle().take(28) {
            walk(stream, rng, tensor.view(), array.view(), steps);
        }
    });
}

#[test]
fn a_step_through_an_odd_length_writes_only_its_own_positions() {
    let stream = support::stream();
    let mut tensor = stream.upload(&[9; 10], [2, 5]).unwrap();
    stream.upload_into(&[1, 2, 3, 4, 5, 6], tensor.span().step_by(1, 2).unwrap()).unwrap();
    assert_eq!(stream.download(&tensor).unwrap(), [1, 9, 2, 9, 3, 4, 9, 5, 9, 6]);

    let first = tensor.view().step_by(-1, usize::MAX).unwrap();
    assert_eq!(stream.download(first).unwrap(), [1, 4]);
    assert_eq!(tensor.narrow(1, 5..).unwrap().step_by(1, 2).unwrap().shape(), [2, 0]);
    assert_fails_with(tensor.span().step_by(1, 0), "step_by: `step` is 0, but must be 1 or more");
    assert_fails_with(tensor.view().step_by(2, 1), "axis 2");
}

#[test]
fn a_tensor_gives_views_directly() {
    let stream = support::stream();
    let tensor = stream.upload(&[1, 2, 3, 4, 5, 6], [2, 3]).unwrap();
    let read = |view: selvedge::Result<TensorView<i32>>| stream.download(view.unwrap()).unwrap();
    assert_eq!(read(tensor.narrow(1, 1..)), [2, 3, 5, 6]);
    assert_eq!(read(tensor.select(0, 1)), [4, 5, 6]);
    assert_eq!(read(tensor.permute([1, 0])), [1, 4, 2, 5, 3, 6]);
    assert_eq!(read(tensor.transpose(0, -1)), [1, 4, 2, 5, 3, 6]);
    let erased = selvedge::DynTensor::from(tensor);
    assert_eq!(read(erased.select(1, 2).unwrap().into_typed()), [3, 6]);
}
