//! A seeded random walk over the safe API. Any call may be refused, but none may panic, trip a
//! check of the emulator or upset the driver.
//!
//! `SELVEDGE_WALK_SEEDS=first..end` takes other seeds than the usual ones.

mod steps;
mod wild;

use crate::support;
use selvedge::{Error, Result, bf16, f16};
use std::panic::{AssertUnwindSafe, catch_unwind};
use steps::*;
use wild::Wild;

type Step = fn(&mut Wild<'_>) -> Result<()>;

macro_rules! steps {
    ($($step:expr,)*) => { &[$((stringify!($step), $step)),*] };
}

const STEPS: &[(&str, Step)] = steps![
    views::<u8, f32>,
    views::<f16, i64>,
    views::<f64, u16>,
    owners::<i8>,
    owners::<f32>,
    convolve::<u8>,
    convolve::<i16>,
    filter::<u8, u8>,
    filter::<f32, f32>,
    borders::<u8>,
    borders::<f64>,
    scatter::<u8, i32>,
    scatter::<bf16, i64>,
    scatter::<f32, i64>,
    scatter::<i64, i32>,
    scatter_nd::<i16, i64>,
    scatter_nd::<f64, i32>,
    products::<f16>,
    products::<f32>,
    products::<f64>,
];

fn seeds() -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("SELVEDGE_WALK_SEEDS") else { return 0..100 };
    let (first, end) = range.split_once("..").expect("first..end");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn no_safe_call_panics_or_trips_a_check() {
    let (mut failures, mut successes) = (Vec::new(), [0; STEPS.len()]);
    for seed in seeds() {
        let emulator = support::seeded_emulator(seed).memory_bytes(64 << 20);
        let stream = support::device_or(emulator).stream().unwrap();
        let mut rng = fastrand::Rng::with_seed(seed);
        for ((name, step), successes) in STEPS.iter().zip(&mut successes) {
            let mut wild = Wild { stream: &stream, rng: rng.fork() };
            match catch_unwind(AssertUnwindSafe(|| step(&mut wild).and(stream.synchronize()))) {
                Ok(Ok(())) => *successes += 1,
                Ok(Err(error @ (Error::Kernel { .. } | Error::Driver { .. }))) => {
                    failures.push(format!("seed {seed}, {name}: {error}"));
                }
                Ok(Err(_)) => {}
                Err(_) => failures.push(format!("seed {seed}, {name}: a panic")),
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    // A walk that is nearly always refused would prove little.
    for ((name, _), successes) in STEPS.iter().zip(successes) {
        assert!(successes >= seeds().count() / 10, "{name} ran only {successes} times");
    }
}
