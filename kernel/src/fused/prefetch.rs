//! Brings rows into the L2 cache before they are loaded.

use super::{
    frame::Frame,
    group::Group,
    pixels::Pixels,
    stages::{INPUTS, Stages},
};
use crate::{Global, hint, thread};

/// The rows of a group.
pub(super) struct Prefetch<'a> {
    frame: &'a Frame,
    /// A pixel of the top row of each input.
    tops: [Global<u8>; INPUTS],
}

impl<'a> Prefetch<'a> {
    /// Neighbouring threads take different channels, which may lie apart.
    #[inline(always)]
    pub unsafe fn new<F: Stages, const V: usize>(group: &Group<'a, V>) -> Self {
        let (frame, column) = (group.frame, i64::from(group.columns.load()));
        let mut tops = [Global::at(0); INPUTS];
        for (nth, format) in F::Inputs::FORMATS.iter().enumerate() {
            let (view, channel) = (&frame.views[nth], thread::index() % format.channels as u32);
            tops[nth] = group.tops[nth]
                .offset(column * view.pixel_stride + i64::from(channel) * view.channel_stride);
        }
        Self { frame, tops }
    }

    /// Does nothing unless `y` is below `end`, which is at most the height.
    #[inline(always)]
    pub unsafe fn row<F: Stages>(&self, y: u32, end: u32) {
        if y < end {
            for nth in 0..F::Inputs::FORMATS.len() {
                hint::prefetch_l2(self.frame.views[nth].below(self.tops[nth], y));
            }
        }
    }
}
