//! Values whose drop must wait for a better moment: the driver's own thread may not call the driver,
//! and a free on a stream that another library is capturing would break the capture.

use crate::sync::lock;
use std::{
    mem,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

#[derive(Default)]
pub(in crate::runtime) struct Postponed {
    /// Whether there are any. It spares each allocation the lock.
    any: AtomicBool,
    values: Mutex<Vec<Box<dyn Send>>>,
}

impl Postponed {
    pub fn push(&self, value: impl Send + 'static) {
        let mut values = lock(&self.values);
        values.push(Box::new(value));
        self.any.store(true, SeqCst);
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.any.load(SeqCst)
    }

    pub(super) fn take(&self) -> Vec<Box<dyn Send>> {
        let mut values = lock(&self.values);
        self.any.store(false, SeqCst);
        mem::take(&mut *values)
    }
}
