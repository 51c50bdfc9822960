//! Lists the kernels that a run of the tests launches, in the file that `SELVEDGE_LAUNCH_LOG` names.

use crate::sync::lock;
use std::{
    collections::HashSet,
    env,
    fs::File,
    io::Write,
    sync::{LazyLock, Mutex},
};

type Log = Mutex<(File, HashSet<&'static str>)>;

static LOG: LazyLock<Option<Log>> = LazyLock::new(|| {
    let file = File::options().create(true).append(true).open(env::var_os("SELVEDGE_LAUNCH_LOG")?);
    Some(Mutex::new((file.ok()?, HashSet::new())))
});

/// A failure to write shows as a kernel that is missing from the list.
pub(super) fn note(kernel: &'static str) {
    if let Some(log) = &*LOG {
        let (file, seen) = &mut *lock(log);
        if seen.insert(kernel) {
            // In one write, since other processes append too.
            let _ = file.write_all(format!("{kernel}\n").as_bytes());
        }
    }
}
