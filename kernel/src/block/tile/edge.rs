//! The border along one axis, with its divisions prepared. `BorderMode::resolve` takes any length, in ten
//! times the code.

use crate::offsets::Divisor;

/// Every border is a clamp, and then a pattern that repeats. Positions stay within 2^29 of zero.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The least position and the greatest. Those beyond take their place, unless they are constant.
    limits: [i32; 2],
    is_constant: u32,
    /// Whole periods that make each position positive.
    shift: u32,
    /// The pattern's, or else the dilation.
    period: Divisor,
    len: u32,
    /// A place in the pattern past the length stands for this less that place.
    mirror: u32,
}

impl Edge {
    /// What the positions stay within.
    pub const REACH: i64 = 1 << 29;

    /// For `len` elements that lie `dilation` positions apart, all within reach. Only a constant border
    /// has a dilation past 1.
    #[cfg(not(target_arch = "nvptx64"))]
    pub fn new(border: super::border::BorderMode, len: u32, dilation: u32) -> Self {
        use super::border::BorderMode::*;
        let (period, mirror) = match border {
            Constant => (dilation, 0),
            Replicate | Wrap => (len, 0),
            Reflect => (2 * len, 2 * len - 1),
            Reflect101 => ((2 * len - 2).max(1), 2 * len - 2),
        };
        let (limits, shift) = match border {
            Constant | Replicate => ([0, ((len - 1) * dilation) as i32], 0),
            _ => ([i32::MIN, i32::MAX], (Self::REACH as u32).next_multiple_of(period)),
        };
        let is_constant = (border == Constant).into();
        Self { limits, is_constant, shift, period: Divisor::new(period), len, mirror }
    }

    /// The element of the input at a position, or `None` for the constant.
    #[inline(always)]
    pub fn resolve(&self, position: i32) -> Option<u32> {
        let clamped = position.max(self.limits[0]).min(self.limits[1]);
        let (periods, place) = self.period.split(self.shift.wrapping_add_signed(clamped));
        let repeated = if place < self.len { place } else { self.mirror.wrapping_sub(place) };
        let is_constant = self.is_constant != 0;
        let is_pixel = !is_constant | (clamped == position) & (place == 0);
        is_pixel.then_some(if is_constant { periods } else { repeated })
    }
}

#[cfg(test)]
mod tests {
    use super::{super::border::BorderMode::*, *};

    #[test]
    fn it_agrees_with_the_general_rule_to_the_end_of_its_reach() {
        let far = Edge::REACH - 1;
        let undilated = [Constant, Replicate, Reflect, Reflect101, Wrap].map(|border| (border, 1));
        for (border, dilation) in undilated.into_iter().chain([(Constant, 3)]) {
            for len in
                [1, 2, 3, 7, far / 3 + 1, far / 2 + 2, far].map(|len| len.min(far / dilation))
            {
                let edge = Edge::new(border, len as u32, dilation as u32);
                for position in [-far + 30, 0, len, far - 30]
                    .into_iter()
                    .flat_map(|at| at - 30..=(at + 30).min(far))
                {
                    let got = edge.resolve(position as i32).map(i64::from);
                    let element = (position % dilation == 0).then_some(position / dilation);
                    let expected = element.and_then(|element| border.resolve(element, len));
                    assert_eq!(got, expected, "{border:?} {len} {position}");
                }
            }
        }
    }
}
