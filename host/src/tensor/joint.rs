//! Several views of one shape, reduced to the fewest axes that visit the same elements.

use super::{MAX_RANK, RawView};
use crate::Result;

/// A length, and each view's stride in bytes.
pub(crate) type JointAxis<const VIEWS: usize> = (usize, [i64; VIEWS]);

/// The axes that `VIEWS` views share, for work that may take their positions in any order. They
/// run from the last view's fastest to its slowest, all forwards in it, and none has length 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Joint<const VIEWS: usize> {
    /// Of the first position in each view.
    pub addresses: [u64; VIEWS],
    axes: [JointAxis<VIEWS>; MAX_RANK],
    rank: usize,
}

impl<const VIEWS: usize> Joint<VIEWS> {
    /// Joins the first `rank` axes of the views, which agree in them and are not empty.
    pub fn new(views: [&RawView<'_>; VIEWS], rank: usize) -> Self {
        let addresses = views.map(|view| view.address);
        let mut joint = Self { addresses, axes: [(1, [0; VIEWS]); MAX_RANK], rank: 0 };
        for (axis, &len) in views[0].layout.shape()[..rank].iter().enumerate() {
            if len > 1 {
                let stride = |view: &RawView<'_>| {
                    view.layout.strides()[axis] as i64 * view.element.size() as i64
                };
                joint.axes[joint.rank] = (len, views.map(stride));
                joint.rank += 1;
            }
        }
        for axis in 0..joint.rank {
            if joint.axes[axis].1[VIEWS - 1] < 0 {
                joint.flip(axis);
            }
        }
        joint.axes[..joint.rank].sort_unstable_by_key(|(_, strides)| strides[VIEWS - 1]);
        for outer in (1..joint.rank).rev() {
            let (len, strides) = joint.axes[outer - 1];
            if strides.map(|stride| stride.wrapping_mul(len as i64)) == joint.axes[outer].1 {
                joint.axes[outer - 1].0 *= joint.remove(outer).0;
            }
        }
        joint
    }

    pub fn axes(&self) -> &[JointAxis<VIEWS>] {
        &self.axes[..self.rank]
    }

    /// The number of positions.
    pub fn len(&self) -> usize {
        self.axes().iter().map(|&(len, _)| len).product()
    }

    /// The largest power of two, up to 16, that divides `bytes` and the address of every position
    /// in one of the views.
    pub fn alignment(&self, view: usize, bytes: usize) -> usize {
        let start = self.addresses[view] | bytes as u64 | 16;
        let bits = self.axes().iter().fold(start, |bits, (_, strides)| bits | strides[view] as u64);
        1 << bits.trailing_zeros()
    }

    /// Takes an axis out, leaving its first position.
    pub fn remove(&mut self, axis: usize) -> JointAxis<VIEWS> {
        self.axes[axis..self.rank].rotate_left(1);
        self.rank -= 1;
        self.axes[self.rank]
    }

    /// Reverses an axis in every view.
    pub fn flip(&mut self, axis: usize) {
        self.advance(axis, self.axes[axis].0 - 1);
        self.axes[axis].1 = self.axes[axis].1.map(|stride| -stride);
    }

    fn advance(&mut self, axis: usize, steps: usize) {
        for (address, stride) in self.addresses.iter_mut().zip(self.axes[axis].1) {
            *address = address.wrapping_add_signed(stride * steps as i64);
        }
    }

    /// Covers the positions with parts of at most `limit` each, so that kernels can count in 32 bits.
    pub fn for_each_part(
        &self,
        limit: usize,
        visit: &mut impl FnMut(Self) -> Result<()>,
    ) -> Result<()> {
        if self.len() <= limit {
            return visit(*self);
        }
        let axis = self.rank - 1;
        let len = self.axes[axis].0;
        // Cuts at round numbers keep the parts aligned.
        let step = (limit / (self.len() / len)).max(1);
        let step = if step > 256 { step / 256 * 256 } else { step };
        (0..len).step_by(step).try_for_each(|start| {
            let mut part = *self;
            part.advance(axis, start);
            part.axes[axis].0 = step.min(len - start);
            part.rank -= usize::from(part.axes[axis].0 == 1);
            part.for_each_part(limit, visit)
        })
    }
}
