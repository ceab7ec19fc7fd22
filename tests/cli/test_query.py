"""etasweep query, against the archive as h5py reads it."""

import io
import json
import shutil
import subprocess

import h5py
import numpy as np
import pandas as pd
import pytest

JOBS = {
    "curve": {
        "model": "batch",
        "measure": "curve",
        "keep": ["runs"],
        "params": {"alpha": [0.3, 2], "eta": [0.1, 5], "teacher": ["tanh", "sign"], "t": [0, 3, "inf"]},
        "cases": [{"N": 10, "runs": 3}, {"N": 20, "runs": 2}],
    },
    "modes": {
        "model": "online",
        "measure": "stability",
        "params": {"K": [1, 2], "eta": 1, "eta_w": 0.5, "scaling": ["slow", "fast"]},
    },
    "overlaps": {
        "model": "online",
        "measure": "curve",
        "keep": ["overlaps"],
        "params": {"K": [1, 2], "eta": 1, "R0": 0.1, "alpha": [0, 1]},
    },
}


@pytest.fixture(scope="module")
def archive(shared_etasweep):
    shared_etasweep("run", *(shared_etasweep.job(name, **job) for name, job in JOBS.items()))
    return shared_etasweep.folder / "curve.h5"


@pytest.fixture
def query(etasweep, archive):
    return lambda *arguments, study="curve", **options: etasweep(
        "query", archive, "--study", study, *arguments, **options
    )


@pytest.fixture
def frame(query):
    def read(*arguments, **options):
        text = query("--format", "csv", *arguments, **options).stdout
        return pd.read_csv(io.StringIO(text), float_precision="round_trip")

    return read


def test_csv_has_every_parameter_and_column_to_the_last_bit(frame, archive):
    table = frame()
    with h5py.File(archive) as file:
        study = file["curve"]
        parameters, columns = study.attrs["parameters"].split(), study.attrs["columns"].split()
        assert list(table) == [*parameters, "t", "runs", *columns]
        assert list(table.teacher[::3]) == list(study["teacher"].asstr())
        for name in ["alpha", "N", *columns]:
            stored = np.broadcast_to(study[name][:].reshape(16, -1), (16, 3))
            np.testing.assert_array_equal(table[name], stored.ravel())
    assert np.isinf(table.eg_theory).any()
    assert table.eg_mean.isna().any()


def test_json_is_strict_and_pandas_reads_it(query, frame):
    text = query("--format", "json").stdout
    rows = json.loads(text, parse_constant=pytest.fail)
    assert rows[2]["t"] == "inf"
    assert any(row["eg_mean"] is None for row in rows)
    pd.testing.assert_frame_equal(
        pd.read_json(io.StringIO(text), precise_float=True), frame(), check_dtype=False
    )


@pytest.mark.parametrize(
    ("conditions", "expression"),
    [
        (["N=2e1"], "N == 20"),
        ([f"alpha={0.1 + 0.2}"], "alpha == 0.3"),
        (["alpha>=1", "teacher=Sign"], "alpha >= 1 and teacher == 'sign'"),
        (["teacher!=sign", "t=0,inf"], "teacher == 'tanh' and t != 3"),
        (["t=1..5", "0.1<eta<=5"], "t == 3 and eta == 5"),
        (["eg_mean<0.5", "runs=3"], "eg_mean < 0.5 and N == 10"),
        (["eg_mean=nan"], "eg_mean != eg_mean"),
    ],
)
def test_conditions_select_what_pandas_selects(frame, conditions, expression):
    expected = frame().query(expression).reset_index(drop=True)
    assert len(expected) > 0
    selected = frame(*(word for condition in conditions for word in ("--where", condition)))
    pd.testing.assert_frame_equal(selected, expected, check_dtype=False)


def test_an_alias_selects_and_its_number_is_printed(frame):
    assert list(frame("--where", "scaling=fast", study="modes").scaling) == [0, 0]


def test_a_table_says_what_such_numbers_stand_for(etasweep, query):
    assert "scaling: 1 is slow, 0 is fast\n" in query(study="modes").stderr
    assert "scaling:" not in query("--columns", "K,rate_theory", study="modes").stderr
    search = {"over": "eta", "from": 1, "to": 9, "for": "rate_theory = 0"}
    params = {"eta_w": 0.5, "scaling": ["slow", "fast"]}
    etasweep("run", etasweep.job(model="online", measure="stability", search=search, params=params))
    assert "scaling: 1 is slow, 0 is fast\n" in etasweep("query", "job.h5", "--found").stderr


def test_sorting_columns_and_limit(frame):
    expected = frame().sort_values(["teacher", "eg_mean"], ascending=[True, False], kind="stable")
    found = frame("--sort", "teacher,-eg_mean", "--columns", "t,alpha,N", "--limit", 30)
    pd.testing.assert_frame_equal(found, expected[["t", "alpha", "N"]][:30].reset_index(drop=True))
    assert list(frame("--sort", "-N", "--limit", 1).N) == [20]


def test_runs_gives_each_kept_run_and_no_padding(frame):
    runs = frame("--runs", "--where", "eta=0.1")
    assert len(runs) == 4 * (3 + 2) * 3
    keys = ["alpha", "N", "teacher", "t"]
    means = frame("--where", "eta=0.1").set_index(keys).eg_mean.sort_index()
    np.testing.assert_allclose(runs.groupby(keys).eg_runs.mean(), means, rtol=1e-12)


def test_a_column_with_further_axes_gives_a_row_for_each_index(frame, archive):
    assert "lambda_theory" not in frame(study="modes")
    with h5py.File(archive) as file:
        stored = file["modes/lambda_theory"][:]
    assert np.isnan(stored).any()
    modes = frame("--columns", "point,mode,lambda_theory", study="modes")
    np.testing.assert_array_equal(modes[["point", "mode"]], np.argwhere(~np.isnan(stored)))
    np.testing.assert_array_equal(modes.lambda_theory, stored[~np.isnan(stored)])

    start = frame("--where", "alpha=0", "--columns", "K,unit,teacher_unit,R_full_theory", study="overlaps")
    expected = [[1, 0, 0, 0.1], [2, 0, 0, 0.1], [2, 0, 1, 0], [2, 1, 0, 0], [2, 1, 1, 0.1]]
    np.testing.assert_allclose(start, expected, atol=1e-15)


def test_a_table_is_aligned_and_leaves_out_constants(query):
    done = query("--where", "N=10", "--where", "teacher=sign")
    lines = done.stdout.splitlines()
    assert lines[0].split()[:4] == ["alpha", "eta", "t", "eg_theory"]
    assert len(lines) == 1 + 4 * 3
    assert len({len(line) for line in lines}) == 1
    assert "N = 10, teacher = sign" in done.stderr
    assert "rate_theory" in query("--limit", 1, study="modes").stdout


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--where", "N=15"], "N is 10, 20"),
        (["--where", "t=2"], "t is 0, 3, inf"),
        (["--where", "teacher=erf"], "teacher is tanh, sign"),
        (["--where", "teacher=cos"], "one of tanh"),
        (["--where", "alpa=1"], "did you mean 'alpha'"),
        (["--where", "alpha"], "in quotes"),
        (["--columns", "eg"], "eg_mean or"),
        (["--sort", "../modes/K"], "results: eg_theory"),
    ],
)
def test_a_refusal_says_what_there_is(query, arguments, says):
    done = query(*arguments, "--format", "csv", status=2)
    assert says in done.stderr
    assert done.stdout == ""


def test_an_empty_range_or_a_partly_absent_set_is_an_answer_with_a_note(query):
    done = query("--where", "alpha>9", "--format", "json")
    assert json.loads(done.stdout) == []
    assert "alpha is 0.3, 2" in done.stderr
    assert "has no N = 15" in query("--where", "N=10,15").stderr
    assert "keep: [runs]" in query("--runs", study="modes", status=2).stderr


def test_several_studies(etasweep, archive):
    done = etasweep("query", archive, "--where", "K=2")
    assert [line for line in done.stdout.splitlines() if line.startswith("Study")] == [
        "Study modes",
        "Study overlaps",
    ]
    assert "study 'curve' has no column 'K'" in done.stderr
    assert "curve, modes, overlaps" in etasweep("query", archive, "--format", "csv", status=2).stderr
    etasweep("query", archive, "--where", "nothing=2", status=2)


def test_unfinished_and_failed_points_are_pointed_out(etasweep, archive):
    shutil.copy(archive, etasweep.folder / "copy.h5")
    with h5py.File(etasweep.folder / "copy.h5", "r+") as file:
        file["modes/status"][:3] = [0, 0, 2]
        file["modes/message"][2] = '=cause, "quoted"'
    notes = etasweep("query", "copy.h5", "--study", "modes").stderr
    assert "not finished: 2 of 4 points" in notes
    assert "failed: 1 of 4 points" in notes
    rows = etasweep.rows(
        "copy.h5", "--study", "modes", "--where", "status=failed", "--columns", "status,message"
    )
    assert rows == [{"status": "failed", "message": '\'=cause, "quoted"'}]


def test_a_long_table_is_whole_and_a_closed_pipe_ends_it_quietly(etasweep):
    params = {"alpha": {"from": 1, "to": 20000, "step": 1}, "teacher": ["tanh", "linear"]}
    etasweep("run", etasweep.job(model="batch", measure="critical", params=params))
    rows = etasweep.rows("job.h5", "--columns", "alpha,teacher")
    assert [tuple(row.values()) for row in rows] == [
        (str(a), t) for a in range(1, 20001) for t in params["teacher"]
    ]
    assert "nearest are 6, 7, 8, 9" in etasweep("query", "job.h5", "--where", "alpha=7.5", status=2).stderr

    with etasweep.start("query", "job.h5", "--format", "csv", stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith("alpha,")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_a_full_disk_is_an_error(query):
    with open("/dev/full", "w") as full:
        done = query("--format", "csv", status=1, capture_output=False, stdout=full, stderr=subprocess.PIPE)
    assert "cannot write" in done.stderr
