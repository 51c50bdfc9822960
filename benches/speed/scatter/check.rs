//! The reference: plain loops over all the updates of a few lanes, for a sample of their targets.

use super::values::{self, Wide};
use crate::{
    Outcome,
    bench::Bench,
    data,
    work::{Operation, Scatter},
};
use selvedge::{ElementType, Reduce};
use std::thread;

type Line<'a, T> = &'a (dyn Fn(usize) -> T + Sync);

/// One line along the scattered axis.
pub struct Lane<'a> {
    /// By position.
    pub target: Line<'a, usize>,
    /// By position. For a gather it is what must arrive there.
    pub update: Line<'a, Wide>,
    /// What each target held, if that counts.
    pub own: Option<Line<'a, Wide>>,
    pub output: Line<'a, Wide>,
    /// Wraps an integer into the element type.
    pub wrap: fn(Wide) -> Wide,
}

/// A target's updates combined, and their number.
type Tally = Option<(Wide, usize)>;

pub fn check(bench: &Bench, work: &Scatter, lane: &Lane) -> Outcome {
    let positions = bench.samples(work.count, 4, 200);
    if work.operation == Operation::Gather {
        return positions.iter().try_for_each(|&at| lane.expect(work, at, (lane.update)(at), 0.0));
    }
    // The targets of random updates include the busy ones.
    let mut targets = bench.samples(work.targets, 4, 200);
    targets.extend(positions.iter().map(|&position| (lane.target)(position)));
    targets.sort_unstable();
    targets.dedup();
    if work.operation == Operation::Softmax {
        return check_softmax(work, lane, &positions, &targets);
    }
    for (&target, tally) in targets.iter().zip(lane.tallies(work, &targets)) {
        let is_replaced = work.reduce == Reduce::None && tally.is_some();
        let own = lane.own.filter(|_| !is_replaced).map(|own| (own(target), 1));
        let (want, slack) = match (lane.join(work, target, own, tally), work.reduce) {
            (None, _) => (Wide::Real(0.0), 0.0),
            (Some((Wide::Whole(sum), terms)), Reduce::Mean) => {
                (Wide::Whole(sum.div_euclid(terms as i64)), 0.0)
            }
            (Some((whole @ Wide::Whole(_), _)), _) => ((lane.wrap)(whole), 0.0),
            (Some((sum, terms)), Reduce::Mean) => (Wide::Real(sum.real() / terms as f64), drift(1)),
            // Products of factors near 1 round down a little more often than up.
            (Some((product, terms)), Reduce::Mul) => {
                (product, drift(terms) + terms as f64 * f64::from(f32::EPSILON) / 32.0)
            }
            (Some((exact, _)), _) => (exact, 0.0),
        };
        lane.expect(work, target, want, slack)?;
    }
    Ok(())
}

fn check_softmax(work: &Scatter, lane: &Lane, positions: &[usize], targets: &[usize]) -> Outcome {
    let power = |position| Wide::Real((lane.update)(position).real().exp());
    let sums = Lane { update: &power, ..*lane }.tallies(work, targets);
    positions.iter().try_for_each(|&position| {
        let slot = targets.partition_point(|&target| target < (lane.target)(position));
        let (sum, terms) = sums[slot].ok_or("a row is missing from its own group")?;
        let want = Wide::Real(power(position).real() / sum.real());
        // Positive terms can all round one way, so this is the bound of a serial sum.
        lane.expect(work, position, want, 1e-5 + terms as f64 * f64::from(f32::EPSILON) / 2.0)
    })
}

/// Well over the relative error that this many roundings to `f32` leave.
fn drift(roundings: usize) -> f64 {
    4.0 * f64::from(f32::EPSILON) * (roundings as f64).sqrt()
}

impl Lane<'_> {
    /// One for each of `targets`. Each thread takes a part of the updates.
    fn tallies(&self, work: &Scatter, targets: &[usize]) -> Vec<Tally> {
        // Counted from 1, so that the pages of the others are never written.
        let mut slots = vec![0_u16; work.targets];
        (1..).zip(targets).for_each(|(slot, &target)| slots[target] = slot);
        let share = data::share(work.count);
        let part = |first: usize| {
            let mut tallies = vec![None; targets.len()];
            for position in first..work.count.min(first + share) {
                let target = (self.target)(position);
                if let Some(slot) = usize::from(slots[target]).checked_sub(1) {
                    let update = Some(((self.update)(position), 1));
                    tallies[slot] = self.join(work, target, tallies[slot], update);
                }
            }
            tallies
        };
        thread::scope(|scope| {
            let firsts = (0..work.count).step_by(share);
            let parts: Vec<_> = firsts.map(|first| scope.spawn(move || part(first))).collect();
            let mut all = vec![None; targets.len()];
            for part in parts {
                let part = part.join().expect("a tally does not panic");
                for ((tally, later), &target) in all.iter_mut().zip(part).zip(targets) {
                    *tally = self.join(work, target, *tally, later);
                }
            }
            all
        })
    }

    fn join(&self, work: &Scatter, target: usize, earlier: Tally, later: Tally) -> Tally {
        let (Some((a, few)), Some((b, more))) = (earlier, later) else { return earlier.or(later) };
        let value = match (work.reduce, a, b) {
            (Reduce::Add | Reduce::Mean, Wide::Whole(a), Wide::Whole(b)) => Wide::Whole(a + b),
            (Reduce::Add | Reduce::Mean, ..) => Wide::Real(a.real() + b.real()),
            (Reduce::Mul, Wide::Whole(a), Wide::Whole(b)) => Wide::Whole(a.wrapping_mul(b)),
            (Reduce::Mul, ..) => Wide::Real(a.real() * b.real()),
            (Reduce::Max, ..) if a > b => a,
            (Reduce::Min, ..) if a < b => a,
            // Any duplicate may win.
            (Reduce::None, ..) if !work.is_deterministic && a == (self.output)(target) => a,
            _ => b,
        };
        Some((value, few + more))
    }

    /// A float may be off by a relative `slack`, and by one rounding to its type.
    fn expect(&self, work: &Scatter, at: usize, want: Wide, slack: f64) -> Outcome {
        let got = (self.output)(at);
        let is_right = match (want, values::epsilon(work.element)) {
            (Wide::Whole(_), _) => got == want,
            (Wide::Real(want), epsilon) => {
                let subnormal = if work.element == ElementType::F16 { 2f64.powi(-25) } else { 0.0 };
                let rounding = (epsilon.unwrap_or(0.0) / 2.0 * want.abs()).max(subnormal);
                (got.real() - want).abs() <= rounding + slack * want.abs()
            }
        };
        if is_right { Ok(()) } else { Err(format!("{got:?} at {at}, not {want:?}").into()) }
    }
}
