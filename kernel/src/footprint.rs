//! The bytes of a strided view.

use std::ops::Range;

/// The memory of one view.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Footprint {
    span: Range<u64>,
    /// Byte strides and lengths, the widest stride first, down to the dense runs.
    axes: Vec<(u64, u64)>,
    run_bytes: u64,
}

impl Footprint {
    /// The view whose first element is at `address`. Strides count elements.
    pub fn new(address: u64, element_bytes: usize, shape: &[usize], strides: &[isize]) -> Self {
        let mut run_bytes = element_bytes as u64;
        if shape.contains(&0) {
            return Self { span: 0..0, axes: Vec::new(), run_bytes };
        }
        let mut span = address..address + run_bytes;
        let mut axes = Vec::new();
        for (&len, &stride) in
            shape.iter().zip(strides).filter(|&(&len, &stride)| len > 1 && stride != 0)
        {
            let (len, step) = (len as u64, (stride.unsigned_abs() * element_bytes) as u64);
            if stride < 0 {
                span.start -= (len - 1) * step;
            } else {
                span.end += (len - 1) * step;
            }
            axes.push((step, len));
        }
        axes.sort_unstable_by(|a, b| b.cmp(a));
        while let Some((_, len)) = axes.pop_if(|&mut (step, _)| step == run_bytes) {
            run_bytes *= len;
        }
        Self { span, axes, run_bytes }
    }

    /// From its lowest byte to just past its highest.
    pub fn span(&self) -> Range<u64> {
        self.span.clone()
    }

    /// Whether every byte of its span belongs to it.
    pub fn is_dense(&self) -> bool {
        self.axes.is_empty()
    }

    /// False only if the two share no byte.
    pub fn may_overlap(&self, other: &Self) -> bool {
        if self.span.start.max(other.span.start) >= self.span.end.min(other.span.end) {
            return false;
        }
        // Seen modulo a period that divides its wider strides, each is one interval. Columns or
        // channels of one image are apart in that picture.
        let steps = || self.axes.iter().chain(&other.axes).map(|&(step, _)| step);
        !steps().any(|period| {
            let gap = (other.span.start % period + period - self.span.start % period) % period;
            self.width_modulo(period) <= gap && gap + other.width_modulo(period) <= period
        })
    }

    /// The length of an interval that holds all of its addresses modulo `period`, from its first.
    pub fn width_modulo(&self, period: u64) -> u64 {
        let narrow = self.axes.iter().filter(|(step, _)| step % period != 0);
        self.run_bytes + narrow.map(|(step, len)| step * (len - 1)).sum::<u64>()
    }

    /// The stride of which it covers the least share, or 1 if it is dense.
    pub fn sparsest_period(&self) -> u64 {
        let share =
            |&period: &u64| (u128::from(self.width_modulo(period)) << 64) / u128::from(period);
        self.axes.iter().map(|&(step, _)| step).min_by_key(share).unwrap_or(1)
    }

    /// True only if every byte of `inner` belongs to this view, which must not overlap itself.
    pub fn contains(&self, inner: &Self) -> bool {
        let Some(offset) = inner.span.start.checked_sub(self.span.start) else { return false };
        // Write inner's start and strides in this view's coordinates. If its last byte is then
        // reached with no coordinate overflowing, so is every other.
        let mut moves: Vec<_> = inner.axes.iter().map(|&(step, len)| (step, len - 1)).collect();
        moves.extend([(offset, 1), (1, inner.run_bytes - 1)]);
        self.axes.iter().chain([&(1, self.run_bytes)]).all(|&(step, len)| {
            let mut coordinate = 0;
            for (distance, times) in &mut moves {
                coordinate += *distance / step * *times;
                *distance %= step;
            }
            coordinate < len
        })
    }

    /// Whether one of the bytes belongs to this view, which must not overlap itself.
    pub fn holds_any(&self, bytes: Range<u64>) -> bool {
        let mut offset = bytes.start.saturating_sub(self.span.start);
        let (mut start, mut next_start) = (self.span.start, self.span.end.max(bytes.end));
        for &(step, len) in &self.axes {
            let position = (offset / step).min(len - 1);
            (start, offset) = (start + position * step, offset - position * step);
            if position + 1 < len {
                next_start = start + step;
            }
        }
        let first = if offset < self.run_bytes { start + offset } else { next_start };
        first < bytes.end.min(self.span.end)
    }

    /// The bytes from an address in its span to the end of that dense run, or 0 in a gap. The view
    /// must not overlap itself, so that each stride in turn divides the offset.
    pub(crate) fn room_in_run(&self, address: u64) -> u64 {
        let mut offset = address - self.span.start;
        for &(step, len) in &self.axes {
            if offset / step >= len {
                return 0;
            }
            offset %= step;
        }
        self.run_bytes.saturating_sub(offset)
    }
}
