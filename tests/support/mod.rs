//! What all the tests share.

use selvedge::{Device, Emulator, Stream};
use std::sync::{LazyLock, Mutex, PoisonError};

/// GPU 0 in a build with the CUDA back end, else an emulator that queues its work as a GPU does.
pub fn device() -> Device {
    device_or(Emulator::new().queue_work(true))
}

/// GPU 0 in a build with the CUDA back end, else an emulator with these settings.
pub fn device_or(emulator: Emulator) -> Device {
    // Held open, so that the context and its loaded kernels last from one test to the next.
    static GPU: LazyLock<Device> = LazyLock::new(|| Device::cuda(0).unwrap());
    if cfg!(cuda) { GPU.clone() } else { emulator.device() }
}

pub fn stream() -> Stream {
    device().stream().unwrap()
}

/// Every fourth seed looks for races, every third poses as the smallest card, and every other one
/// queues its work.
pub fn seeded_emulator(seed: u64) -> Emulator {
    let emulator =
        Emulator::new().seed(seed).check_races(seed % 4 == 1).queue_work(seed.is_multiple_of(2));
    if seed % 3 == 2 { emulator.smallest_card() } else { emulator }
}

/// Runs a property for each seed, on the GPU or a [`seeded_emulator`], and names the seed that fails.
pub fn for_seeds(count: u64, mut property: impl FnMut(&Stream, &mut fastrand::Rng)) {
    struct Report(u64);
    impl Drop for Report {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("the failing seed is {}", self.0);
            }
        }
    }

    for seed in 0..count {
        let _report = Report(seed);
        let stream = device_or(seeded_emulator(seed)).stream().unwrap();
        property(&stream, &mut fastrand::Rng::with_seed(seed));
    }
}

/// As [`device_or`], but a device that no other test shares, with its own memory pool.
pub fn device_apart(emulator: Emulator) -> Device {
    if cfg!(cuda) {
        let _keeps_the_context = device();
        return Device::cuda_apart(0).unwrap();
    }
    emulator.device()
}

/// For a test that needs a process to itself. The first call runs the test again in one, with these
/// environment variables, checks that it passed, and returns false. There it returns true.
pub fn is_own_process(variables: &[(&str, &str)]) -> bool {
    const MARK: &str = "SELVEDGE_OWN_PROCESS";
    if std::env::var_os(MARK).is_some() {
        return true;
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]);
    let output = command.env(MARK, "1").envs(variables.iter().copied()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains(" 1 passed"), "{report}");
    false
}

/// Gives the stream some milliseconds of work on a GPU, or a long queue on an emulator.
pub fn keep_busy(stream: &Stream) {
    let is_gpu = stream.device().info().ordinal().is_some();
    let mut ballast = stream.zeros::<u8>([if is_gpu { 128 << 20 } else { 1 }]).unwrap();
    for _ in 0..200 {
        stream.fill(0, &mut ballast).unwrap();
    }
}

/// For a test that holds up to two tensors of a little over 4 GiB. Such tests take turns, and stand
/// in modules named `huge`, which `./dev test` and a kit skip on a card that lacks the room.
pub fn with_huge_memory(test: impl FnOnce(&Stream)) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    test(&stream());
}
