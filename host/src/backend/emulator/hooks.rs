//! Settings that only this repository's tests need.

use super::settings::Emulator;
use crate::backend::Multiprocessor;

/// A compute capability and its limits, then the multiprocessors and MiB of L2 cache of a small and
/// a large card, or of a card's smallest partition.
type Generation = ((u32, u32), Multiprocessor, [[u32; 2]; 2]);

const GENERATIONS: [Generation; 5] = [
    ((8, 0), Multiprocessor::new(164, 2048, 32), [[14, 5], [108, 40]]),
    ((8, 6), Multiprocessor::new(100, 1536, 16), [[10, 1], [84, 6]]),
    ((8, 9), Multiprocessor::new(100, 1536, 24), [[20, 12], [142, 96]]),
    ((9, 0), Multiprocessor::HOPPER, [[16, 6], [132, 50]]),
    ((12, 0), Multiprocessor::new(100, 1536, 24), [[20, 24], [188, 128]]),
];

impl Emulator {
    /// Poses as a small and a large card of each generation.
    pub fn every_card() -> impl Iterator<Item = Self> {
        GENERATIONS.into_iter().flat_map(|(capability, multiprocessor, sizes)| {
            sizes.map(|size| Self::new().card(capability, multiprocessor, size))
        })
    }

    /// Poses as the least capable card supported, so that tests reach the plans made for it.
    pub fn smallest_card(self) -> Self {
        let (capability, multiprocessor, [[_, l2_mebibytes], _]) = GENERATIONS[1];
        let multiprocessors = self.info.multiprocessors;
        self.card(capability, multiprocessor, [multiprocessors, l2_mebibytes])
    }

    fn card(
        mut self,
        capability: (u32, u32),
        multiprocessor: Multiprocessor,
        [multiprocessors, l2_mebibytes]: [u32; 2],
    ) -> Self {
        self.info.compute_capability = capability;
        self.info.multiprocessors = multiprocessors;
        self.info.multiprocessor = multiprocessor;
        self.info.shared_bytes = multiprocessor.shared_bytes - multiprocessor.reserved_bytes;
        self.info.l2_bytes = u64::from(l2_mebibytes) << 20;
        self
    }

    /// Has no memory behind its addresses, and drops all work, so that any size can be planned.
    pub fn run_nothing(mut self) -> Self {
        self.runs_nothing = true;
        self.memory_bytes(1 << 62)
    }

    /// Lets no stream wait for another, to show that a test would notice. Freed memory leaks.
    pub fn ignore_waits(mut self) -> Self {
        self.ignores_waits = true;
        self
    }
}
