//! A view without its element type, so that operations are compiled once.

use super::RawLayout;
use crate::{
    Device, ElementType,
    runtime::{Access, Allocation, Usage},
};
use selvedge_kernel::Global;
use std::sync::Arc;

/// Every element lies inside the allocation. It does not say whether writing is allowed: one that
/// an operation writes must come from a span.
#[derive(Clone, Copy)]
pub(crate) struct RawView<'a> {
    pub allocation: &'a Arc<Allocation>,
    /// Of the first element.
    pub address: u64,
    pub element: ElementType,
    pub layout: RawLayout,
}

impl<'a> RawView<'a> {
    pub fn device(&self) -> &'a Device {
        self.allocation.device()
    }

    pub fn pointer<T>(&self) -> Global<T> {
        Global::at(self.address)
    }

    pub fn access(&self, usage: Usage) -> Access<'_> {
        Access {
            allocation: self.allocation,
            usage,
            address: self.address,
            element_bytes: self.element.size(),
            shape: self.layout.shape(),
            strides: self.layout.strides(),
        }
    }

    /// The view that starts `offset` elements away, with a layout that stays inside this one.
    pub fn with_layout(self, layout: RawLayout, offset: isize) -> Self {
        let offset = if layout.is_empty() { 0 } else { offset * self.element.size() as isize };
        Self { address: self.address.wrapping_add_signed(offset as i64), layout, ..self }
    }
}
