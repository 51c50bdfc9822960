//! Notices a `fork`. The child has the driver's state but none of its threads, and any lock that
//! another thread held stays locked. So it must not touch a GPU's objects at all.

use crate::{Error, Result};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// Fails in a process that was forked after the driver had started.
#[inline]
pub(crate) fn check() -> Result<()> {
    if IS_CHILD.load(Relaxed) { Err(Error::Forked) } else { Ok(()) }
}

/// Runs `start`, which starts the driver. A fork counts from then on, unless that fails. A handler
/// costs later calls less than asking for the process's id would.
#[cfg(cuda)]
pub(super) fn watch(start: impl FnOnce() -> Result<()>) -> Result<()> {
    static HAS_DRIVER: AtomicBool = AtomicBool::new(false);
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
            IS_CHILD.fetch_or(HAS_DRIVER.load(Relaxed), Relaxed);
        }
        static REGISTERED: std::sync::Once = std::sync::Once::new();
        REGISTERED.call_once(|| _ = pthread_atfork(None, None, Some(in_child)));
    }
    HAS_DRIVER.store(true, Relaxed);
    start().inspect_err(|_| HAS_DRIVER.store(false, Relaxed))
}
