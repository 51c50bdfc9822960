//! Tells a full card from other failures.

use super::driver::{call, is_out_of_memory};
use crate::{
    Error,
    backend::{DeviceInfo, cublas_library},
};

/// Turns a status that means a full card into [`Error::OutOfMemory`].
pub(super) fn explain(info: &DeviceInfo, error: Error, requested: usize) -> Error {
    let is_full =
        is_out_of_memory(&error) || cublas_library::is_out_of_memory(&error, free_bytes());
    if is_full { out_of_memory(info, requested) } else { error }
}

fn free_bytes() -> u64 {
    let (mut free, mut total) = (0, 0);
    // SAFETY: the out pointers are valid. With no context it fails, and nothing counts as free.
    let _ = unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) };
    free as u64
}

pub(super) fn out_of_memory(info: &DeviceInfo, requested: usize) -> Error {
    let (requested, free) = (requested as u64, free_bytes());
    Error::OutOfMemory { device: info.to_string(), requested, free, total: info.memory_bytes }
}
