//! What a user chooses about an emulated device.

use super::generation::Generation;
use crate::backend::DeviceInfo;

/// Settings for an emulated device, which runs the GPU's kernels on the CPU and checks them.
///
/// It needs no GPU, driver or toolkit. It is far slower than a GPU, and meant for tests.
///
/// ```
/// let device = selvedge::Emulator::new().seed(7).check_races(true).device();
/// assert_eq!(device.info().name(), "emulator");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Emulator {
    pub(super) seed: u64,
    pub(super) check_races: bool,
    pub(super) queues_work: bool,
    /// This and the next are for tests: see `hooks.rs`.
    pub(super) runs_nothing: bool,
    pub(super) ignores_waits: bool,
    pub(crate) info: DeviceInfo,
}

impl Emulator {
    /// Seed 0, no race checks, work that runs at once, and a Hopper card with 8 GiB of memory.
    pub fn new() -> Self {
        Self {
            seed: 0,
            check_races: false,
            queues_work: false,
            runs_nothing: false,
            ignores_waits: false,
            // Few multiprocessors, so that small tests reach the plans for a busy card.
            info: Generation::Hopper.describe(4, 8 << 30),
        }
    }

    /// Decides the order in which blocks, threads and [queued work](Self::queue_work) run.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Also reports conflicting accesses with no barrier between them. This takes much more time
    /// and memory.
    pub fn check_races(mut self, check: bool) -> Self {
        self.check_races = check;
        self
    }

    /// Queues work until the host waits for it, as a GPU may, and lets streams overtake one another
    /// in an order that the seed decides. A missing wait then gives a wrong result.
    ///
    /// A kernel's error then comes from the next wait for its stream, or for one that followed it.
    /// [`lend`](crate::Stream::lend) waits for its stream, so that the host can use the pointer.
    pub fn queue_work(mut self, queue: bool) -> Self {
        self.queues_work = queue;
        self
    }

    /// Poses as a card of this generation. Operations make the plans that they would make there,
    /// and a launch that needs a newer card or more shared memory is refused.
    ///
    /// The device keeps its memory, and its four multiprocessors.
    ///
    /// ```
    /// use selvedge::{Emulator, Generation};
    ///
    /// let device = Emulator::new().generation(Generation::Ada).device();
    /// assert_eq!(device.info().compute_capability(), (8, 9));
    /// assert_eq!(device.info().max_shared_bytes(), 99 << 10);
    /// ```
    pub fn generation(mut self, generation: Generation) -> Self {
        self.info = generation.describe(self.info.multiprocessors, self.info.memory_bytes);
        self
    }

    /// The most that the device may allocate. Host memory is taken only as it is needed.
    pub fn memory_bytes(mut self, bytes: u64) -> Self {
        self.info.memory_bytes = bytes;
        self
    }
}

impl Default for Emulator {
    fn default() -> Self {
        Self::new()
    }
}
