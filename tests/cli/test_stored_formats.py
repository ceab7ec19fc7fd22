"""Files that a release wrote must open, whole, for good. Never regenerate what is in tests/data."""

import csv
import shutil

import pytest
from support.sweeps import stored_bits


@pytest.fixture
def folder(etasweep):
    """An archive of format 1, and the journal of a run on it that was killed."""
    return shutil.copytree(etasweep.root / "tests/data/format1", etasweep.folder, dirs_exist_ok=True)


def assert_has_rows(rows, expected_file):
    """A later release may print further columns."""
    expected = list(csv.DictReader(expected_file.read_text().splitlines()))
    assert expected
    for row, wanted in zip(rows, expected, strict=True):
        assert wanted.items() <= row.items()


def test_status_counts_the_archive_and_its_journal(etasweep, folder):
    studies = etasweep.status("sweep.h5")["studies"]
    counts = {study["name"]: (study["points"], study["points_done"], study["runs_done"]) for study in studies}
    assert counts == {"half": (5, 4, 216384), "whole": (2, 2, 10)}


def test_the_archive_reads_as_it_is(etasweep, folder):
    assert_has_rows(etasweep.rows("sweep.h5", "--study", "whole"), folder / "whole.csv")
    assert_has_rows(etasweep.rows("sweep.h5", "--study", "whole", "--runs"), folder / "whole-runs.csv")


def test_publishing_keeps_every_value_of_both(etasweep, folder):
    etasweep("merge", "sweep.h5", "-o", "merged.h5")
    assert_has_rows(etasweep.rows("merged.h5", "--study", "half"), folder / "half.csv")
    whole = {
        name: bits for name, bits in stored_bits(folder / "sweep.h5").items() if name.startswith("whole/")
    }
    assert whole.items() <= stored_bits(folder / "merged.h5").items()
    assert etasweep.status("merged.h5")["studies"] == etasweep.status("sweep.h5")["studies"]


def test_the_sweep_goes_on_and_keeps_its_ensembles(etasweep, folder):
    etasweep("run", "half.yaml", "whole.yaml", "-o", "sweep.h5")
    assert etasweep.status("sweep.h5")["complete"]
    assert not list(folder.glob("*.journal"))
    rows = etasweep.rows("sweep.h5", "--study", "half")
    stored = csv.DictReader((folder / "half.csv").read_text().splitlines())
    assert [row["eg_mean"] for row in rows[:8]] == [row["eg_mean"] for row in stored][:8]
    assert all(row["runs"] == "50000" for row in rows)
