"""A missing number, or one that is less than it seems, has its reason wherever results are shown."""

import json
import shutil

import pytest
from etasweep import load, load_frame, plot
from support.sweeps import stored_bits

# With eta_w, the runs' horizon is too short; with v = 0 one eigenvalue is missing.
JOB = {
    "model": "online",
    "measure": "stability",
    "runs": 4,
    "params": {"eta": [0.5, 1], "N": 20, "horizon": 50},
    "cases": [{}, {"eta_w": 0.01}, {"K": 2, "v": 0}],
}


@pytest.fixture(scope="module")
def noted(shared_etasweep):
    stderr = shared_etasweep("run", shared_etasweep.job(**JOB), "--threads", 1).stderr
    return shared_etasweep.folder / "job.h5", stderr


def test_only_the_rows_that_need_a_note_have_one(etasweep, noted):
    for row in etasweep.rows(noted[0], "--columns", "K,eta_w,lambda_par_theory,note"):
        assert bool(row["note"]) == (row["K"] == "2" or row["eta_w"] != "0")
        assert ("horizon" in row["note"]) == (row["eta_w"] != "0")
        assert (row["lambda_par_theory"] == "nan") == (row["K"] == "2")
    assert len(etasweep.rows(noted[0], "--where", 'note=""')) == 2


def test_every_command_shows_them(etasweep, noted):
    archive, stderr = noted
    note = etasweep.rows(archive, "--where", "eta_w=0.01", "--columns", "note")[0]["note"]
    line = f"note at 2 points: {note}"
    assert "job: 4 of 6 points have notes" in stderr and line in stderr
    assert line in etasweep("status", archive).stdout
    assert {"text": note, "points": 2} in etasweep.status(archive)["studies"][0]["notes"]
    assert "with a note: 4 of 6 points" in etasweep("query", archive).stderr
    assert line in etasweep("compare", archive).stdout
    assert line not in etasweep("compare", archive, "--where", "eta_w=0").stdout
    (compared,) = json.loads(etasweep("compare", archive, "--format", "json").stdout)["studies"]
    assert {"text": note, "points": 2} in compared["notes"]


def test_python_and_the_legend_have_them(etasweep, noted):
    notes = [row["note"] for row in etasweep.rows(noted[0], "--columns", "note")]
    assert list(load_frame(noted[0]).note) == list(load(noted[0], dims="point").note.values) == notes
    figure = plot(noted[0], where="K=1")
    labels = [" ".join(text.get_text().split()) for legend in figure.legends for text in legend.get_texts()]
    assert any(label.startswith("2 of 4 points: ") and "horizon" in label for label in labels)


def notes_in(figure):
    labels = (" ".join(text.get_text().split()) for legend in figure.legends for text in legend.get_texts())
    return [label.partition(" points: ")[2] for label in labels if " points: " in label]


def note_marks(axes):
    return {tuple(place) for line in axes.lines if line.get_label() == "_note" for place in line.get_xydata()}


def test_a_plot_shows_only_the_notes_on_what_it_draws(etasweep):
    params = {"N": 4, "K": 300, "depth": 2, "eta": [0.1, 1e9], "init_scale": [1, 2], "t": 3}
    etasweep("run", etasweep.job(model="mlp", measure="curve", runs=1, params=params))
    archive = etasweep.folder / "job.h5"
    starts = ["There is theory only", "The 'sharpness'", "no run gave", "a single run", "runs that diverged"]
    theory, costly, absent, single, _ = starts
    assert all(load_frame(archive).note.str.contains(start).any() for start in starts)

    def shown(quantity, **options):
        notes = notes_in(plot(archive, quantity=quantity, x="eta", **options))
        return {next(filter(note.startswith, starts)) for note in notes}

    assert shown("diverged", y="init_scale") == shown("et_peak", y="init_scale") == set()
    assert shown("et_peak") == {single}
    assert shown("eg") == {theory, single}
    assert shown("sharpness") == {theory, costly, absent, single}


def test_a_note_marks_only_its_own_panels_and_no_cell_that_is_coloured_as_diverged(etasweep):
    params = {"alpha": 2, "eta": [0.1, 0.2, 5], "gain": [1, 2], "t": "inf"}
    etasweep("run", etasweep.job(model="batch", measure="curve", params=params))
    archive = etasweep.folder / "job.h5"
    error, overlap = plot(archive, quantity=["eg", "R"], x="eta").axes
    assert not note_marks(error) and {place[0] for place in note_marks(overlap)} == {5}

    (etasweep.folder / "one.csv").write_text("1,0\n")
    params = {
        "data": "one.csv",
        "activation": "linear",
        "eta": [0.5, 1.01, 3],
        "init_scale": [1, 2],
        "t": 100,
    }
    etasweep("run", etasweep.job("lazy", model="mlp", measure="curve", params=params))
    rows = load_frame(etasweep.folder / "lazy.h5")
    assert rows.note.str.contains("catapult")[rows.et_theory > 1e12].all()
    figure = plot(etasweep.folder / "lazy.h5", quantity="et", x="eta", y="init_scale")
    assert note_marks(figure.axes[0]) == {(1.01, 1)}


def test_they_do_not_depend_on_how_a_sweep_grew(etasweep, noted):
    etasweep.job(**JOB)
    for runs in (0, 1):
        etasweep("run", "job.yaml", "--set", f"runs={runs}")
        notes = " ".join(row["note"] for row in etasweep.rows("job.h5", "--columns", "note"))
        assert "horizon" in notes and ("a single run" in notes) == (runs == 1)
    for shard in ("0/2", "1/2"):
        etasweep("run", "job.yaml", "--shard", shard)
    etasweep("merge", *etasweep.folder.glob("job.shard*.h5"), "-o", "job.h5")
    assert stored_bits(etasweep.folder / "job.h5") == stored_bits(noted[0])


@pytest.mark.parametrize(
    ("job", "note"),
    [
        (
            {"measure": "curve", "params": {"eta": 30, "activation": "linear", "N": 20, "alpha": 50}},
            "runs that diverged",
        ),
        ({"measure": "plateau", "params": {"K": 2, "eta": 1, "N": 20, "alpha_max": 1}}, "censored"),
    ],
)
def test_a_mean_that_is_not_of_whole_runs_says_so(etasweep, job, note):
    etasweep("run", etasweep.job(model="online", runs=2, **job))
    assert all(note in row["note"] for row in etasweep.rows("job.h5", "--columns", "note"))


def test_runs_that_all_end_early_are_not_said_to_be_left_out(etasweep):
    params = {"N": 4, "eta": 0.1, "t": [1, 100], "t_runs": 10}
    etasweep("run", etasweep.job(model="sgd", measure="curve", runs=2, params=params))
    note = etasweep.rows("job.h5", "--columns", "note")[0]["note"]
    assert "at which no run gave 'eg'" in note and "left out" not in note


def test_format_1_has_the_column_too(etasweep):
    shutil.copytree(etasweep.root / "tests/data/format1", etasweep.folder, dirs_exist_ok=True)
    assert {row["note"] for row in etasweep.rows("sweep.h5", "--study", "whole", "--columns", "note")} == {""}
    assert set(load_frame(etasweep.folder / "sweep.h5", "whole").note) == {""}
