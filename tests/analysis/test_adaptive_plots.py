"""Searches, refined grids and limits, in tables and figures."""

import numpy as np
import pytest
from etasweep import InputError, extrapolate, found, load
from etasweep.archive import read_study
from etasweep.figures.draw import draw
from etasweep.figures.plan import Options

SEARCH = {
    "over": "eta",
    "from": 0.01,
    "to": 5,
    "spacing": "log",
    "for": "unstable_mean = 0.5",
    "tolerance": "2%",
}
GRID = {"alpha": {"from": 0.5, "to": 3, "count": 5}, "eta": {"from": 0.1, "to": 0.9, "count": 5}}
STUDIES = {
    "boundary": {"runs": 4096, "search": SEARCH, "params": {"alpha": [0.5, 1, 2, 3, 4], "N": [10, 30, 100]}},
    "refined": {"refine": {"over": ["alpha", "eta"], "by": "rate_theory = 0", "levels": 5}, "params": GRID},
    "full": {"params": {name: axis | {"count": 129} for name, axis in GRID.items()}},
}


@pytest.fixture(scope="module")
def archive(shared_etasweep):
    jobs = [
        shared_etasweep.job(name, model="batch", measure="stability", **keys)
        for name, keys in STUDIES.items()
    ]
    shared_etasweep("run", *jobs, "-o", "adaptive.h5")
    return shared_etasweep.folder / "adaptive.h5"


def panels(archive, study, **options):
    return draw(read_study(archive, study), Options(**options)).axes


def marks(axes, kind):
    return [artist for artist in axes.get_children() if artist.get_label() == f"_{kind}"]


def test_found_is_what_the_program_prints(archive, shared_etasweep):
    rows, printed = (
        found(archive, "boundary"),
        shared_etasweep.rows(archive, "--found", "--study", "boundary"),
    )
    assert list(rows) == list(printed[0])
    assert list(rows["eta_low"]) == [float(row["eta_low"]) for row in printed]
    assert len(found(archive, "boundary", where=["N=30", "outcome=found"])) == 5
    with pytest.raises(InputError, match="no 'search'"):
        found(archive, "full")


def test_a_boundary_is_drawn_with_its_band_over_the_theory_and_the_probes(archive):
    (axes,), rows = panels(archive, "boundary", where=["N=30"]), found(archive, "boundary", where="N=30")
    np.testing.assert_array_equal(marks(axes, "found")[0].get_data(), rows[["alpha", "eta"]].T)
    band = marks(axes, "interval")[0].get_paths()[0].vertices[:, 1]
    assert set(band) == {*rows["eta_low"], *rows["eta_high"]}
    alpha, eta = marks(axes, "theory_line")[0].get_data()
    np.testing.assert_allclose(eta, 2 / (1 + np.sqrt(alpha)) ** 2)
    assert (
        len(marks(axes, "probes")[0].get_offsets())
        == load(archive, "boundary", where="N=30", dims="point").sizes["point"]
    )
    assert len(marks(panels(archive, "boundary")[0], "found")) == 3


def test_one_search_is_drawn_as_its_probes(archive):
    (axes,) = panels(archive, "boundary", where=["N=30", "alpha=2"])
    assert "learning rate" in axes.get_xlabel() and "unstable" in axes.get_ylabel()
    assert len(marks(axes, "interval")) == 1


def test_a_refined_map_classifies_every_cell_as_the_full_grid_does(archive):
    (mesh,) = marks(panels(archive, "refined")[0], "cells")
    edges = mesh.get_coordinates()
    signs = np.sign(mesh.get_array()).reshape(np.array(edges.shape[:2]) - 1)
    full, refined = load(archive, "full"), load(archive, "refined")
    expected = full.rate_theory.sel(alpha=refined.alpha, eta=refined.eta).transpose("eta", "alpha")
    np.testing.assert_array_equal(signs, np.sign(expected))
    assert signs.shape[1] == 129
    assert (refined.status == 1).sum() < full.status.size / 5


def test_limits_are_given_and_drawn(archive, shared_etasweep, monkeypatch):
    monkeypatch.setenv("ETASWEEP_BINARY", str(shared_etasweep.binary))
    with pytest.warns(UserWarning, match="poor"):
        extrapolate(archive, "boundary", exponent=5)
    (axes,) = panels(archive, "boundary", extrapolate="N", exponent="2/3", where=["alpha=2"])
    limit = extrapolate(archive, "boundary", over="N", exponent=2 / 3, where="alpha=2")["limit"]
    assert axes.get_xlabel() == "$N^{-2/3}$"
    assert marks(axes, "extrapolated")[0].get_ydata() == pytest.approx(list(limit))
    assert marks(axes, "theory_mark")[0].get_ydata() == pytest.approx([2 / (1 + np.sqrt(2)) ** 2])
    np.testing.assert_allclose(marks(axes, "value")[0].get_xdata(), np.array([10, 30, 100]) ** (-2 / 3))
    with pytest.raises(InputError, match="cannot extrapolate over 'teacher'"):
        extrapolate(archive, "boundary", over="teacher")
