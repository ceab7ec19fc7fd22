"""The example jobs and the report, at a reduced size; and, as a slow test, at their full size."""

import base64
import itertools
import shutil
import signal
import time
from html.parser import HTMLParser

import h5py
import numpy as np
import pytest
from etasweep import studies
from etasweep.figures.draw import draw
from etasweep.figures.plan import Options
from etasweep.report.contents import JOBS, SECTIONS
from etasweep.report.evidence import FALSE_ALARM, fit_line, noise_bound
from etasweep.report.exhibit import Section, Verdict
from etasweep.report.page import Page
from etasweep.report.results import Results
from scipy import stats

EXHIBITS = [exhibit for section in SECTIONS for exhibit in section.exhibits]
CLAIMS = [(exhibit, claim) for exhibit in EXHIBITS for claim in exhibit.claims]


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def values(self, tag, attribute):
        return [attrs[attribute] for name, attrs in self.tags if name == tag and attribute in attrs]


@pytest.fixture(scope="module")
def results(reduced_report):
    return Results(reduced_report.with_suffix(".h5"))


def test_the_report_runs_every_example_job_to_the_end(etasweep, results):
    assert sorted(JOBS) == sorted(path.stem for path in (etasweep.root / "jobs").iterdir())
    assert sorted(studies(results.archive)) == sorted(JOBS)
    assert all(study["complete"] for study in etasweep.status(results.archive)["studies"])


@pytest.mark.parametrize("job", JOBS)
def test_a_plain_plot_of_each_job_shows_its_theory_and_its_runs(results, job):
    study = results.study(job)
    canvas = draw(study, Options())
    for axes in canvas.axes:
        assert axes.get_xlabel() and axes.get_ylabel()
    kinds = {artist.get_label() for axes in canvas.axes for artist in axes.get_children()}
    if "_cells" in kinds:
        assert not kinds & {"_missing_cells"}
    else:
        assert "_theory" in kinds
        assert ("_mean" in kinds) == bool(study.data["runs"].any())


@pytest.mark.parametrize(
    ("job", "panels"),
    [("batch_phase", 2), ("online_phase", 3), ("online_converged", 6), ("online_phase_units", 3)],
)
def test_each_panel_of_a_phase_diagram_has_cells_and_a_boundary(results, job, panels):
    canvas = draw(results.study(job), Options())
    assert len(canvas.axes) == panels
    for axes in canvas.axes:
        assert {"_cells", "_boundary"} <= {artist.get_label() for artist in axes.get_children()}


def test_the_page_has_every_figure_and_verdict_and_needs_no_other_file(reduced_report, results):
    page = Parsed(reduced_report.read_text(encoding="utf-8"))
    pictures = [source.removeprefix("data:image/png;base64,") for source in page.values("img", "src")]
    assert len(set(pictures)) == len(EXHIBITS)
    assert all(base64.b64decode(picture).startswith(b"\x89PNG") for picture in pictures)
    assert {link.removeprefix("#") for link in page.values("a", "href")} == set(page.values("section", "id"))
    verdicts = [claim.judge(results) for _, claim in CLAIMS]
    assert page.values("td", "class")[-len(CLAIMS) :] == [verdict.value for verdict, _ in verdicts]
    assert [measured for verdict, measured in verdicts if verdict is Verdict.UNDECIDED] == []
    digits = "".join(filter(str.isdigit, page.text))
    assert all("".join(filter(str.isdigit, measured)) in digits for _, measured in verdicts)
    assert "<b>reduced</b> & $small$" in page.text


DISTORTIONS = {
    "negated": lambda values: -values,
    "reversed": np.flip,
    "shifted": lambda values: np.roll(values, 1),
    "constant": np.ones_like,
    "inverted": lambda values: 1 / (1 + np.abs(values)),
}


def distorted(results, jobs, change, spared):
    """The same points, with wrong numbers in every result whose name does not end in one of `spared`."""
    wrong = Results(results.archive)
    for job in jobs:
        study = wrong.study(job)
        for name in study.with_role("result"):
            values = study.data[name].values
            if not name.endswith(spared):
                values[~np.isnan(values)] = change(values[~np.isnan(values)])
    return wrong


@pytest.mark.parametrize(("exhibit", "claim"), CLAIMS, ids=[exhibit.name for exhibit, _ in CLAIMS])
def test_every_claim_fails_on_wrong_numbers(results, exhibit, claim):
    ways = itertools.product(DISTORTIONS.values(), [("_sem", "_theory"), ("_sem",)])
    verdicts = (claim.judge(distorted(results, exhibit.jobs, *way))[0] for way in ways)
    assert Verdict.FAILS in verdicts


def test_a_verdict_follows_the_archive(results, tmp_path):
    archive = shutil.copy(results.archive, tmp_path / "altered.h5")
    sections = [Section("One", "", [exhibit for exhibit in EXHIBITS if exhibit.name == "online_fast_limit"])]

    def verdicts():
        return Parsed(Page(sections, Results(archive), figures=tmp_path).html()).values("td", "class")[-1:]

    assert verdicts() == ["holds"]
    assert (tmp_path / "online_fast_limit.pdf").read_bytes().startswith(b"%PDF")
    with h5py.File(archive, "r+") as file:
        file["online_fast_limit/lambda_perp_theory"][0] *= 1.001
    assert verdicts() == ["fails"]
    with h5py.File(archive, "r+") as file:
        file["online_fast_limit/status"][0] = 0
    assert verdicts() == ["undecided"]


def test_without_its_studies_every_claim_is_undecided(etasweep, small_archive):
    done = etasweep("report", "--no-run", "--archive", small_archive)
    assert f"0 hold, 0 fail, {len(CLAIMS)} undecided" in done.stderr
    assert "the archive has no study bos_opper_fig1" in (etasweep.folder / "report.html").read_text("utf-8")


def test_a_signal_stops_the_report_and_keeps_its_work(etasweep):
    with etasweep.start("report", "--threads", "1") as report:
        while not list(etasweep.folder.glob("report.h5*journal*")):
            assert report.poll() is None, report.stderr.read()
            time.sleep(0.1)
        report.send_signal(signal.SIGTERM)
        report.communicate(timeout=60)
    assert report.returncode == 75
    assert not (etasweep.folder / "report.html").exists()
    assert len(etasweep.status("report.h5")["studies"]) == len(JOBS)


def test_the_noise_bound_is_students_quantile():
    for runs in (16, 100):
        assert noise_bound(20, runs) == pytest.approx(stats.t.isf(FALSE_ALARM / 40, runs - 1), rel=0.02)


def test_a_fitted_line_and_its_errors_are_those_of_least_squares():
    x, y, errors = np.array([[0, 1, 3, 4], [1, 2.5, 4, 7], [0.1, 0.3, 0.2, 0.5]])
    line, covariance = np.polyfit(x, y, 1, w=1 / errors, cov="unscaled")
    np.testing.assert_allclose(fit_line(x, y, errors), [line, np.sqrt(np.diag(covariance))])


@pytest.mark.slow
def test_at_full_size_only_the_known_claims_fail(etasweep):
    etasweep("report", timeout=900)
    results = Results(etasweep.folder / "report.h5")
    rulings = Page(SECTIONS, results).rulings
    others = [each for each in rulings if each.verdict is not Verdict.HOLDS]
    assert {each.verdict for each in others} == {Verdict.FAILS}
    assert [(each.exhibit.name, each.exhibit.claims.index(each.claim)) for each in others] == [
        ("endres_riegler_fig2_right", 1),  # Fast biases delay the typical run,
        ("endres_riegler_fig2_right", 2),  # and trap some.
        ("online_critical", 1),  # On the fast time scale the critical rate does depend on eta_w,
        ("online_critical_bias", 1),  # and on eta_bias.
        ("online_phase", 1),  # Heavy tails near eta_w = 10/3.
        ("online_scaling_exponent", 0),  # Far from the critical rate, fast is as good as any.
        ("online_closure", 1),  # The Gaussian closure.
    ]
