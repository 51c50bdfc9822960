//! The manual's Rust blocks are doctests, if the library includes their page.

use std::{fs, path::Path};

fn pages(folder: &Path) -> Vec<(String, String)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: std::path::PathBuf| match path.extension() {
        None if path.is_dir() => pages(&path),
        Some(kind) if kind == "md" => {
            let name = path.strip_prefix(env!("CARGO_MANIFEST_DIR")).unwrap().display().to_string();
            vec![(name, fs::read_to_string(path).unwrap())]
        }
        _ => Vec::new(),
    };
    paths.flat_map(read).collect()
}

#[test]
fn every_rust_block_is_compiled() {
    let mut pages = pages(&Path::new(env!("CARGO_MANIFEST_DIR")).join("docs"));
    pages.retain(|(_, text)| text.contains("```rust"));
    assert!(pages.len() >= 10);
    for (name, text) in pages {
        let include = format!("include_str!(\"../../{name}\")");
        assert!(include_str!("../../host/src/lib.rs").contains(&include), "lib.rs lacks {include}");
        assert!(!text.contains("```rust,ignore"), "{name} has a block that is ignored");
    }
}

#[test]
fn the_recipes_page_shows_the_closures_that_are_tested() {
    let recipes =
        Vec::from_iter(include_str!("../../examples/recipes/src/lib.rs").split("fused! {").skip(1));
    assert!(recipes.len() >= 5);
    for recipe in recipes {
        assert!(
            include_str!("../../docs/recipes.md").contains(recipe.trim_end()),
            "the page lacks {recipe}"
        );
    }
}
