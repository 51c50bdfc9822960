//! A volume filter's taps and options, and their checks.

use crate::{
    Border, Error, Filter, ImageLayout, Result,
    ops::{
        correlate::HostTaps,
        filter,
        image::{check_lengths, valid_range},
    },
};
use std::{array, ops::Range, sync::Arc};

pub(super) const OPERATION: &str = "VolumeFilter";

#[derive(Clone, Debug)]
pub(super) struct Options {
    /// Along the depth, down the rows and along them.
    pub taps: Arc<[Vec<f64>; 3]>,
    /// The first of those as a column, and the other two: for one launch.
    pub tables: Arc<[HostTaps; 2]>,
    /// The same for two passes. They have the anchor, and no other option.
    pub passes: [Filter; 2],
    pub anchor: [usize; 3],
    pub flipped: bool,
    pub border: Border,
    pub layout: Option<ImageLayout>,
    pub gain: f32,
    pub delta: f32,
}

impl Options {
    pub fn new(taps: [Vec<f64>; 3]) -> Result<Self> {
        let size = taps.each_ref().map(Vec::len);
        for (argument, taps) in ["depth", "vertical", "horizontal"].into_iter().zip(&taps) {
            let len = taps.len();
            check_lengths(OPERATION, argument, format_args!("of length {len}"), [len])?;
            if let Some(position) = taps.iter().position(|tap| !tap.is_finite()) {
                let got = format!("{} at position {position}", taps[position]);
                return Err(Error::argument(OPERATION, argument, got, "finite"));
            }
        }
        let [depth, column, row] = taps.clone();
        let (deep, flat) = ([depth, vec![1.0]], [column, row]);
        Ok(Self {
            taps: Arc::new(taps),
            passes: [filter::separable(deep.clone())?, filter::separable(flat.clone())?],
            tables: Arc::new([deep, flat].map(HostTaps::factors)),
            anchor: size.map(|len| len / 2),
            flipped: false,
            border: Border::default(),
            layout: None,
            gain: 1.0,
            delta: 0.0,
        })
    }

    pub fn size(&self) -> [usize; 3] {
        self.taps.each_ref().map(Vec::len)
    }

    /// The anchor in the taps as they are applied, which is after any flip. It has been checked.
    pub fn reach(&self) -> [usize; 3] {
        let (anchor, size) = (self.anchor, self.size());
        if self.flipped { array::from_fn(|axis| size[axis] - 1 - anchor[axis]) } else { anchor }
    }

    /// Checks the options against a shape, and gives its axis of the depth.
    pub fn depth_axis(&self, argument: &'static str, shape: &[usize]) -> Result<usize> {
        let refuse = |needs: &str| {
            Err(Error::shape(OPERATION, argument, format!("of shape {shape:?}"), needs))
        };
        let axis = match (self.layout, shape) {
            (Some(ImageLayout::Interleaved), [batch @ .., _, _, _, (1..)]) => batch.len(),
            (Some(ImageLayout::Interleaved), _) => {
                return refuse("[.., depth, height, width, channels] for the interleaved layout");
            }
            (None, [_, _, _, _, ..]) => {
                return refuse(
                    "[depth, height, width], unless `layout` names it planar or interleaved",
                );
            }
            (_, [batch @ .., _, _, _]) => batch.len(),
            _ => return refuse("a volume, of rank 3 or more"),
        };
        let size @ [depth, height, width] = self.size();
        if self.anchor.iter().zip(size).any(|(&at, len)| at >= len) {
            let needs = format!("inside the {depth}x{height}x{width} taps");
            return Err(Error::argument(OPERATION, "anchor", format!("{:?}", self.anchor), needs));
        }
        match [("gain", self.gain), ("delta", self.delta)]
            .iter()
            .find(|(_, value)| !value.is_finite())
        {
            Some(&(argument, value)) => Err(Error::argument(OPERATION, argument, value, "finite")),
            None => Ok(axis),
        }
    }

    pub fn valid_region(&self, shape: &[usize]) -> Result<[Range<usize>; 3]> {
        let first = self.depth_axis("input", shape)?;
        let (size, reach) = (self.size(), self.reach());
        Ok(array::from_fn(|axis| {
            valid_range(&self.border, shape[first + axis], size[axis], reach[axis])
        }))
    }
}
