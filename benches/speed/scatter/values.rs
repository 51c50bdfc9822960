//! Elements whose reductions can be checked, however many meet and in whatever order.

use crate::{data, work};
use selvedge::{Element, ElementType, Reduce, bf16, f16};

/// An element or a result, as the reference holds it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Wide {
    Whole(i64),
    Real(f64),
}

impl Wide {
    pub fn real(self) -> f64 {
        match self {
            Self::Whole(value) => value as f64,
            Self::Real(value) => value,
        }
    }
}

pub trait Value: Element {
    fn widen(self) -> Wide;

    /// Integers wrap.
    fn narrow(wide: Wide) -> Self;
}

macro_rules! values {
    ($kind:ident: $($type:ty = $narrow:expr),*) => {$(
        impl Value for $type {
            fn widen(self) -> Wide {
                Wide::$kind(self.into())
            }

            fn narrow(wide: Wide) -> Self {
                let Wide::$kind(value) = wide else { unreachable!("{wide:?} is of another kind") };
                $narrow(value)
            }
        }
    )*};
    ($kind:ident: $($type:ty),*) => { values!($kind: $($type = |value| value as $type),*); };
}
values!(Whole: u8, i8, u16, i16, u32, i32, i64);
values!(Real: f32, f64);
values!(Real: f16 = f16::from_f64, bf16 = bf16::from_f64);

/// The distance from 1 to the next value, if the type is a float.
pub fn epsilon(element: ElementType) -> Option<f64> {
    match element {
        ElementType::F16 => Some(f16::EPSILON.into()),
        ElementType::BF16 => Some(bf16::EPSILON.into()),
        ElementType::F32 => Some(f32::EPSILON.into()),
        ElementType::F64 => Some(f64::EPSILON),
        _ => None,
    }
}

/// Turns random bits into an element that suits the work's reduction.
pub fn maker<T: Value>(work: &work::Scatter) -> impl Fn(u64) -> T + Copy + use<T> {
    let (reduce, epsilon) = (work.reduce, epsilon(T::TYPE));
    // Factors stray so little from ±1 that the busiest target's product stays near it. Where the
    // type has no step that small, only a share of them stray.
    let busiest = work.spread.busiest(work.count, work.targets) as f64;
    let stray = busiest.sqrt().recip().clamp(epsilon.unwrap_or(0.0), 0.25);
    let share = (busiest * stray * stray).recip();
    move |bits| {
        let centred = 2.0 * f64::from(data::unit(bits)) - 1.0;
        T::narrow(match (epsilon, reduce) {
            // Even factors would soon leave 0.
            (None, Reduce::Mul) => Wide::Whole(bits as i64 | 1),
            (None, _) => Wide::Whole((bits as i32).into()),
            // Odd 128ths of both signs, which every float holds. Their sums wander so slowly that
            // `f32` holds those too.
            (_, Reduce::Add | Reduce::Mean) => Wide::Real(f64::from(bits as i8 | 1) / 128.0),
            (_, Reduce::Mul) => {
                let strays = f64::from(data::unit(bits << 24)) < share;
                Wide::Real(sign(bits) * (1.0 + f64::from(strays) * stray * centred))
            }
            _ => Wide::Real(centred),
        })
    }
}

/// ±1 or ±½, so that products are exact.
pub fn weight<T: Value>(bits: u64) -> T {
    T::narrow(Wide::Real(sign(bits) / (1 + (bits >> 63)) as f64))
}

fn sign(bits: u64) -> f64 {
    1.0 - 2.0 * (bits & 1) as f64
}
