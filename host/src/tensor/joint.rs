//! Several views of one shape, reduced to the fewest axes that visit the same elements.

use super::{MAX_RANK, MergedAxes, RawView, axes::JointAxis};
use crate::Result;

/// The axes that `VIEWS` views share, for work that may take their positions in any order. They
/// run from the last view's fastest to its slowest, all forwards in it, and none has length 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Joint<const VIEWS: usize> {
    /// Of the first position in each view.
    pub addresses: [u64; VIEWS],
    /// Their strides count bytes.
    axes: MergedAxes<VIEWS>,
}

impl<const VIEWS: usize> Joint<VIEWS> {
    /// Joins the first `rank` axes of the views, which agree in them and are not empty.
    pub fn new(views: [&RawView<'_>; VIEWS], rank: usize) -> Self {
        let mut addresses = views.map(|view| view.address);
        let (mut axes, mut moving) = ([(1, [0; VIEWS]); MAX_RANK], 0);
        for (axis, &len) in views[0].layout.shape()[..rank].iter().enumerate() {
            if len > 1 {
                axes[moving] = (len, views.map(|view| view.byte_stride(axis)));
                if axes[moving].1[VIEWS - 1] < 0 {
                    flip(&mut addresses, &mut axes[moving]);
                }
                moving += 1;
            }
        }
        let axes = &mut axes[..moving];
        axes.sort_unstable_by_key(|(_, strides)| strides[VIEWS - 1]);
        Self { addresses, axes: MergedAxes::new(axes.iter().copied()) }
    }

    /// From axes in the order that they are to be taken, the fastest first.
    pub fn in_order(
        addresses: [u64; VIEWS],
        axes: impl IntoIterator<Item = JointAxis<VIEWS>>,
    ) -> Self {
        Self { addresses, axes: MergedAxes::new(axes) }
    }

    pub fn axes(&self) -> &[JointAxis<VIEWS>] {
        &self.axes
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
        self.axes.remove(axis)
    }

    /// Reverses an axis in every view.
    pub fn flip(&mut self, axis: usize) {
        flip(&mut self.addresses, &mut self.axes[axis]);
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
        self.cut(limit).try_for_each(|part| part.for_each_part(limit, visit))
    }

    /// The first and largest of those parts.
    pub fn first_part(&self, limit: usize) -> Self {
        let first = (self.len() > limit).then(|| self.cut(limit).next()).flatten();
        first.map_or(*self, |part| part.first_part(limit))
    }

    /// Cuts the slowest axis into pieces of at most `limit` positions, or else of one step.
    fn cut(&self, limit: usize) -> impl Iterator<Item = Self> {
        let axis = self.axes.len() - 1;
        let len = self.axes[axis].0;
        // Cuts at round numbers keep the parts aligned.
        let step = (limit / (self.len() / len)).max(1);
        let step = if step > 256 { step / 256 * 256 } else { step };
        (0..len).step_by(step).map(move |start| {
            let mut part = *self;
            advance(&mut part.addresses, part.axes[axis].1, start);
            part.axes[axis].0 = step.min(len - start);
            if part.axes[axis].0 == 1 {
                part.remove(axis);
            }
            part
        })
    }
}

fn flip<const VIEWS: usize>(addresses: &mut [u64; VIEWS], (len, strides): &mut JointAxis<VIEWS>) {
    advance(addresses, *strides, *len - 1);
    *strides = strides.map(|stride| -stride);
}

fn advance<const VIEWS: usize>(addresses: &mut [u64; VIEWS], strides: [i64; VIEWS], steps: usize) {
    for (address, stride) in addresses.iter_mut().zip(strides) {
        *address = address.wrapping_add_signed(stride * steps as i64);
    }
}
