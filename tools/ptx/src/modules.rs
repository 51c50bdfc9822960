//! Reads kernels from files of PTX.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

/// Each kernel's module, by the kernel's name.
pub type Modules = BTreeMap<String, String>;

/// Every kernel in these files, and in the `.ptx` files of these folders. For Turing, a folder's own
/// `sm_75` stands in for it.
pub fn read(paths: &[PathBuf], is_turing: bool) -> Result<Modules, String> {
    let mut modules = Modules::new();
    for path in paths {
        let turing = Some(path.join("sm_75")).filter(|folder| is_turing && folder.is_dir());
        for file in files(turing.as_ref().unwrap_or(path))
            .map_err(|error| format!("{}: {error}", path.display()))?
        {
            let ptx = fs::read_to_string(&file)
                .map_err(|error| format!("{}: {error}", file.display()))?;
            for name in selvedge_ptx::entries(&ptx) {
                if modules.insert(name.into(), ptx.clone()).is_some_and(|other| other != ptx) {
                    return Err(format!("{} holds a second kernel named {name}", file.display()));
                }
            }
        }
    }
    match modules.is_empty() {
        true => Err(format!("found no kernel in {paths:?}")),
        false => Ok(modules),
    }
}

fn files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "ptx"));
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_and_folders_give_their_kernels_and_refuse_a_name_twice() {
        let folder = std::env::temp_dir().join(format!("selvedge-ptx-{}", std::process::id()));
        fs::create_dir_all(&folder).unwrap();
        let names = |paths: &[&str]| {
            let paths = Vec::from_iter(paths.iter().map(|path| folder.join(path)));
            read(&paths, false).map(|modules| Vec::from_iter(modules.into_keys()).join(" "))
        };
        assert!(names(&["."]).unwrap_err().contains("no kernel"));
        for (file, text) in [("two.ptx", ".entry a()\n.entry b()"), ("other.txt", ".entry a()")] {
            fs::write(folder.join(file), text).unwrap();
        }
        assert_eq!(names(&[".", "two.ptx"]).unwrap(), "a b");
        assert!(names(&[".", "other.txt"]).unwrap_err().contains("a second kernel named a"));
        assert!(names(&["absent.ptx"]).unwrap_err().contains("absent.ptx"));
        fs::create_dir(folder.join("sm_75")).unwrap();
        fs::write(folder.join("sm_75/old.ptx"), ".entry c()").unwrap();
        assert_eq!(names(&["."]).unwrap(), "a b");
        let for_turing = read(std::slice::from_ref(&folder), true).unwrap();
        assert_eq!(Vec::from_iter(for_turing.into_keys()), ["c"]);
        fs::remove_dir_all(folder).unwrap();
    }
}
