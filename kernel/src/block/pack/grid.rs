//! Which block takes which pack.

use crate::{offsets::Divisor, thread};

/// Cuts the output into packs. Each triple counts images along the inner batch axis, rows, and pixels.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// The output's lengths.
    pub lens: [u32; 3],
    /// Those of a full pack.
    pub size: [u32; 3],
    /// The packs along each.
    pub counts: [Divisor; 3],
    /// Whether every pack is whole images along one axis, whose windows cover all of the input.
    pub is_linear: bool,
}

/// A box of images, rows and pixels.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    /// Its position on the outer batch axis.
    pub outer: u32,
    pub first: [u32; 3],
    pub size: [u32; 3],
}

impl Grid {
    /// This block's pack, if the grid is linear.
    #[inline(always)]
    pub(super) fn locate_linear(&self) -> Extent {
        let ([images, rows, pixels], first) = (self.lens, thread::block_x() * self.size[0]);
        Extent {
            outer: 0,
            first: [first, 0, 0],
            size: [self.size[0].min(images - first), rows, pixels],
        }
    }

    /// This block's pack.
    #[inline(always)]
    pub(super) fn locate(&self) -> Extent {
        let (rest, across) = self.counts[2].split(thread::block_x());
        let (rest, down) = self.counts[1].split(rest);
        let (outer, along) = self.counts[0].split(rest);
        let first = [along * self.size[0], down * self.size[1], across * self.size[2]];
        let size = |axis: usize| self.size[axis].min(self.lens[axis] - first[axis]);
        Extent { outer, first, size: [size(0), size(1), size(2)] }
    }
}
