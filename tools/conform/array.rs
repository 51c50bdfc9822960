//! A tensor on the host, with its element type as a value.

use crate::case::Outcome;
use bytemuck::pod_read_unaligned as read;
use safetensors::{Dtype, tensor::TensorView};
use selvedge::{DynTensor, DynView, Element, ElementType, Stream, bf16, f16};
use serde::Deserialize;

/// Evaluates `body`, an [`Outcome`], with `T` naming the type that `element` stands for: one of
/// those listed, or any if there is no list. Another type fails the case.
///
/// `dispatch!(src.element, T in [u8, f32] => run_typed::<T>(case))`
macro_rules! dispatch {
    ($element:expr, $T:ident => $body:expr) => {
        dispatch!($element, $T in [
            u8, i8, u16, i16, u32, i32, i64, selvedge::f16, selvedge::bf16, f32, f64
        ] => $body)
    };
    ($element:expr, $T:ident in [$($type:ty),+] => $body:expr) => {
        match $element {
            $(element if element == <$type as selvedge::Element>::TYPE => {
                type $T = $type;
                $body
            })+
            other => Err(format!("the element type {other} is unsupported here").into()),
        }
    };
}

/// Dense and row-major.
#[derive(Clone, Debug)]
pub struct Array {
    pub element: ElementType,
    pub shape: Vec<usize>,
    bytes: Vec<u8>,
}

/// An element passes within `abs + rel * |wanted|`.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Tolerance {
    abs: f64,
    rel: f64,
}

/// The type with a name such as `u8` or `f16`.
pub fn element_named(name: &str) -> Outcome<ElementType> {
    use ElementType::*;
    let all = [U8, I8, U16, I16, U32, I32, I64, F16, BF16, F32, F64];
    let found = all.into_iter().find(|element| name.eq_ignore_ascii_case(&element.to_string()));
    Ok(found.ok_or_else(|| format!("the element type {name} is unsupported"))?)
}

impl Array {
    pub fn new<T: Element>(values: &[T], shape: impl AsRef<[usize]>) -> Self {
        let bytes = bytemuck::cast_slice(values).to_vec();
        Self { element: T::TYPE, shape: shape.as_ref().to_vec(), bytes }
    }

    /// With this in every byte.
    pub fn filled(element: ElementType, shape: &[usize], byte: u8) -> Self {
        let bytes = vec![byte; shape.iter().product::<usize>() * element.size()];
        Self { element, shape: shape.to_vec(), bytes }
    }

    pub fn download(stream: &Stream, view: DynView) -> Outcome<Self> {
        let bytes = stream.download_dyn(view)?;
        Ok(Self { element: view.element_type(), shape: view.shape().to_vec(), bytes })
    }

    pub fn upload(&self, stream: &Stream) -> Outcome<DynTensor> {
        Ok(stream.upload_dyn(&self.bytes, &self.shape, self.element)?)
    }

    pub fn from_file(tensor: &TensorView) -> Outcome<Self> {
        let element = element_named(&Dtype::to_string(&tensor.dtype()))?;
        Ok(Self { element, shape: tensor.shape().to_vec(), bytes: tensor.data().to_vec() })
    }

    pub fn values<T: Element>(&self) -> Outcome<Vec<T>> {
        if self.element != T::TYPE {
            return Err(format!("a tensor of {} was read as {}", self.element, T::TYPE).into());
        }
        Ok(bytemuck::pod_collect_to_vec(&self.bytes))
    }

    /// Fails unless the type, the shape and every element match.
    pub fn compare(&self, wanted: &Self, tolerance: Tolerance) -> Outcome {
        let kind = |array: &Self| (array.element, array.shape.clone(), array.bytes.len());
        if kind(self) != kind(wanted) {
            let [got, wanted] = [self, wanted].map(|a| format!("{} {:?}", a.element, a.shape));
            return Err(format!("the result is {got}, but should be {wanted}").into());
        }
        let size = self.element.size();
        let pairs = self.bytes.chunks(size).zip(wanted.bytes.chunks(size)).enumerate();
        let mut wrong = pairs.filter(|(_, (got, wanted))| !self.is_close(got, wanted, tolerance));
        let Some((index, (got, wanted))) = wrong.next() else { return Ok(()) };
        let (got, wanted, count) = (self.decode(got), self.decode(wanted), wrong.count() + 1);
        let shape = &self.shape;
        Err(format!("element {index} of {shape:?} is {got}, not {wanted} ({count} differ)").into())
    }

    fn is_close(&self, got: &[u8], wanted: &[u8], Tolerance { abs, rel }: Tolerance) -> bool {
        let (a, b) = (self.decode(got), self.decode(wanted));
        let distance = match self.element {
            // Two that differ can round to one f64.
            ElementType::I64 => read::<i64>(got).abs_diff(read(wanted)) as f64,
            _ => (a - b).abs(),
        };
        got == wanted
            || a.is_nan() && b.is_nan()
            || b.is_finite() && distance <= abs + rel * b.abs()
    }

    fn decode(&self, bytes: &[u8]) -> f64 {
        let value: Outcome<f64> = match self.element {
            ElementType::I64 => Ok(read::<i64>(bytes) as f64),
            other => dispatch!(other, T in [u8, i8, u16, i16, u32, i32, f16, bf16, f32, f64] => {
                Ok(widen(read::<T>(bytes)))
            }),
        };
        value.expect("an array holds one of the types above")
    }
}

fn widen(value: impl Into<f64>) -> f64 {
    value.into()
}

#[test]
fn only_a_matching_array_passes() {
    fn passes<T: Element>(got: T, wanted: T, abs: f64, rel: f64) -> bool {
        Array::new(&[got], [1]).compare(&Array::new(&[wanted], [1]), Tolerance { abs, rel }).is_ok()
    }
    assert!(passes(4u8, 5, 1.0, 0.0) && !passes(3u8, 5, 1.0, 0.0));
    assert!(passes(101.0, 100.0, 0.0, 0.02) && !passes(103.0, 100.0, 0.0, 0.02));
    assert!(passes(f32::NAN, -f32::NAN, 0.0, 0.0) && !passes(f32::NAN, 1.0, 9.0, 9.0));
    assert!(!passes(1.0, f32::INFINITY, 0.0, 0.1) && !passes(i64::MAX - 1, i64::MAX, 0.0, 0.0));
    let wanted = Array::new(&[1u8], [1]);
    for got in [Array::new(&[1u8], [1, 1]), Array::new(&[1i8], [1])] {
        assert!(got.compare(&wanted, Tolerance::default()).is_err());
    }
}
