//! One piece of captured work, which owns all that it needs.

use crate::{
    backend::{Launch, OwnedLaunch, Work},
    runtime::{
        allocation::{Access, Allocation, Lease},
        ordering::Usage,
    },
};
use std::sync::Arc;

pub(in crate::runtime) struct Step {
    /// Absent for a step that only touches its views.
    pub(super) work: Option<Work<OwnedLaunch>>,
    pub(super) accesses: Vec<HeldAccess>,
}

/// An [`Access`] that keeps its memory alive.
pub(super) struct HeldAccess {
    pub lease: Arc<Lease>,
    pub usage: Usage,
    address: u64,
    element_bytes: usize,
    shape: Vec<usize>,
    strides: Vec<isize>,
}

impl Step {
    /// The work, in the form that a back end takes.
    pub(super) fn borrow_work(&self) -> Option<Work<Launch>> {
        Some(self.work.as_ref()?.map(OwnedLaunch::borrow))
    }
}

impl HeldAccess {
    pub fn new(access: &Access<'_>) -> Self {
        Self {
            lease: access.allocation.lease(),
            usage: access.usage,
            address: access.address,
            element_bytes: access.element_bytes,
            shape: access.shape.to_vec(),
            strides: access.strides.to_vec(),
        }
    }

    pub fn allocation(&self) -> &Arc<Allocation> {
        self.lease.allocation()
    }

    pub fn access(&self) -> Access<'_> {
        Access {
            allocation: self.allocation(),
            usage: self.usage,
            address: self.address,
            element_bytes: self.element_bytes,
            shape: &self.shape,
            strides: &self.strides,
        }
    }
}
