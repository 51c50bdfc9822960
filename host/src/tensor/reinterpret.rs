//! The bytes of a view as elements of another type.

use super::{RawLayout, RawView, layout::check_shape};
use crate::{ElementType, Error, Result};

const NAME: &str = "reinterpret";

impl RawView<'_> {
    /// The result covers the same bytes, and overlaps itself only if this does.
    pub fn reinterpret(self, element: ElementType) -> Result<Self> {
        let (from, to) = (self.element.size(), element.size());
        if from == to {
            return Ok(Self { element, ..self });
        }
        let got = || format!("of type {}, {:?}", self.element, self.layout);
        let refuse = |needs: &str| {
            Error::shape(NAME, "self", got(), format!("{needs}, to be read as {element}"))
        };
        let mut outer = self.layout.axes();
        let (len, stride) = outer.next_back().ok_or_else(|| refuse("of rank 1 or more"))?;
        if len > 1 && stride != 1 && !self.layout.is_empty() {
            return Err(refuse("dense along its last axis"));
        }
        let bytes = len.checked_mul(from).ok_or_else(|| refuse("of rows below 2^64 bytes"))?;
        if !bytes.is_multiple_of(to) {
            return Err(refuse(&format!("of a last axis that holds a multiple of {to} bytes")));
        }
        // An axis that is never stepped along may have any stride, and keeps it.
        let moves = |len: usize| len > 1 && !self.layout.is_empty();
        let in_bytes = |stride: isize| stride * from as isize;
        let axes = outer.clone().map(|(len, stride)| {
            (len, if moves(len) { in_bytes(stride) / to as isize } else { stride })
        });
        let layout = RawLayout::from_axes(axes.chain([(bytes / to, 1)]));
        check_shape(NAME, layout.shape())?;

        let excess = self.address % to as u64;
        if layout.is_empty() {
            let (address, layout) = (self.address - excess, layout.densified());
            return Ok(Self { address, element, layout, ..self });
        }
        if excess != 0
            || outer.any(|(len, stride)| moves(len) && in_bytes(stride) % to as isize != 0)
        {
            let got = format!("{}, at {:#x}", got(), self.address);
            let needs = format!("aligned to {to} bytes in every row, to be read as {element}");
            return Err(Error::argument(NAME, "self", got, needs));
        }
        Ok(Self { element, layout, ..self })
    }
}
