"""The report's page and its command, on the example jobs at a reduced size."""

import base64
import os
import re
import shutil
import signal
import time
from dataclasses import replace
from html.parser import HTMLParser

import h5py
import pytest
from etasweep import studies
from etasweep.command_line import main
from etasweep.figures.draw import draw
from etasweep.figures.plan import Options
from etasweep.report import contents, sweep
from etasweep.report.captions import fill
from etasweep.report.contents import SECTIONS
from etasweep.report.exhibit import Claim, Plot, Section
from etasweep.report.intervals import Verdict
from etasweep.report.page import Page
from etasweep.report.results import Results

EXHIBITS = {exhibit.name: exhibit for section in SECTIONS for exhibit in section.exhibits}
CLAIMS = [claim for exhibit in EXHIBITS.values() for claim in exhibit.claims]
USUAL_JOBS = contents.jobs(contents.chosen(SECTIONS, []))

# Each figure costs a second, and the page has all the others. These are the jobs that it draws its own way.
OWN_FIGURES = [
    exhibit.jobs[0]
    for section in SECTIONS[:6]
    for exhibit in section.exhibits
    if not isinstance(exhibit.figure, Plot)
]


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
def results(reduced_archive):
    return Results(reduced_archive)


def page_of(archive, *exhibits, **options):
    return Parsed(Page([Section("One", "", exhibits)], Results(archive), **options).html())


def test_the_papers_come_first_and_the_usual_jobs_are_the_example_jobs(etasweep):
    assert [section.title.split(":")[0] for section in SECTIONS[:2]] == [
        "Bös and Opper",
        "Endres and Riegler",
    ]
    of_the_papers = [
        claim for part in SECTIONS[:2] for each in part.exhibits for claim in each.claims if claim.paper
    ]
    assert of_the_papers == [claim for claim in CLAIMS if claim.paper]
    for job in contents.jobs(SECTIONS):
        assert (etasweep.root / "jobs" / ("" if job in USUAL_JOBS else "extra") / f"{job}.yaml").is_file()


@pytest.mark.parametrize("job", OWN_FIGURES)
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


def test_the_page_has_every_figure_and_verdict_and_needs_no_other_file(etasweep, reduced_jobs, results):
    archive = shutil.copy(results.archive, etasweep.folder / "report.h5")
    done = etasweep("report", "--jobs", reduced_jobs, "--extra", "all")
    assert studies(archive) == studies(results.archive)
    page = Parsed((etasweep.folder / "report.html").read_text(encoding="utf-8"))
    pictures = [source.removeprefix("data:image/png;base64,") for source in page.values("img", "src")]
    assert len(set(pictures)) == len(EXHIBITS)
    assert all(base64.b64decode(picture).startswith(b"\x89PNG") for picture in pictures)
    assert {link.removeprefix("#") for link in page.values("a", "href")} == set(page.values("section", "id"))
    findings = [claim.judge(results) for claim in CLAIMS]
    assert page.values("td", "class")[-len(CLAIMS) :] == [verdict.value for verdict, _ in findings]
    digits = "".join(filter(str.isdigit, page.text))
    assert all("".join(filter(str.isdigit, measured)) in digits for _, measured in findings)
    for whose, paper in [("the papers'", True), ("our", False)]:
        own = [
            verdict
            for claim, (verdict, _) in zip(CLAIMS, findings, strict=True)
            if bool(claim.paper) == paper
        ]
        assert (
            "{} {} claims: {} hold, {} fail, {} undecided".format(whose, len(own), *map(own.count, Verdict))
            in done.stderr
        )
    assert (
        page.text.count("chosen after seeing the data") >= sum(bool(claim.hindsight) for claim in CLAIMS) > 0
    )
    assert all(f'name: "{job}"' in page.text for job in contents.jobs(SECTIONS))


@pytest.mark.parametrize("exhibit", EXHIBITS.values(), ids=EXHIBITS)
def test_a_caption_has_no_parameter_of_its_own(results, exhibit):
    assert not re.search(r"(\b([αηφKMNT]|η_\w)|\(0\)) = \d+(?![\d.]*[/(])", exhibit.caption)
    assert fill(exhibit.caption, results, exhibit.jobs[0]).count("?") == exhibit.caption.count("?")


def test_the_page_follows_an_overridden_job(etasweep):
    def page_after(setting):
        etasweep("run", etasweep.root / "jobs/bos_opper_fig1.yaml", "--set", "runs=8", "--set", setting)
        return page_of(etasweep.folder / "bos_opper_fig1.h5", EXHIBITS["bos_opper_fig1"])

    page = page_after("alpha=3")
    assert "Both errors at α = 3, η = 0.1" in page.text.replace("\xa0", " ")
    assert "alpha: 3\n" in page.text and "alpha: 1.5" not in page.text
    assert page.values("td", "class")[-1] == "undecided"  # The paper speaks of overfitting at 1.5.
    grown = page_after("alpha=1.5")
    assert "α = 1.5 and 3," in grown.text.replace("\xa0", " ")
    assert "No figure: bos_opper_fig1 has several values of alpha" in grown.text


def test_runs_under_both_closures_are_reported(etasweep):
    etasweep("run", etasweep.root / "jobs/online_closure.yaml", "--set", "runs=64")
    page = Page(
        [Section("One", "", [EXHIBITS["online_closure"]])], Results(etasweep.folder / "online_closure.h5")
    )
    assert "<img" in page.html() and not page.faults
    assert all("apart" in ruling.measured for ruling in page.rulings)


def test_a_verdict_follows_the_archive(results, tmp_path):
    archive = shutil.copy(results.archive, tmp_path / "altered.h5")

    def verdict(**options):
        return page_of(archive, EXHIBITS["online_fast_limit"], **options).values("td", "class")[-1]

    assert verdict(figures=tmp_path) == "holds"
    assert (tmp_path / "online_fast_limit.pdf").read_bytes().startswith(b"%PDF")
    with h5py.File(archive, "r+") as file:
        file["online_fast_limit/lambda_perp_theory"][0] *= 1.001
    assert verdict() == "fails"
    with h5py.File(archive, "r+") as file:
        file["online_fast_limit/status"][0] = 0
    assert verdict() == "undecided"


def test_without_its_studies_every_claim_is_undecided(etasweep, small_archive):
    done = etasweep("report", "--no-run", "--archive", small_archive)
    assert done.stderr.count("0 hold, 0 fail") == 2
    assert "the archive has no study bos_opper_fig1" in (etasweep.folder / "report.html").read_text("utf-8")


@pytest.fixture
def small_report(etasweep, monkeypatch):
    """Runs a report of one cheap exhibit, whose jobs are in the test's folder, and these further ones."""
    monkeypatch.chdir(etasweep.folder)
    shutil.copy(etasweep.root / "jobs/online_fast_limit.yaml", etasweep.folder)

    def run(more, *words):
        monkeypatch.setattr(
            contents, "SECTIONS", [Section("One", "", [EXHIBITS["online_fast_limit"], *more])]
        )
        return main(["report", "--program", str(etasweep.binary), "--jobs", ".", *words])

    return run


def exhibit_of(job, **fields):
    plain = {"name": job, "caption": "", "jobs": [job], "figure": Plot(job), "claims": []}
    return replace(EXHIBITS["online_fast_limit"], **(plain | fields))


def test_an_extra_is_computed_and_shown_only_on_request(etasweep, small_report, capsys):
    (etasweep.folder / "extra").mkdir()
    etasweep.job("extra/heavy", model="batch", measure="critical", params={"alpha": [1, 2]})
    more, page = [exhibit_of("heavy", extra="large")], etasweep.folder / "report.html"
    assert small_report(more) == 0
    assert studies("report.h5") == ["online_fast_limit"]
    assert "--extra large" in page.read_text("utf-8") and 'id="heavy"' not in page.read_text("utf-8")
    assert small_report(more, "--extra", "lagre") == 2
    assert "did you mean 'large'" in capsys.readouterr().err
    assert small_report(more, "--extra", "large") == 0
    assert "--extra large" not in page.read_text("utf-8") and page.read_text("utf-8").count("<img") == 2


def test_a_missing_job_and_a_faulty_exhibit_cost_only_themselves(etasweep, small_report, capsys):
    faulty = exhibit_of("absent", figure=lambda _: [][0], claims=[Claim("It is so.", "", lambda _: 1 / 0)])
    assert small_report([faulty]) == 1
    said = capsys.readouterr().err
    assert "lacks absent.yaml" in said and "IndexError" in said and "ZeroDivisionError" in said
    page = Parsed((etasweep.folder / "report.html").read_text("utf-8"))
    assert page.values("td", "class")[-3:] == ["holds", "holds", "undecided"]


def start_report(etasweep, **options):
    report = etasweep.start("report", "--threads", "1", **options)
    while not list(etasweep.folder.glob("report.h5*journal*")):
        assert report.poll() is None, report.stderr.read()
        time.sleep(0.1)
    return report


@pytest.mark.parametrize(
    ("send", "stop"),
    [(os.kill, signal.SIGTERM), (os.kill, signal.SIGINT), (os.killpg, signal.SIGINT)],
    ids=["term", "interrupt", "ctrl-c"],
)
def test_a_signal_stops_the_report_is_named_and_keeps_its_work(etasweep, send, stop):
    with start_report(etasweep, start_new_session=True) as report:
        send(report.pid, stop)
        _, said = report.communicate(timeout=120)
    assert report.returncode == 75
    assert f"stopped by {stop.name}; the finished work is stored" in said
    assert not (etasweep.folder / "report.html").exists()
    assert len(etasweep.status("report.h5")["studies"]) == len(USUAL_JOBS)


def test_a_report_that_the_lock_refuses_leaves_the_page(etasweep, small_report, capfd):
    assert small_report([]) == 0
    (etasweep.folder / "report.html").write_text("old")
    endless = etasweep.job(
        model="online", measure="curve", runs=1, params={"N": 10**6, "eta": 1, "alpha": 1e6}
    )
    with etasweep.start("run", endless, "-o", "report.h5", "--threads", "1") as other:
        try:
            while "computing" not in other.stderr.readline():
                assert other.poll() is None
            assert small_report([]) == 1
        finally:
            other.kill()
    assert "is locked" in capfd.readouterr().err
    assert (etasweep.folder / "report.html").read_text() == "old"


def test_only_a_sweep_that_ran_to_its_end_counts_as_one_with_failed_points(results, tmp_path):
    archive, jobs = shutil.copy(results.archive, tmp_path / "altered.h5"), ["online_fast_limit"]
    with h5py.File(archive, "r+") as file:
        file["online_fast_limit/status"][0] = 2
    assert sweep.ended_with_failed_points(archive, jobs, sweep.invocations(archive) - 1)
    assert not sweep.ended_with_failed_points(archive, jobs, sweep.invocations(archive))
    with h5py.File(archive, "r+") as file:
        file["online_fast_limit/status"][1] = 0
    assert not sweep.ended_with_failed_points(archive, jobs, 0)
