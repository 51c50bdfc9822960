//! The calls that order work. Unit tests read them, to show that no wait is more than is needed.

use crate::backend::RawStream;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Record(RawStream),
    Wait(RawStream),
    Free(RawStream),
    Synchronize(RawStream),
}

#[cfg(test)]
thread_local! {
    pub static CALLS: std::cell::RefCell<Vec<Call>> = Default::default();
}

pub fn note(_call: Call) {
    #[cfg(test)]
    CALLS.with_borrow_mut(|calls| calls.push(_call));
}
