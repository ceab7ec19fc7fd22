"""Every job here against the values beside it, which were computed by independent methods."""

import csv
from pathlib import Path

import pytest

JOBS = sorted(Path(__file__).parent.glob("*.yaml"))


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.stem)
def test_reference_values(etasweep, job):
    etasweep("run", job, "-o", "result.h5")
    rows = etasweep.rows("result.h5")
    expectations = list(csv.DictReader(job.with_suffix(".csv").read_text().splitlines()))
    assert expectations
    for expectation in expectations:
        where = dict(condition.split("=") for condition in expectation["where"].split())
        (row,) = (row for row in rows if all(float(row[name]) == float(where[name]) for name in where))
        expected = pytest.approx(float(expectation["expected"]), rel=0, abs=float(expectation["tolerance"]))
        assert float(row[expectation["column"]]) == expected, expectation
