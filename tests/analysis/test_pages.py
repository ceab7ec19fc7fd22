"""The commands and examples of the manual are taken from its pages, and run."""

import os
import re
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from etasweep import command_line, load, plot
from etasweep.report.contents import SECTIONS


def blocks(path):
    """(language, text) for each fenced block."""
    return re.findall(r"^```(\w+)\n(.*?)^```$", path.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def first_block(path, language):
    return next(text for each, text in blocks(path) if each == language)


def test_every_link_leads_to_a_file_and_a_heading(etasweep):
    def prose(path):
        return re.sub(r"(?ms)^ *```.*?```$", "", path.read_text(encoding="utf-8"))

    def anchors(path):
        headings = re.findall(r"(?m)^#+ (.*)", prose(path))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    pages = [etasweep.root / "README.md", *sorted((etasweep.root / "docs").glob("*.md"))]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!https?:)(\S+?)\)", prose(page))]
    assert {page.parent / link for page, link in links if page == pages[0]} >= set(pages[1:])
    for page, link in links:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {link}"


def test_the_readme_quotes_its_job(etasweep):
    shipped = (etasweep.root / "jobs/batch_boundary.yaml").read_text(encoding="utf-8")
    assert yaml.safe_load(first_block(etasweep.root / "README.md", "yaml")) == yaml.safe_load(shipped)


def test_the_start_with_your_own_data(etasweep):
    inputs = np.random.default_rng(0).normal([120, 40], [30, 20], (64, 2))
    pd.DataFrame({"price": inputs @ [3, -1], "area": inputs[:, 0], "age": inputs[:, 1]}).to_csv(
        etasweep.folder / "houses.csv"
    )
    (etasweep.folder / "houses.yaml").write_text(first_block(etasweep.root / "docs/training.md", "yaml"))
    etasweep("run", "houses.yaml")
    rates = load(etasweep.folder / "houses.h5")
    assert (rates.eta_var_theory.diff("batch_size") > 0).all()
    full_batch = 2 / np.linalg.eigvalsh(np.corrcoef(inputs.T)).max()
    assert rates.eta_c_mean.sel(batch_size=64).item() == pytest.approx(full_batch, rel=1e-3)


def test_the_start_with_your_own_model(etasweep):
    for language, name in (("python", "walk.py"), ("yaml", "walk.yaml")):
        (etasweep.folder / name).write_text(first_block(etasweep.root / "docs/models.md", language))
    etasweep("run", "walk.yaml")
    archive = etasweep.folder / "walk.h5"
    walk = load(archive)
    assert (abs(walk.x_mean - walk.drift * walk.t) < 5 * walk.x_sem).all()
    assert [axes.get_ylabel() for axes in plot(archive).axes] == ["x"]  # Over time, only what varies with it.
    assert [axes.get_ylabel() for axes in plot(archive, x="drift", where="t=4").axes] == ["ahead", "x"]


def test_the_tutorial_runs_and_prints_what_it_shows(etasweep):
    environment = os.environ | {
        "PATH": f"{etasweep.binary.parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(etasweep.root / "analysis"),
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    }
    interpreters = {"sh": ["bash", "-e", "-c"], "python": [sys.executable, "-c"]}
    printed = []
    for language, text in blocks(etasweep.root / "docs/tutorial.md"):
        if language == "text":
            # The later columns are sampled, and change with a revision of the numerics.
            assert all(line.split()[:3] in printed for line in text.splitlines()), text
            continue
        options = {"cwd": etasweep.folder, "env": environment, "capture_output": True, "text": True}
        done = subprocess.run([*interpreters[language], text], check=False, timeout=120, **options)
        assert done.returncode == 0, text + done.stderr
        printed = [line.split()[:3] for line in (done.stdout + done.stderr).splitlines()]
    grown = load(etasweep.folder / "first.h5", "first")
    assert dict(grown.eg_mean.sizes) == {"eta": 3, "N": 2, "t": 21}
    assert (grown.runs == 400).all()
    fast = load(etasweep.folder / "first.h5", "layers", where=["scaling=fast", "alpha>0"])
    gap = (fast.eg_mean / fast.eg_theory).max("alpha")
    assert (gap.sel(R0=float("nan")) > 2).all()
    assert gap.sel(R0=0.1, N=8000) < min(1.2, gap.sel(R0=0.1, N=500))
    assert {"first.png", "map.pdf", "edge.png"} <= {path.name for path in etasweep.folder.iterdir()}


def test_each_picture_of_the_gallery_has_a_command_that_draws_it(etasweep, reduced_archive, monkeypatch):
    page = (etasweep.root / "docs/gallery.md").read_text(encoding="utf-8")
    pairs = re.findall(r"!\[.*\]\((images/.*)\)\n\n```sh\n(?:.*\n)*?etasweep (plot .*)\n```", page)
    of_report = re.findall(
        r"!\[.*\]\(images/(\w+)\.png\)\n(?=(?:!.*\n)*\n```sh\n(?:[^`].*\n)*?etasweep report)", page
    )
    assert pairs and len(pairs) + len(of_report) == page.count("![")
    assert set(of_report) <= {exhibit.name for section in SECTIONS for exhibit in section.exhibits}
    assert all((etasweep.root / "docs" / "images" / f"{name}.png").is_file() for name in of_report)
    monkeypatch.chdir(etasweep.folder)
    for picture, command in pairs:
        assert (etasweep.root / "docs" / picture).is_file()
        _, archive, *options = shlex.split(command)
        study = archive.removesuffix(".h5")
        assert f"etasweep run jobs/{study}.yaml" in page
        words = ["plot", str(reduced_archive), "--study", study, "--dpi", "30", *options]
        assert command_line.main(words) == 0
        assert (etasweep.folder / picture.removeprefix("images/")).is_file()
