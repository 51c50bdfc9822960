//! Prints the public items of some crates, one a line, from rustdoc's JSON.
//!
//! What the first crate re-exports from the second is listed in full under the first one's name, as
//! its users know it. Moving a type from one to the other then changes none of its lines.

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const FRONT: &str = "selvedge";
const BEHIND: &str = "selvedge_kernel";

fn main() -> Outcome {
    let listings = std::env::args().skip(1).map(list).collect::<Outcome<Vec<_>>>()?;
    let [front, behind, ..] = &listings[..] else {
        return Err("usage: list-api SELVEDGE_JSON SELVEDGE_KERNEL_JSON [JSON]...".into());
    };
    let reexport = format!("pub use {FRONT}::");
    let mut moved = Vec::from_iter(front.iter().filter_map(|line| line.strip_prefix(&reexport)));
    moved.retain(|name| !lines_of(name, behind).is_empty());
    for line in front {
        let name = line.strip_prefix(&reexport).filter(|name| moved.contains(name));
        for line in name.map_or(std::slice::from_ref(line), |name| lines_of(name, behind)) {
            print(&under_front(line, &moved));
        }
    }
    listings[1..].iter().flatten().for_each(|line| print(line));
    Ok(())
}

/// A `repr` is a promise of its own, so it gets a line beside the type's: gaining one is growth.
fn print(line: &str) {
    if let Some((before, rest)) = line.split_once("#[repr(") {
        println!("{before}{}", rest.split_once("] ").map_or(rest, |(_, after)| after));
    }
    println!("{line}");
}

fn list(json: String) -> Outcome<Vec<String>> {
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    // Unstable traits that the compiler derives are no part of the promise.
    let is_stable = |line: &String| {
        !["::Freeze ", "::UnsafeUnpin ", "::StructuralPartialEq "]
            .iter()
            .any(|name| line.contains(name))
    };
    Ok(api.items().map(ToString::to_string).filter(is_stable).collect())
}

/// A type's declaration, and the members and impls that follow it.
fn lines_of<'a>(name: &str, listing: &'a [String]) -> &'a [String] {
    let path = format!("{BEHIND}::{name}");
    let declares = |line: &String| {
        let mut declared =
            ["pub struct ", "pub enum "].iter().filter_map(|kind| line.split_once(kind));
        declared.any(|(_, rest)| pieces(rest).next() == Some(&path))
    };
    let rest = &listing[listing.iter().position(declares).unwrap_or(listing.len())..];
    let starts_another = |line: &&String| {
        ["struct ", "enum ", "trait ", "macro "].iter().any(|kind| line.contains(kind))
            || !line.starts_with("impl") && !line.contains(&path)
    };
    &rest[..rest.iter().take(1).count()
        + rest.iter().skip(1).take_while(|line| !starts_another(line)).count()]
}

/// Rewrites each path to a moved type, which may lead through a private module.
fn under_front(line: &str, moved: &[&str]) -> String {
    let rewrite = |piece: &str| {
        let parts = Vec::from_iter(piece.split("::"));
        match parts.iter().position(|part| moved.contains(part)) {
            Some(name) if parts[0] == BEHIND => format!("{FRONT}::{}", parts[name..].join("::")),
            _ => piece.into(),
        }
    };
    pieces(line).map(rewrite).collect()
}

/// The paths in a line, and each character between them.
fn pieces(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = line.find(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
        let piece;
        (piece, line) =
            line.split_at(end.unwrap_or(line.len()).max(line.chars().next()?.len_utf8()));
        Some(piece)
    })
}
