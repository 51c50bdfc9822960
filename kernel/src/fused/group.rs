//! Where a thread's group lies. It keeps its columns as it moves down, so the side borders are resolved once.

use super::{
    columns::{Columns, MOVED_BYTES},
    frame::{Access, Frame},
    pixel::bytes,
    pixels::Pixels,
    stages::{INPUTS, Stages, VIEWS},
};
use crate::{Global, unroll, unroll::array};

/// `V` pixels of a row of one image, from a multiple of `V`. They may lie outside it.
pub(super) struct Group<'a, const V: usize> {
    pub frame: &'a Frame,
    /// Its row of the inputs.
    pub y: i32,
    /// And its columns.
    pub columns: Columns,
    /// What orders each word of an input, if the columns may have moved.
    pub selectors: Option<[u32; 2]>,
    /// Where its first pixel would lie in each view.
    pub firsts: [Global<u8>; VIEWS],
    /// For each view: the height, if the whole group is moved as one aligned run. Else 0.
    pub aligned_rows: [u32; VIEWS],
    /// A bit for each pixel that is in the region.
    pub kept: u32,
}

impl<'a, const V: usize> Group<'a, V> {
    /// A bit for each pixel.
    pub const ALL: u32 = (1 << V) - 1;

    /// `offsets` are those of its image. Its outputs lie `lag` rows above its inputs, and the taps `reach` no
    /// further to either side. It takes the place of this thread's last group.
    #[inline(always)]
    pub unsafe fn new<F: Stages>(
        frame: &'a Frame,
        offsets: &[i64; VIEWS],
        [y, left]: [i32; 2],
        [lag, reach]: [i32; 2],
    ) -> Self {
        let may_move =
            const { V <= MOVED_BYTES && bytes(F::Inputs::FORMATS) == F::Inputs::FORMATS.len() };
        let columns = Columns::new::<V>(frame, left, reach, may_move);
        let firsts = array(|nth| {
            let (view, [y, x]) = (
                &frame.views[nth],
                if nth < INPUTS { [y, columns.first] } else { [y - lag, left] },
            );
            let image = view.data.offset(offsets[nth]);
            image.offset(i64::from(y) * view.row_stride).offset(i64::from(x) * view.pixel_stride)
        });
        let below = |x: u32| (1u32 << (x as i32 - left).clamp(0, V as i32)) - 1;
        let kept = below(frame.region[1][1]) & !below(frame.region[1][0]);
        let aligned_rows = array(|nth| {
            let is_whole = match nth < INPUTS {
                true => columns.is_whole & (columns.first & (V as i32 - 1) == 0),
                false => (kept == Self::ALL) & (frame.partials.address() == 0),
            };
            let is_run = frame.views[nth].access == Access::INTERLEAVED | Access::ALIGNED;
            if is_whole & is_run { frame.size[0] } else { 0 }
        });
        let selectors = may_move.then_some([columns.selector, columns.selector >> 16]);
        Self { frame, y, columns, selectors, firsts, aligned_rows, kept }
    }

    #[inline(always)]
    pub fn move_down<F: Stages>(&mut self, rows: u32) {
        self.y += rows as i32;
        let outputs = INPUTS..INPUTS + F::Outputs::FORMATS.len();
        unroll!(VIEWS, |nth| if nth < F::Inputs::FORMATS.len() || outputs.contains(&nth) {
            self.firsts[nth] = self.frame.views[nth].below(self.firsts[nth], rows);
        });
    }
}
