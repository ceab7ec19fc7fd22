"""Sweeps that choose their own points, as the real program runs them."""

import csv
import io
import json
import os
import random
import time

import numpy as np
import pytest
from support.sweeps import stored_bits

BOUNDARY = {"over": "eta", "from": 0.01, "to": 5, "spacing": "log", "for": "unstable_mean = 0.5"}
STABILITY = {"model": "batch", "measure": "stability"}
GRID = {
    "alpha": {"from": 0.5, "to": 3, "count": 5},
    "eta": {"from": 0.1, "to": 1.6, "count": 5, "spacing": "log"},
}

# Each with its tolerance or levels, and looser ones to come there by.
JOBS = {
    "crossing": (
        STABILITY
        | {"runs": 200, "search": BOUNDARY | {"tolerance": "1%"}, "params": {"alpha": [1, 2, 3], "N": 8}},
        ["search.tolerance=10%", "search.tolerance=3%"],
    ),
    "minimum": (
        {
            "model": "batch",
            "measure": "curve",
            "runs": 4096,
            "search": {"over": "eta", "from": 0.01, "to": 1, "for": "min eg_mean", "tolerance": "4%"},
            "params": {"alpha": [2, 3], "N": 10, "t": [1, 3]},
        },
        ["search.tolerance=30%"],
    ),
    "precision": (
        {
            "model": "batch",
            "measure": "curve",
            "runs": 3000,
            "precision": {"eg": "1%"},
            "params": {"alpha": [1, 2, 4], "eta": 0.1, "N": [10, 100], "t": [0, 5, 50]},
        },
        ["precision.eg=10%", "precision.eg=2%"],
    ),
    "refinement": (
        STABILITY
        | {
            "runs": 256,
            "precision": {"unstable": 0.04},
            "refine": {"over": ["alpha", "eta"], "by": "unstable_mean = 0.5", "levels": 2},
            "params": GRID | {"N": [6, 12]},
        },
        ["refine.levels=0", "refine.levels=1"],
    ),
}


def write_jobs(etasweep):
    return [etasweep.job(name, **keys) for name, (keys, _) in JOBS.items()]


def table(etasweep, *command):
    return list(csv.DictReader(io.StringIO(etasweep(*command, "--format", "csv").stdout)))


def found(etasweep, *options, **keys):
    etasweep("run", etasweep.job(**keys), "--overwrite", *options)
    return etasweep.rows("job.h5", "--found")


def numbers(rows, name):
    return np.array([float(row[name]) for row in rows])


@pytest.fixture(scope="module")
def at_once(shared_etasweep):
    shared_etasweep("run", *write_jobs(shared_etasweep), "-o", "all.h5", "--threads", 1)
    return stored_bits(shared_etasweep.folder / "all.h5")


@pytest.mark.parametrize("layout", ["threads", "ranks", "shards", "joined"])
def test_any_layout_gives_the_same_archive(etasweep, at_once, layout):
    jobs = write_jobs(etasweep)
    if layout == "shards":
        for shard in range(3):
            etasweep("run", *jobs, "-o", f"part{shard}.h5", "--shard", f"{shard}/3")
        etasweep("merge", "part0.h5", "part1.h5", "part2.h5", "-o", "all.h5")
    elif layout == "joined":
        with etasweep.start("run", *jobs, "-o", "all.h5", "--join", "--threads", 1, "-q") as other:
            etasweep("run", *jobs, "-o", "all.h5", "--join", "--threads", 1)
        assert other.returncode == 0
    else:
        etasweep("run", *jobs, "-o", "all.h5", "--threads", 3, ranks=2 if layout == "ranks" else 0)
    assert stored_bits(etasweep.folder / "all.h5") == at_once


def test_tightening_in_steps_gives_the_same_archive_and_repeats_no_work(etasweep, at_once):
    for job, (_, steps) in zip(write_jobs(etasweep), JOBS.values(), strict=True):
        for setting in steps:
            etasweep("run", job, "-o", "all.h5", "--set", setting)
        assert "reusing" in etasweep("run", job, "-o", "all.h5").stderr
        assert "computing 0 points and 0 runs" in etasweep("run", job, "-o", "all.h5").stderr
    assert stored_bits(etasweep.folder / "all.h5") == at_once


def test_a_journal_that_breaks_off_anywhere_is_unfinished_and_resumes_to_the_same_archive(etasweep, at_once):
    jobs = write_jobs(etasweep)
    kept = etasweep.folder / "kept"
    with etasweep.start("run", *jobs, "-o", "all.h5", "--threads", 2) as process:
        while not (journals := list(etasweep.folder.glob("*.journal"))):
            assert process.poll() is None
        os.link(journals[0], kept)
    whole = kept.read_bytes()
    for share in (0.01, 0.3, 0.6, 0.97):
        (etasweep.folder / "all.h5").unlink()
        journals[0].write_bytes(whole[: int(share * len(whole))])
        assert not etasweep.status("all.h5")["complete"]
        etasweep("run", *jobs, "-o", "all.h5")
        assert stored_bits(etasweep.folder / "all.h5") == at_once


@pytest.mark.parametrize("kills", [5, pytest.param(50, marks=pytest.mark.slow)])
def test_kills_change_nothing(etasweep, kills):
    jobs = [*write_jobs(etasweep), "--set", "N=[10, 30]", "--threads", 2]
    start = time.monotonic()
    etasweep("run", *jobs, "-o", "unbroken.h5")
    seconds = time.monotonic() - start
    chance = random.Random(1)
    while kills > 0:
        with etasweep.start("run", *jobs, "-o", "all.h5") as process:
            time.sleep(chance.uniform(0.05, 0.4) * seconds)
            process.kill()
        kills -= process.returncode != 0
        if process.returncode == 0:
            assert stored_bits(etasweep.folder / "all.h5") == stored_bits(etasweep.folder / "unbroken.h5")
            (etasweep.folder / "all.h5").unlink()
    etasweep("run", *jobs, "-o", "all.h5")
    assert stored_bits(etasweep.folder / "all.h5") == stored_bits(etasweep.folder / "unbroken.h5")


def test_a_boundary_is_the_median_of_the_critical_rates(etasweep):
    params = {"alpha": [0.5, 1, 1.5, 2, 3, 4], "N": 10}
    rows = found(etasweep, **STABILITY, runs=10**5, search=BOUNDARY | {"tolerance": "1%"}, params=params)
    assert list(rows[0])[-6:] == ["eta", "eta_low", "eta_high", "runs_used", "outcome", "remark"]
    assert {row["outcome"] for row in rows} == {"found"}
    assert (numbers(rows, "eta_high") / numbers(rows, "eta_low") < 1.0203).all()
    assert numbers(rows, "runs_used").sum() == numbers(etasweep.rows("job.h5"), "runs").sum()
    etasweep(
        "run",
        etasweep.job("rates", model="batch", measure="critical", runs=20000, keep=["runs"], params=params),
    )
    medians = numbers(etasweep.rows("rates.h5"), "eta_c_median")
    assert numbers(rows, "eta") == pytest.approx(medians, rel=0.021)  # Four standard errors.

    searches = etasweep.status("job.h5")["studies"][0]["searches"]
    assert [search["value"] for search in searches] == list(numbers(rows, "eta"))
    assert "6 found" in etasweep("status", "job.h5").stdout


def test_theory_columns_are_searched_without_runs(etasweep):
    search = BOUNDARY | {"for": "rate_theory = 0", "tolerance": "1e-7%"}
    rows = found(etasweep, **STABILITY, runs=64, search=search, params={"alpha": [0.3, 2], "N": 10})
    assert numbers(rows, "eta") == pytest.approx(2 / (1 + np.sqrt([0.3, 2])) ** 2, rel=1e-9)
    assert numbers(rows, "runs_used").sum() == 0


def test_the_best_weight_decay_is_the_noise_variance(etasweep):
    rows = found(
        etasweep,
        model="batch",
        measure="curve",
        search={
            "over": "weight_decay",
            "from": 0,
            "to": 9.000000000000002,
            "for": "min eg_theory",
            "tolerance": 1e-5,
        },
        params={"alpha": 1.3, "eta": 0.01, "teacher": "linear", "noise": [0.7, 4], "t": ".inf"},
    )
    assert float(rows[0]["weight_decay"]) == pytest.approx(0.49, abs=1e-5)
    assert [rows[1][name] for name in ("weight_decay", "outcome", "remark")] == ["nan", "outside", "edge"]


def test_a_search_over_a_var_moves_what_is_tied_to_it(etasweep):
    search = {
        "over": "c",
        "from": 0.1,
        "to": 100,
        "spacing": "log",
        "for": "rate_theory = 0",
        "tolerance": "1e-4%",
    }
    rows = found(etasweep, **STABILITY, search=search, params={"alpha": 1, "N": [4, 100], "eta": "c/sqrt(N)"})
    assert numbers(rows, "c") == pytest.approx([1, 5], rel=1e-6)
    assert "eta" not in rows[0]


def test_diverged_probes_count_as_inf(etasweep):
    params = {"eta_w": 1, "N": 20, "alpha": 30, "activation": "linear"}
    search = {
        "over": "eta",
        "from": 0.1,
        "to": 50,
        "spacing": "log",
        "for": "eg_mean = 1e13",
        "tolerance": "5%",
    }
    (row,) = found(etasweep, model="online", measure="curve", runs=64, search=search, params=params)
    probes = etasweep.rows("job.h5")
    assert float(probes[-1]["diverged"]) == 1
    assert float(row["eta"]) < min(float(probe["eta"]) for probe in probes if float(probe["diverged"]) == 1)


def test_a_budget_ends_a_search_and_a_larger_one_goes_on(etasweep):
    keys = STABILITY | {"runs": 1000, "params": {"alpha": 1, "N": 10}}
    (poor,) = found(etasweep, **keys, search=BOUNDARY | {"tolerance": "1%", "budget": 400})
    assert (poor["outcome"], int(poor["runs_used"]) <= 400) == ("budget", True)
    etasweep("run", "job.yaml", "--set", "search.budget=null")
    assert etasweep.rows("job.h5", "--found")[0]["outcome"] == "found"


def test_a_search_whose_probe_fails_says_so_and_goes_on_when_it_no_longer_does(etasweep):
    (etasweep.folder / "line.py").write_text(
        "import os\n"
        "QUANTITIES = {'x': 'a line'}\n"
        "def simulate(rng, eta: float, root: float):\n"
        "    assert os.path.exists('mended') or not 0.26 < eta < 0.33\n"
        "    return {'x': eta - root + 0.05 * rng.normal()}\n"
    )
    search = {"over": "eta", "from": 0, "to": 1, "for": "x_mean = 0", "tolerance": 0.005}
    job = etasweep.job(model="line.py", runs=256, search=search, params={"root": [0.3, 0.8]})
    etasweep("run", job, status=1)
    assert [row["outcome"] for row in etasweep.rows("job.h5", "--found")] == ["failed", "found"]
    (etasweep.folder / "mended").touch()
    etasweep("run", job)
    etasweep("run", job, "-o", "unbroken.h5")
    assert stored_bits(etasweep.folder / "job.h5") == stored_bits(etasweep.folder / "unbroken.h5")


def test_precision_takes_the_first_power_of_two_that_is_enough(etasweep):
    keys = {"model": "batch", "measure": "critical", "params": {"alpha": [1, 3], "N": [5, 40, 2000]}}
    done = etasweep("run", etasweep.job(**keys, runs=5000, precision={"eta_c": "0.2%"}))
    assert "2 points took all their runs" in done.stderr
    for row in etasweep.rows("job.h5"):
        runs, point = int(row["runs"]), ["--set", f"alpha={row['alpha']}", "--set", f"N={row['N']}"]

        def plain(runs, point=point):
            etasweep("run", etasweep.job("plain", **keys, runs=runs), *point, "--overwrite")
            return etasweep.rows("plain.h5")[0]

        def is_precise(row):
            return float(row["eta_c_sem"]) <= 0.002 * float(row["eta_c_mean"])

        assert row == plain(runs)
        assert is_precise(row) == (runs != 5000)
        assert runs in (64, 5000) or not is_precise(plain(runs // 2))


def test_runs_that_are_all_zero_are_not_yet_precise(etasweep):
    job = etasweep.job(
        **STABILITY, runs=10**4, precision={"unstable": 0.002}, params={"alpha": 1, "eta": 0.01, "N": 5}
    )
    etasweep("run", job)
    assert [(row["unstable_mean"], row["runs"]) for row in etasweep.rows("job.h5")] == [("0", "1024")]


def test_a_refined_grid_has_the_full_grid_s_points_along_the_boundary(etasweep):
    keys = STABILITY | {"runs": 3}
    refine = {"over": ["alpha", "eta"], "by": "rate_mean = 0", "levels": 5}
    etasweep("run", etasweep.job(**keys, refine=refine, params=GRID | {"N": 30}, paired=["eta"]))
    fine = {name: axis | {"count": 129} for name, axis in GRID.items()}
    etasweep("run", etasweep.job("full", **keys, params=fine | {"N": 30}, paired=["eta"]))
    columns = ["--columns", "alpha,eta,rate_mean"]
    refined, full = (etasweep.csv(name, *columns).splitlines()[1:] for name in ("job.h5", "full.h5"))
    assert set(refined) <= set(full)
    assert len(refined) < len(full) / 5
    unstable = np.array([float(line.split(",")[2]) > 0 for line in full]).reshape(129, 129)
    computed = np.isin(full, refined).reshape(129, 129)
    cut = unstable[:, 1:] != unstable[:, :-1]
    assert (computed[:, 1:] & computed[:, :-1])[cut].all()


def test_limits_of_means_and_of_boundaries_agree_with_theory(etasweep):
    params = {"alpha": [0.5, 2], "N": [40, 100, 400, 1600]}
    theory = 2 / (1 + np.sqrt(params["alpha"])) ** 2
    etasweep("run", etasweep.job("rates", model="batch", measure="critical", runs=1000, params=params))
    found(etasweep, **STABILITY, runs=10**4, search=BOUNDARY | {"tolerance": "0.3%"}, params=params)
    for archive, quantity in (("rates.h5", "eta_c"), ("job.h5", "eta")):
        rows = table(etasweep, "extrapolate", archive)
        assert [row["quantity"] for row in rows] == [quantity] * 2
        assert "N" not in rows[0]
        assert (abs(numbers(rows, "limit") - theory) < 4 * numbers(rows, "limit_sem")).all()
        assert (numbers(rows, "limit_sem") < 0.005 * theory).all()
        assert numbers(rows, "exponent") == pytest.approx(2 / 3)
    free = json.loads(etasweep("extrapolate", "rates.h5", "--exponent", "free", "--format", "json").stdout)
    assert all(0.5 < row["exponent"] < 1 for row in free)  # Between the law's two powers, but for noise.
    assert "the fit is poor" in etasweep("extrapolate", "rates.h5", "--exponent", "2").stderr
    assert "--exponent" in etasweep("extrapolate", "rates.h5", "--exponent", "-1", status=2).stderr
    assert (
        "two or more values of N" in etasweep("extrapolate", "rates.h5", "--where", "N=40", status=2).stderr
    )
    assert "no 'search'" in etasweep("query", "rates.h5", "--found", status=2).stderr


def test_check_gives_the_expected_cost_and_its_bound(etasweep):
    job = etasweep.job(**JOBS["crossing"][0])
    said = etasweep("check", job).stdout
    assert not list(etasweep.folder.glob("*.h5*"))
    etasweep("run", job)
    assert f"and {int(numbers(etasweep.rows('job.h5'), 'runs').sum())} runs" in said
    assert "at most" in said


REFINE = {"over": ["alpha", "eta"], "by": "rate_mean = 0"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"search": BOUNDARY | {"for": "unstabel_mean = 0.5"}}, "did you mean 'unstable_mean'"),
        ({"search": BOUNDARY | {"for": "rate_sem = 1"}}, "is no mean, fraction or theory"),
        ({"search": BOUNDARY | {"for": "unstable_mean = 50"}}, "lies between 0 and 1"),
        ({"search": BOUNDARY | {"for": "unstable_mean"}}, "must be COLUMN = NUMBER"),
        ({"search": BOUNDARY | {"tolerance": 0}}, "must be a number above 0"),
        ({"search": BOUNDARY | {"tolerance": "-1%"}}, "must be a number above 0"),
        ({"search": BOUNDARY | {"tolerance": 1e-20}}, "have 12 digits"),
        ({"search": BOUNDARY | {"budget": 10}}, "raise 'budget'"),
        ({"search": BOUNDARY | {"to": 0.01}}, "two finite ends that differ"),
        ({"search": BOUNDARY | {"from": -1}}, "eta = -1, but"),
        ({"search": BOUNDARY | {"over": "etta"}}, "did you mean 'eta'"),
        ({"search": BOUNDARY | {"over": "teacher"}}, "'over' is 'teacher'"),
        ({"search": BOUNDARY | {"tolerence": 1}}, "did you mean 'tolerance'"),
        ({"search": BOUNDARY | {"over": "alpha"}}, "alpha has values here"),
        ({"search": BOUNDARY, "cases": [{"eta": 1}]}, "eta has values here"),
        ({"search": BOUNDARY, "runs": 0}, "needs 'runs'"),
        ({"search": "eta"}, "must be a map"),
        ({"search": BOUNDARY, "refine": REFINE}, "either search or refine"),
        ({"refine": REFINE, "params": {"alpha": 1, "eta": [1, 2], "N": 5}}, "alpha needs two or more"),
        ({"refine": REFINE | {"levels": 20}, "params": GRID | {"N": 5}}, "use fewer levels"),
        ({"precision": {"eta_c_theory": 0.1}, "params": GRID | {"N": 5}}, "has no standard error"),
        ({"precision": {"rate": "1%"}, "params": GRID, "runs": 0}, "precision needs 'runs'"),
    ],
)
def test_a_bad_job_is_refused_before_any_work(etasweep, keys, message):
    job = etasweep.job(**(STABILITY | {"runs": 64, "params": {"alpha": 1, "N": 5}} | keys))
    assert message in etasweep("run", job, status=2).stderr
    assert os.listdir(etasweep.folder) == ["job.yaml"]
