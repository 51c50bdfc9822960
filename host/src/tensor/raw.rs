//! A view without its element type, so that operations are compiled once.

use super::RawLayout;
use crate::{
    Device, ElementType,
    runtime::{Access, Allocation, Usage},
};
use selvedge_kernel::Global;
use std::sync::Arc;

/// Elements that an operation may read. Every one lies inside the allocation.
#[derive(Clone, Copy)]
pub(crate) struct RawView<'a> {
    pub allocation: &'a Arc<Allocation>,
    /// Of the first element.
    pub address: u64,
    pub element: ElementType,
    pub layout: RawLayout,
}

impl<'a> RawView<'a> {
    /// All of an allocation, as bytes.
    pub fn of_bytes(allocation: &'a Arc<Allocation>) -> Self {
        let Access { address, shape, .. } = allocation.access(Usage::Read);
        let layout = RawLayout::from_axes([(shape[0], 1)]);
        Self { allocation, address, element: ElementType::U8, layout }
    }

    pub fn device(&self) -> &'a Device {
        self.allocation.device()
    }

    pub fn pointer<T>(&self) -> Global<T> {
        Global::at(self.address)
    }

    /// Whether both have each position at the same place.
    pub fn is_same_as(&self, other: &RawView<'_>) -> bool {
        Arc::ptr_eq(self.allocation, other.allocation)
            && (self.address, self.element, self.layout)
                == (other.address, other.element, other.layout)
    }

    /// The stride of an axis, in bytes.
    pub fn byte_stride(&self, axis: usize) -> i64 {
        self.layout.strides()[axis] as i64 * self.element.size() as i64
    }

    /// For work that reads it.
    pub fn read(&self) -> Access<'_> {
        self.access(Usage::Read)
    }

    pub(super) fn access(&self, usage: Usage) -> Access<'_> {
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
