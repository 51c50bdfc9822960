//! Settings that only this repository's tests need.

use super::{generation::Generation, settings::Emulator};

/// The multiprocessors and MiB of L2 cache of a small and a large card of each generation, or of a
/// card's smallest partition.
const CARDS: [(Generation, [[u32; 2]; 2]); 6] = [
    (Generation::Turing, [[14, 1], [40, 4]]),
    (Generation::Ampere80, [[14, 5], [108, 40]]),
    (Generation::Ampere86, [[10, 1], [84, 6]]),
    (Generation::Ada, [[20, 12], [142, 96]]),
    (Generation::Hopper, [[16, 6], [132, 50]]),
    (Generation::Blackwell120, [[20, 24], [188, 128]]),
];

impl Emulator {
    /// Poses as a small and a large card of each generation.
    pub fn every_card() -> impl Iterator<Item = Self> {
        CARDS.into_iter().flat_map(|(generation, sizes)| {
            sizes.map(|size| Self::new().generation(generation).size(size))
        })
    }

    /// Poses as the least capable card supported, so that tests reach the plans made for it.
    pub fn smallest_card(self) -> Self {
        let multiprocessors = self.info.multiprocessors;
        self.generation(Generation::Turing).size([multiprocessors, 1])
    }

    fn size(mut self, [multiprocessors, l2_mebibytes]: [u32; 2]) -> Self {
        self.info.multiprocessors = multiprocessors;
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
