//! Which row is in which group, on the host, and the `Grouping` that says the same.

use crate::scatter::{
    indices::{Distribution, IndexStyle, greatest},
    operand::Operand,
};
use fastrand::Rng;
use selvedge::{Grouping, IndexElement, Stream};

#[derive(Clone)]
pub struct Groups {
    /// The group of each row.
    pub of_row: Vec<Option<usize>>,
    /// The rows of each group, in order.
    pub members: Vec<Vec<usize>>,
}

impl Groups {
    pub fn new(of_row: Vec<Option<usize>>, count: usize) -> Self {
        let mut members = vec![Vec::new(); count];
        for (row, group) in of_row.iter().enumerate() {
            members.get_mut(group.unwrap_or(count)).into_iter().for_each(|rows| rows.push(row));
        }
        Self { of_row, members }
    }

    /// From indices or from offsets, of any type that can hold them.
    pub fn random(
        stream: &Stream,
        (rows, count): (usize, usize),
        distribution: Distribution,
        rng: &mut Rng,
    ) -> (Self, Grouping) {
        let ways = [from::<u8>, from::<u16>, from::<u32>, from::<i32>, from::<i64>];
        let (groups, grouping) = ways[rng.usize(..5)](stream, (rows, count), distribution, rng);
        assert_eq!((grouping.rows(), grouping.groups()), (rows, count));
        (groups, grouping)
    }
}

fn from<I: IndexElement>(
    stream: &Stream,
    (rows, count): (usize, usize),
    distribution: Distribution,
    rng: &mut Rng,
) -> (Groups, Grouping) {
    let operand = |values: &[i64], rng: &mut Rng| {
        Operand::holding(stream, &[values.len()], false, rng, values.iter().map(|&at| at as u64))
    };
    if rows as i64 <= greatest(I::TYPE) && rng.u8(..3) == 0 {
        let (of_row, offsets) = consecutive(rows, count, distribution, rng);
        let offsets = operand(&offsets, rng);
        let grouping =
            Grouping::from_offsets(stream, offsets.view(&mut offsets.upload::<I>(stream)), rows);
        return (Groups::new(of_row, count), grouping.unwrap());
    }
    let mut style = IndexStyle::random(I::TYPE, distribution, rng);
    let indices = if count == 0 {
        style.ignored = Some(0);
        vec![0; rows]
    } else {
        style.draw(rows, count, rng)
    };
    let of_row = indices.iter().map(|&index| style.resolve(index, count)).collect();
    let indices = operand(&indices, rng);
    let mut parent = indices.upload::<I>(stream);
    let grouping = match style.ignored {
        Some(index) => {
            Grouping::from_indices_ignoring(stream, indices.view(&mut parent), count, index)
        }
        None => Grouping::from_indices(stream, indices.view(&mut parent), count),
    };
    (Groups::new(of_row, count), grouping.unwrap())
}

/// Groups that follow each other, perhaps after and before some rows that are in none, and their
/// offsets.
fn consecutive(
    rows: usize,
    count: usize,
    distribution: Distribution,
    rng: &mut Rng,
) -> (Vec<Option<usize>>, Vec<i64>) {
    let [before, after] = [(); 2].map(|()| if rng.bool() { 0 } else { rng.usize(..=rows / 8) });
    let grouped = if count == 0 { 0 } else { rows - before - after };
    let mut targets = distribution.draw(grouped, count, rng);
    targets.sort_unstable();
    let start = |group| (before + targets.partition_point(|&target| target < group)) as i64;
    let of_row = (0..rows).map(|row| targets.get(row.checked_sub(before)?).copied());
    (of_row.collect(), (0..=count).map(start).collect())
}
