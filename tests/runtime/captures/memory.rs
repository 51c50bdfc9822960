//! What their graph keeps alive, and what it is made of.

use super::{adopt, assert_soon, capture, with_adopted};
use crate::{
    runtime::{
        allocators::{Cache, Shared},
        doubler,
    },
    support,
};
use cudarc::driver::{DevicePtr, result, sys};
use selvedge::{
    Activation, Filter, ForeignTensor, Gemm, GroupReduce, Grouping, Method, Reduce, Result,
    Scatter, Stream, Tensor, f16,
};
use std::sync::Arc;

/// Takes whatever memory has been freed, and overwrites it.
fn poison_freed_memory(stream: &Stream) -> Result<()> {
    stream.synchronize()?;
    let sizes = (4..25).flat_map(|bits| [1 << bits; 8]);
    let mut tensors = sizes.map(|len| stream.zeros::<u8>([len])).collect::<Result<Vec<_>>>()?;
    tensors.iter_mut().try_for_each(|tensor| stream.fill(0xff, tensor))?;
    drop(tensors);
    stream.device().trim_pool()
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn a_launch_needs_nothing_but_the_graph() {
    with_adopted(|device, adopted| {
        const SIDE: usize = 300;
        let (theirs, stream) = (adopted.theirs, adopted.stream);
        let pixel = |at: usize| (at % 101) as u8;
        let target = |at: usize| (at * 7919 % 5000) as i32;
        let image = stream.upload(&Vec::from_iter((0..SIDE * SIDE).map(pixel)), [SIDE, SIDE])?;
        let indices =
            stream.upload(&Vec::from_iter((0..SIDE * SIDE).map(target)), [SIDE * SIDE])?;
        let result = Arc::new(theirs.alloc_zeros::<f32>(5000).unwrap());
        let address = result.device_ptr(&theirs).0;

        // With a table, a sort's scratch, an index check, temporaries and an owner, all dropped here.
        let (graph, ()) = capture(&theirs, || {
            let doubled = stream.cast::<f32, _>(&doubler().apply::<u8>(&stream, &image)?)?;
            // SAFETY: the owner is this large, and all work on it is on one stream.
            let sums = unsafe { ForeignTensor::<f32>::new(device, address, [5000], [1])? };
            let mut sums = sums.with_owner(result.clone());
            let add = Scatter::along(0).reduce(Reduce::Add).deterministic(true);
            let updates = doubled.view().reshape([SIDE * SIDE])?;
            add.run(&stream, &stream.zeros([5000])?, &indices, updates, sums.span()?)?;
            drop((sums, doubled, image, indices, stream));
            Ok(())
        });
        let mut expected = vec![0.0; 5000];
        (0..SIDE * SIDE).for_each(|at| expected[target(at) as usize] += 2.0 * f32::from(pixel(at)));
        for _ in 0..2 {
            poison_freed_memory(&device.stream()?)?;
            // SAFETY: the buffer is this large.
            unsafe { result::memset_d8_async(address, 0xff, 20_000, theirs.cu_stream()) }.unwrap();
            graph.launch().unwrap();
            assert_eq!(theirs.clone_dtoh(&*result).unwrap(), expected);
            assert_eq!(Arc::strong_count(&result), 2);
        }
        drop(graph);
        // All but the pool of index checks.
        assert_soon(|| device.bytes_in_use().unwrap() <= 8 << 10);
        assert_eq!((Arc::strong_count(&result), Arc::strong_count(&theirs)), (1, 2));
        Ok(())
    });
}

/// Work with each kind of first use: cuBLAS and its workspace, a spectrum's table, and a grouping.
fn mixed_work(stream: &Stream, input: &Tensor<f32>, groups: &Tensor<i32>) -> Result<Tensor<f32>> {
    let ones = Filter::from_slice(&[0.25; 21 * 21], [21, 21])?.method(Method::Fourier);
    let (blurred, halves) = (ones.apply::<f32, _>(stream, input)?, stream.cast::<f16, _>(input)?);
    let relu = Gemm::new().activation(Activation::Relu);
    let biased = relu.apply_with_bias(stream, &halves, &halves, halves.view().select(0, 0)?)?;
    let product = stream.matmul(&blurred, &stream.cast::<f32, _>(&biased)?)?;
    let grouping = Grouping::from_indices(stream, groups, 7)?;
    GroupReduce::new(Reduce::Max).apply(stream, &grouping, &product)
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn first_uses_are_captured_and_give_what_a_plain_run_does() {
    with_adopted(|device, adopted| {
        let stream = &adopted.stream;
        let mut input = stream.zeros::<f32>([256, 256])?;
        let groups = stream.upload(&Vec::from_iter((0..256).map(|row| row % 7)), [256])?;
        let (graph, maxima) = adopted.capture(|stream| mixed_work(stream, &input, &groups));
        assert_eq!(stream.download(&maxima)?, [0.0; 7 * 256]);
        for modulus in [3, 5] {
            let values = Vec::from_iter((0..256 * 256).map(|at| (at % modulus) as f32));
            stream.upload_into(&values, &mut input)?;
            graph.launch().unwrap();
            let plain = device.stream()?;
            let expected = plain.download(&mixed_work(&plain, &input, &groups)?)?;
            assert!(expected.iter().all(|&maximum| maximum > 1000.0));
            assert_eq!(stream.download(&maxima)?, expected);
        }
        Ok(())
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn temporaries_share_their_memory() {
    with_adopted(|device, adopted| {
        const BYTES: usize = 8 << 20;
        let input = adopted.stream.upload(&vec![1u8; BYTES], [2048, 4096])?;
        let (graph, output) = adopted.capture(|stream| {
            let copy = stream.to_contiguous(&input)?;
            (0..7).try_fold(copy, |image, _| doubler().apply::<u8>(stream, &image))
        });
        assert!(device.bytes_in_use()? < 4 * BYTES as u64);
        graph.launch().unwrap();
        assert!(adopted.stream.download(&output)?.iter().all(|&pixel| pixel == 128));
        Ok(())
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn what_is_dropped_during_a_capture_is_freed_after_it() {
    with_adopted(|device, adopted| {
        let cache = Cache::new(&adopted.stream, 1 << 20, 0);
        let hooked = adopt(device, &adopted.theirs).with_allocator(Shared(cache.clone()));
        let before = device.bytes_in_use()?;
        let (busy, theirs) = (adopted.stream.zeros::<u8>([64 << 20])?, hooked.zeros::<u8>([9])?);
        let (other, pinned) = (device.stream()?, device.pinned::<u8>(1 << 20)?);
        let elsewhere = other.zeros::<u8>([32 << 20])?;
        let (graph, ones) = adopted.capture(|_| {
            drop((busy, theirs, elsewhere, other, pinned));
            device.trim_pool()?;
            let mut ones = hooked.zeros::<u8>([3])?;
            hooked.fill(1, &mut ones)?;
            assert_eq!(cache.counts(), (1, 1));
            Ok(ones)
        });
        graph.launch().unwrap();
        assert_eq!(hooked.download(&ones)?, [1; 3]);
        assert_eq!(cache.counts(), (0, 1));
        adopted.stream.synchronize()?;
        assert!(device.bytes_in_use()? < before + 4096);
        Ok(())
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn first_uses_leave_the_legacy_stream_alone_as_a_blocking_streams_capture_needs() {
    with_adopted(|device, adopted| {
        let plain = &adopted.stream;
        let (input, groups) = (plain.upload(&[2.0f32; 1 << 16], [256, 256])?, plain.zeros([256])?);
        adopted.theirs.context().bind_to_thread().unwrap();
        let blocking = result::stream::create(result::stream::StreamKind::Default).unwrap();
        // SAFETY: the stream is never destroyed, and the graph is launched on it.
        let (stream, maxima) = unsafe {
            let stream = device.adopt_stream(blocking.cast(), ())?;
            let global = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL;
            result::stream::begin_capture(blocking, global).unwrap();
            let maxima = mixed_work(&stream, &input, &groups)?;
            let graph = result::stream::end_capture(blocking).unwrap();
            let graph = result::graph::instantiate(graph, sys::CUgraphInstantiate_flags(0));
            result::graph::launch(graph.unwrap(), blocking).unwrap();
            (stream, maxima)
        };
        assert_eq!(
            stream.download(&maxima)?,
            plain.download(&mixed_work(plain, &input, &groups)?)?
        );
        Ok(())
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn no_owner_is_dropped_during_a_capture_and_none_is_lost() {
    with_adopted(|device, adopted| {
        let (theirs, captured, own) = (adopted.theirs, adopted.stream, device.stream()?);
        let (memory, owner) = (own.upload(&[0u8; 16], [16])?, Arc::new(()));
        let used_on = |stream: &Stream| {
            // SAFETY: the memory outlives all work, which only reads it.
            let tensor =
                unsafe { ForeignTensor::<u8>::new(device, memory.device_pointer(), [16], [1])? };
            let tensor = tensor.with_owner(owner.clone());
            (0..10).for_each(|_| support::keep_busy(stream));
            stream.to_contiguous(&tensor).map(|_| tensor)
        };
        let (finished, unfinished) = (used_on(&own)?, used_on(&captured)?);
        own.synchronize()?;
        drop((used_on(&own)?, used_on(&captured)?));
        let (_graph, ()) = capture(&theirs, || {
            let before = Arc::strong_count(&owner);
            captured.zeros::<u8>([1])?;
            own.synchronize()?;
            drop((finished, unfinished, own, captured));
            device.trim_pool()?;
            assert_eq!(Arc::strong_count(&owner), before);
            Ok(())
        });
        theirs.synchronize().unwrap();
        device.trim_pool()?;
        assert_eq!(Arc::strong_count(&owner), 1);
        Ok(())
    });
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn a_program_that_only_captures_frees_its_old_graphs() {
    with_adopted(|device, adopted| {
        const BYTES: usize = 16 << 20;
        let (graph, ()) = adopted.capture(|stream| stream.zeros::<u8>([BYTES]).map(drop));
        assert!(device.bytes_in_use()? >= BYTES as u64);
        drop(graph);
        adopted.capture(|stream| {
            assert_soon(|| device.bytes_in_use().unwrap() < BYTES as u64);
            stream.zeros::<u8>([1])
        });
        Ok(())
    });
}
