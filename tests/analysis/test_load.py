import io
import itertools
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from etasweep import ArchiveError, InputError, load, load_frame, provenance, studies


def query(etasweep, archive, study, *arguments):
    text = etasweep.csv(archive, "--study", study, *arguments)
    return pd.read_csv(io.StringIO(text), float_precision="round_trip")


def test_every_cell_of_the_grid_is_the_row_that_query_prints(etasweep, small_archive):
    grid = load(small_archive, "curves")
    assert grid.eg_mean.dims == ("eta", "N", "teacher", "t")
    assert grid.eg_runs.dims == ("eta", "N", "teacher", "run", "t")
    assert list(grid.teacher.values) == ["tanh", "linear"]
    assert grid.alpha.item() == 2
    assert grid.eg_mean.attrs["long_name"]
    rows = query(etasweep, small_archive, "curves")
    assert len(rows) == grid.eg_mean.size
    for row in rows.itertuples():
        cell = grid.sel(eta=row.eta, N=row.N, teacher=row.teacher, t=row.t)
        np.testing.assert_array_equal([cell.eg_mean, cell.et_theory], [row.eg_mean, row.et_theory])


@pytest.mark.parametrize("runs", [False, True])
def test_the_frame_holds_what_query_prints(etasweep, small_archive, runs):
    rows = query(etasweep, small_archive, "curves", *["--runs"] * runs)
    frame = load_frame(small_archive, "curves", runs=runs)
    pd.testing.assert_frame_equal(frame[rows.columns], rows, check_dtype=False, check_exact=True)


@pytest.mark.parametrize(
    ("study", "condition"),
    [
        *itertools.product(
            ["curves"],
            [
                "N=10",
                "N==1e1",
                "N != 10",
                "eta>=0.2",
                "eta=0.1,0.9",
                "eta=[0.1, 0.9]",
                "eta=0.15..1",
                "eta=:0.2",
            ]
            + ["1<t<=30", "30>t>=1", "t=.inf", "t=3..", "teacher=Linear", "teacher!='linear'", "eg_mean<0.05"]
            + ["eg_mean=nan", "status=done", "engine=reduced", "eta=0.20000000000000004"],
        ),
        ("units", "scaling=fast"),
        ("units", "scaling<slow"),
        ("starts", "R0=random"),
        ("starts", "R0!=random"),
    ],
)
def test_conditions_select_as_in_query(etasweep, small_archive, study, condition):
    rows = query(etasweep, small_archive, study, "--where", condition)
    frame = load_frame(small_archive, study, where=condition)
    pd.testing.assert_frame_equal(frame[rows.columns], rows, check_dtype=False, check_exact=True)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("N", "write NAME=VALUE"),
        ("N=>10", "unknown operator"),
        ("N=10,eta=0.1", "several conditions"),
        ("etta=1", "did you mean 'eta'"),
        ("N=15", "N is 10, 20"),
        ("N=ten", "is a number, not 'ten'"),
        ("teacher>tanh", "is text"),
        ("teacher=relu", "teacher is linear, tanh"),
        ("eta<nan", "NaN has no order"),
        ("eta=0...1", "two dots"),
    ],
)
def test_a_bad_condition_is_refused_here_and_by_query(etasweep, small_archive, condition, message):
    with pytest.raises(InputError, match=message):
        load(small_archive, "curves", where=condition)
    etasweep("query", small_archive, "--study", "curves", "--where", condition, status=2)


def test_a_selection_narrows_the_grid(small_archive):
    grid = load(small_archive, "curves", where=["N=20", "t=1..10"])
    assert dict(grid.eg_mean.sizes) == {"eta": 3, "teacher": 2, "t": 3}


def test_a_parameter_that_moves_in_step_is_a_coordinate(small_archive):
    grid = load(small_archive, "units")
    assert grid.lambda_theory.dims == ("eta", "scaling", "K", "mode")
    assert grid.M.dims == ("K",)
    assert list(grid.M.values) == [1, 2]
    assert load(small_archive, "units", dims=["M", "eta", "scaling"]).rate_theory.dims == (
        "M",
        "eta",
        "scaling",
    )
    with pytest.raises(InputError, match="does not tell the points apart"):
        load(small_archive, "units", dims=["K", "M"])


def test_a_random_start_is_a_value_like_any_other(small_archive):
    start = load(small_archive, "starts").R_theory.sel(alpha=0)
    assert start.sel(R0=np.nan) == pytest.approx(np.sqrt(2 / 100))
    assert start.sel(R0=0.5) == pytest.approx(0.5)


def test_the_network_is_among_the_attributes(small_archive):
    attributes = load(small_archive, "starts").attrs
    assert {key: value.tolist() for key, value in attributes.items() if "network" in key} == {
        "network_Q0": [[2]]
    }


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
@pytest.mark.parametrize("study", ["starts", "curves"])
def test_what_is_loaded_can_be_saved_as_netcdf(small_archive, tmp_path, study, engine):
    grid = load(small_archive, study)
    grid.isel({grid.time: [0, 1]}).to_netcdf(tmp_path / "saved.nc", engine=engine)
    with xr.open_dataset(tmp_path / "saved.nc", engine=engine) as saved:
        np.testing.assert_array_equal(saved.eg_theory, grid.eg_theory[..., :2])
        assert study != "starts" or saved.network_Q0.values.tolist() == [[2]]


def test_a_single_point_has_no_dimensions(small_archive):
    assert load(small_archive, "single").eta_c_theory.item() == 0.5


def test_combinations_that_cases_leave_out_are_nan(small_archive):
    grid = load(small_archive, "windows")
    assert dict(grid.sizes) == {"alpha": 3, "eta": 9}
    assert list(grid.rate_mean.sel(alpha=2).dropna("eta").eta.values) == [0.25, 0.35, 0.45]


def test_a_grid_that_would_explode_is_refused_with_ways_out(etasweep):
    moduli = {"alpha": 101, "eta": 103, "noise": 107, "gain": 109}
    cases = [{name: 1 + i % modulus / 200 for name, modulus in moduli.items()} for i in range(200)]
    etasweep("run", etasweep.job(model="batch", measure="stability", cases=cases))
    with pytest.raises(InputError, match=r"200 points .* GB.*load_frame"):
        load(etasweep.folder / "job.h5")
    assert load(etasweep.folder / "job.h5", dims="point").sizes["point"] == 200


def test_rows_are_only_for_the_times_that_a_point_has(etasweep):
    for eta, times in ((0.1, [1, 2]), (0.2, [3])):
        etasweep(
            "run", etasweep.job(model="batch", measure="curve", params={"alpha": 1, "eta": eta, "t": times})
        )
    frame = load_frame(etasweep.folder / "job.h5")
    assert list(frame[frame.eta == 0.1].t) == [1, 2]
    assert frame.eg_theory.notna().all()


def test_an_unfinished_archive_loads_and_draws(etasweep):
    params = {"eta": [1, 2, 3], "N": 1e9, "alpha": [0, 1000]}
    job = etasweep.job(model="online", measure="curve", runs=4, params=params)
    etasweep("run", job, "--time-limit", "0.5", "--threads", "1", status=75)
    grid = load(etasweep.folder / "job.h5")
    assert (grid.status == 0).all()
    assert grid.eg_mean.isnull().all()
    assert "3 of 3 points not finished" in etasweep("plot", "job.h5").stderr


def test_a_lock_on_the_file_is_no_obstacle(own_archive):
    holder = (
        "import fcntl, sys; f = open(sys.argv[1]); fcntl.flock(f, fcntl.LOCK_EX); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", holder, own_archive], **pipes) as process:
        process.stdout.readline()
        assert "phase" in studies(own_archive)
        process.communicate(b"\n")


def test_the_study_may_be_left_out_only_if_there_is_one(small_archive):
    with pytest.raises(InputError, match="several studies.*curves"):
        load(small_archive)
    with pytest.raises(InputError, match="did you mean 'phase'"):
        load(small_archive, "phases")


def test_provenance_has_the_command(small_archive):
    assert "small.h5" in provenance(small_archive).command.item()


def test_files_that_cannot_be_read_say_why(own_archive, tmp_path):
    (tmp_path / "text.h5").write_text("model: batch\n")
    (tmp_path / "cut.h5").write_bytes(own_archive.read_bytes()[:5000])
    h5py.File(tmp_path / "foreign.h5", "w").close()
    with h5py.File(shutil.copy(own_archive, tmp_path / "newer.h5"), "r+") as file:
        file.attrs["format_version"] = 3
    with h5py.File(own_archive, "r+") as file:
        del file["phase/eta"]
    reasons = {
        "absent": "No such file",
        "text": "not an HDF5 file",
        "cut": "is damaged",
        "foreign": "of another program",
        "newer": "has format 3.*newer etasweep",
        "own": "is damaged",
    }
    for name, reason in reasons.items():
        with pytest.raises(ArchiveError, match=reason):
            load(tmp_path / f"{name}.h5", "phase")
