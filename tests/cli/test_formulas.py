"""Formulas, vars, and networks that differ from point to point."""

import json
import math

import etasweep as package
import pytest

ONLINE = {"model": "online", "measure": "curve", "runs": 8}
RESULTS = ["--columns", "eg_theory,eg_mean,eg_sem"]


def values(etasweep, column, *settings, **keys):
    etasweep("run", etasweep.job(**keys), "--overwrite", *settings)
    return sorted({float(row[column]) for row in etasweep.rows("job.h5")})


def test_a_tied_point_has_the_bits_of_the_same_point_written_out(etasweep):
    tied = {
        "vars": {"c": [1, 2], "rho": {"from": 0, "to": 0.9, "count": 10}},
        "params": {"N": [100, 300], "eta": "c/sqrt(N)", "K": 2, "alpha": [1, 5]},
        "network": {"T": [[1, "rho"], ["rho", 1]]},
    }
    written = {
        "params": {"N": 300, "eta": 0.115470053838, "K": 2, "alpha": [1, 5]},
        "network": {"T": [[1, 0.3], [0.3, 1]]},
    }
    etasweep("run", etasweep.job("tied", **ONLINE, **tied))
    etasweep("run", etasweep.job("written", **ONLINE, **written))
    where = ["--where", "c=2", "--where", "rho=0.3", "--where", "N=300"]
    assert etasweep.csv("tied.h5", *where, *RESULTS) == etasweep.csv("written.h5", *RESULTS)

    data = package.load(etasweep.folder / "tied.h5")
    assert dict(data.eg_mean.sizes) == {"N": 2, "c": 2, "rho": 10, "alpha": 2}
    assert set(data.eta.dims) == {"N", "c"} and data.eta.sel(N=100, c=2) == 0.2
    etasweep("plot", "tied.h5", "-o", "tied.png")


def test_a_case_has_its_own_network(etasweep):
    two, three = {"v": [1, -1]}, {"v": [1, 0.5, 2]}
    params = {"N": 50, "eta": 0.5, "alpha": 2}
    cases = [{"K": 2, "network": two}, {"K": 3, "network": three}, {"K": 2}]
    etasweep("run", etasweep.job("cases", **ONLINE, params={**params, "v": 2}, cases=cases))
    rows = etasweep.rows("cases.h5")
    assert [json.loads(row["case_network"] or "{}") for row in rows] == [two, {}, three]
    etasweep("run", etasweep.job("one", **ONLINE, params={**params, "K": 3}, network=three))
    assert etasweep.csv("cases.h5", "--where", "K=3", *RESULTS) == etasweep.csv("one.h5", *RESULTS)
    assert package.load(etasweep.folder / "cases.h5").eg_mean.count() == 3


def test_eta_may_be_a_fraction_of_the_critical_rate(etasweep):
    params = {"alpha": [0.5, 4], "eta": "0.9 * eta_c_theory"}
    expected = [0.9 * 2 / (1 + math.sqrt(alpha)) ** 2 for alpha in (4, 0.5)]
    found = values(etasweep, "eta", model="batch", measure="stability", params=params)
    assert found == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize(
    ("phi", "expected"),
    [
        ("2*pi", [6.28318530718]),
        ([5, "x/4", "-x"], [-0.1, 0.025, 5]),
        ("3*x - 0.3", [0]),
        ("x/N^3", [1e-19]),
        ("x - 0.09999", [1e-5]),
        ("floor(10*x) + 1e-9", [1.000000001]),
        ("if(N > 10, max(x, 1), 0)", [1]),
        ({"from": 0, "to": "1/2", "step": "1/4"}, [0, 0.25, 0.5]),
        ({"from": "x", "to": "3*x", "count": 3}, [0.1, 0.2, 0.3]),
        ({"from": "x", "to": 10, "count": 3, "spacing": "log"}, [0.1, 1, 10]),
    ],
)
def test_results_are_rounded_like_ranges(etasweep, phi, expected):
    keys = {"model": "online", "measure": "critical", "vars": {"x": 0.1}, "params": {"N": 10**6, "phi": phi}}
    assert values(etasweep, "phi", **keys) == expected


def test_defaults_follow_a_tied_whole_number_and_vars_can_be_set(etasweep):
    keys = {"model": "online", "measure": "critical", "vars": {"r": 3}, "params": {"N": 8, "K": "N/r"}}
    assert values(etasweep, "M", **keys) == [3]
    assert values(etasweep, "M", "--set", "r=[4, 8]", **keys) == [1, 2]
    assert values(etasweep, "M", "--set", "vars.s=2", "--set", "r=2*s", **keys) == [2]


def test_a_study_grows_by_values_and_by_vars(etasweep):
    params = {"N": 100, "alpha": 1}
    etasweep("run", etasweep.job(**ONLINE, params={**params, "eta": 0.1}))
    same = etasweep("run", etasweep.job(**ONLINE, params={**params, "eta": "1/sqrt(N)"}))
    assert "computing 0 points" in same.stderr
    for c, reused in ([1], "computing 1 point"), ([1, 2], "reusing 1 point"):
        job = etasweep.job(**ONLINE, vars={"c": c}, params={**params, "eta": "c/sqrt(N)"})
        assert reused in etasweep("run", job).stderr
    assert [row["c"] for row in etasweep.rows("job.h5")] == ["nan", "1", "2"]


def test_pairing_across_a_var_pairs_what_follows_it(etasweep):
    params = {"N": 50, "alpha": 1}
    tied = etasweep.job("a", **ONLINE, vars={"c": [1, 2]}, params={**params, "eta": "c/4"}, paired=["c"])
    written = etasweep.job("b", **ONLINE, params={**params, "eta": [0.25, 0.5]}, paired=["eta"])
    etasweep("run", tied)
    etasweep("run", written)
    assert etasweep.csv("a.h5", *RESULTS) == etasweep.csv("b.h5", *RESULTS)


@pytest.mark.parametrize(
    "tie", [{"vars": {"c": [1, 2]}, "eta": "c/sqrt(N)"}, {"eta": ["1/sqrt(N)", "2/sqrt(N)"]}]
)
def test_compare_finds_series_along_a_size_that_others_follow(etasweep, tie):
    params = {"alpha": 2, "N": [25, 100, 400], "eta": tie["eta"]}
    keys = {"model": "batch", "measure": "stability", "runs": 16, "vars": tie.get("vars"), "params": params}
    etasweep("run", etasweep.job(**keys))
    report = json.loads(etasweep("compare", "job.h5", "--format", "json").stdout)
    limits = report["studies"][0]["quantities"][0]["worst_limits"]
    assert [limit["sizes"] for limit in limits] == [3, 3]


@pytest.mark.parametrize(
    ("lines", "line", "cause"),
    [
        ("  eta: c/sqrt(n)", 8, "the name 'n' is unknown; did you mean 'N'?"),
        ("  eta: 2*noise\n  noise: eta/2", 8, "cycle: eta needs noise needs eta"),
        ("  eta: 1\n  K: M + 1", 9, "cycle: K needs M needs K"),
        ("  eta: 1 - c", 8, "that gives -1, and eta"),
        ("  eta: 1/(c - 1)", 8, "that gives inf"),
        ("  eta: c/sqrt(N)", 8, "N has no number here"),
        ("  eta: c*1,5", 8, "comma"),
        ("  eta: c=3", 8, "cannot assign"),
        ("  eta: 1/alpha", 8, "alpha is the time"),
        ("  eta: [min(c, 1)]", 8, "put a formula with commas in quotes"),
        ("  eta: __import__('os').system('touch broken')", 8, "only + - * / ^"),
        ("  eta: $(touch broken)", 8, "only + - * / ^"),
        ("  eta: 1\n  noise: eta_c_theory", 9, "eta_c_theory itself depends on noise"),
        ("  eta: {from: 0, to: c, step: 0.1}", 8, "needs a count"),
        ("  eta: 1\n  c: 3", 9, "given here and under vars"),
        ("  eta: 1\nnetwork: {v: [log(c - 1)]}", 9, "a formula in v gives -inf"),
        ("  eta: 1\ncases: [{alpha: 2*c}]", 9, "the times are shared by all points"),
    ],
)
def test_a_bad_formula_is_refused_with_its_line(etasweep, lines, line, cause):
    job = etasweep.folder / "job.yaml"
    job.write_text(
        f"model: online\nmeasure: curve\nvars:\n  c: [1, 2]\nparams:\n  alpha: 1\n  Q0: 1\n{lines}\n"
    )
    told = etasweep("run", "job.yaml", status=2).stderr
    assert any(each.startswith(f"job.yaml:{line}:") and cause in each for each in told.splitlines()), told
    assert list(etasweep.folder.iterdir()) == [job]


@pytest.mark.parametrize("name", ["eta", "pi", "sqrt", "runs", "eg_mean", "unit", "a b", "2c", "a/b"])
def test_a_var_cannot_take_a_name_that_has_a_meaning(etasweep, name):
    job = etasweep.job(**ONLINE, vars={name: 1}, params={"eta": 1, "alpha": 1, "N": 10})
    assert f"the var '{name}'" in etasweep("run", job, status=2).stderr


def test_a_key_named_vars_may_still_just_hold_an_anchor(etasweep):
    job = etasweep.folder / "job.yaml"
    job.write_text("model: batch\nmeasure: critical\nvars: &shared {alpha: [1, 2]}\nparams: *shared\n")
    etasweep("run", job)
    assert len(etasweep.rows("job.h5")) == 2
