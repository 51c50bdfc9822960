//! Notices a `fork`. The child has the driver's state but none of its threads, and any lock that
//! another thread held stays locked. So it must not touch a GPU's objects at all.

use crate::{Error, Result};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// Fails in a process that was forked after [`watch`].
#[inline]
pub(crate) fn check() -> Result<()> {
    if IS_CHILD.load(Relaxed) { Err(Error::Forked) } else { Ok(()) }
}

/// The driver has started. A handler costs later calls less than asking for the process's id would.
#[cfg(cuda)]
pub(super) fn watch() {
    #[cfg(unix)]
    {
        type Handler = Option<extern "C" fn()>;
        unsafe extern "C" {
            safe fn pthread_atfork(
                before: Handler,
                parent: Handler,
                child: Handler,
            ) -> std::ffi::c_int;
        }
        extern "C" fn in_child() {
            IS_CHILD.store(true, Relaxed);
        }
        static REGISTERED: std::sync::Once = std::sync::Once::new();
        REGISTERED.call_once(|| _ = pthread_atfork(None, None, Some(in_child)));
    }
}
