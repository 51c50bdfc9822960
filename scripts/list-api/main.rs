//! Prints a crate's public items, one a line, from rustdoc's JSON.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let json = std::env::args().nth(1).ok_or("usage: list-api RUSTDOC_JSON")?;
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    // Unstable traits that the compiler derives are no part of the promise.
    let is_stable = |line: &String| {
        !["::Freeze ", "::UnsafeUnpin ", "::StructuralPartialEq "]
            .iter()
            .any(|name| line.contains(name))
    };
    api.items().map(ToString::to_string).filter(is_stable).for_each(|line| println!("{line}"));
    Ok(())
}
