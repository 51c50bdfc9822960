//! The generations of card that the emulator can pose as.

use crate::backend::info::{DeviceInfo, Multiprocessor};

/// A generation of NVIDIA's cards, for [`Emulator::generation`](crate::Emulator::generation). Where
/// one name covers several compute capabilities, the number says which.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Generation {
    /// Compute capability 8.0, such as the A100. A block has up to 163 KiB of shared memory.
    Ampere80,
    /// 8.6, such as the A10 and the RTX 30 series, with 99 KiB.
    Ampere86,
    /// 8.9, such as the L4, the L40 and the RTX 40 series, with 99 KiB.
    Ada,
    /// 9.0, such as the H100 and the H200, with 227 KiB.
    Hopper,
    /// 12.0, such as the RTX 50 series, with 99 KiB.
    Blackwell120,
    /// 7.5, such as the T4 and the RTX 20 series, with 64 KiB.
    Turing,
}

impl Generation {
    /// An emulator with this generation's limits, and the L2 cache of a large card of it, or of a T4.
    pub(in crate::backend) fn describe(
        self,
        multiprocessors: u32,
        memory_bytes: u64,
    ) -> DeviceInfo {
        let (compute_capability, multiprocessor, l2_mebibytes) = match self {
            Self::Turing => (
                (7, 5),
                Multiprocessor { reserved_bytes: 0, ..Multiprocessor::new(64, 1024, 16) },
                4,
            ),
            Self::Ampere80 => ((8, 0), Multiprocessor::new(164, 2048, 32), 40),
            Self::Ampere86 => ((8, 6), Multiprocessor::new(100, 1536, 16), 6),
            Self::Ada => ((8, 9), Multiprocessor::new(100, 1536, 24), 96),
            Self::Hopper => ((9, 0), Multiprocessor::HOPPER, 50),
            Self::Blackwell120 => ((12, 0), Multiprocessor::new(100, 1536, 24), 128),
        };
        DeviceInfo {
            ordinal: None,
            name: "emulator".into(),
            memory_bytes,
            compute_capability,
            multiprocessors,
            multiprocessor,
            shared_bytes: multiprocessor.shared_bytes - multiprocessor.reserved_bytes,
            l2_bytes: l2_mebibytes << 20,
        }
    }
}
