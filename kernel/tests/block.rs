//! Scan and rank against plain loops, on the emulator with its checks of races and barriers.

use selvedge_kernel::{
    Footprint, Geometry, Global, Kernel, Shared, WARP,
    block::{
        rank::{self, Digit, NO_KEY, RadixRank},
        scan::{self, Summand},
    },
    engine, kernels, shared_layout, thread, unroll, warp,
};

/// Those of every kernel here.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Params {
    input: Global<u64>,
    output: Global<u64>,
    shift: u32,
    bits: u32,
}

shared_layout! {
    struct Memory(warps: u32) {
        counters: [u16; warps * warps * WARP],
        warp_sums: [u64; warps],
    }
}

/// Runs one block, and gives what it left in an output of `len`.
fn run(
    kernel: &Kernel<Params>,
    warps: usize,
    input: &[u64],
    (shift, bits): (u32, u32),
    len: usize,
) -> Vec<u64> {
    let mut output = vec![u64::MAX; len];
    let addresses = [input.as_ptr() as u64, output.as_mut_ptr() as u64];
    let params =
        Params { input: Global::at(addresses[0]), output: Global::at(addresses[1]), shift, bits };
    let views = [(addresses[0], input.len(), false), (addresses[1], len, true)].map(
        |(address, len, is_writable)| engine::View {
            footprint: Footprint::new(address, 8, &[len], &[1]),
            is_writable,
        },
    );
    let (threads, shared_bytes) = (warps as u32 * WARP, Memory::new(warps as u32).bytes());
    let geometry = Geometry::new([1; 3], threads).shared(shared_bytes);
    let launch = engine::Launch {
        geometry,
        views: &views,
        seed: input[0],
        check_races: true,
        is_turing: false,
    };
    // SAFETY: these are the kernel's parameters. The views are live, are not otherwise touched,
    // and are whole multiples of 16 bytes.
    unsafe { engine::run(&kernel.entry, (&raw const params).cast(), &launch) }.unwrap();
    output
}

/// Each thread writes its sums in the warp, and then those in the block.
///
/// # Safety
/// As the other kernels here: it runs on the emulator, which stops it before it breaks a rule.
unsafe fn sums<T: Summand + Into<u64>>(params: &Params) {
    let thread = u64::from(thread::index());
    let memory = Memory::new(thread::block_size() / WARP);
    // SAFETY: the emulator checks every access and barrier.
    unsafe {
        let value = params.input.add(thread).cast::<T>().load();
        let (a, b) = scan::warp_sums(value);
        let (c, d) = scan::block_sums(value, memory.warp_sums().cast());
        unroll!(4, |i| params.output.add(4 * thread + i as u64).store([a, b, c, d][i].into()));
    }
}

unsafe fn peers(params: &Params) {
    let thread = u64::from(thread::index());
    // SAFETY: the emulator checks every access and vote.
    unsafe {
        let key = params.input.add(thread).load() as u32;
        let [peers] = rank::peers(&[key], params.shift..params.shift + params.bits);
        params.output.add(thread).store(peers.into());
    }
}

/// Writes each key's rank, and then each thread's run and total. It ranks twice, so that the second
/// time meets used counters.
unsafe fn ranks<const WARPS: usize, const ITEMS: usize>(params: &Params) {
    let (thread, memory) = (thread::index(), Memory::new(WARPS as u32));
    let number =
        |i: usize| u64::from((thread / WARP * ITEMS as u32 + i as u32) * WARP + warp::lane());
    let (digit, warp_sums): (_, Shared<u32>) =
        (Digit::new(params.shift, params.bits), memory.warp_sums().cast());
    // SAFETY: the emulator checks every access and barrier.
    unsafe {
        let keys = std::array::from_fn(|i| params.input.add(number(i)).load() as u32);
        for _ in 0..2 {
            let ranks = RadixRank::<WARPS, ITEMS>::new(keys, digit, memory.counters(), warp_sums);
            thread::sync_threads();
            for i in (0..ITEMS).filter(|&i| keys[i] != NO_KEY) {
                params.output.add(number(i)).store(ranks.get(i).into());
            }
            let (start, count) = ranks.digit_run();
            let own =
                params.output.add(u64::from(thread::block_size() * ITEMS as u32 + 3 * thread));
            unroll!(3, |i| own.add(i as u64).store([start, count, ranks.total()][i].into()));
            thread::sync_threads();
        }
    }
}

kernels! {
    sums_u32(Params) threads 1024 blocks 1 => sums::<u32>;
    sums_u64(Params) threads 1024 blocks 1 => sums::<u64>;
    find_peers(Params) threads 32 blocks 1 => peers;
    ranks_1x1(Params) threads 32 blocks 1 => ranks::<1, 1>;
    ranks_3x5(Params) threads 96 blocks 1 => ranks::<3, 5>;
    ranks_16x8(Params) threads 512 blocks 1 => ranks::<16, 8>;
    ranks_32x32(Params) threads 1024 blocks 1 => ranks::<32, 32>;
}

#[test]
fn sums_match_a_serial_loop_and_wrap() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (kernel, mask) in [(&sums_u32, u32::MAX.into()), (&sums_u64, u64::MAX)] {
        for warps in [1, 2, 7, 32] {
            let values: Vec<_> = (0..32 * warps).map(|_| rng.u64(..) & mask).collect();
            let sum = |values: &[u64]| values.iter().fold(0, |a: u64, &b| a.wrapping_add(b)) & mask;
            let expected = (0..values.len()).flat_map(|thread| {
                let warp = &values[thread / 32 * 32..][..32];
                [&warp[..thread % 32], warp, &values[..thread], &values].map(sum)
            });
            let got = run(kernel, warps, &values, (0, 0), 4 * values.len());
            assert!(got.into_iter().eq(expected), "{kernel:?} in {warps} warps");
        }
    }
}

/// Keys that keep the bits of `mask`. One in `absent` is missing.
fn random_keys(len: usize, mask: u32, absent: u32, rng: &mut fastrand::Rng) -> Vec<u64> {
    let mut key = || if rng.u32(..absent) == 0 { NO_KEY } else { rng.u32(..NO_KEY) & mask };
    (0..len).map(|_| key().into()).collect()
}

#[test]
fn peers_agree_in_the_bits_asked_for() {
    let mut rng = fastrand::Rng::with_seed(2);
    for (shift, bits) in [(0, 0), (0, 1), (4, 3), (29, 3), (0, 32)] {
        let keys = random_keys(32, 0xe000_0071, 5, &mut rng);
        let digit = |key: u64| (key != NO_KEY.into()).then_some(key >> shift & ((1 << bits) - 1));
        let expected = keys.iter().map(|&own| {
            let agrees = |&lane: &usize| digit(own).is_some() && digit(keys[lane]) == digit(own);
            (0..32).filter(agrees).map(|lane| 1 << lane).sum::<u64>()
        });
        let got = run(&find_peers, 1, &keys, (shift, bits), 32);
        assert!(got.into_iter().eq(expected), "{bits} bits from {shift}");
    }
}

#[test]
fn ranks_match_a_stable_sort() {
    let mut rng = fastrand::Rng::with_seed(3);
    // Then the digit, the bits that keys may have, and how rarely one is missing.
    for (kernel, warps, items, digit @ (shift, bits), mask, absent) in [
        (&ranks_1x1, 1, 1, (0, 5), !0, 4),
        (&ranks_1x1, 1, 1, (0, 5), !0, 1),
        (&ranks_3x5, 3, 5, (26, 6), !0, 9),
        (&ranks_3x5, 3, 5, (3, 0), !0, 9),
        (&ranks_16x8, 16, 8, (9, 9), !0, 50),
        (&ranks_16x8, 16, 8, (0, 4), 0x13, u32::MAX),
        // The most that one counter can be asked to hold.
        (&ranks_32x32, 32, 32, (0, 1), 0, u32::MAX),
        (&ranks_32x32, 32, 32, (5, 10), !0, 100),
    ] {
        let keys = random_keys(32 * warps * items, mask, absent, &mut rng);
        let digit_of = |&number: &usize| keys[number] >> shift & ((1 << bits) - 1);
        let mut order: Vec<_> = (0..keys.len()).filter(|&n| keys[n] != NO_KEY.into()).collect();
        order.sort_by_key(digit_of);

        let mut expected = vec![u64::MAX; keys.len()];
        for (rank, &number) in order.iter().enumerate() {
            expected[number] = rank as u64;
        }
        for thread in 0..32 * warps as u64 {
            let below = |digit| order.partition_point(|number| digit_of(number) < digit) as u64;
            expected.extend([below(thread), below(thread + 1) - below(thread), order.len() as u64]);
        }
        let got = run(kernel, warps, &keys, digit, expected.len());
        assert!(got == expected, "{kernel:?} by {bits} bits from {shift}");
    }
}
