"""Scatter, gather, groupings and products, against PyTorch on the CPU and NumPy."""

import numpy as np
import pytest
import torch

import selvedge as sv

TORCH_NAMES = {"add": "sum", "mul": "prod", "mean": "mean", "max": "amax", "min": "amin"}


@pytest.mark.parametrize("reduce", TORCH_NAMES)
@pytest.mark.parametrize("include_self", [True, False])
def test_scatter_is_pytorchs(kind, rng, reduce, include_self):
    data, updates = rng.normal(size=(4, 6)), rng.normal(size=(4, 9))
    indices = rng.integers(0, 5, (4, 9))
    arrays = (data, indices, updates)
    expected = torch.scatter_reduce(
        torch.tensor(data),
        1,
        *map(torch.tensor, arrays[1:]),
        TORCH_NAMES[reduce],
        include_self=include_self,
    )
    own = [kind(array) for array in arrays]
    result = sv.scatter(*own, axis=1, reduce=reduce, include_self=include_self, deterministic=True)
    np.testing.assert_allclose(kind.read(result), expected, atol=1e-12)
    np.testing.assert_array_equal(kind.read(own[0]), data)


def test_rows_tuples_and_options(kind, rng):
    data, updates = rng.integers(0, 9, (5, 3), np.int32), rng.integers(0, 9, (4, 3), np.int32)
    indices = np.array([4, -1, 99, 0], np.int32)
    result = sv.scatter(
        kind(data), kind(indices), kind(updates), reduce="add", alpha=3, ignore_index=99
    )
    expected = data.copy()
    np.add.at(expected, indices[[0, 1, 3]], 3 * updates[[0, 1, 3]])
    np.testing.assert_array_equal(kind.read(result), expected, strict=True)

    places = np.array([[1, 2], [4, 0], [1, 2]])
    result = sv.scatter_nd(kind(data), kind(places), kind(updates[0]), deterministic=True)
    expected = data.copy()
    expected[1, 2], expected[4, 0] = updates[0, 2], updates[0, 1]
    np.testing.assert_array_equal(kind.read(result), expected)


def test_a_scatter_into_its_data_works_in_place(writable_kind):
    kind = writable_kind
    data = kind(np.array([1.0, 2.0, 3.0]))
    assert sv.scatter(data, kind([2, 2]), kind([10.0, 20.0]), reduce="add", out=data) is data
    assert kind.read(data).tolist() == [1, 2, 33]


def test_gather_is_numpys(kind, rng):
    data, indices = rng.normal(size=(5, 7)).astype("f2"), rng.integers(-7, 7, (5, 3))
    result = sv.gather(kind(data), kind(indices), axis=1)
    np.testing.assert_array_equal(
        kind.read(result), np.take_along_axis(data, indices, 1), strict=True
    )
    result = sv.gather(kind(data), kind([6, 0, 77]), axis=-1, ignore_index=77)
    np.testing.assert_array_equal(kind.read(result), np.c_[data[:, [6, 0]], np.zeros(5)])


def test_groupings(kind, rng):
    table, weights = rng.normal(size=(6, 4)), rng.normal(size=20)
    targets, sources = rng.integers(0, 4, 20), rng.integers(0, 6, 20)
    grouping, rows = sv.Grouping(kind(targets), 5), table[sources]
    assert (grouping.groups, grouping.rows) == (5, 20)
    members = [np.flatnonzero(targets == group) for group in range(4)]

    result = grouping.reduce(kind(table), "mean", sources=kind(sources), weights=kind(weights))
    expected = [(rows * weights[:, None])[own].mean(0) for own in members]
    np.testing.assert_allclose(kind.read(result), [*expected, np.zeros(4)], atol=1e-12)

    maxima, winners = map(kind.read, grouping.reduce_with_winners(kind(rows)))
    np.testing.assert_array_equal(maxima[:4], [rows[own].max(0) for own in members])
    np.testing.assert_array_equal(
        winners, [*(own[rows[own].argmax(0)] for own in members), [-1] * 4]
    )

    shares = kind.read(grouping.softmax(kind(weights)))
    for own in members:
        np.testing.assert_allclose(shares[own], torch.tensor(weights[own]).softmax(0), atol=1e-12)

    bags = sv.Grouping.from_offsets(kind([0, 2, 5]), 6)
    np.testing.assert_allclose(
        kind.read(bags.reduce(kind(table))), np.add.reduceat(table[:5], [0, 2])
    )


@pytest.mark.parametrize("side", [5, 70])
def test_products(kind, rng, side):
    a, b = (rng.normal(size=shape).astype("f4") for shape in [(3, side, side), (side + 1, side)])
    np.testing.assert_allclose(kind.read(sv.matmul(kind(a), kind(b[0]))), a @ b[0], atol=1e-4)
    options = {"alpha": 2, "beta": 3, "transpose_b": True, "activation": "relu"}
    result = sv.matmul(kind(a), kind(b), bias=kind(b[:, 0]), **options)
    np.testing.assert_allclose(kind.read(result), (2 * a @ b.T + 3 * b[:, 0]).clip(0), atol=1e-4)
    halves = a.astype("f2")
    result = kind.read(sv.matmul(kind(halves), kind(halves), dtype=np.float32))
    np.testing.assert_allclose(result, halves.astype("f4") @ halves.astype("f4"), atol=1e-4)


def test_beta_scales_out(writable_kind):
    kind = writable_kind
    out = kind(np.ones((2, 2)))
    sv.matmul(kind(np.eye(2)), kind([[1.0, 2.0], [3.0, 4.0]]), beta=10, out=out)
    assert kind.read(out).tolist() == [[11, 12], [13, 14]]


def test_a_bad_index_raises_once_and_the_device_goes_on(kind):
    data, good, bad = kind([1.0, 2.0]), kind([1]), kind([7])
    message = r"index 7 at position \[0\] is outside the valid range -2..2"
    calls = [
        lambda **check: sv.gather(data, bad, **check),
        lambda **check: sv.scatter(data, bad, kind([5.0]), **check),
        lambda **check: sv.Grouping(bad, 2, **check),
        lambda **check: sv.Grouping(good, 2).reduce(data, sources=bad, **check),
    ]
    for call in calls:
        with pytest.raises(IndexError, match=message):
            call(check=kind.is_on_gpu)
        if kind.is_on_gpu:
            call()
            with pytest.raises(IndexError, match=message):
                sv.synchronize()
        assert kind.read(sv.gather(data, good)).tolist() == [2]


def test_a_bad_index_leaves_a_numpy_output_as_it_was():
    data = np.array([1.0, 2.0])
    with pytest.raises(IndexError):
        sv.scatter(data, np.array([0, 7]), np.array([5.0, 6.0]), out=data)
    assert data.tolist() == [1, 2]
