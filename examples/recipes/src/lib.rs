//! The fused filters of `docs/recipes.md`. The demo, the tests and the benchmark run these.
#![no_std]
#![forbid(unsafe_code)]

use selvedge_kernel::{fused, math};

fused! {
    /// Adds `amount` times what a blur takes away, where that is at least `threshold`.
    pub fn unsharp(rgb: [u8; 3]; amount: f32, threshold: f32) -> [u8; 3] {
        epilogue(blurred: [f32; 3]) -> [f32; 3] {
            core::array::from_fn(|channel| {
                let pixel = f32::from(rgb[channel]);
                let detail = pixel - blurred[channel];
                let weight = if detail.abs() < threshold { 0.0 } else { amount };
                weight.mul_add(detail, pixel)
            })
        }
    }
}

fused! {
    /// The length of the gradient, from a derivative along each axis.
    pub fn sobel_magnitude(grey: u8) -> u8 {
        epilogue(across: f32, down: f32) -> f32 {
            // The root of a whole number is never so near a tie that this changes its byte.
            math::approximate_sqrt(across.mul_add(across, down * down))
        }
    }
}

fused! {
    /// A narrow blur less a wide one.
    pub fn difference_of_gaussians(grey: u8) -> f32 {
        epilogue(narrow: f32, wide: f32) {
            narrow - wide
        }
    }
}

fused! {
    /// A blur in which a pixel's colour counts for as much as it is opaque.
    pub fn alpha_blur(rgba: [u8; 4]) -> [u8; 4] {
        prologue -> [u16; 4] {
            let [r, g, b, alpha] = rgba.map(u16::from);
            [r * alpha, g * alpha, b * alpha, alpha]
        }
        epilogue([r, g, b, alpha]: [f32; 4]) -> [f32; 4] {
            let scale = if alpha > 0.0 { 1.0 / alpha } else { 0.0 };
            [r * scale, g * scale, b * scale, alpha]
        }
    }
}

fused! {
    /// The structural similarity of two images around each pixel. Their values span `range`, and each
    /// variance is multiplied by `correction`.
    pub fn ssim(x: f32, y: f32; range: f32, correction: f32) -> f32 {
        prologue -> [f32; 4] {
            [x, y, x.mul_add(x, y * y), x * y]
        }
        epilogue([mean_x, mean_y, squares, product]: [f32; 4]) {
            let [c1, c2] = [0.01, 0.03].map(|k| (k * range) * (k * range));
            let (power, joint) = (mean_x.mul_add(mean_x, mean_y * mean_y), mean_x * mean_y);
            let variances = correction * (squares - power);
            let covariance = correction * (product - joint);
            (2.0 * joint + c1) * (2.0 * covariance + c2) / ((power + c1) * (variances + c2))
        }
    }
}

fused! {
    /// A camera's two filters in one: a slight blur against noise, sharpened by what a wider one takes away.
    pub fn develop(rgb: [u8; 3]; amount: f32) -> [u8; 3] {
        epilogue(clean: [f32; 3], wide: [f32; 3]) -> [f32; 3] {
            core::array::from_fn(|channel| amount.mul_add(clean[channel] - wide[channel], clean[channel]))
        }
    }
}
