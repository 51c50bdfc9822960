//! Indices as real data has them: sorted, skewed, in runs, and padded.

use fastrand::Rng;
use selvedge::ElementType::{self, *};

/// How updates are distributed over their targets.
#[derive(Clone, Copy, Debug)]
pub enum Distribution {
    Uniform,
    Sorted,
    Runs,
    OneTarget,
    /// Four in five go to one target.
    Skewed,
    Alternating,
}

impl Distribution {
    pub const ALL: [Self; 6] =
        [Self::Uniform, Self::Sorted, Self::Runs, Self::OneTarget, Self::Skewed, Self::Alternating];

    pub fn random(rng: &mut Rng) -> Self {
        rng.choice(Self::ALL).unwrap()
    }

    /// `count` targets below `len`.
    pub fn draw(self, count: usize, len: usize, rng: &mut Rng) -> Vec<usize> {
        let mut targets: Vec<_> = (0..count).map(|_| rng.usize(..len)).collect();
        let run = rng.usize(2..70);
        for at in 1..count {
            targets[at] = match self {
                Self::Runs if rng.usize(..run) > 0 => targets[at - 1],
                Self::Skewed if rng.u8(..5) > 0 => targets[0],
                Self::OneTarget => targets[0],
                Self::Alternating => targets[at % 2],
                _ => targets[at],
            };
        }
        if matches!(self, Self::Sorted) {
            targets.sort_unstable();
        }
        targets
    }
}

/// The way in which one tensor's indices are drawn and stored.
#[derive(Clone, Copy, Debug)]
pub struct IndexStyle {
    element: ElementType,
    distribution: Distribution,
    some_negative: bool,
    pub ignored: Option<i64>,
    /// Whether the ignored index is also strewn among the others.
    padded: bool,
}

impl IndexStyle {
    pub fn random(element: ElementType, distribution: Distribution, rng: &mut Rng) -> Self {
        let signed = matches!(element, I32 | I64);
        // In or out of range. Cut to the index's width, the last would be 0.
        let ignored = rng.choice([0, 1, 255, -1, -100, 1 << 32]).filter(|_| rng.u8(..3) == 0);
        let least = if signed { -greatest(element) } else { 0 };
        let fits = ignored.is_some_and(|index| (least..=greatest(element)).contains(&index));
        let padded = fits && rng.u8(..4) > 0;
        Self { element, distribution, some_negative: signed && rng.bool(), ignored, padded }
    }

    /// `count` indices for an axis of length `len`.
    pub fn draw(&self, count: usize, len: usize, rng: &mut Rng) -> Vec<i64> {
        let reach = (len as i64 - 1).min(greatest(self.element)) as usize + 1;
        let targets = self.distribution.draw(count, reach, rng);
        let stored = |target| match self.ignored {
            Some(ignored) if self.padded && rng.u8(..4) == 0 => ignored,
            _ if self.some_negative && rng.bool() => target as i64 - len as i64,
            _ => target as i64,
        };
        targets.into_iter().map(stored).collect()
    }

    /// The target of a stored index, unless it is ignored.
    pub fn resolve(&self, index: i64, len: usize) -> Option<usize> {
        (Some(index) != self.ignored).then(|| index.rem_euclid(len as i64) as usize)
    }
}

pub fn greatest(index: ElementType) -> i64 {
    match index {
        U8 => u8::MAX.into(),
        U16 => u16::MAX.into(),
        U32 => u32::MAX.into(),
        I32 => i32::MAX.into(),
        _ => i64::MAX,
    }
}
