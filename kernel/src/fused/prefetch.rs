//! Brings rows into the L2 cache before they are loaded.

use super::{
    frame::Frame,
    group::Group,
    pixels::Pixels,
    stages::{INPUTS, Stages},
};
use crate::{Global, hint, thread};

/// A row that runs ahead of a group's.
pub(super) struct Prefetch<'a> {
    frame: &'a Frame,
    y: u32,
    /// The first row that is not wanted.
    end: u32,
    /// An element of the row in each input.
    elements: [Global<u8>; INPUTS],
}

impl<'a> Prefetch<'a> {
    /// Starts at the group's own row. Neighbouring threads take different channels, which may lie apart.
    #[inline(always)]
    pub unsafe fn new<F: Stages, const V: usize>(group: &Group<'a, V>, end: u32) -> Self {
        let (frame, column) = (group.frame, i64::from(group.columns.table.load()));
        let mut elements = [Global::at(0); INPUTS];
        for (nth, format) in F::Inputs::FORMATS.iter().enumerate() {
            let (view, channel) = (&frame.views[nth], thread::index() % format.channels as u32);
            elements[nth] = group.firsts[nth]
                .offset(column * view.pixel_stride + i64::from(channel) * view.channel_stride);
        }
        Self { frame, y: group.y as u32, end: end.min(frame.size[0]), elements }
    }

    /// Moves down, and asks for that row if it is in the image.
    #[inline(always)]
    pub unsafe fn next<F: Stages>(&mut self, rows: u32) {
        self.y = self.y.wrapping_add(rows);
        for nth in 0..F::Inputs::FORMATS.len() {
            self.elements[nth] = self.frame.views[nth].below(self.elements[nth], rows);
            if self.y < self.end {
                hint::prefetch_l2(self.elements[nth]);
            }
        }
    }
}
