//! Cuts a family's PTX into one module per entry point, so that the driver compiles only what runs.

use crate::Result;

/// A top-level declaration: an entry point, a function, its prototype, or a table.
struct Item {
    name: String,
    is_entry: bool,
    text: String,
}

/// The name and the PTX of each entry point.
pub fn modules(ptx: &str) -> Result<Vec<(String, String)>> {
    let items = parse(ptx)?;
    let entries = items.iter().filter(|item| item.is_entry);
    entries.map(|entry| Ok((entry.name.clone(), module(entry, &items)?))).collect()
}

fn module(entry: &Item, items: &[Item]) -> Result<String> {
    let (version, target) =
        if entry.name.ends_with("_sm90") { ("8.1", "sm_90") } else { ("7.8", "sm_80") };
    let mut ptx = format!(
        ".version {version}\n.target {target}\n.address_size 64\n\n\
         .extern .shared .align 16 .b8 shared_memory[];\n\n"
    );
    let mut needed = vec![entry];
    let mut scanned = 0;
    while let Some(&user) = needed.get(scanned) {
        for item in items.iter().filter(|item| !item.is_entry && user.text.contains(&item.name)) {
            if !needed.iter().any(|known| std::ptr::eq(*known, item)) {
                needed.push(item);
            }
        }
        scanned += 1;
    }
    // In their first order, which puts declarations before their uses.
    for item in items.iter().filter(|item| needed[1..].iter().any(|known| known.name == item.name))
    {
        ptx += &item.text;
    }
    // `arch::param` cannot know which kernel it is inlined into.
    let own_params = format!("{}_param_0", entry.name);
    Ok(ptx + &with_launch_bounds(entry)?.replace("own_params", &own_params))
}

/// Turns the comment that `arch::launch_bounds` leaves into directives.
fn with_launch_bounds(entry: &Item) -> Result<String> {
    let malformed = || format!("`{}` was not declared with `kernels!`", entry.name);
    let (before, rest) = entry.text.split_once("\t// launch_bounds ").ok_or_else(malformed)?;
    let (bounds, after) = rest.split_once('\n').ok_or_else(malformed)?;
    let (threads, blocks) = bounds.split_once(' ').ok_or_else(malformed)?;
    let directives = format!("\n.maxntid {threads}\n.minnctapersm {blocks}\n{{");
    Ok(before.replacen("\n{", &directives, 1) + after)
}

fn parse(ptx: &str) -> Result<Vec<Item>> {
    let is_noise = |line: &&str| {
        let line = line.trim_start();
        line.is_empty() || line.starts_with("//") && !line.starts_with("// launch_bounds")
    };
    let body = ptx.lines().skip_while(|line| !line.starts_with(".address_size")).skip(1);
    let mut items = Vec::new();
    let (mut text, mut in_body) = (String::new(), false);
    for line in body.filter(|line| !is_noise(line)) {
        text += line;
        text.push('\n');
        in_body |= line == "{";
        let code = line.split("//").next().unwrap_or(line).trim_end();
        if if in_body { code == "}" } else { code.ends_with(';') } {
            let name = declared_name(&text).ok_or_else(|| format!("unexpected PTX: {text}"))?;
            let is_entry = text.starts_with(".visible .entry");
            items.push(Item { name, is_entry, text: std::mem::take(&mut text) });
            in_body = false;
        }
    }
    Ok(items)
}

/// The first word that is no directive, number or return slot.
fn declared_name(text: &str) -> Option<String> {
    let mut words = text.split(|c: char| c.is_whitespace() || "()[];,".contains(c));
    let is_name = |word: &&str| {
        word.starts_with(|c: char| c.is_alphabetic() || "_$".contains(c))
            && !word.starts_with("func_retval")
    };
    words.find(is_name).map(str::to_owned)
}
