"""The commands of the tutorial and of the gallery are taken from those pages, and run."""

import os
import re
import shlex
import subprocess
import sys

from etasweep import command_line, load
from etasweep.report.contents import SECTIONS


def blocks(path):
    """(language, text) for each fenced block."""
    return re.findall(r"^```(\w+)\n(.*?)^```$", path.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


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
