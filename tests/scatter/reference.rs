//! Serial reductions, on the bits of any element type.

use fastrand::Rng;
use selvedge::{
    ElementType::{self, *},
    Reduce, bf16, f16,
};

pub const REDUCTIONS: [Reduce; 6] =
    [Reduce::None, Reduce::Add, Reduce::Mul, Reduce::Max, Reduce::Min, Reduce::Mean];

pub fn float(element: ElementType, bits: u64) -> Option<f64> {
    match element {
        F16 => Some(f16::from_bits(bits as u16).into()),
        BF16 => Some(bf16::from_bits(bits as u16).into()),
        F32 => Some(f32::from_bits(bits as u32).into()),
        F64 => Some(f64::from_bits(bits)),
        _ => None,
    }
}

pub fn float_bits(element: ElementType, value: f64) -> u64 {
    match element {
        F16 => f16::from_f32(value as f32).to_bits().into(),
        BF16 => bf16::from_f32(value as f32).to_bits().into(),
        F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

fn integer(element: ElementType, bits: u64) -> i128 {
    let spare = 128 - 8 * element.size();
    let is_signed = matches!(element, I8 | I16 | I32 | I64);
    if is_signed { i128::from(bits) << spare >> spare } else { bits.into() }
}

fn truncated(element: ElementType, bits: u64) -> u64 {
    bits & u64::MAX >> (64 - 8 * element.size())
}

/// A random element. Float sums and products of these are exact in `f32` in any order, but for bad
/// luck. The sums are not exact in the short floats.
pub fn sample(element: ElementType, reduce: Reduce, rng: &mut Rng) -> u64 {
    let sign = if rng.bool() { 1.0 } else { -1.0 };
    let value = match (reduce, float(element, 0)) {
        (Reduce::Add | Reduce::Mean, Some(_)) => sign * f64::from(rng.u8(1..100)),
        (Reduce::Mul, Some(_)) if rng.u8(..128) == 0 => [0.5, 2.0][rng.usize(..2)],
        (Reduce::Mul, Some(_)) => sign,
        (Reduce::Mul, None) => return truncated(element, rng.u64(..) | 1),
        (Reduce::Max | Reduce::Min, Some(_)) => match rng.u8(..200) {
            0 => f64::NAN.copysign(sign),
            1 => f64::INFINITY * sign,
            2..40 => 0.0 * sign,
            _ => sign * rng.f64() * 100.0,
        },
        _ => return truncated(element, rng.u64(..)),
    };
    float_bits(element, value)
}

/// How an element and its updates are combined.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub element: ElementType,
    pub reduce: Reduce,
    pub include_self: bool,
    pub alpha: f64,
}

impl Rule {
    pub fn new(element: ElementType, reduce: Reduce) -> Self {
        Self { element, reduce, include_self: true, alpha: 1.0 }
    }

    /// Each option is set now and then.
    pub fn random(element: ElementType, reduce: Reduce, rng: &mut Rng) -> Self {
        let factors = match element {
            U8 | U16 | U32 => [0.0, 3.0, 200.0],
            I8 | I16 | I32 | I64 => [-1.0, 3.0, -128.0],
            _ => [-1.0, 3.0, 0.375],
        };
        let scales = matches!(reduce, Reduce::Add | Reduce::Mean) && rng.u8(..3) == 0;
        let alpha = if scales { rng.choice(factors).unwrap() } else { 1.0 };
        Self { element, reduce, include_self: rng.u8(..3) > 0, alpha }
    }

    /// What an element becomes. Without a reduction, the last update wins.
    pub fn reduced(&self, old: u64, updates: &[u64]) -> u64 {
        let Self { element, reduce, alpha, .. } = *self;
        if reduce == Reduce::None || updates.is_empty() {
            return *updates.last().unwrap_or(&old);
        }
        let old = self.include_self.then_some(old);
        if float(element, 0).is_some() {
            let value = |bits| float(element, bits).unwrap();
            let scaled = |&bits: &u64| alpha * value(bits);
            let terms = || old.map(value).into_iter().chain(updates.iter().map(scaled));
            let value = match reduce {
                Reduce::Add => terms().sum(),
                Reduce::Mul => terms().product(),
                Reduce::Mean => terms().sum::<f64>() / terms().count() as f64,
                _ if terms().any(f64::is_nan) => f64::NAN,
                Reduce::Max => terms().max_by(f64::total_cmp).unwrap(),
                _ => terms().min_by(f64::total_cmp).unwrap(),
            };
            return float_bits(element, value);
        }
        let scaled = |&bits: &u64| truncated(element, bits.wrapping_mul(alpha as i64 as u64));
        let terms =
            || old.into_iter().chain(updates.iter().map(scaled)).map(|bits| integer(element, bits));
        let value = match reduce {
            Reduce::Add => terms().sum(),
            Reduce::Mul => terms().fold(1, i128::wrapping_mul),
            Reduce::Mean => terms().sum::<i128>().div_euclid(terms().count() as i128),
            Reduce::Max => terms().max().unwrap(),
            _ => terms().min().unwrap(),
        };
        truncated(element, value as u64)
    }
}

/// The results that one element may have.
pub struct Allowed {
    element: ElementType,
    choices: Vec<u64>,
    /// Whether any NaN will do.
    computed: bool,
}

impl Allowed {
    pub fn new(rule: &Rule, in_order: bool, old: u64, updates: &[u64]) -> Self {
        let Rule { element, reduce, .. } = *rule;
        let choices = match reduce {
            Reduce::None if !in_order && !updates.is_empty() => updates.to_vec(),
            _ => vec![rule.reduced(old, updates)],
        };
        Self { element, choices, computed: reduce != Reduce::None && !updates.is_empty() }
    }

    pub fn check(&self, got: u64) -> Result<(), String> {
        let is_nan = |bits| float(self.element, bits).is_some_and(f64::is_nan);
        let holds =
            self.choices.contains(&got) || self.computed && is_nan(got) && is_nan(self.choices[0]);
        if holds { Ok(()) } else { Err(format!("is {got:#x}, not one of {:#x?}", self.choices)) }
    }
}
