//! Divisions that are cheap in the usual case, and cannot panic.

/// Quotient and remainder. A divisor of 0 is taken as 1.
#[inline(always)]
pub(super) fn divide(number: u64, by: u64) -> (u64, u64) {
    if number < by { (0, number) } else { (number / by.max(1), number % by.max(1)) }
}

/// The pixel that holds byte `place` of a row, and which byte of that pixel it is. `place` may be
/// negative. A pixel has 1 to 4 channels.
#[inline(always)]
pub fn pixel_and_byte(place: i64, pixel_bytes: u32) -> (i64, u32) {
    if pixel_bytes.is_power_of_two() {
        return (place >> pixel_bytes.trailing_zeros(), place as u32 & (pixel_bytes - 1));
    }
    // With at most four channels, the only other factor is 3.
    let pixel = (place >> pixel_bytes.trailing_zeros()).div_euclid(3);
    (pixel, (place - pixel * i64::from(pixel_bytes)) as u32)
}
