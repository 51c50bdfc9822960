//! The tests of overlap and cover that decide which views a fault reaches, against sets of bytes.

use fastrand::Rng;
use selvedge_kernel::Footprint;
use std::collections::BTreeSet;

const SHAPE: [usize; 3] = [3, 4, 5];

/// A box cut from a dense tensor of 2-byte elements.
fn random_box(rng: &mut Rng) -> (Footprint, BTreeSet<usize>) {
    let ranges = SHAPE.map(|len| {
        let start = rng.usize(..len);
        if rng.bool() { 0..len } else { start..rng.usize(start..len) + 1 }
    });
    let inside = |at: &usize| {
        ranges.iter().zip([at / 20, at / 5 % 4, at % 5]).all(|(range, at)| range.contains(&at))
    };
    let elements: BTreeSet<_> = (0..60).filter(inside).collect();
    let address = 256 + 2 * *elements.first().unwrap() as u64;
    (Footprint::new(address, 2, &ranges.map(|range| range.len()), &[20, 5, 1]), elements)
}

#[test]
fn overlap_and_cover_never_err_on_the_unsafe_side() {
    let mut rng = Rng::with_seed(1);
    let (mut apart, mut found_apart) = (0, 0);
    for _ in 0..5000 {
        let ((a, of_a), (b, of_b)) = (random_box(&mut rng), random_box(&mut rng));
        assert_eq!(a.contains(&b), of_b.is_subset(&of_a), "{a:?} {b:?}");
        assert!(a.may_overlap(&b) || of_a.is_disjoint(&of_b), "{a:?} {b:?}");
        apart += usize::from(of_a.is_disjoint(&of_b));
        found_apart += usize::from(!a.may_overlap(&b));
    }
    assert!(found_apart * 10 > apart * 9, "{found_apart} of {apart}");
}

#[test]
fn a_range_holds_a_byte_just_when_the_set_does() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..20_000 {
        let (footprint, elements) = random_box(&mut rng);
        let (start, longest) = (rng.u64(250..385), if rng.bool() { 8 } else { 130 });
        // Faults intersect two ranges, which may leave the end before the start.
        let bytes = start..start + rng.u64(..longest) - 2;
        let is_held = |byte: u64| byte >= 256 && elements.contains(&((byte as usize - 256) / 2));
        assert_eq!(
            footprint.holds_any(bytes.clone()),
            bytes.clone().any(is_held),
            "{footprint:?} {bytes:?}"
        );
    }
}
