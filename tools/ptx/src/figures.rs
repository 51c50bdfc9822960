//! One kernel's row of the table.

use selvedge_ptx::{self as ptxas, Assembled};
use std::process::Command;

pub const COLUMNS: [&str; 16] = [
    "KiB", "block", "regs", "spill", "stack", "shared", "SASS", "global", "wide", "smem", "mma",
    "float", "int", "move", "sync", "other",
];

pub const LEGEND: &str = "\
KiB: of PTX. block: the most threads x the fewest blocks a multiprocessor. spill, stack, shared: bytes;
`launch` means that each launch sets the size. SASS: machine instructions, which the rest divide:
global and smem access memory (wide: those of global that move 16 bytes); sync is barriers and shuffles.";

/// The starts of the opcodes that count in each column of the mix. The first match wins.
const KINDS: [(&str, &[&str]); 7] = [
    ("global", &["LDG.", "LDGSTS", "STG.", "ATOMG.", "RED.", "REDG.", "LD.", "ST.", "ATOM."]),
    ("smem", &["LDS", "STS", "ATOMS"]),
    ("mma", &["IMMA", "HMMA", "DMMA"]),
    ("move", &["MOV", "IMAD.MOV", "HFMA2.MMA", "CS2R", "UMOV"]),
    ("sync", &["BAR", "SHFL", "VOTE", "MATCH", "REDUX", "WARPSYNC"]),
    ("float", &["FF", "FA", "FM", "FS", "FR", "F2", "I2F", "H", "DF", "DA", "DM", "DS", "MUFU"]),
    ("int", &["I", "UI", "VI", "LOP", "ULOP", "SHF", "USHF", "LEA", "ULEA", "SEL", "USEL", "PRMT"]),
];

/// A cell for each of [`COLUMNS`].
#[derive(PartialEq)]
pub struct Figures(pub Vec<String>);

impl Figures {
    pub fn of(name: &str, ptx: &str, arch: u32) -> Result<Self, String> {
        let kernel = ptxas::assemble(name, ptx, arch)?;
        let sass = disassemble(&kernel)?;
        // The dot lets a start such as `LDG.` stand for a whole opcode.
        let opcodes: Vec<_> = sass.lines().filter_map(opcode).map(|op| format!("{op}.")).collect();
        let count = |counts: &dyn Fn(&str) -> bool| opcodes.iter().filter(|op| counts(op)).count();
        // From the kernel's name to its body, since a module may hold other kernels.
        let from_name = ptx.lines().skip_while(|line| ptxas::entries(line).next() != Some(name));
        let head = from_name.take_while(|line| !line.starts_with('{'));
        let directive = |name| {
            let value = head.clone().find_map(|line| line.strip_prefix(name));
            value.map_or("?", |value| value.trim_end_matches(", 1"))
        };
        let cell = |column| match column {
            "KiB" => format!("{:.1}", ptx.len() as f64 / 1024.0),
            "block" => format!("{}x{}", directive(".maxntid "), directive(".minnctapersm ")),
            "regs" => kernel.figure("registers").to_string(),
            "spill" => kernel.spilled_bytes().to_string(),
            "stack" => kernel.stack_bytes().to_string(),
            // Every module declares it, so a second mention is a use.
            "shared" if ptx.matches("shared_memory").count() > 1 => "launch".into(),
            "shared" => kernel.figure("bytes smem").to_string(),
            "SASS" => opcodes.len().to_string(),
            "wide" => count(&|op| kind_of(op) == "global" && op.contains(".128.")).to_string(),
            kind => count(&|op| kind_of(op) == kind).to_string(),
        };
        Ok(Self(COLUMNS.map(cell).to_vec()))
    }

    pub fn changes_since(&self, old: &Self) -> Vec<String> {
        let cell = |(old, new): (&String, &String)| match old == new {
            true => new.clone(),
            false => format!("{old}->{new}"),
        };
        old.0.iter().zip(&self.0).map(cell).collect()
    }
}

/// The instructions and their labels.
pub fn disassemble(kernel: &Assembled) -> Result<String, String> {
    ptxas::cached(&kernel.cubin.with_extension("sass"), || {
        let listing = ptxas::output_of(Command::new("nvdisasm").arg("-c").arg(&kernel.cubin))?;
        let code = listing.lines().filter(|line| opcode(line).is_some() || line.starts_with(".L_"));
        Ok(code.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect())
    })
}

/// From a line such as `/*0040*/ @P0 LDG.E R2, [R4] ;`. Padding does not count.
fn opcode(line: &str) -> Option<&str> {
    let (_, instruction) = line.trim_start().strip_prefix("/*")?.split_once("*/")?;
    let opcode = instruction.split_whitespace().find(|word| !word.starts_with('@'))?;
    Some(opcode.trim_end_matches(';')).filter(|&opcode| opcode != "NOP")
}

fn kind_of(opcode: &str) -> &'static str {
    let found =
        KINDS.iter().find(|(_, starts)| starts.iter().any(|start| opcode.starts_with(start)));
    found.map_or("other", |(kind, _)| kind)
}
