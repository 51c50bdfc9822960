//! Which pixel stands in for one beyond the edge.

use super::arithmetic::divide;

/// How an axis continues past its ends.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BorderMode {
    /// With a given value.
    Constant,
    /// `a a | a b c | c c`
    Replicate,
    /// `b a | a b c | c b`
    Reflect,
    /// `c b | a b c | b a`
    Reflect101,
    /// `b c | a b c | a b`
    Wrap,
}

impl BorderMode {
    /// The position in `0..len` that supplies `position`, however far outside that is, or `None`
    /// where the constant does. `len` is at least 1.
    #[inline(always)]
    pub fn resolve(self, position: i64, len: i64) -> Option<i64> {
        if (position as u64) < len as u64 {
            return Some(position);
        }
        match self {
            Self::Constant => return None,
            Self::Replicate => return Some(if position < 0 { 0 } else { len - 1 }),
            _ => {}
        }
        let len = len as u64;
        let beyond = if position < 0 { !position as u64 } else { position as u64 - len };
        // Each pattern repeats; a mirror that skips the edge pixel is one step ahead.
        let skip = u64::from(self == Self::Reflect101);
        let period = if self == Self::Wrap { len } else { 2 * (len - skip) };
        let phase = divide(beyond + skip, period.max(1)).1;
        let inward = match self {
            Self::Wrap => len - 1 - phase,
            _ if phase < len => phase,
            _ => period + skip - 1 - phase,
        };
        Some(if position < 0 { inward } else { len - 1 - inward } as i64)
    }
}
