//! The first stages: a group's pixels, border and all, and the planes that the prologue makes of them.
//!
//! A thread waits for a load where it first uses the value. So a row is *fetched* as it lies, and is put in
//! order only when its planes are wanted.

use super::{
    frame::{Access, View},
    group::Group,
    pixel::Pixel,
    pixels::{Groups, Pixels, Visitor},
    stages::{INPUTS, Stages},
    words::Words,
};
use crate::{Global, Number, hint, math, unroll};
use core::hint::select_unpredictable;

/// A group in one row of the inputs, whose loads have started.
#[derive(Clone, Copy, Default)]
pub(super) struct Fetched {
    words: Groups,
    rests: [Rest; INPUTS],
}

/// What is left to do to an input's words.
#[derive(Clone, Copy, Default)]
struct Rest {
    /// 0 if nothing is. Else `SHIFTED` or `PLANAR`, over the low two bits of the first run's address.
    kind: u32,
    /// The word that holds each run's last byte.
    lasts: Words,
}

/// One run, which may start within a word.
const SHIFTED: u32 = 4;
/// A run for each channel, end to end.
const PLANAR: u32 = 8;

impl<const V: usize> Group<'_, V> {
    /// Starts to load its row, in place of the last.
    #[inline(always)]
    pub unsafe fn fetch<F: Stages>(&self, Fetched { words, rests }: &mut Fetched) {
        F::Inputs::for_each(words, &mut Row { group: self, rests });
    }

    /// Each input's pixels, interleaved.
    #[inline(always)]
    pub unsafe fn order<F: Stages>(&self, Fetched { mut words, rests }: Fetched) -> Groups {
        F::Inputs::for_each(&mut words, &mut Order { group: self, rests });
        words
    }

    /// The planes of those, as `widen` gives them from the prologue's. There are at most `N`.
    #[inline(always)]
    pub fn planes<F: Stages, const N: usize>(
        &self,
        inputs: &Groups,
        widen: impl Fn(<F::Planes as Pixel>::Element) -> f32,
    ) -> [[f32; V]; N] {
        let mut planes = [[0.0; V]; N];
        unroll!(V, |pixel| {
            let own = F::prologue(F::Inputs::read(inputs, pixel), &self.frame.scalars);
            for (nth, plane) in planes[..F::Planes::FORMAT.channels].iter_mut().enumerate() {
                plane[pixel] = widen(own.channel(nth));
            }
        });
        planes
    }
}

/// Fetches each input.
struct Row<'a, const V: usize> {
    group: &'a Group<'a, V>,
    rests: &'a mut [Rest; INPUTS],
}

impl<const V: usize> Visitor for Row<'_, V> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    unsafe fn visit<P: Pixel>(&mut self, nth: usize, words: &mut Words) {
        self.rests[nth].kind = 0;
        if (self.group.y as u32) < self.group.aligned_rows[nth] {
            load_aligned(self.group.firsts[nth], &mut words.0, V * size_of::<P>());
        } else {
            self.fetch_otherwise::<P>(nth, words);
        }
    }
}

#[inline(always)]
unsafe fn load_aligned(first: Global<u8>, words: &mut [u32], bytes: usize) {
    let unit = Access::unit(bytes);
    for nth in 0..bytes / unit {
        let (from, to) = (first.add((nth * unit) as u64), &mut words[nth * unit / 4..]);
        match unit {
            16 => [to[0], to[1], to[2], to[3]] = from.cast().load_readonly(),
            8 => [to[0], to[1]] = from.cast().load_readonly(),
            _ => to[0] = from.cast().load_readonly(),
        }
    }
}

/// The aligned words that hold a run of `P`s. If it may start within one, the last is returned.
#[inline(always)]
unsafe fn load_words<P: Pixel>(first: Global<u8>, words: &mut [u32], bytes: usize) -> u32 {
    let word = |byte: usize| Global::<u32>::at((first.address() + byte as u64) & !3);
    for (nth, to) in words[..bytes / 4].iter_mut().enumerate() {
        *to = word(0).add(nth as u64).load_readonly();
    }
    if is_narrow::<P>() { word(bytes - 1).load_readonly() } else { 0 }
}

#[inline(always)]
const fn is_narrow<P: Pixel>() -> bool {
    size_of::<P::Element>() < 4
}

impl<const V: usize> Row<'_, V> {
    #[inline(always)]
    unsafe fn fetch_otherwise<P: Pixel>(&mut self, nth: usize, words: &mut Words) {
        // The pins keep what follows from being worked out before the kernel's loop, in registers.
        let (Group { frame, .. }, y) = (self.group, hint::pin(self.group.y as u32));
        let (view, mut constants) = (&frame.views[nth], hint::pin(self.group.columns.constants));
        let (mut first, rest) = (self.group.firsts[nth], &mut self.rests[nth]);
        if y >= frame.size[0] {
            let source = frame.edges[0].resolve(hint::pin(y) as i32);
            first =
                first.offset(i64::from(source.unwrap_or(0) as i32 - y as i32) * view.row_stride);
            constants = if source.is_some() { constants } else { u32::MAX };
        }
        let access = if self.group.columns.is_whole & (constants == 0) { view.access } else { 0 };
        if access & Access::INTERLEAVED != 0 {
            rest.lasts.0[0] = load_words::<P>(first, &mut words.0, V * size_of::<P>());
            rest.kind = if is_narrow::<P>() { SHIFTED | (first.address() as u32 % 4) } else { 0 };
        } else if P::FORMAT.channels > 1 && access & Access::PLANAR != 0 {
            load_planes::<P, V>(view, first, words, rest);
        } else {
            *words = self.load_elements::<P>(nth, first, constants);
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
                    quad = columns.table.add(pixel as u32).cast().load_if_used();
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
                Number::with_bits(select_unpredictable(
                    constants >> pixel & 1 == 0,
                    own.bits(),
                    other.bits(),
                ))
            },
        )
    }
}

#[inline(always)]
unsafe fn load_planes<P: Pixel, const V: usize>(
    view: &View,
    first: Global<u8>,
    words: &mut Words,
    rest: &mut Rest,
) {
    let (bytes, run) =
        (V * size_of::<P::Element>(), |channel| first.offset(channel as i64 * view.channel_stride));
    if view.access & Access::ALIGNED != 0 {
        for channel in 0..P::FORMAT.channels {
            load_aligned(run(channel), &mut words.0[channel * bytes / 4..], bytes);
        }
    } else {
        for channel in 0..P::FORMAT.channels {
            rest.lasts.0[channel] =
                load_words::<P>(run(channel), &mut words.0[channel * bytes / 4..], bytes);
        }
    }
    rest.kind = PLANAR | (first.address() as u32 % 4);
}

/// Does what is left to each input.
struct Order<'a, const V: usize> {
    group: &'a Group<'a, V>,
    rests: [Rest; INPUTS],
}

impl<const V: usize> Visitor for Order<'_, V> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    unsafe fn visit<P: Pixel>(&mut self, nth: usize, words: &mut Words) {
        let (Rest { kind, lasts }, len) = (&self.rests[nth], V * size_of::<P::Element>() / 4);
        if P::FORMAT.channels == 1 {
            // With no branch, since a shift by nothing is as quick.
            shift::<P>(&mut words.0[..len], lasts.0[0], *kind);
            if let Some(selectors) = self.group.selectors {
                let [low, high] = [words.0[0], words.0[len - 1]];
                (0..len)
                    .for_each(|nth| words.0[nth] = math::permute_bytes(low, high, selectors[nth]));
            }
            return;
        }
        if *kind == 0 {
            return;
        }
        if is_narrow::<P>() && hint::pin(*kind) & SHIFTED != 0 {
            return shift::<P>(&mut words.0[..len * P::FORMAT.channels], lasts.0[0], *kind);
        }
        let (mut runs, step) = (*words, self.group.frame.views[nth].channel_stride as u32);
        for channel in 0..P::FORMAT.channels {
            let address = kind.wrapping_add(step.wrapping_mul(channel as u32));
            shift::<P>(&mut runs.0[channel * len..][..len], lasts.0[channel], address);
        }
        let channels = P::FORMAT.channels;
        *words =
            runs.permuted::<P::Element>(V * channels, |nth| nth % channels * V + nth / channels);
    }
}

/// Moves a run to the start of its words. Only the low two bits of its `address` matter.
#[inline(always)]
fn shift<P: Pixel>(words: &mut [u32], last: u32, address: u32) {
    for nth in 0..if is_narrow::<P>() { words.len() } else { 0 } {
        words[nth] = math::funnel_right(
            words[nth],
            words.get(nth + 1).copied().unwrap_or(last),
            address << 3,
        );
    }
}
