//! Lets a newer GPU stand in for a T4, in this repository's tests.

use super::{emulator::Generation, info::DeviceInfo};
use crate::{Error, Result};
use std::env;

const POSE: &str = "SELVEDGE_POSE";
const T4_MULTIPROCESSORS: u32 = 40;

/// With `SELVEDGE_POSE=turing`, a T4's limits. The GPU then gets a T4's plans, and the PTX for sm_75.
pub(super) fn as_asked(real: DeviceInfo) -> Result<DeviceInfo> {
    match env::var_os(POSE) {
        None => Ok(real),
        Some(pose) if pose == "turing" => Ok(DeviceInfo {
            ordinal: real.ordinal,
            name: format!("{} posing as a T4", real.name),
            ..Generation::Turing.describe(T4_MULTIPROCESSORS, real.memory_bytes)
        }),
        Some(pose) => {
            Err(Error::argument("Device::cuda", POSE, pose.display(), "`turing`, or unset"))
        }
    }
}
