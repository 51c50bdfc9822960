//! A kernel that no test launches could be wrong without anyone knowing.

use super::{assert_none_for, ptxas};
use std::{env, fs};

#[test]
#[ignore = "reads the log of a whole run of the suite, after which ./dev test runs it"]
fn every_kernel_was_launched() {
    let log = env::var_os("SELVEDGE_LAUNCH_LOG").expect("SELVEDGE_LAUNCH_LOG names no file");
    let launched = fs::read_to_string(log).unwrap();
    let (major, minor) = crate::support::device().info().compute_capability();
    assert_none_for(10 * major + minor, |name, ptx| {
        let is_missing = !launched.lines().any(|line| line == name);
        (is_missing && ptxas::suits(ptx, 10 * major + minor)).then(|| "was never launched".into())
    });
}
