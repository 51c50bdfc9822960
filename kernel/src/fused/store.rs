//! Writes a group's outputs, straight from the thread that made them.

use super::{
    frame::{Access, View},
    group::Group,
    pixel::Pixel,
    words::Words,
};
use crate::{Global, hint, math};

impl<const V: usize> Group<'_, V> {
    /// Writes those of the pixels that are kept, to a view in which they are not one aligned run.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub unsafe fn store_otherwise<P: Pixel>(&self, nth: usize, words: &Words) {
        // The pin keeps what follows from being worked out before the kernel's loop, in registers.
        let (view, first, kept) = (&self.frame.views[nth], self.firsts[nth], hint::pin(self.kept));
        let access = if kept == Self::ALL { view.access } else { 0 };
        if access & Access::INTERLEAVED != 0 {
            store_unaligned::<P>(first, words, V * size_of::<P>());
        } else if P::FORMAT.channels > 1 && access & Access::PLANAR != 0 {
            store_planes::<P, V>(view, first, words);
        } else {
            store_elements::<P, V>(view, first, words, kept);
        }
    }
}

#[inline(always)]
pub(super) unsafe fn store_aligned(first: Global<u8>, Words(words): &Words, bytes: usize) {
    let unit = Access::unit(bytes);
    for nth in 0..bytes / unit {
        let (to, from) = (first.add((nth * unit) as u64), &words[nth * unit / 4..]);
        match unit {
            16 => to.cast().store([from[0], from[1], from[2], from[3]]),
            8 => to.cast().store([from[0], from[1]]),
            _ => to.cast().store(from[0]),
        }
    }
}

/// The aligned words within a run of `P`s, and the bytes on each side of those.
#[inline(always)]
unsafe fn store_unaligned<P: Pixel>(first: Global<u8>, Words(words): &Words, bytes: usize) {
    let (count, size) = (bytes / 4, size_of::<P::Element>());
    // The bytes before the first whole word.
    let head = if size < 4 { (first.address() as u32).wrapping_neg() % 4 } else { 0 };
    let body = first.add(head.into()).cast::<u32>();
    for nth in 0..count - 1 {
        let word = if size < 4 {
            math::funnel_right(words[nth], words[nth + 1], 8 * head)
        } else {
            words[nth]
        };
        body.add(nth as u64).store(word);
    }
    let (end, tail) = (body.add(count as u64 - 1).cast::<u8>(), words[count - 1] >> (8 * head));
    if head == 0 {
        end.cast().store(tail);
    }
    if head & 2 != 0 {
        body.cast::<u16>().offset(-1).store((words[0] >> (8 * (head & 1))) as u16);
    }
    if matches!(head, 1 | 2) {
        end.cast().store(tail as u16);
    }
    if size == 1 && head & 1 != 0 {
        first.store(words[0] as u8);
        first.add(bytes as u64 - 1).store((words[count - 1] >> 24) as u8);
    }
}

#[inline(always)]
unsafe fn store_planes<P: Pixel, const V: usize>(view: &View, first: Global<u8>, words: &Words) {
    let bytes = V * size_of::<P::Element>();
    for channel in 0..P::FORMAT.channels {
        let run = words.permuted::<P::Element>(V, |pixel| pixel * P::FORMAT.channels + channel);
        let first = first.offset(channel as i64 * view.channel_stride);
        match view.access & Access::ALIGNED {
            0 => store_unaligned::<P>(first, &run, bytes),
            _ => store_aligned(first, &run, bytes),
        }
    }
}

#[inline(always)]
unsafe fn store_elements<P: Pixel, const V: usize>(
    view: &View,
    mut first: Global<u8>,
    words: &Words,
    kept: u32,
) {
    for pixel in 0..V {
        let mut to = first;
        for channel in 0..P::FORMAT.channels {
            if kept >> pixel & 1 != 0 {
                to.cast().store(words.element::<P>(pixel, channel));
            }
            to = to.offset(view.channel_stride);
        }
        first = first.offset(view.pixel_stride);
    }
}
