//! Integer taps, and their exact factoring into a column and a row.

use selvedge_device::convolve::STEP_ROWS;

/// A matrix of taps, kept as its factors where it has any.
#[derive(Debug)]
pub(crate) struct Taps {
    /// Height and width.
    pub size: [usize; 2],
    form: Form,
    /// The sum of the positive taps, and the size of the sum of the negative ones.
    weights: [u64; 2],
    digits: usize,
}

#[derive(Debug)]
enum Form {
    Matrix(Vec<i32>),
    Factors(Factors),
}

/// No entry of either is past 2^15 in size.
#[derive(Debug)]
pub(crate) struct Factors {
    pub row: Vec<i32>,
    pub column: Vec<i32>,
    /// Of the column, and of the row.
    weights: [[u64; 2]; 2],
    digits: [usize; 2],
}

impl Factors {
    fn new(row: Vec<i32>, column: Vec<i32>) -> Self {
        let both = [&column[..], &row];
        Self { weights: both.map(weights), digits: both.map(digits), row, column }
    }

    /// How many [`digit`]s the row has.
    pub fn row_digits(&self) -> usize {
        self.digits[1]
    }

    pub fn column_digits(&self) -> usize {
        self.digits[0]
    }

    /// The steps of input under a tile of the column pass.
    pub fn column_steps(&self) -> usize {
        1 + (self.column.len() - 1).div_ceil(STEP_ROWS as usize)
    }

    /// Of the column's taps, and of the row's.
    pub fn sums(&self) -> [i64; 2] {
        self.weights.map(|[up, down]| up as i64 - down as i64)
    }

    /// The size of the most negative sum that the column can give.
    pub fn bias(&self) -> i64 {
        self.weights[0][1] as i64 * i64::from(u8::MAX)
    }

    /// The bytes that hold any sum of the column plus the bias.
    pub fn planes(&self) -> usize {
        let [up, down] = self.weights[0];
        ((up + down) * u64::from(u8::MAX)).max(1).ilog(256) as usize + 1
    }
}

impl Taps {
    /// `taps` is not empty, and holds whole rows.
    pub fn of_matrix(taps: &[i16], width: usize) -> Self {
        let matrix = widen(taps);
        factor(&matrix, width).map_or_else(
            || Self {
                size: [taps.len() / width, width],
                weights: weights(&matrix),
                digits: digits(&matrix),
                form: Form::Matrix(matrix.clone()),
            },
            Self::from_factors,
        )
    }

    pub fn of_factors(row: &[i16], column: &[i16]) -> Self {
        Self::from_factors(Factors::new(widen(row), widen(column)))
    }

    /// Enough for planning, and quick to make at any size.
    #[cfg(test)]
    pub fn zeros(size: [usize; 2]) -> Self {
        Self { size, ..Self::of_factors(&[0], &[0]) }
    }

    fn from_factors(factors: Factors) -> Self {
        let Factors { row, column, .. } = &factors;
        let [[column_up, column_down], [row_up, row_down]] = factors.weights;
        Self {
            size: [column.len(), row.len()],
            weights: [
                row_up * column_up + row_down * column_down,
                row_up * column_down + row_down * column_up,
            ],
            digits: digits(extremes(row).map(|x| extremes(column).map(|y| x * y)).as_flattened()),
            form: Form::Factors(factors),
        }
    }

    pub fn factors(&self) -> Option<&Factors> {
        match &self.form {
            Form::Matrix(_) => None,
            Form::Factors(factors) => Some(factors),
        }
    }

    pub fn at(&self, y: usize, x: usize) -> i32 {
        match &self.form {
            Form::Matrix(matrix) => matrix[y * self.size[1] + x],
            Form::Factors(Factors { row, column, .. }) => column[y] * row[x],
        }
    }

    pub fn automatic_scale(&self) -> u64 {
        self.weights[0].abs_diff(self.weights[1]).max(1)
    }

    /// The size of the largest sum that any image can give.
    pub fn largest_sum(&self) -> u64 {
        self.weights[0].max(self.weights[1]) * u64::from(u8::MAX)
    }

    pub fn has_negative(&self) -> bool {
        self.weights[1] > 0
    }

    /// How many [`digit`]s the taps have.
    pub fn digits(&self) -> usize {
        self.digits
    }
}

/// Digit `place` of `tap`, written in base 256 with digits from -128 to 127.
pub(super) fn digit(tap: i32, place: usize) -> i8 {
    (0..place).fold(tap, |rest, _| (rest + 128) >> 8) as i8
}

/// No tap is past 2^30, so none has more than four digits.
fn digits(taps: &[i32]) -> usize {
    let used = |place: &usize| extremes(taps).iter().any(|&tap| digit(tap, *place) != 0);
    (1..4).rfind(used).map_or(1, |place| place + 1)
}

fn widen(taps: &[i16]) -> Vec<i32> {
    taps.iter().map(|&tap| tap.into()).collect()
}

fn weights(taps: &[i32]) -> [u64; 2] {
    [1, -1].map(|sign| taps.iter().map(|tap| (sign * tap).max(0) as u64).sum())
}

fn extremes(taps: &[i32]) -> [i32; 2] {
    taps.iter().fold([0, 0], |[least, most], &tap| [least.min(tap), most.max(tap)])
}

/// A row with no common factor divides every row that is a multiple of it, so the first row that
/// is not zero decides. Every product is then checked.
fn factor(matrix: &[i32], width: usize) -> Option<Factors> {
    let Some(pivot) = matrix.iter().position(|&tap| tap != 0) else {
        return Some(Factors::new(vec![0; width], vec![0; matrix.len() / width]));
    };
    let first = &matrix[pivot - pivot % width..][..width];
    let common = first.iter().fold(0, |common, tap| gcd(common, tap.abs()));
    let row: Vec<i32> = first.iter().map(|tap| tap / common).collect();
    let multiple = |line: &[i32]| {
        let times = line[pivot % width] / row[pivot % width];
        line.iter().zip(&row).all(|(&tap, &unit)| tap == times * unit).then_some(times)
    };
    let column = matrix.chunks(width).map(multiple).collect::<Option<_>>()?;
    Some(Factors::new(row, column))
}

fn gcd(a: i32, b: i32) -> i32 {
    if b == 0 { a } else { gcd(b, a % b) }
}
