//! Where an access goes, and what it does there.

use crate::{Global, Shared};

/// What fresh memory holds, so that a result which depends on it stands out.
pub const POISON: u8 = 0xcd;

/// Not zero, so that a kernel which forgets to add it is caught.
pub(crate) const SHARED_BASE: u32 = 1024;

/// An address in either kind of memory.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    /// In device memory.
    Global(u64),
    /// In the block's shared memory.
    Shared(u32),
}

impl Place {
    pub(super) fn add(self, bytes: usize) -> Self {
        match self {
            Self::Global(address) => Self::Global(address + bytes as u64),
            Self::Shared(address) => Self::Shared(address + bytes as u32),
        }
    }
}

impl<T> From<Global<T>> for Place {
    fn from(pointer: Global<T>) -> Self {
        Self::Global(pointer.address())
    }
}

impl<T> From<Shared<T>> for Place {
    fn from(pointer: Shared<T>) -> Self {
        Self::Shared(pointer.address())
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Touch {
    Read,
    Write,
    /// The read that begins an atomic update.
    Atomic,
    /// A byte that an atomic update changes.
    AtomicWrite,
    Hint,
}
