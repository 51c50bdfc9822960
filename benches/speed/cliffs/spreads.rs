//! A sweep over the spreads of a scatter's indices, and the cliffs that it finds.

use crate::{
    Outcome,
    cases::{Case, UNRACED},
    report::Row,
};
use selvedge::ElementType;

/// No spread may cost over this many times the slower of these options.
const LIMIT: f64 = 3.0;
const BASELINES: [&str; 2] = ["uniform", "by_sort"];
const SPREADS: [&str; 6] = ["sorted", "skewed", "hot=10", "hot=100", "runs=24", "pair"];
const REDUCTIONS: [&str; 6] = ["add", "mul", "max", "mean", "none", "min"];

/// The commonest work, that for which the hardware has no atomic, and that in a fixed order.
const ALWAYS: [&str; 16] = [
    "scatter:f32:262144x128:25000:add",
    "scatter:f32:4000000:1000000:add",
    "scatter:f32:1000000:1000000:mul",
    "scatter:f16:1000000:1000000:add",
    "scatter:u16:1000000:1000000:add",
    "scatter:bf16:32768x100:50000:add",
    "scatter:f32:250000x128:67:add",
    "scatter:f32:320000x50:10000:add",
    "scatter:bf16:100000x147:3000:add",
    "scatter:f32:160000x100:5000:max",
    "scatter:f64:1000000x16:128:add",
    "scatter:f32:250000x100:16:mul",
    "scatter:f32:4000000:256:add:deterministic",
    "scatter:f16:2000000:8000:add:deterministic",
    "scatter_last:f32:256x8192:8192:add:deterministic",
    "scatter_last:u8:512x4096:4096:none:deterministic",
];

pub fn cases() -> Outcome<Vec<Case>> {
    let mut cases = Vec::new();
    for series in ALWAYS.map(String::from).into_iter().chain(series()) {
        let stem = series.trim_start_matches("scatter").replace(':', "_");
        for option in BASELINES.iter().chain(&SPREADS) {
            let case =
                Case::spelt(&format!("spread{stem}-{option}"), &format!("{series}:{option}"));
            cases.push(Case { peer: UNRACED, ..case?.scaled() });
        }
    }
    Ok(cases)
}

/// Every shape once. All of their product with the types and reductions would take too long, so
/// those take turns, and each pair of them comes up.
fn series() -> Vec<String> {
    let mut series = Vec::new();
    for kind in ["scatter", "scatter_nd", "scatter_last"] {
        for width in [1, 3, 16, 100, 128, 1024] {
            let is_last = kind == "scatter_last";
            let large = if is_last { (4 << 20) / width } else { ((32 << 20) / width).min(2 << 20) };
            for count in [30_000.min(large / 8), large] {
                let few = if is_last { 256 } else { (4096 / width).min(1000) };
                let many = (count / 2).max(100_000.min((8 << 20) / width));
                let [rows, columns] = if is_last { [width, count] } else { [count, width] };
                for targets in [few, many] {
                    // Each round gives each type another reduction. The uneven step keeps a
                    // reduction from always meeting the same number of targets.
                    let (turn, types) = (series.len(), ElementType::ALL);
                    let (round, place) = (turn / types.len(), turn % types.len());
                    let (element, reduce) = (types[place], REDUCTIONS[(round + place * 3 / 2) % 6]);
                    series.push(format!("{kind}:{element}:{rows}x{columns}:{targets}:{reduce}"));
                }
            }
        }
    }
    series
}

/// A line for each cliff in the series whose baselines were measured.
pub fn find(rows: &[Row]) -> Vec<String> {
    let cliff = |row: &Row| {
        let (series, _) = row.case.split_once('-')?;
        let [uniform, sort] = BASELINES.map(|option| {
            let name = format!("{series}-{option}");
            rows.iter().find(|row| row.case == name).map(|row| row.us)
        });
        let (Row { case, us, .. }, uniform, sort) = (row, uniform?, sort?);
        (*us > LIMIT * uniform.max(sort))
            .then(|| format!("{case} takes {us:.1} us, uniform {uniform:.1} and a sort {sort:.1}"))
    };
    rows.iter().filter_map(cliff).collect()
}
