//! Finds, among many views of one allocation, those that may overlap another.
//!
//! Rows are told apart by their addresses. Columns all span the same addresses, and are told apart
//! by their *phase*: the address modulo the distance between rows. Views of like size are kept
//! together, so that both searches are short ranges of a sorted map.

use selvedge_kernel::Footprint;
use std::{collections::BTreeMap, ops::Range};

pub(super) struct ViewIndex<T> {
    classes: BTreeMap<Class, BTreeMap<Place, T>>,
    inserted: u64,
}

/// Views with one period, whose sizes round up to the same powers of two.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Class {
    period: u64,
    /// The bytes that a view covers of each period.
    width: u64,
    /// The bytes from its first to its last.
    len: u64,
}

/// A phase, an address, and a number that makes it unique.
type Place = (u64, u64, u64);

/// Names a value until it is removed.
#[derive(Clone, Copy)]
pub(super) struct Key(Class, Place);

impl<T> Default for ViewIndex<T> {
    fn default() -> Self {
        Self { classes: BTreeMap::new(), inserted: 0 }
    }
}

impl<T> ViewIndex<T> {
    pub fn len(&self) -> usize {
        self.classes.values().map(BTreeMap::len).sum()
    }

    /// Files a value under the bytes of `footprint` that lie `within` a range.
    pub fn insert(&mut self, footprint: &Footprint, within: &Range<u64>, value: T) {
        let period = footprint.sparsest_period();
        let [width, len] =
            [footprint.width_modulo(period), within.end - within.start].map(u64::next_power_of_two);
        let class = Class { period, width: width.min(period), len };
        self.inserted += 1;
        let place = (footprint.span().start % period, within.start, self.inserted);
        self.classes.entry(class).or_default().insert(place, value);
    }

    pub fn remove(&mut self, Key(class, place): Key) -> Option<T> {
        let values = self.classes.get_mut(&class)?;
        let value = values.remove(&place);
        if values.is_empty() {
            self.classes.remove(&class);
        }
        value
    }

    pub fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        self.classes.retain(|_, values| {
            values.retain(|_, value| keep(value));
            !values.is_empty()
        });
    }

    /// Every value that overlaps `footprint`, and some that lie near it, oldest first.
    pub fn near(&self, footprint: &Footprint) -> Vec<(Key, &T)> {
        let (span, mut found) = (footprint.span(), Vec::new());
        for (&class, values) in &self.classes {
            let earliest = span.start.saturating_sub(class.len - 1);
            for mut phases in class.phases_near(footprint) {
                while let Some((&(phase, ..), _)) = values.range((phases.start, 0, 0)..).next()
                    && phase < phases.end
                {
                    let near = values.range((phase, earliest, 0)..(phase, span.end, 0));
                    found.extend(near.map(|(&place, value)| (Key(class, place), value)));
                    phases.start = phase + 1;
                }
            }
        }
        found.sort_unstable_by_key(|&(Key(_, (.., number)), _)| number);
        found
    }
}

impl Class {
    /// The phases at which one of its views could meet `footprint`. They may wrap round the period.
    fn phases_near(self, footprint: &Footprint) -> [Range<u64>; 2] {
        let Self { period, width, .. } = self;
        let count = (width - 1 + footprint.width_modulo(period)).min(period);
        let first = (footprint.span().start % period + period - (width - 1)) % period;
        [first..period.min(first + count), 0..(first + count).saturating_sub(period)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Some rows and columns of a matrix of bytes that is `pitch` wide.
    fn block(pitch: usize, rows: Range<usize>, columns: Range<usize>) -> Footprint {
        let address = 1001 + rows.start * pitch + columns.start;
        Footprint::new(address as u64, 1, &[rows.len(), columns.len()], &[pitch as isize, 1])
    }

    fn index_of(footprints: &[Footprint]) -> ViewIndex<usize> {
        let mut index = ViewIndex::default();
        for (number, footprint) in footprints.iter().enumerate() {
            index.insert(footprint, &footprint.span(), number);
        }
        index
    }

    #[test]
    fn every_view_that_shares_a_byte_is_found() {
        let mut rng = fastrand::Rng::with_seed(1);
        let random_block = |_| {
            let pitch = [12, 20, 31][rng.usize(..3)];
            let [rows, columns] = [9, pitch].map(|len| {
                let start = rng.usize(..len);
                start..len.min(start + 1 + rng.usize(..len) / rng.usize(1..5))
            });
            block(pitch, rows, columns)
        };
        let footprints: Vec<_> = (0..300).map(random_block).collect();
        let index = index_of(&footprints);
        for footprint in &footprints {
            let found: Vec<_> =
                index.near(footprint).into_iter().map(|(_, &number)| number).collect();
            for (number, other) in footprints.iter().enumerate() {
                let is_shared =
                    |byte| footprint.holds_any(byte..byte + 1) && other.holds_any(byte..byte + 1);
                assert!(found.contains(&number) || !footprint.span().any(is_shared), "{other:?}");
            }
        }
    }

    #[test]
    fn a_row_a_column_or_a_tile_finds_only_its_neighbours() {
        const SIDE: usize = 3000;
        for [height, width] in [[1, SIDE], [1, 100], [SIDE, 1], [SIDE, 3], [50, 60]] {
            let corners = (0..SIDE / height).flat_map(|y| (0..SIDE / width).map(move |x| (y, x)));
            let cut =
                |(y, x)| block(SIDE, y * height..(y + 1) * height, x * width..(x + 1) * width);
            let footprints: Vec<_> = corners.take(5000).map(cut).collect();
            let index = index_of(&footprints);
            let most =
                footprints.iter().map(|footprint| index.near(footprint).len()).max().unwrap();
            assert!(most <= 8, "{most} for {height}x{width}");
        }
    }
}
