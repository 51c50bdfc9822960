//! Folders, and the cache.

use crate::Result;
use std::{
    fs,
    path::{Path, PathBuf},
    process,
};

/// Every file below a folder, in order.
pub fn files_below(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() { files.extend(files_below(&path)?) } else { files.push(path) }
    }
    files.sort();
    Ok(files)
}

/// Has `make` write a file or a folder, unless it is there. It appears whole or not at all, since
/// other builds may share the cache.
pub fn make_once(path: &Path, make: impl FnOnce(&Path) -> Result) -> Result {
    if path.exists() {
        return Ok(());
    }
    let unfinished = path.with_extension(format!("{}.tmp", process::id()));
    make(&unfinished)?;
    match fs::rename(&unfinished, path) {
        Err(_) if path.is_dir() => Ok(fs::remove_dir_all(unfinished)?),
        // Windows may refuse to replace a file that another build has open.
        Err(_) if path.is_file() => Ok(fs::remove_file(unfinished)?),
        renamed => Ok(renamed?),
    }
}
