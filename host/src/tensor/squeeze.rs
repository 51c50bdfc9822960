//! Adds and removes axes of length 1.

use super::{MAX_RANK, RawLayout};
use crate::{Error, Result};

impl RawLayout {
    fn retain_axes(&self, keep: impl Fn(usize, usize) -> bool) -> Self {
        let kept = self.axes().enumerate().filter(|&(axis, (len, _))| keep(axis, len));
        Self::from_axes(kept.map(|(_, axis)| axis))
    }

    pub fn squeezed(&self) -> Self {
        self.retain_axes(|_, len| len != 1)
    }

    pub fn squeezed_axis(&self, axis: isize) -> Result<Self> {
        let position = self.resolve_axis("squeeze_axis", axis)?;
        if self.shape()[position] != 1 {
            let needs = format!("an axis of length 1 in shape {:?}", self.shape());
            return Err(Error::shape("squeeze_axis", "axis", axis, needs));
        }
        Ok(self.retain_axes(|axis, _| axis != position))
    }

    pub fn squeezed_to(&self, rank: usize) -> Result<Self> {
        let (least, most) = (self.queries().effective_rank(), self.rank());
        if !(least..=most).contains(&rank) {
            let needs = format!("from {least} to {most}, for shape {:?}", self.shape());
            return Err(Error::shape("squeeze_to", "rank", rank, needs));
        }
        Ok(self.retain_axes(|axis, _| axis >= most - rank))
    }

    pub fn unsqueezed(&self, axis: isize) -> Result<Self> {
        if self.rank() == MAX_RANK {
            let got = format!("of shape {:?}", self.shape());
            return Err(Error::shape(
                "unsqueeze",
                "self",
                got,
                format!("of rank below {MAX_RANK}"),
            ));
        }
        let position = if axis < 0 { axis + 1 + self.rank() as isize } else { axis };
        let Some(position) = usize::try_from(position).ok().filter(|&at| at <= self.rank()) else {
            return Err(Error::Axis { operation: "unsqueeze", axis, shape: self.shape().to_vec() });
        };
        // The stride that a dense tensor of the new shape would have there.
        let next = self.axes().nth(position);
        let stride = next.map_or(1, |(len, stride)| stride.wrapping_mul(len.max(1) as isize));
        let (before, after) = (self.axes().take(position), self.axes().skip(position));
        Ok(Self::from_axes(before.chain([(1, stride)]).chain(after)))
    }
}
