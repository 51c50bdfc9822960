//! A fill is a copy whose source is a constant.

use selvedge_kernel::Global;

/// Where the bytes come from.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Source {
    /// The first byte of a view, or null for a fill.
    pub view: Global<u8>,
    /// A fill's value, repeated.
    pub pattern: [u32; 4],
}

impl Source {
    #[inline(always)]
    pub(super) fn is_fill(&self) -> bool {
        self.view.address() == 0
    }
}
