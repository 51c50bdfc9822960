//! Filters in a general form, each beside the same work in steps, and the cliffs between them.

use crate::{
    Outcome,
    cases::{Case, UNRACED},
    report::Row,
};

/// No form may cost over this many times its steps.
const LIMIT: f64 = 2.0;
const SUFFIX: &str = "_in_steps";

/// Names, images and options.
const FORMS: [(&str, &str, &str); 9] = [
    ("stride_2", "u8:2x2160x3840x3", "stride=2"),
    ("stride_3", "f32:4096x4096", "stride=3"),
    ("channels_5", "u8:2048x2048x5", "interleaved"),
    ("channels_13", "u16:1024x1024x13", "interleaved"),
    ("channels_96", "f16:64x56x56x96", "interleaved"),
    ("u16_to_u8", "u16:4096x4096", "u8"),
    ("bf16", "bf16:128x3x224x224", "bf16"),
    ("to_planar", "u8:4x1080x1920x3", "gains:to_planar:f16"),
    ("to_interleaved", "f16:4x3x1080x1920", "gains:to_interleaved:u8"),
];

/// Kinds and sizes.
const TAPS: [(&str, usize); 7] = [
    ("gaussian", 3),
    ("gaussian", 11),
    ("gaussian", 41),
    ("box", 31),
    ("matrix", 3),
    ("matrix", 7),
    ("matrix", 15),
];

pub fn cases() -> Outcome<Vec<Case>> {
    let mut specs = Vec::new();
    for (form, images, options) in FORMS {
        specs.extend(TAPS.map(|(kind, size)| {
            (format!("form_{form}_{kind}_{size}"), format!("{kind}:{images}:{size}:{options}"))
        }));
    }
    for (element, size) in [("u8", 5), ("u16", 3), ("u16", 11), ("f32", 7), ("f32", 21)] {
        let spec = format!("gaussian:{element}:64x512x512:{size}x{size}x{size}");
        specs.push((format!("form_volume_{element}_{size}"), spec));
    }
    let pairs = specs.into_iter().flat_map(|(name, spec)| {
        let in_steps = (format!("{name}{SUFFIX}"), format!("{spec}:variant=steps"));
        [(name, spec), in_steps]
    });
    pairs
        .map(|(name, spec)| Ok(Case { peer: UNRACED, ..Case::spelt(&name, &spec)?.scaled() }))
        .collect()
}

/// A line for each cliff in the pairs that were measured.
pub fn find(rows: &[Row]) -> Vec<String> {
    let cliff = |steps: &Row| {
        let name = steps.case.strip_suffix(SUFFIX)?;
        let us = rows.iter().find(|row| row.case == name)?.us;
        (us > LIMIT * steps.us)
            .then(|| format!("{name} takes {us:.1} us, and its steps {:.1}", steps.us))
    };
    rows.iter().filter_map(cliff).collect()
}
