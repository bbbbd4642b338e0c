import numpy as np
import pytest

from zfree.dask import merging


def merge(changes, uses, rates=None, rate=0.025):
    rates = np.ones(len(uses)) if rates is None else rates
    tiers = merging.tiers_of(0, changes[0].shape[1], uses, rates)
    total, *others = (
        merging.Change([change], merging.variances([change], tiers, rate), np.zeros(2))
        for change in changes
    )
    for other in others:
        total = total.plus(other)
    return merging.merged([np.zeros_like(changes[0])], total, tiers, len(changes))[0]


@pytest.mark.parametrize("width", [16, 1200])
def test_small_changes_are_added_and_large_ones_averaged(width):
    rare = np.arange(6000) % 2 == 0
    changes = np.random.default_rng(0).normal(size=(4, 6000, width)).astype(np.float32)
    changes[:, ~rare] = changes[:, ~rare, :1] * 30  # They are steep along one direction.
    changes[:, rare] *= 1e-4
    found = merge(list(changes), np.where(rare, 1, 1e6))
    np.testing.assert_allclose(found[rare], changes.sum(axis=0)[rare], atol=1e-7)
    np.testing.assert_allclose(found[~rare], changes.mean(axis=0)[~rare], atol=0.2)


def test_one_row_is_averaged_along_its_steep_direction_and_added_along_its_flat_one():
    changes = (np.random.default_rng(0).normal(size=(4, 400, 2)) * [10, 1e-3]).astype(np.float32)
    found = merge(list(changes), np.ones(400))
    np.testing.assert_allclose(found[:, 0], changes.mean(axis=0)[:, 0], atol=0.01)
    np.testing.assert_allclose(found[:, 1], changes.sum(axis=0)[:, 1], atol=1e-3)


def test_a_lone_workers_change_stands():
    change = np.random.default_rng(0).normal(size=(50, 16)).astype(np.float32)
    np.testing.assert_array_equal(merge([change], np.arange(50.0)), change)
