//! Work that runs at once cannot be out of order, so unit tests read the calls that would order it.

use crate::runtime::backend::RawStream;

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
