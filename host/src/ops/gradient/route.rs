//! Which way the gradient of an input takes: a function of sizes alone.

use super::{line::Line, ways::GradientVariant};
use crate::ops::variant;
use selvedge_device::{
    correlate::policy::{LAUNCH_SLOTS, SLOTS_PER_BYTE},
    gradient::policy::{FRAME_BYTES, SHORTENING, slots},
};
use selvedge_kernel::block::tile::BorderMode;

/// A way to take in what the copies of pixels receive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    /// A thread for each pixel takes all its products.
    Gather,
    /// As under a border of zeros, and then threads add the copies to the edges.
    Edges,
    /// As under a border of zeros, but over the margins too. Then the gradient of padding.
    Frame,
    /// One factor at a time, from this axis.
    Passes(usize),
    /// Long margins of padding are folded into shorter ones first.
    Shorten(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    Padding,
    Factors,
    Matrix,
}

/// All that the choice depends on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outline {
    pub lines: [Line; 2],
    pub planes: f64,
    pub border: BorderMode,
    pub form: Form,
    /// The bytes of an element of the gradient, and of a sum.
    pub bytes: [usize; 2],
    /// The slots of a pixel in a tuned filter, if there is one.
    pub tuned: Option<f64>,
}

impl Outline {
    /// For a border that copies pixels.
    pub fn route(&self) -> Route {
        let forced = variant::forced::<GradientVariant>();
        let is_forced = |route| {
            matches!(
                (forced, route),
                (Some(GradientVariant::Gather), Route::Gather)
                    | (Some(GradientVariant::Edges), Route::Edges)
                    | (Some(GradientVariant::Frame), Route::Frame)
                    | (Some(GradientVariant::Passes), Route::Passes(_))
            )
        };
        let costs =
            self.costs().map(|(route, cost)| (route, if is_forced(route) { 0.0 } else { cost }));
        costs.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(Route::Gather, |(route, _)| route)
    }

    /// The slots of a thread for each pixel, or with `adds_copies` of those for the edges.
    pub fn gather_cost(&self, adds_copies: bool) -> f64 {
        let Self { lines, border, .. } = *self;
        let both = |count: &dyn Fn(&Line) -> f64| count(&lines[0]) * count(&lines[1]);
        let has_copies = border != BorderMode::Constant;
        let mut pixels = both(&|line| line.len as f64);
        let mut positions =
            if has_copies { both(&|line| line.framed().len as f64) } else { pixels };
        let mut products = both(&|line| line.products()[usize::from(has_copies)]);
        if adds_copies {
            let others = both(&|line| (line.len - line.edges(border).iter().sum::<usize>()) as f64);
            (pixels, positions) = (pixels - others, positions - others);
            products -= both(&|line| line.products()[0]);
        }
        let all = pixels * slots::PIXEL + positions * slots::POSITION + products * slots::PRODUCT;
        let position = slots::WAITS[0] + both(&|line| line.overlap() as f64) * slots::WAITS[1];
        let longest = both(&|line| line.copies(border) as f64) * position;
        (self.planes * all).max(longest) + LAUNCH_SLOTS
    }

    /// The slots of a tuned filter at `job` a pixel, after a copy that puts zeros around the gradient.
    pub fn surrounded_cost(&self, job: f64) -> f64 {
        self.pixels() * (job + SLOTS_PER_BYTE * (4 * self.bytes[0]) as f64) + 2.0 * LAUNCH_SLOTS
    }

    fn pixels(&self) -> f64 {
        self.planes * self.lines[0].len as f64 * self.lines[1].len as f64
    }

    /// Each route that suits, with its slots.
    fn costs(&self) -> impl Iterator<Item = (Route, f64)> {
        let edges = self.inside_cost() + self.gather_cost(true) + LAUNCH_SLOTS;
        let others = [self.frame(), self.passes(), self.shorten()].into_iter().flatten();
        [(Route::Gather, self.gather_cost(false)), (Route::Edges, edges)].into_iter().chain(others)
    }

    fn cost(&self) -> f64 {
        self.costs().map(|(_, cost)| cost).fold(f64::INFINITY, f64::min)
    }

    /// Under a border of zeros.
    fn inside_cost(&self) -> f64 {
        let [height, width] = self.lines.map(|line| line.taps as f64);
        let products = if self.form == Form::Matrix { height * width } else { height + width };
        let arithmetic = self.tuned.unwrap_or(products * slots::TILE_PRODUCT);
        let tiles = self.pixels() * (arithmetic + SLOTS_PER_BYTE * (2 * self.bytes[0]) as f64);
        let gather = Self { border: BorderMode::Constant, ..*self }.gather_cost(false);
        gather.min(tiles + LAUNCH_SLOTS)
    }

    fn frame(&self) -> Option<(Route, f64)> {
        let wide = [self.bytes[1]; 2];
        let frame = Self { lines: self.lines.map(|line| line.framed()), bytes: wide, ..*self };
        let is_small = frame.pixels() <= (4.0 * self.pixels()).max(FRAME_BYTES / wide[0] as f64);
        (self.form != Form::Padding && is_small).then(|| {
            let lines = self.lines.map(|line| line.padding());
            let fold = Self { lines, form: Form::Padding, bytes: wide, tuned: None, ..*self };
            (Route::Frame, frame.inside_cost() + fold.cost())
        })
    }

    fn passes(&self) -> Option<(Route, f64)> {
        let lines @ [down, across] = self.lines;
        if self.form == Form::Matrix || down.is_identity() || across.is_identity() {
            return None;
        }
        // The smaller image between them.
        let area = |first: usize| lines[first].len as f64 * lines[1 - first].outputs as f64;
        let first = usize::from(area(1) <= area(0));
        let pass = |axis: usize, other: usize| {
            let mut own = [Line::identity(other); 2];
            own[axis] = lines[axis];
            Self { lines: own, bytes: [self.bytes[1]; 2], tuned: None, ..*self }.cost()
        };
        let cost = pass(first, lines[1 - first].outputs) + pass(1 - first, lines[first].len);
        Some((Route::Passes(first), cost))
    }

    fn shorten(&self) -> Option<(Route, f64)> {
        let axis = usize::from(self.lines[0].is_identity());
        let (line, other) = (self.lines[axis], self.lines[1 - axis]);
        let longest = line.margins().into_iter().max()?;
        let is_long = longest / SHORTENING > line.period(self.border);
        (self.form == Form::Padding && other.is_identity() && is_long).then(|| {
            let positions = self.planes * other.len as f64 * line.outputs as f64;
            // Later rounds, if any, are so much smaller that only their waits count.
            let rounds = f64::from(1 + longest.ilog(SHORTENING));
            let waits = rounds * (3.0 * LAUNCH_SLOTS + SHORTENING as f64 * slots::WAITS[0]);
            (Route::Shorten(axis), positions * (slots::POSITION + slots::PRODUCT) + waits)
        })
    }
}
