//! What a device is, and how much it runs at once.

use selvedge_kernel::Entry;
use std::fmt;

/// Facts about a device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    pub(crate) ordinal: Option<usize>,
    pub(crate) name: String,
    pub(crate) memory_bytes: u64,
    pub(crate) compute_capability: (u32, u32),
    pub(crate) multiprocessors: u32,
    pub(crate) multiprocessor: Multiprocessor,
    /// The most that one block can have.
    pub(crate) shared_bytes: u32,
    pub(crate) l2_bytes: u64,
}

/// What the blocks on one multiprocessor have between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Multiprocessor {
    pub shared_bytes: u32,
    /// The shared memory that the driver takes for each block.
    pub reserved_bytes: u32,
    pub threads: u32,
    pub blocks: u32,
}

impl Multiprocessor {
    pub const HOPPER: Self = Self::new(228, 2048, 32);

    pub const fn new(shared_kibibytes: u32, threads: u32, blocks: u32) -> Self {
        Self { shared_bytes: shared_kibibytes << 10, reserved_bytes: 1 << 10, threads, blocks }
    }

    /// How many such blocks of a kernel run on it at once. For registers it counts on no more than
    /// the kernel's launch bounds promise.
    pub fn resident_blocks(&self, kernel: &Entry, threads: u32, shared_bytes: u32) -> u32 {
        let by_threads = self.threads.min(kernel.max_threads * kernel.min_blocks) / threads;
        let by_memory = self.shared_bytes / (shared_bytes + self.reserved_bytes).max(1);
        self.blocks.min(by_threads).min(by_memory)
    }
}

impl DeviceInfo {
    /// The number that [`Device::cuda`](crate::Device::cuda) takes, or `None` for an emulator.
    pub fn ordinal(&self) -> Option<usize> {
        self.ordinal
    }

    /// The product name, such as `NVIDIA H200`, or `emulator`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// All of its memory, in bytes.
    pub fn memory_bytes(&self) -> u64 {
        self.memory_bytes
    }

    /// Its compute capability, as major and minor.
    pub fn compute_capability(&self) -> (u32, u32) {
        self.compute_capability
    }

    /// How many multiprocessors (SMs) it has.
    pub fn multiprocessors(&self) -> u32 {
        self.multiprocessors
    }

    /// The most shared memory that a launch may give each block, in bytes.
    pub fn max_shared_bytes(&self) -> u32 {
        self.shared_bytes
    }

    /// Whether its kernels are those for sm_75.
    pub(crate) fn is_turing(&self) -> bool {
        self.compute_capability < (8, 0)
    }

    /// Why this build has no kernels for it, if it has none.
    #[cfg(any(cuda, test))]
    pub(crate) fn lacks_kernels(&self) -> Option<String> {
        let (name, capability @ (major, minor)) = (&self.name, self.compute_capability);
        let remedy = if capability < (7, 5) {
            "the oldest that selvedge supports is 7.5 (Turing)"
        } else if self.is_turing() && !cfg!(feature = "turing") {
            "selvedge was built without its `turing` feature, which adds the kernels for it"
        } else {
            return None;
        };
        Some(format!("{name} has compute capability {major}.{minor}, and {remedy}"))
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ordinal {
            Some(ordinal) => write!(f, "{}, CUDA device {ordinal}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_without_kernels_is_told_why() {
        let info = crate::Device::emulated().info().clone();
        let reason =
            |compute_capability| DeviceInfo { compute_capability, ..info.clone() }.lacks_kernels();
        assert!(
            reason((7, 0))
                .unwrap()
                .ends_with("7.0, and the oldest that selvedge supports is 7.5 (Turing)")
        );
        let names_feature = reason((7, 5)).map(|reason| reason.contains("`turing` feature"));
        assert_eq!(names_feature, (!cfg!(feature = "turing")).then_some(true));
        assert_eq!(reason((8, 0)), None);
    }
}
