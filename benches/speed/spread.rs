//! How a scatter's indices are spread over its targets.

use crate::data::{below, split_mix, unit};
use serde::Serialize;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", content = "amount")]
pub enum Spread {
    Uniform,
    Sorted,
    /// The targets times the sixth power of a uniform number, as words and hubs are.
    Skewed,
    /// This percentage on target 0, and the others uniform.
    Hot(usize),
    /// Runs of this length, each on a uniform target.
    Runs(usize),
    /// Two targets in turn.
    Pair,
}

impl Spread {
    pub fn parse(name: &str) -> Option<Self> {
        let amount = |prefix| name.strip_prefix(prefix)?.parse().ok();
        match name {
            "uniform" => Some(Self::Uniform),
            "sorted" => Some(Self::Sorted),
            "skewed" => Some(Self::Skewed),
            "pair" => Some(Self::Pair),
            _ if let Some(percent @ 1..=100) = amount("hot=") => Some(Self::Hot(percent)),
            _ if let Some(len @ 1..) = amount("runs=") => Some(Self::Runs(len)),
            _ => None,
        }
    }

    /// About how many of `count` updates the busiest target gets.
    pub fn busiest(self, count: usize, targets: usize) -> usize {
        count.div_ceil(targets)
            + match self {
                Self::Uniform | Self::Sorted => 0,
                Self::Skewed => (count as f64 / (targets as f64).powf(1.0 / 6.0)) as usize,
                Self::Hot(percent) => count * percent / 100,
                Self::Runs(len) => len.min(count),
                Self::Pair => count / 2,
            }
    }

    /// The target of each of `count` positions, for a seed. It is a formula, so that any thread can
    /// find any one.
    pub fn formula(self, count: usize, targets: usize) -> impl Fn(u64, usize) -> usize + Copy {
        let step = targets as f64 / count as f64;
        // Moving each boundary by this much varies the lengths as sorting uniform indices would.
        let jitter = (6.0 * step).sqrt().min(1.0);
        move |seed, position| {
            let bits = |counter: usize| split_mix(seed.wrapping_add(counter as u64));
            match self {
                Self::Uniform => below(bits(position), targets),
                Self::Sorted => {
                    let place = position as f64 * step;
                    let cell = place as usize;
                    let is_early = place - (cell as f64) < jitter * f64::from(unit(bits(cell)));
                    cell.saturating_sub(is_early.into())
                }
                Self::Skewed => {
                    let uniform = (bits(position) >> 32) as f64 / 2f64.powi(32);
                    (targets as f64 * uniform.powi(6)) as usize
                }
                Self::Hot(percent) if below(bits(position) << 32, 100) < percent => 0,
                Self::Hot(_) => below(bits(position), targets),
                Self::Runs(len) => below(bits(position / len), targets),
                Self::Pair => position % 2 * (targets / 2),
            }
        }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uniform => f.write_str("uniform"),
            Self::Sorted => f.write_str("sorted"),
            Self::Skewed => f.write_str("skewed"),
            Self::Hot(percent) => write!(f, "{percent}% on one target"),
            Self::Runs(len) => write!(f, "in runs of {len}"),
            Self::Pair => f.write_str("on two targets in turn"),
        }
    }
}
