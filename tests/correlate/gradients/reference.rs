//! The definition of the gradients: each product of the filter gives to each of its factors.

use crate::correlate::case::{Case, Outline};

/// A sum, and that of its terms' sizes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum {
    pub value: f64,
    pub size: f64,
}

impl Sum {
    pub fn add(&mut self, term: f64) {
        (self.value, self.size) = (self.value + term, self.size + term.abs());
    }
}

pub struct Gradients {
    pub input: Vec<Sum>,
    /// Only for taps on the device.
    pub factors: Vec<Vec<Sum>>,
}

/// Both arrays are in the order of the planes.
pub fn gradients(case: &Case, pixels: &[f64], gradient: &[f64]) -> Gradients {
    let (Outline { planes, lens, .. }, window) = (&case.outline, &case.window);
    let sources = [0, 1, 2].map(|axis| window.sources(axis, lens[axis]));
    let (written, area) = (window.all_written(*lens), lens.iter().product::<usize>());
    // Each tap as it lies on the input, and its place in each factor.
    let taps = Vec::from_iter(ndarray::indices(window.size).into_iter().map(|(k, j, i)| {
        let tap = |axis: usize| {
            let under = [k, j, i][axis];
            if window.flipped { window.size[axis] - 1 - under } else { under }
        };
        let place =
            |lens: [usize; 3]| (0..3).fold(0, |at, axis| at * lens[axis] + tap(axis) % lens[axis]);
        ([k, j, i], Vec::from_iter(case.factors.iter().map(|factor| place(factor.lens))))
    }));

    let mut input = vec![Sum::default(); pixels.len()];
    let on_device = case.factors.iter().filter(|factor| factor.placement.is_some());
    let mut factors =
        Vec::from_iter(on_device.map(|factor| vec![Sum::default(); factor.values.len()]));
    for (plane, gradient) in gradient.chunks(written.len()).enumerate() {
        let starts = Vec::from_iter(case.factors.iter().map(|factor| factor.start(planes, plane)));
        let gain = f64::from(case.gains[plane % case.gains.len()]);
        let constant = case.constants[plane % case.constants.len()];
        let outputs = ndarray::indices(window.output_lens(*lens)).into_iter().zip(gradient);
        let outputs = outputs.zip(&written).filter_map(|(output, &is)| is.then_some(output));
        let outputs = Vec::from_iter(outputs);
        for (under, places) in &taps {
            let weight = |nth: usize| case.factors[nth].values[starts[nth] + places[nth]];
            let product: f64 = (0..places.len()).map(weight).product();
            let mut own = Sum::default();
            for &((z, y, x), &gradient) in &outputs {
                let source =
                    |axis: usize, at: usize| sources[axis][at * window.stride[axis] + under[axis]];
                let mut pixel = constant;
                if let (Some(z), Some(y), Some(x)) = (source(0, z), source(1, y), source(2, x)) {
                    let at = plane * area + (z * lens[1] + y) * lens[2] + x;
                    input[at].add(gain * product * gradient);
                    pixel = pixels[at];
                }
                own.add(pixel * gradient);
            }
            for (nth, sums) in factors.iter_mut().enumerate() {
                let others: f64 =
                    (0..places.len()).filter(|&other| other != nth).map(weight).product();
                let sum = &mut sums[starts[nth] + places[nth]];
                (sum.value, sum.size) =
                    (sum.value + own.value * others, sum.size + own.size * others.abs());
            }
        }
    }
    Gradients { input, factors }
}
