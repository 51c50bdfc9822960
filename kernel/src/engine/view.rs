//! What a kernel may do with each view that its launch declares.

use crate::Footprint;

/// One declared view.
#[derive(Debug)]
pub struct View {
    /// Its bytes.
    pub footprint: Footprint,
    /// Whether the kernel may change them.
    pub is_writable: bool,
}

impl View {
    /// Whether the bytes lie between the view's first and last aligned 16.
    pub(super) fn may_read(&self, address: u64, bytes: u64) -> bool {
        let span = self.footprint.span();
        address >= span.start & !15
            && address.saturating_add(bytes) <= span.end.next_multiple_of(16)
    }

    /// Whether this is a view that nothing writes, and one of the bytes belongs to an element of it.
    pub(super) fn is_input_at(&self, address: u64, bytes: u64) -> bool {
        let span = self.footprint.span();
        let mut bytes = address.max(span.start)..(address + bytes).min(span.end);
        !self.is_writable && bytes.any(|byte| self.footprint.room_in_run(byte) > 0)
    }

    /// Whether every one of the bytes belongs to an element of a writable view.
    pub(super) fn may_write(&self, address: u64, bytes: u64) -> bool {
        self.is_writable
            && self.footprint.span().contains(&address)
            && self.footprint.room_in_run(address) >= bytes
    }
}
