"""The report's claims: each can hold and can fail, and few runs make it undecided, never wrong."""

import itertools

import numpy as np
import pandas as pd
import pytest
import yaml
from etasweep.report.contents import SECTIONS
from etasweep.report.exhibit import Claim
from etasweep.report.intervals import Interval, Verdict
from etasweep.report.results import Results, Rows
from support.report_worlds import altered, made_true

EXHIBITS = {exhibit.name: exhibit for section in SECTIONS for exhibit in section.exhibits}
CLAIMS = {f"{name}-{i}": claim for name, each in EXHIBITS.items() for i, claim in enumerate(each.claims)}
each_claim = pytest.mark.parametrize("claim", CLAIMS.values(), ids=CLAIMS)
HOLDS, FAILS, UNDECIDED = Verdict


@pytest.fixture(scope="module")
def results(reduced_archive):
    return Results(reduced_archive)


@pytest.fixture(scope="module")
def true_results(results):
    return altered(results, made_true)


@pytest.fixture
def medians_from_the_table(monkeypatch):
    monkeypatch.setattr(Rows, "median", lambda rows, name: Interval.exact(rows[f"{name}_median"]))


DISTORTIONS = [
    lambda values: 3 * values,
    np.flip,
    np.ones_like,
    lambda values: np.roll(values, 1),
    lambda values: 1 / (1 + np.abs(values)),
    np.negative,
]


def distorted(results, change, spared):
    def wrong(job, rows):
        for name in set(results.study(job).with_role("result")) & set(rows):
            if not name.endswith(spared) and pd.api.types.is_numeric_dtype(rows[name]):
                known = rows[name].notna()
                rows.loc[known, name] = change(rows[name][known].to_numpy(copy=True))
        return rows

    return altered(results, wrong)


@each_claim
def test_a_claim_holds_on_numbers_that_make_it_true_and_fails_on_wrong_ones(
    true_results, claim, medians_from_the_table
):
    verdict, measured = claim.judge(true_results)
    assert verdict is HOLDS, f"{measured}; see MADE_TRUE in tests/support/report_worlds.py"
    ways = itertools.product([("_sem", "_theory"), ("_sem",), ()], DISTORTIONS)
    assert FAILS in (claim.judge(distorted(true_results, change, spared))[0] for spared, change in ways)


@each_claim
def test_a_claim_finds_its_numbers_in_real_results(results, claim):
    with np.errstate(all="ignore"):
        verdict, measured = claim.check(results.on_fresh_seeds(claim.hindsight))
    assert isinstance(verdict, Verdict) and any(map(str.isdigit, measured))


def without_runs(job, rows):
    measured = [name for name in rows if name.endswith(("_mean", "_sem", "_median"))]
    return rows.assign(runs=0, **dict.fromkeys(measured, np.nan))


EDITS = {
    "theory alone": without_runs,
    "one run": lambda job, rows: rows.assign(runs=rows.runs.clip(upper=1)),
    "one row": lambda job, rows: rows[-1:],
    "other rows": lambda job, rows: rows.sample(frac=0.5, random_state=1).sort_index(),
    "more noise": lambda job, rows: pd.concat([rows, rows.assign(noise=7.0)], ignore_index=True),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_no_claim_breaks_on_an_edited_job(results, edit, medians_from_the_table):
    edited = altered(results, edit)
    verdicts = [claim.judge(edited)[0] for claim in CLAIMS.values()]
    assert UNDECIDED in verdicts


def verdicts_with(etasweep, job, runs):
    """Of a shipped job's claims, with another number of runs wherever it has any."""
    keys = yaml.safe_load((etasweep.root / "jobs" / f"{job}.yaml").read_text(encoding="utf-8"))
    keys["cases"] = [case | {"runs": runs} if "runs" in case else case for case in keys["cases"]]
    etasweep("run", etasweep.job(job, **keys), "-o", f"{runs}.h5")
    return [claim.judge(Results(etasweep.folder / f"{runs}.h5"))[0] for claim in EXHIBITS[job].claims]


def test_two_runs_do_not_make_a_false_claim_hold(etasweep):
    assert verdicts_with(etasweep, "online_critical", 2) in ([UNDECIDED, UNDECIDED], [UNDECIDED, FAILS])


def test_four_runs_do_not_make_a_true_claim_fail_and_more_decide(etasweep):
    assert verdicts_with(etasweep, "online_closure", 4) == [UNDECIDED, UNDECIDED]
    assert verdicts_with(etasweep, "online_closure", 512) == [UNDECIDED, FAILS]


@pytest.mark.parametrize(
    ("first", "fresh", "verdict"),
    [
        (HOLDS, HOLDS, HOLDS),
        (UNDECIDED, HOLDS, HOLDS),
        (HOLDS, UNDECIDED, UNDECIDED),
        (HOLDS, FAILS, UNDECIDED),
    ],
)
def test_a_criterion_chosen_with_hindsight_needs_the_fresh_seed(results, first, fresh, verdict):
    job = "online_plateau"
    claim = Claim("", "", lambda results: ({"1": first, "2": fresh}[results.seed(job)], ""), hindsight=[job])
    assert claim.judge(results)[0] is verdict


@pytest.mark.parametrize(("seed", "alpha", "fault"), [(1, 1, "has the seed of"), (2, 2, "has other points")])
def test_a_repetition_must_be_fresh_and_of_the_same_points(etasweep, seed, alpha, fault):
    keys = {"model": "batch", "measure": "critical"}
    first = etasweep.job("a", seed=1, params={"alpha": 1}, **keys)
    etasweep("run", first, etasweep.job("a_fresh", seed=seed, params={"alpha": alpha}, **keys), "-o", "a.h5")
    verdict, measured = Claim("", "", lambda _: (HOLDS, ""), hindsight=["a"]).judge(
        Results(etasweep.folder / "a.h5")
    )
    assert verdict is UNDECIDED and fault in measured


def test_a_repetition_of_a_search_may_choose_other_probes(etasweep):
    search = {"over": "eta", "from": 0.1, "to": 1, "for": "unstable_mean = 0.5"}
    keys = {"model": "batch", "measure": "stability", "runs": 256, "search": search}
    keys["params"] = {"alpha": 1, "N": 10}
    etasweep("run", etasweep.job("a", seed=1, **keys), etasweep.job("a_fresh", seed=2, **keys), "-o", "a.h5")
    results = Results(etasweep.folder / "a.h5")
    assert set(results.rows("a_fresh")["eta"]) - set(results.rows("a")["eta"])
    assert results.on_fresh_seeds(["a"]).seed("a") == "2"


def test_the_median_of_kept_runs_is_the_stored_one(results):
    rows = results.rows("endres_riegler_fig2_right", "alpha>0", over="alpha scaling")
    np.testing.assert_allclose(rows.median("eg").value, rows["eg_median"])


FAILING = {
    "endres_riegler_fig2_left-1",  # At N = 100, noise excites the slowest mode.
    "endres_riegler_fig2_right-0",  # Fast biases trap some committees,
    "endres_riegler_fig2_right-1",  # and delay the typical one.
    "online_critical-1",  # On the fast time scale the critical rate does depend on eta_w,
    "online_critical_bias-1",  # and on eta_bias.
    "online_phase-0",  # Just past eta_w = 10/3, most runs at a small eta are still stable.
    "online_scaling_exponent-0",  # Far from the critical rate, fast is as good as any.
    "online_closure-1",  # The Gaussian closure.
}


@pytest.mark.slow
def test_at_full_size_only_the_known_claims_fail(etasweep):
    etasweep("report", timeout=1800)
    results = Results(etasweep.folder / "report.h5")
    verdicts = {name: claim.judge(results)[0] for name, claim in CLAIMS.items()}
    assert {name for name, verdict in verdicts.items() if verdict is FAILS} == FAILING
    undecided = [name for name, verdict in verdicts.items() if verdict is UNDECIDED and CLAIMS[name].paper]
    assert undecided == ["endres_riegler_fig1_right-1"]  # The runs part by about the factor that it allows.
