//! Reads tensors as images of the pixels that a fused filter's closures take and give.

use crate::{Error, ImageLayout, Result, ops::pipeline::ImageView};
use selvedge_kernel::fused::Format;

/// What all the tensors of a call share.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Batch {
    /// The axes before an image's own.
    pub shape: Vec<usize>,
    /// Height and width.
    pub size: [usize; 2],
}

/// How one tensor holds its pixels.
#[derive(Clone, Copy)]
pub(super) struct Arrangement {
    pub format: Format,
    pub layout: Option<ImageLayout>,
}

impl Arrangement {
    /// Whether it has an axis of channels, before its rows or after its columns.
    fn channel_axes(self) -> [bool; 2] {
        let is_interleaved = self.layout == Some(ImageLayout::Interleaved);
        [!is_interleaved && self.format.is_array, is_interleaved]
    }

    pub fn shape(self, batch: &Batch) -> Vec<usize> {
        let [before, after] = self.channel_axes().map(|has| has.then_some(self.format.channels));
        batch.shape.iter().copied().chain(before).chain(batch.size).chain(after).collect()
    }

    /// For a tensor that has that shape.
    pub fn view<R>(self, raw: R, batch: &Batch) -> ImageView<R> {
        let ([before, after], rank) = (self.channel_axes(), batch.shape.len());
        let channel_axis = before.then_some(rank).or(after.then_some(rank + 2));
        ImageView { raw, row_axis: rank + usize::from(before), channel_axis }
    }

    /// From the shape of the first input.
    pub fn batch(self, operation: &'static str, shape: &[usize]) -> Result<Batch> {
        let refuse = |needs: String| {
            Err(Error::shape(operation, "input 0", format!("of shape {shape:?}"), needs))
        };
        if self.layout.is_none() && (self.format.is_array || shape.len() > 2) {
            return refuse(match self.format.is_array {
                true => format!("named planar or interleaved by `layout`, since {}", self.pixel()),
                false => "[height, width], unless `layout` names it planar or interleaved".into(),
            });
        }
        let [before, after] = self.channel_axes().map(usize::from);
        let batch = shape.len().checked_sub(before + 2 + after).map(|rank| Batch {
            shape: shape[..rank].to_vec(),
            size: [shape[rank + before], shape[rank + before + 1]],
        });
        match batch {
            Some(batch) if self.shape(&batch) == shape => Ok(batch),
            _ => {
                let channels = self.format.channels;
                let axes = match self.channel_axes() {
                    [true, _] => format!("{channels}, height, width"),
                    [_, true] => format!("height, width, {channels}"),
                    _ => "height, width".into(),
                };
                refuse(format!("[.., {axes}], since {}", self.pixel()))
            }
        }
    }

    /// Refuses any other tensor of the call, unless it is of the same images.
    pub fn check(
        self,
        operation: &'static str,
        argument: &'static str,
        shape: &[usize],
        batch: &Batch,
    ) -> Result<()> {
        let expected = self.shape(batch);
        if shape == expected {
            return Ok(());
        }
        let needs =
            format!("of shape {expected:?}, since it goes with input 0 and {}", self.pixel());
        Err(Error::shape(operation, argument, format!("of shape {shape:?}"), needs))
    }

    /// Refuses pixels of several channels with no layout. `option` is what names one.
    pub fn check_layout(self, operation: &'static str, option: &'static str) -> Result<()> {
        if self.layout.is_none() && self.format.is_array {
            let needs = format!("planar or interleaved, since {}", self.pixel());
            return Err(Error::argument(operation, option, "not set", needs));
        }
        Ok(())
    }

    fn pixel(self) -> String {
        match self.format {
            Format { element, channels, is_array: true } => {
                format!("the closure's pixel is [{element}; {channels}]")
            }
            Format { element, .. } => format!("the closure's pixel is one {element}"),
        }
    }
}
