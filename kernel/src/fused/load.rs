//! The first stages: a group's pixels, border and all, and the planes that the prologue makes of them.

use super::{
    frame::{Access, View},
    group::Group,
    pixel::{Pixel, Pixels, Source},
    stages::Stages,
    words::Words,
};
use crate::{Global, Number, hint, math, unroll::array};

/// A group in one row of the inputs.
pub(super) struct Row<'a, const V: usize> {
    group: &'a Group<'a, V>,
    y: u32,
    /// Whether it is a row of the border's constant, in which case `y` is any row.
    is_constant: bool,
    /// If not 0, the row that far below will be loaded soon.
    ahead: u32,
}

impl<const V: usize> Group<'_, V> {
    /// The planes of a row, which may lie outside the image. `ahead` rows further down is a row inside
    /// it to prefetch, unless that is 0.
    #[inline(always)]
    pub unsafe fn planes<F: Stages>(&self, y: i32, ahead: u32) -> [F::Planes; V] {
        let mut row = Row { group: self, y: y as u32, is_constant: false, ahead };
        if row.y >= self.frame.size[0] {
            let source = self.frame.edges[0].resolve(hint::pin(y as u32) as i32);
            row = Row { y: source.unwrap_or(0), is_constant: source.is_none(), ahead: 0, ..row };
        }
        let inputs = F::Inputs::load(&row);
        array(
            #[inline(always)]
            |pixel| F::prologue(inputs[pixel], &self.frame.scalars),
        )
    }

    /// The pixels of a row of the image.
    #[inline(always)]
    pub unsafe fn pixels<F: Stages>(&self, y: u32) -> [F::Inputs; V] {
        F::Inputs::load(&Row { group: self, y, is_constant: false, ahead: 0 })
    }
}

impl<const V: usize> Source<V> for Row<'_, V> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    unsafe fn load<P: Pixel>(&self, nth: usize) -> [P; V] {
        let (view, first) = (&self.group.frame.views[nth], self.group.at(nth, self.y));
        let access = if self.group.is_inside & !self.is_constant { view.access } else { 0 };
        let words = if access == Access::INTERLEAVED | Access::ALIGNED {
            self.load_run::<P, true>(view, first)
        } else if access == Access::INTERLEAVED {
            self.load_run::<P, false>(view, first)
        } else if P::FORMAT.channels > 1 && access & Access::PLANAR != 0 {
            self.load_planes::<P>(view, first)
        } else {
            self.load_elements::<P>(nth, first)
        };
        words.pixels()
    }
}

impl<const V: usize> Row<'_, V> {
    /// `V` dense `P`s.
    #[inline(always)]
    unsafe fn load_run<P: Pixel, const IS_ALIGNED: bool>(
        &self,
        view: &View,
        first: Global<u8>,
    ) -> Words {
        let (bytes, mut words) = (V * size_of::<P>(), Words::default());
        let unit = if IS_ALIGNED { Access::unit(bytes) } else { 4 };
        // Narrow elements may start within a word.
        let is_shifted = !IS_ALIGNED && size_of::<P::Element>() < 4;
        let start = if is_shifted { Global::at(first.address() & !3) } else { first };
        for nth in 0..bytes / unit {
            let (from, to) = (start.add((nth * unit) as u64), &mut words.0[nth * unit / 4..]);
            match unit {
                16 => [to[0], to[1], to[2], to[3]] = from.cast().load_readonly(),
                8 => [to[0], to[1]] = from.cast().load_readonly(),
                _ => to[0] = from.cast().load_readonly(),
            }
        }
        if is_shifted {
            let last = Global::at((first.address() + bytes as u64 - 1) & !3).load_readonly();
            for nth in 0..bytes / 4 {
                let next = if nth + 1 < bytes / 4 { words.0[nth + 1] } else { last };
                words.0[nth] =
                    math::funnel_right(words.0[nth], next, (first.address() as u32) << 3);
            }
        }
        self.prefetch(view, first);
        words
    }

    #[inline(always)]
    unsafe fn load_planes<P: Pixel>(&self, view: &View, first: Global<u8>) -> Words {
        let mut words = Words::default();
        for channel in 0..P::FORMAT.channels {
            let first = first.offset(channel as i64 * view.channel_stride);
            let run = match view.access & Access::ALIGNED {
                0 => self.load_run::<P::Element, false>(view, first),
                _ => self.load_run::<P::Element, true>(view, first),
            };
            for pixel in 0..V {
                words.put(pixel * P::FORMAT.channels + channel, run.get::<P::Element>(pixel));
            }
        }
        words
    }

    /// Every load is made, even for a constant, so that none waits behind a branch.
    #[inline(always)]
    unsafe fn load_elements<P: Pixel>(&self, nth: usize, first: Global<u8>) -> Words {
        let (Group { frame, columns, constants, .. }, mut quad) = (self.group, [0i32; 4]);
        let (view, mut from) = (&frame.views[nth], first);
        let loaded = Words::from_elements::<P, V>(
            #[inline(always)]
            |pixel, channel| {
                if channel > 0 {
                    from = from.offset(view.channel_stride);
                    return from.cast().load_readonly();
                }
                if pixel % 4 == 0 {
                    quad = columns.add(pixel as u32).cast().load();
                }
                from = first.offset(i64::from(quad[pixel % 4]) * view.pixel_stride);
                if pixel == 0 {
                    self.prefetch(view, from);
                }
                from.cast().load_readonly()
            },
        );
        // The pin keeps all that follows from being worked out before the kernel's loop.
        let constants = hint::pin(if self.is_constant { u32::MAX } else { *constants });
        if constants == 0 {
            return loaded;
        }
        let mut constant = Words::default();
        for word in 0..size_of::<P>().div_ceil(4) {
            constant.0[word] = hint::pin(frame.constants[nth][word]);
        }
        Words::from_elements::<P, V>(
            #[inline(always)]
            |pixel, channel| {
                let (own, other) =
                    (loaded.element::<P>(pixel, channel), constant.get::<P::Element>(channel));
                Number::with_bits(core::hint::select_unpredictable(
                    constants >> pixel & 1 == 0,
                    own.bits(),
                    other.bits(),
                ))
            },
        )
    }

    #[inline(always)]
    unsafe fn prefetch(&self, view: &View, pixel: Global<u8>) {
        if self.ahead != 0 {
            hint::prefetch_l2(pixel.offset(i64::from(self.ahead) * view.row_stride));
        }
    }
}
