//! What all the tests share.

use selvedge::{Device, Emulator, Stream};
use std::sync::LazyLock;

/// GPU 0 in a build with the `cuda` feature, else an emulator.
pub fn device() -> Device {
    device_or(Emulator::new())
}

/// GPU 0 in a build with the `cuda` feature, else an emulator with these settings.
pub fn device_or(emulator: Emulator) -> Device {
    // Held open, so that the context and its loaded kernels last from one test to the next.
    static GPU: LazyLock<Device> = LazyLock::new(|| Device::cuda(0).unwrap());
    if cfg!(feature = "cuda") { GPU.clone() } else { emulator.device() }
}

pub fn stream() -> Stream {
    device().stream().unwrap()
}

/// Every fourth seed looks for races, and every third poses as the smallest card.
pub fn seeded_emulator(seed: u64) -> Emulator {
    let emulator = Emulator::new().seed(seed).check_races(seed % 4 == 1);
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
    if cfg!(feature = "cuda") {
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
