//! Sizes at which the planner itself takes the paths of large inputs.

use super::{
    backward::{check_gradients, check_softmax_gradient},
    cases::{Case, Size},
    forward::{check_reduce, check_softmax},
};
use crate::{scatter::indices::Distribution, support::stream};
use selvedge::{Reduce, f16};

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn millions_of_rows_match_a_serial_loop() {
    const SIZES: [Size; 3] = [
        (1 << 21, 300_000, Distribution::Skewed, &[]),
        (1 << 20, 1 << 20, Distribution::Runs, &[]),
        (30_000, 2000, Distribution::Skewed, &[4, 8]),
    ];
    let (stream, rng) = (stream(), &mut fastrand::Rng::with_seed(1));
    for size in SIZES {
        let case = Case::new(&stream, size, None, rng);
        // Sums this long are exact only in these.
        check_reduce::<f64, u32>(&case, Reduce::Add, false, rng);
        check_reduce::<i32, i64>(&case, Reduce::Mean, false, rng);
        check_reduce::<f16, i32>(&case, Reduce::Max, true, rng);
        check_softmax::<f32>(&case, rng);
        check_softmax_gradient::<f32>(&case, rng);
        check_gradients::<f32>(&case, Reduce::Mean, rng);
    }
}
