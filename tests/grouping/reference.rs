//! The grouped operations and their gradients as serial loops, on rows in row-major order.

use super::{REDUCTIONS, groups::Groups};
use crate::scatter::reference::{Rule, float, float_bits};
use selvedge::{ElementType, Reduce};

/// Row `e` is `table[sources[e]]`, times the weights of its heads.
#[derive(Clone)]
pub struct Messages {
    pub element: ElementType,
    pub table: Vec<u64>,
    pub columns: usize,
    pub sources: Vec<usize>,
    pub weights: Option<Vec<f64>>,
    pub heads: usize,
}

/// An exact sum, and that of its terms' sizes, which bounds the error of a rounded one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum {
    value: f64,
    magnitude: f64,
}

impl Sum {
    fn add(&mut self, term: f64) {
        (self.value, self.magnitude) = (self.value + term, self.magnitude + term.abs());
    }

    /// Whether `got` could be this sum, worked out in `f32` or `f64` and rounded once.
    fn allows(self, element: ElementType, got: f64) -> bool {
        let single = f64::from(f32::EPSILON);
        let (last_place, working, smallest) = match element {
            ElementType::F16 => (2f64.powi(-10), single, 2f64.powi(-24)),
            ElementType::BF16 => (2f64.powi(-7), single, 0.0),
            ElementType::F32 => (single, single, 0.0),
            _ => (f64::EPSILON, f64::EPSILON, 0.0),
        };
        let rounding = (last_place * self.value.abs()).max(smallest) / 2.0;
        (got - self.value).abs() <= rounding + 64.0 * working * self.magnitude
            || got.is_nan() && self.value.is_nan()
    }
}

#[track_caller]
pub fn assert_close(element: ElementType, got: &[u64], expected: &[Sum], about: &str) {
    assert_eq!(got.len(), expected.len(), "{about}");
    for (at, (&got, sum)) in got.iter().zip(expected).enumerate() {
        let got = float(element, got).unwrap();
        assert!(sum.allows(element, got), "{about}: element {at} is {got}, not {sum:?}");
    }
}

/// Equal bits, or two NaNs.
pub fn is_same(element: ElementType, a: u64, b: u64) -> bool {
    a == b || [a, b].iter().all(|&bits| float(element, bits).is_some_and(f64::is_nan))
}

/// The gradients of all that a reduction reads.
pub struct Gradients {
    pub rows: Vec<Sum>,
    pub table: Vec<Sum>,
    pub weights: Vec<Sum>,
}

impl Messages {
    fn source(&self, row: usize, column: usize) -> usize {
        self.sources[row] * self.columns + column
    }

    fn head(&self, row: usize, column: usize) -> usize {
        row * self.heads + column / (self.columns / self.heads)
    }

    fn weighed(&self, row: usize, column: usize) -> u64 {
        let bits = self.table[self.source(row, column)];
        let Some(weights) = &self.weights else { return bits };
        let weight = weights[self.head(row, column)];
        float_bits(self.element, weight * float(self.element, bits).unwrap())
    }

    /// Each result, and the first row that equals it or else -1.
    pub fn reduce(&self, groups: &Groups, reduce: Reduce) -> (Vec<u64>, Vec<i64>) {
        let rule = Rule { include_self: false, ..Rule::new(self.element, reduce) };
        let of_column = |rows: &[usize], column| {
            let terms: Vec<_> = rows.iter().map(|&row| self.weighed(row, column)).collect();
            let result = rule.reduced(0, &terms);
            let first = terms.iter().position(|&term| is_same(self.element, term, result));
            (result, first.map_or(-1, |first| rows[first] as i64))
        };
        let columns = |rows| (0..self.columns).map(move |column| of_column(rows, column));
        groups.members.iter().map(Vec::as_slice).flat_map(columns).unzip()
    }

    /// `gradient` is that of the reduction's output.
    pub fn gradients(&self, groups: &Groups, reduce: Reduce, gradient: &[f64]) -> Gradients {
        let rows = groups.of_row.len();
        let [mut of_rows, mut table, mut weights] =
            [rows * self.columns, self.table.len(), rows * self.heads]
                .map(|len| vec![Sum::default(); len]);
        let winners = self.reduce(groups, reduce).1;
        for (row, group) in groups.of_row.iter().enumerate() {
            let Some(group) = *group else { continue };
            for column in 0..self.columns {
                let output = group * self.columns + column;
                let share = match reduce {
                    Reduce::Add => gradient[output],
                    Reduce::Mean => gradient[output] / groups.members[group].len() as f64,
                    _ if winners[output] == row as i64 => gradient[output],
                    _ => continue,
                };
                let (source, head) = (self.source(row, column), self.head(row, column));
                let weight = self.weights.as_ref().map_or(1.0, |weights| weights[head]);
                of_rows[row * self.columns + column].add(share * weight);
                table[source].add(share * weight);
                weights[head].add(share * float(self.element, self.table[source]).unwrap());
            }
        }
        Gradients { rows: of_rows, table, weights }
    }
}

/// For each column of each group, the places of its elements.
fn lines(groups: &Groups, columns: usize) -> impl Iterator<Item = Vec<usize>> {
    groups.members.iter().flat_map(move |rows| {
        (0..columns).map(move |column| rows.iter().map(|row| row * columns + column).collect())
    })
}

pub fn softmax(groups: &Groups, columns: usize, input: &[f64]) -> Vec<Sum> {
    let mut output = vec![Sum::default(); input.len()];
    for line in lines(groups, columns) {
        let top = line.iter().map(|&at| input[at]).fold(f64::NEG_INFINITY, f64::max);
        let total: f64 = line.iter().map(|&at| (input[at] - top).exp()).sum();
        line.iter().for_each(|&at| output[at].add((input[at] - top).exp() / total));
    }
    output
}

pub fn softmax_gradient(
    groups: &Groups,
    columns: usize,
    output: &[f64],
    gradient: &[f64],
) -> Vec<Sum> {
    let mut result = vec![Sum::default(); output.len()];
    for line in lines(groups, columns) {
        let mut dot = Sum::default();
        line.iter().for_each(|&at| dot.add(output[at] * gradient[at]));
        for at in line {
            result[at] = Sum {
                value: output[at] * (gradient[at] - dot.value),
                magnitude: output[at].abs() * (gradient[at].abs() + dot.magnitude),
            };
        }
    }
    result
}

#[test]
fn the_references_gradients_match_finite_differences() {
    /// `slopes` is the gradient of `forward`'s outputs, each times its `gradient`.
    #[track_caller]
    fn check(at: &[f64], slopes: &[Sum], gradient: &[f64], forward: impl Fn(Vec<f64>) -> Vec<f64>) {
        assert!(slopes.iter().any(|slope| slope.value != 0.0));
        for (place, slope) in slopes.iter().enumerate() {
            let [above, below] = [1e-6, -1e-6].map(|step| {
                let mut moved = at.to_vec();
                moved[place] += step;
                forward(moved).iter().zip(gradient).map(|(y, g)| y * g).sum::<f64>()
            });
            assert!(((above - below) / 2e-6 - slope.value).abs() < 1e-7, "element {place}");
        }
    }
    let mut rng = fastrand::Rng::with_seed(0);
    let [table, weights, rows, gradient] =
        [12, 12, 24, 24].map(|len| Vec::from_iter((0..len).map(|_| rng.f64() - 0.5)));
    let groups = Groups::new(vec![Some(2), Some(0), None, Some(2), Some(2), Some(0)], 3);
    let messages = |table: &[f64], sources: &[usize], weights: &[f64]| Messages {
        element: ElementType::F64,
        table: table.iter().map(|value| value.to_bits()).collect(),
        columns: 4,
        sources: sources.to_vec(),
        weights: Some(weights.to_vec()),
        heads: 2,
    };
    let (sources, own) = ([1, 1, 0, 2, 1, 0], [0, 1, 2, 3, 4, 5]);
    for reduce in REDUCTIONS {
        let forward = |messages: Messages| {
            messages.reduce(&groups, reduce).0.into_iter().map(f64::from_bits).collect()
        };
        let of = messages(&table, &sources, &weights).gradients(&groups, reduce, &gradient);
        check(&table, &of.table, &gradient, |moved| forward(messages(&moved, &sources, &weights)));
        check(&weights, &of.weights, &gradient, |moved| {
            forward(messages(&table, &sources, &moved))
        });
        let of = messages(&rows, &own, &weights).gradients(&groups, reduce, &gradient);
        check(&rows, &of.rows, &gradient, |moved| forward(messages(&moved, &own, &weights)));
    }
    let forward = |input: Vec<f64>| softmax(&groups, 4, &input).iter().map(|y| y.value).collect();
    let output: Vec<_> = forward(rows.clone());
    check(&rows, &softmax_gradient(&groups, 4, &output, &gradient), &gradient, forward);
}
