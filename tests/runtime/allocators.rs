//! Memory from another library's allocator.

use super::{assert_fails_with, doubler};
use crate::support;
use selvedge::{Emulator, Error, ForeignAllocator, Result, Scatter, Stream, Tensor};
use std::{
    collections::BTreeMap,
    ffi::c_void,
    sync::{Arc, Mutex},
};

/// Cuts blocks from one tensor. Like PyTorch's, it gives a freed block to the next request at once.
pub struct Cache {
    memory: Tensor<u8>,
    /// Added to each address.
    skew: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    used: usize,
    /// The size and the stream, by address.
    live: BTreeMap<u64, (usize, usize)>,
    freed: Vec<(u64, usize)>,
    calls: usize,
}

pub struct Shared(pub Arc<Cache>);

impl Cache {
    pub fn new(stream: &Stream, bytes: usize, skew: u64) -> Arc<Self> {
        let memory = stream.upload(&vec![0xa5; bytes], [bytes]).unwrap();
        Arc::new(Self { memory, skew, state: Mutex::default() })
    }

    /// The blocks that are out, and how many have been asked for.
    pub fn counts(&self) -> (usize, usize) {
        let state = self.state.lock().unwrap();
        (state.live.len(), state.calls)
    }

    fn holds(&self, address: u64) -> bool {
        self.state.lock().unwrap().live.contains_key(&address)
    }
}

// SAFETY: live blocks are disjoint parts of the tensor, and all serve one stream.
unsafe impl ForeignAllocator for Shared {
    fn allocate(&self, bytes: usize, stream: *mut c_void) -> Option<u64> {
        assert!(bytes > 0 && bytes.is_multiple_of(16));
        let state = &mut *self.0.state.lock().unwrap();
        state.calls += 1;
        let address = match state.freed.iter().rposition(|&(_, size)| size == bytes) {
            Some(at) => state.freed.remove(at).0,
            None if bytes > self.0.memory.len() - state.used => return None,
            None => {
                let address = self.0.memory.device_pointer() + state.used as u64 + self.0.skew;
                state.used += bytes.next_multiple_of(256);
                address
            }
        };
        state.live.insert(address, (bytes, stream.addr()));
        Some(address)
    }

    unsafe fn free(&self, address: u64, bytes: usize, stream: *mut c_void) {
        let state = &mut *self.0.state.lock().unwrap();
        assert_eq!(state.live.remove(&address), Some((bytes, stream.addr())));
        state.freed.push((address, bytes));
    }
}

fn with_cache(stream: Stream, bytes: usize, skew: u64) -> (Stream, Arc<Cache>) {
    let cache = Cache::new(&stream, bytes, skew);
    (stream.with_allocator(Shared(cache.clone())), cache)
}

#[test]
fn outputs_and_scratch_come_from_it_and_go_back() -> Result<()> {
    let device = support::device_apart(Emulator::new().queue_work(true));
    let (stream, cache) = with_cache(device.stream()?, 16 << 20, 0);
    let before = device.bytes_in_use()?;
    let len = 20_001;
    let indices = stream.upload(&Vec::from_iter((0..len).map(|at| at % 5000)), [len as usize])?;
    let data = stream.zeros::<i32>([5000])?;
    let (_, calls) = cache.counts();
    let scatter = Scatter::along(0).deterministic(true);
    let last = scatter.apply(&stream, &data, &indices, &indices)?;
    assert!(cache.holds(last.device_pointer()));
    assert!(cache.counts().1 > calls + 1, "it took no scratch");
    assert_eq!(stream.download(&last)?, Vec::from_iter(0..5000));
    // Only the records of index checks.
    assert!(device.bytes_in_use()? - before < 16 << 10);

    assert_eq!(cache.counts().0, 3);
    drop((stream, indices, data));
    assert_eq!(Arc::strong_count(&cache), 2);
    drop(last);
    assert_eq!((cache.counts().0, Arc::strong_count(&cache)), (0, 1));
    Ok(())
}

#[test]
fn a_block_is_not_reused_while_another_stream_reads_it() {
    support::for_seeds(8, |other, _| {
        let (stream, _cache) = with_cache(other.device().stream().unwrap(), 4096, 0);
        let first = stream.upload(&[3u8; 9], [3, 3]).unwrap();
        let address = first.device_pointer();
        support::keep_busy(other);
        let doubled = doubler().apply::<u8>(other, &first).unwrap();
        drop(first);
        assert_eq!(stream.upload(&[50u8; 9], [3, 3]).unwrap().device_pointer(), address);
        assert_eq!(other.download(&doubled).unwrap(), [6; 9]);
    });
}

#[test]
fn a_full_or_misaligned_allocator_is_an_error_and_the_stream_works_afterwards() {
    let (stream, _cache) = with_cache(support::stream(), 4096, 0);
    let error = stream.zeros::<u8>([5000]).unwrap_err();
    assert!(matches!(error, Error::OutOfMemory { requested: 5008, .. }));
    assert!(error.to_string().contains("the stream's allocator"));
    assert_eq!(stream.download(&stream.zeros::<u8>([3]).unwrap()).unwrap(), [0; 3]);

    let (stream, cache) = with_cache(support::stream(), 4096, 16);
    assert_fails_with(stream.zeros::<u8>([3]), "must be a multiple of 256");
    assert_eq!(cache.counts(), (0, 1));
    assert!(stream.zeros::<u8>([0]).unwrap().is_empty());
}
