//! The state of the running block: its memory, and who waits at which barrier.

use super::{
    copies::Copies,
    place::{POISON, Place, SHARED_BASE, Touch},
    races::{Races, Visit},
    view::View,
};
use crate::Geometry;
use std::{panic::Location, ptr};

/// Each lane's operands of a warp-wide instruction.
pub(crate) type Operands = [[u32; 8]; 32];
/// Each lane's results of it.
pub(crate) type Results = [[u32; 4]; 32];
/// The instruction itself.
pub(crate) type Collective = fn(&Operands) -> Results;
pub(super) type Site = &'static Location<'static>;

/// A launch, apart from its kernel and parameters.
#[derive(Debug)]
pub struct Launch<'a> {
    /// Its grid, block and shared memory.
    pub geometry: Geometry,
    /// The global memory that it may touch.
    pub views: &'a [View],
    /// Decides the order of blocks and threads.
    pub seed: u64,
    /// Whether to look for conflicting accesses with no barrier between them.
    pub check_races: bool,
    /// Whether the card that it poses as would load the kernel's module for sm_75.
    pub is_turing: bool,
}

/// Threads gathering at one call.
#[derive(Default)]
pub(super) struct Meeting {
    pub site: Option<Site>,
    pub arrived: usize,
    /// How many memory-ordering barriers have completed.
    pub epoch: u32,
}

impl Meeting {
    /// Counts one thread in, and tells whether it is the last of `expected`.
    pub fn arrive(&mut self, site: Site, expected: usize) -> Result<bool, String> {
        let first = *self.site.get_or_insert(site);
        if !ptr::eq(first, site) && first != site {
            return Err(format!(
                "divergent barrier: some threads wait at {first}, others at {site}"
            ));
        }
        self.arrived += 1;
        if self.arrived == expected {
            (self.site, self.arrived) = (None, 0);
        }
        Ok(self.site.is_none())
    }
}

#[derive(Default)]
pub(super) struct Warp {
    pub meeting: Meeting,
    pub operands: Operands,
    pub results: Results,
}

pub(crate) struct Block<'a> {
    pub geometry: Geometry,
    pub index: [u32; 3],
    pub running: usize,
    /// The oldest card that the kernel says it runs on.
    pub needs: (u32, u32),
    pub is_turing: bool,
    pub(super) ready: Vec<usize>,
    pub(super) barrier: Meeting,
    pub(super) warps: Vec<Warp>,
    pub(super) random: fastrand::Rng,
    pub(super) failure: Option<String>,
    serial: u64,
    views: &'a [View],
    shared: Vec<u128>,
    copies: Vec<Copies>,
    races: Option<Races>,
}

impl<'a> Block<'a> {
    pub(super) fn new(launch: &Launch<'a>, needs: (u32, u32)) -> Self {
        let threads = launch.geometry.threads as usize;
        Self {
            geometry: launch.geometry,
            index: [0; 3],
            running: 0,
            needs,
            is_turing: launch.is_turing,
            ready: Vec::with_capacity(threads),
            barrier: Meeting::default(),
            warps: (0..threads.div_ceil(32)).map(|_| Warp::default()).collect(),
            random: fastrand::Rng::with_seed(launch.seed),
            failure: None,
            serial: 0,
            views: launch.views,
            shared: vec![0; launch.geometry.shared_bytes.div_ceil(16) as usize],
            copies: (0..threads).map(|_| Copies::default()).collect(),
            races: launch.check_races.then(Races::default),
        }
    }

    /// Becomes the block with this row-major number in the grid.
    pub(super) fn start(&mut self, serial: u64) {
        let [x, y, _] = self.geometry.grid.map(u64::from);
        self.index = [serial % x, serial / x % y, serial / x / y].map(|index| index as u32);
        self.serial = serial;
        self.shared.fill(u128::from_ne_bytes([POISON; 16]));
        self.copies.fill_with(Copies::default);
        self.ready.extend(0..self.geometry.threads as usize);
        if let Some(races) = &mut self.races {
            races.start_block();
        }
    }

    pub fn copies(&mut self) -> &mut Copies {
        &mut self.copies[self.running]
    }

    pub(super) fn access(
        &mut self,
        place: Place,
        bytes: usize,
        touch: Touch,
    ) -> Result<*mut u8, String> {
        let describe = |fault: &str| format!("{fault}: {touch:?} of {bytes} bytes at {place:x?}");
        let host = self.locate(place, bytes as u64, touch).map_err(describe)?;
        if host.addr() & (bytes - 1) != 0 {
            return Err(describe("misaligned access"));
        }
        // A wide load of an input may take in bytes of a neighbouring output, and ignores them.
        let reads_input = || match (place, touch) {
            (Place::Global(address), Touch::Read) => {
                self.views.iter().any(|view| view.is_input_at(address, bytes as u64))
            }
            _ => false,
        };
        if let Some(races) = self.races.as_mut().filter(|_| !reads_input()) {
            let visit = Visit {
                block: self.serial,
                thread: self.running as u32,
                block_epoch: self.barrier.epoch,
                warp_epoch: self.warps[self.running / 32].meeting.epoch,
            };
            if let Some(Visit { block, thread, .. }) = races.visit(place, bytes, touch, visit) {
                return Err(describe(&format!(
                    "data race with thread {thread} of block number {block}"
                )));
            }
        }
        Ok(host)
    }

    fn locate(&mut self, place: Place, bytes: u64, touch: Touch) -> Result<*mut u8, &'static str> {
        match place {
            Place::Shared(address) => {
                let offset = address.wrapping_sub(SHARED_BASE);
                if u64::from(offset) + bytes > self.geometry.shared_bytes.into() {
                    return Err("out of bounds of shared memory");
                }
                Ok(self.shared.as_mut_ptr().cast::<u8>().wrapping_add(offset as usize))
            }
            Place::Global(address) => {
                let mut views = self.views.iter();
                if matches!(touch, Touch::Write | Touch::AtomicWrite) {
                    if !views.any(|view| view.may_write(address, bytes)) {
                        return Err("write outside the output view");
                    }
                } else if !views.any(|view| view.may_read(address, bytes)) {
                    return Err("out of bounds of every view");
                }
                Ok(ptr::with_exposed_provenance_mut(address as usize))
            }
        }
    }
}
