//! The last stages: sums are scaled, go through the epilogue, and are stored or added up.
//!
//! Totals are in `f64`. Each thread keeps its own in shared memory, where they take no registers. No
//! atomic is used, so the order of terms is the same on every run.

use super::{
    frame::Frame,
    group::Group,
    pixel::Pixel,
    pixels::{Groups, MadeFrom, Pixels, Visitor},
    stages::{INPUTS, MAX_SUMS, Sets, Stages},
    store::store_aligned,
    words::Words,
};
use crate::{Number, Shared, WARP, hint, math::cast, thread, unroll, warp};

impl Frame {
    /// Applies the gain and the delta of each sum of a group.
    #[inline(always)]
    pub(super) fn scale<const V: usize, const SUMS: usize>(&self, sums: &mut [[f32; V]; SUMS]) {
        if hint::pin(self.is_scaled) != 0 {
            unroll!(SUMS, |nth| for sum in &mut sums[nth] {
                *sum = self.scaling[nth].apply(*sum);
            });
        }
    }
}

impl<const V: usize> Group<'_, V> {
    /// Makes the outputs of its row, which is in the region, from the inputs there and their scaled sums.
    #[inline(always)]
    pub unsafe fn finish<F: Stages, const SUMS: usize>(
        &self,
        inputs: &Groups,
        sums: [[f32; V]; SUMS],
    ) {
        let mut outputs = Groups::default();
        unroll!(V, |pixel| {
            let mut own = [0.0; MAX_SUMS];
            unroll!(SUMS, |nth| own[nth] = sums[nth][pixel]);
            let results =
                F::epilogue(F::Inputs::read(inputs, pixel), &self.frame.scalars, Sets::new(&own));
            F::Outputs::write(results, &mut outputs, pixel);
        });
        F::Outputs::for_each(&mut outputs, &mut Results { group: self, channels: 0 });
    }
}

/// Where a group's outputs go.
struct Results<'a, const V: usize> {
    group: &'a Group<'a, V>,
    /// Those of the outputs so far.
    channels: u32,
}

impl<const V: usize> Visitor for Results<'_, V> {
    #[inline(always)]
    unsafe fn visit<P: Pixel>(&mut self, nth: usize, words: &mut Words) {
        let (group, nth) = (self.group, INPUTS + nth);
        if group.aligned_rows[nth] != 0 {
            store_aligned(group.firsts[nth], words, V * size_of::<P>());
        } else {
            match group.frame.partials.address() {
                0 => group.store_otherwise::<P>(nth, words),
                _ => self.add_up::<P>(words),
            }
        }
        self.channels += P::FORMAT.channels as u32;
    }
}

impl<const V: usize> Results<'_, V> {
    #[inline(always)]
    unsafe fn add_up<P: Pixel>(&self, words: &Words) {
        let kept = hint::pin(self.group.kept);
        for channel in 0..P::FORMAT.channels {
            // Most cards are slow at `f64`. A group of narrow integers is exact in `f32`.
            let (mut narrow, mut wide) = (0f32, 0f64);
            for pixel in 0..V {
                let value = words.element::<P>(pixel, channel);
                let term = if kept >> pixel & 1 != 0 { value } else { P::Element::default() };
                match const { size_of::<P::Element>() < 4 && !P::Element::ELEMENT.is_float() } {
                    true => narrow += cast::<f32, _>(term),
                    false => wide += cast::<f64, _>(term),
                }
            }
            let total = total(self.group.frame, self.channels + channel as u32);
            total.store(total.load() + (f64::from(narrow) + wide));
        }
    }
}

/// This thread's.
#[inline(always)]
fn total(frame: &Frame, channel: u32) -> Shared<f64> {
    frame.storage.totals().add(channel * thread::block_size() + thread::index())
}

/// Those of all outputs.
#[inline(always)]
fn channels<F: Stages>() -> u32 {
    const { super::pixel::channels(F::Outputs::FORMATS) as u32 }
}

/// Comes before a thread's first group.
#[inline(always)]
pub(super) unsafe fn clear_totals<F: Stages>(frame: &Frame) {
    if frame.partials.address() != 0 {
        (0..channels::<F>()).for_each(|channel| total(frame, channel).store(0.0));
    }
}

/// Comes after the last group of each thread of a warp, which has this chunk of this image to itself.
#[inline(always)]
pub(super) unsafe fn write_totals<F: Stages>(frame: &Frame, image: u32, chunk: u32) {
    if frame.partials.address() == 0 {
        return;
    }
    let first = frame.partials.add(((chunk * frame.images + image) * channels::<F>()).into());
    for channel in 0..hint::pin(channels::<F>()) {
        hint::keep_rolled();
        let mut sum = total(frame, channel).load();
        unroll!(WARP.ilog2() as usize, |bit| {
            let other = |half: u64| u64::from(warp::shuffle_xor(half as u32, 1 << bit));
            sum += f64::from_bits(other(sum.to_bits()) | other(sum.to_bits() >> 32) << 32);
        });
        if warp::lane() == 0 {
            first.add(channel.into()).store(sum);
        }
    }
}
