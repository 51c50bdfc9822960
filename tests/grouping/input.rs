//! A random `GroupInput`, with its values on the host.

use super::{cases::Case, reference::Messages};
use crate::scatter::{
    indices::{Distribution, greatest},
    operand::{Operand, partly_broadcast},
    reference::{float, float_bits},
};
use fastrand::Rng;
use selvedge::{Element, ElementType, Float, GroupInput, IndexElement, TensorView, bf16, f16};
use std::fmt;

/// Weighs an input, if its type can be weighed.
pub trait Weigh: Element {
    fn weigh<'a>(_: GroupInput<'a, Self>, _: TensorView<'a, Self>) -> GroupInput<'a, Self> {
        unreachable!("integers have no weights")
    }
}

macro_rules! weigh {
    ($($integer:ty)*; $($float:ty)*) => {
        $(impl Weigh for $integer {})*
        $(impl Weigh for $float {
            fn weigh<'a>(
                input: GroupInput<'a, Self>,
                weights: TensorView<'a, Self>,
            ) -> GroupInput<'a, Self> {
                input.weighted(weights)
            }
        })*
    };
}
weigh!(u8 i8 u16 i16 u32 i32 i64; f16 bf16 f32 f64);

pub struct Input {
    element: ElementType,
    table: Operand,
    /// The source of a row in no group is the table's length, which is out of range.
    pub sources: Option<Operand>,
    pub weights: Option<Operand>,
}

impl Input {
    /// The weights are powers of two, so that every product is exact.
    pub fn random<T: Element, I: IndexElement>(
        case: &Case,
        (gathered, weighted): (bool, bool),
        rng: &mut Rng,
        value: impl FnMut(&mut Rng) -> u64,
    ) -> Self {
        let (stream, rows) = (case.stream, case.grouping.rows());
        let most = (rows + 1).min(greatest(I::TYPE) as usize);
        let len = if gathered { rng.usize(1..=most) } else { rows };
        let table = random_operand(case, &case.shape(len), rng, value);
        let sources = gathered.then(|| {
            let drawn = Distribution::random(rng).draw(rows, len, rng);
            let signed = matches!(I::TYPE, ElementType::I32 | ElementType::I64);
            let from_end = if signed && rng.bool() { len as u64 } else { 0 };
            let stored = |(source, group): (usize, &Option<usize>)| match group {
                Some(_) => (source as u64).wrapping_sub(from_end),
                None => len as u64,
            };
            let sources = drawn.into_iter().zip(&case.groups.of_row).map(stored);
            Operand::holding(stream, &[rows], case.dense, rng, sources)
        });
        let weights = (weighted && T::TYPE.is_float()).then(|| {
            let shape = &case.shape(rows)[..=rng.usize(..=case.row_shape.len())];
            random_operand(case, shape, rng, |rng| {
                float_bits(T::TYPE, rng.choice([-1.0, 1.0]).unwrap() * 2f64.powi(rng.i32(-2..=2)))
            })
        });
        Self { element: T::TYPE, table, sources, weights }
    }

    pub fn table_len(&self) -> usize {
        self.table.shape()[0]
    }

    pub fn messages(&self, case: &Case) -> Messages {
        let len = self.table_len();
        let resolve = |source: u64| (source as i64).rem_euclid(len as i64) as usize;
        let (heads, weights) = match &self.weights {
            Some(weights) => (weights.shape()[1..].iter().product(), Some(weights.values())),
            None => (1, None),
        };
        Messages {
            element: self.element,
            table: self.table.values(),
            columns: case.columns(),
            sources: match &self.sources {
                Some(sources) => sources.values().into_iter().map(resolve).collect(),
                None => (0..len).collect(),
            },
            weights: weights.map(|all| floats(self.element, &all)),
            heads,
        }
    }

    pub fn on_device<T: Weigh, I: IndexElement, R>(
        &self,
        case: &Case,
        work: impl FnOnce(GroupInput<T>) -> R,
    ) -> R {
        let mut table = self.table.upload::<T>(case.stream);
        let mut sources = self.sources.as_ref().map(|own| (own, own.upload::<I>(case.stream)));
        let mut weights = self.weights.as_ref().map(|own| (own, own.upload::<T>(case.stream)));
        let table = self.table.view(&mut table);
        let input = match &mut sources {
            Some((sources, parent)) => GroupInput::gather(table, sources.view(parent)),
            None => GroupInput::new(table),
        };
        work(match &mut weights {
            Some((weights, parent)) => T::weigh(input, weights.view(parent)),
            None => input,
        })
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (gathered, weights) =
            (self.sources.is_some(), self.weights.as_ref().map(Operand::shape));
        write!(f, "{}, gathered {gathered}, weights {weights:?}", self.element)
    }
}

/// An input that may be broadcast, unless the case is dense.
pub fn random_operand(
    case: &Case,
    shape: &[usize],
    rng: &mut Rng,
    value: impl FnMut(&mut Rng) -> u64,
) -> Operand {
    let stored = if case.dense { shape.to_vec() } else { partly_broadcast(shape, 12, rng) };
    Operand::new(case.stream, (&stored, shape), case.dense, rng, value)
}

/// Between -4 and 4, with all of its digits.
pub fn inexact<T: Float>(rng: &mut Rng) -> u64 {
    float_bits(T::TYPE, 8.0 * rng.f64() - 4.0)
}

pub fn floats(element: ElementType, bits: &[u64]) -> Vec<f64> {
    bits.iter().map(|&bits| float(element, bits).unwrap()).collect()
}
