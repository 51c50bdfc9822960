//! Where a thread's groups lie. They have the same columns in every row, so the side borders are
//! resolved once.

use super::{
    frame::{Access, Frame},
    pixels::Pixels,
    stages::{INPUTS, Stages, VIEWS},
};
use crate::{Global, Shared, hint, thread, unroll, unroll::array};

/// `V` columns of one image, from a multiple of `V`, in a row that moves down. They may lie outside it.
pub(super) struct Group<'a, const V: usize> {
    pub frame: &'a Frame,
    /// Its row of the inputs.
    pub y: i32,
    /// Where its first pixel would lie in each view.
    pub firsts: [Global<u8>; VIEWS],
    /// For each pixel, how far from the first one its input lies. A constant names some pixel too.
    pub columns: Shared<i32>,
    /// For each view: the height, if the whole group is moved as one aligned run. Else 0.
    pub aligned_rows: [u32; VIEWS],
    /// Whether all are in the image.
    pub is_inside: bool,
    /// A bit for each that is a border's constant.
    pub constants: u32,
    /// A bit for each that is in the region.
    pub kept: u32,
}

impl<'a, const V: usize> Group<'a, V> {
    /// A bit for each pixel.
    pub const ALL: u32 = (1 << V) - 1;

    /// `offsets` are those of its image. Its outputs lie `lag` rows above its inputs. It takes the place of this
    /// thread's last group.
    #[inline(always)]
    pub unsafe fn new(
        frame: &'a Frame,
        offsets: &[i64; VIEWS],
        [y, left]: [i32; 2],
        lag: i32,
    ) -> Self {
        let firsts = array(|nth| {
            let (view, y) = (&frame.views[nth], if nth < INPUTS { y } else { y - lag });
            view.data.offset(
                offsets[nth]
                    .wrapping_add(i64::from(y).wrapping_mul(view.row_stride))
                    .wrapping_add(i64::from(left).wrapping_mul(view.pixel_stride)),
            )
        });
        let is_inside = (left >= 0) & (left + V as i32 <= frame.size[1] as i32);
        let (columns, mut constants) = (frame.storage.columns().add(thread::index() * V as u32), 0);
        if is_inside {
            for quad in 0..V as i32 / 4 {
                let first = 4 * quad;
                columns.offset(first).cast().store([first, first + 1, first + 2, first + 3]);
            }
        } else {
            for pixel in 0..hint::pin(V as u32) {
                hint::keep_rolled();
                let x = frame.edges[1].resolve(left + pixel as i32);
                constants |= u32::from(x.is_none()) << pixel;
                columns.add(pixel).store(x.unwrap_or(0) as i32 - left);
            }
        }
        let below = |x: u32| (1u32 << (x as i32 - left).clamp(0, V as i32)) - 1;
        let kept = below(frame.region[1][1]) & !below(frame.region[1][0]);
        let aligned_rows = array(|nth| {
            let is_whole = if nth < INPUTS {
                is_inside
            } else {
                (kept == Self::ALL) & (frame.partials.address() == 0)
            };
            let is_run = frame.views[nth].access == Access::INTERLEAVED | Access::ALIGNED;
            if is_whole & is_run { frame.size[0] } else { 0 }
        });
        Self { frame, y, firsts, columns, aligned_rows, is_inside, constants, kept }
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
