"""The reduced engine draws only the first rows of a large matrix, and loses nothing by it."""

import math

import pytest

# From drawing and counting all 300,000 rows.
WITH_ALL_ROWS = {
    "critical": ({}, "eta_c_runs", [0.40418029890599044, 0.404112631706728, 0.4040557010124995]),
    "stability": (
        {"eta": 0.01},
        "rate_runs",
        [-0.0010110648979533656, -0.001011433774845512, -0.001011185368781984],
    ),
}


@pytest.mark.parametrize("measure", WITH_ALL_ROWS)
def test_both_ends_of_the_spectrum_keep_their_bits(etasweep, measure):
    params, column, expected = WITH_ALL_ROWS[measure]
    params = params | {"alpha": 1.5, "N": 300000}
    etasweep("run", etasweep.job(model="batch", measure=measure, runs=3, keep=["runs"], params=params))
    assert [float(row[column]) for row in etasweep.rows("job.h5", "--runs")] == expected


def test_a_billion_inputs_follow_the_tracy_widom_law(etasweep):
    etasweep(
        "run", etasweep.job(model="batch", measure="critical", runs=100, params={"alpha": 2, "N": 10**9})
    )
    (row,) = etasweep.rows("job.h5")
    mean, sem, finite = (float(row[name]) for name in ("eta_c_mean", "eta_c_sem", "eta_c_finite"))
    assert abs(mean - finite) < 4 * sem < finite - 2 / (1 + math.sqrt(2)) ** 2
