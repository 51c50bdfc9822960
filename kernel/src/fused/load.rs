//! The first stages: a group's pixels, border and all, and the planes that the prologue makes of them.

use super::{
    frame::{Access, Frame, View},
    group::Group,
    pixel::Pixel,
    pixels::{Groups, Pixels, Visitor},
    stages::{INPUTS, Stages},
    words::Words,
};
use crate::{Global, Number, hint, math, thread, unroll};

/// A group in one row of the inputs.
struct Row<'a, const V: usize> {
    group: &'a Group<'a, V>,
    y: i32,
    /// Whether that is known to be a row of the image.
    is_inside: bool,
}

impl<const V: usize> Group<'_, V> {
    /// The planes of a row, which may lie outside the image. There are at most `N`.
    #[inline(always)]
    pub unsafe fn planes<F: Stages, const N: usize>(&self, y: i32) -> [[f32; V]; N] {
        let (mut inputs, mut planes) = (Groups::default(), [[0.0; V]; N]);
        F::Inputs::for_each(&mut inputs, &mut Row { group: self, y, is_inside: false });
        unroll!(V, |pixel| {
            let own = F::prologue(F::Inputs::read(&inputs, pixel), &self.frame.scalars);
            for plane in 0..F::Planes::FORMAT.channels {
                planes[plane][pixel] = math::cast(own.channel(plane));
            }
        });
        planes
    }

    /// The pixels of a row of the image.
    #[inline(always)]
    pub unsafe fn pixels<F: Stages>(&self, y: u32) -> Groups {
        let mut inputs = Groups::default();
        F::Inputs::for_each(&mut inputs, &mut Row { group: self, y: y as i32, is_inside: true });
        inputs
    }
}

impl<const V: usize> Visitor for Row<'_, V> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    unsafe fn visit<P: Pixel>(&mut self, nth: usize, words: &mut Words) {
        let rows = self.group.aligned_rows[nth];
        *words = match if self.is_inside { rows != 0 } else { (self.y as u32) < rows } {
            true => load_run::<P, V, true>(self.group.aligned_at(nth, self.y as u32)),
            false => self.load_otherwise::<P>(nth),
        };
    }
}

/// `V` dense `P`s.
#[inline(always)]
unsafe fn load_run<P: Pixel, const V: usize, const IS_ALIGNED: bool>(first: Global<u8>) -> Words {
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
            words.0[nth] = math::funnel_right(words.0[nth], next, (first.address() as u32) << 3);
        }
    }
    words
}

/// A run for each channel.
#[inline(always)]
unsafe fn load_planes<P: Pixel, const V: usize, const IS_ALIGNED: bool>(
    view: &View,
    first: Global<u8>,
) -> Words {
    // The runs, end to end.
    let (mut runs, len) = (Words::default(), V * size_of::<P::Element>() / 4);
    for channel in 0..P::FORMAT.channels {
        let run = load_run::<P::Element, V, IS_ALIGNED>(
            first.offset(channel as i64 * view.channel_stride),
        );
        (0..len).for_each(|word| runs.0[channel * len + word] = run.0[word]);
    }
    Words::from_elements::<P, V>(|pixel, channel| runs.get(channel * V + pixel))
}

impl<const V: usize> Row<'_, V> {
    #[inline(always)]
    unsafe fn load_otherwise<P: Pixel>(&self, nth: usize) -> Words {
        // The pins keep what follows from being worked out before the kernel's loop, in registers.
        let (Group { frame, .. }, mut y) = (self.group, hint::pin(self.y as u32));
        let (view, mut constants) = (&frame.views[nth], hint::pin(self.group.constants));
        if !self.is_inside && y >= frame.size[0] {
            let source = frame.edges[0].resolve(hint::pin(y) as i32);
            (y, constants) =
                (source.unwrap_or(0), if source.is_some() { constants } else { u32::MAX });
        }
        let (first, is_whole) = (self.group.at(nth, y), self.group.is_inside & (constants == 0));
        let is_planar = P::FORMAT.channels > 1 && view.access & Access::PLANAR != 0;
        if is_whole & (view.access & Access::INTERLEAVED != 0) {
            load_run::<P, V, false>(first)
        } else if is_whole & is_planar & (view.access & Access::ALIGNED != 0) {
            load_planes::<P, V, true>(view, first)
        } else if is_whole & is_planar {
            load_planes::<P, V, false>(view, first)
        } else {
            self.load_elements::<P>(nth, first, constants)
        }
    }

    /// Every load is made, even for a constant, so that none waits behind a branch.
    #[inline(always)]
    unsafe fn load_elements<P: Pixel>(
        &self,
        nth: usize,
        first: Global<u8>,
        constants: u32,
    ) -> Words {
        let (Group { frame, columns, .. }, mut quad) = (self.group, [0i32; 4]);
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
                from.cast().load_readonly()
            },
        );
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
}

/// Asks for a group's rows before they are loaded.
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

    /// `y` is a row of the image.
    #[inline(always)]
    pub unsafe fn row<F: Stages>(&self, y: u32) {
        for nth in 0..F::Inputs::FORMATS.len() {
            hint::prefetch_l2(self.frame.views[nth].below(self.tops[nth], y));
        }
    }
}
