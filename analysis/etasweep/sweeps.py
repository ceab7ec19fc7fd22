"""Runs, submits and inspects sweeps by calling the program, so that they are the same as from a shell."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from . import program
from .archive import FilePath, read_study
from .errors import InputError
from .functions import Function, Names, model_file, name_of
from .grid import as_grid
from .keywords import Files, Job, job_keys
from .netcdf import savable

if TYPE_CHECKING:
    import xarray as xr

JobSource = FilePath | Mapping[str, Any] | None

_FAILED = 2  # The `status` of a point.
_LOG_BYTES_SHOWN = 4000


def _job(source: JobSource, keys: dict[str, Any], archive: FilePath | None, files: Files) -> Job:
    if isinstance(source, Mapping):
        return _job(None, {**source, **keys}, archive, files)
    model = keys.get("model")
    if source is None:
        stem = name_of(model) if callable(model) else Path(str(model)).stem
        keys = {"name": Path(archive).stem if archive else stem, **keys}
    if callable(model):
        quantities, curves = cast(Names, keys.pop("quantities", ())), keys.pop("curves", None)
        keys["model"] = model_file(
            model, cast("Function | None", keys.pop("theory", None)), quantities, curves, files
        )
    return Job.of(source, job_keys(keys, files))


def _follow(process: subprocess.Popen[str], show_bar: bool) -> str:
    """Reads the program's events to their end, and returns the study's name."""
    from tqdm import tqdm

    name = ""
    shape = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    bar = None
    try:
        for event in map(json.loads, process.stdout or ()):
            if "studies" in event:
                name = event["studies"][0]
                bar = tqdm(total=1.0, desc=name, bar_format=shape, disable=not show_bar)
            elif bar is not None:
                left = event["seconds_left"]
                bar.set_postfix_str(f"{tqdm.format_interval(left)} left" if left else "", refresh=False)
                bar.update(event["fraction_done"] - bar.n)
        if bar is not None and process.wait() == 0:
            bar.set_postfix_str("", refresh=False)
            bar.update(1 - bar.n)
    finally:
        if bar is not None:
            bar.close()
    return name


def _run_to_end(job: Job, options: list[str], folder: Path, show_bar: bool) -> tuple[int, str, str]:
    """The exit status, the study's name, and the messages."""
    (folder / "job").write_text(job.text, encoding="utf-8")
    command = [str(program.find_program()), "run", "--events", *options, "--", job.file]
    with (
        (folder / "job").open() as stdin,
        (folder / "messages").open("w") as stderr,
        # In a session of its own, it gets one request to stop, and not the terminal's as well.
        subprocess.Popen(
            command,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            env=program.environment(),
            start_new_session=True,
        ) as process,
    ):
        try:
            name = _follow(process, show_bar)
        except BaseException:
            process.terminate()
            process.communicate()
            raise
    return process.returncode, name, (folder / "messages").read_text(errors="replace")


def run(
    job: JobSource = None,
    *,
    archive: FilePath | None = None,
    threads: int | None = None,
    time_limit: float | str | None = None,
    overwrite: bool = False,
    same_model: bool = False,
    join: bool = False,
    progress: bool = True,
    **keys: Any,
) -> xr.Dataset:
    """Computes what the archive lacks of a job, and returns the study as `load` does.

    job: a job file, or its keys as a mapping. The other keywords are job keys, put over those; they may hold
        NumPy arrays and ranges. `model` may be a function, with `quantities`, `curves` and perhaps `theory`.
    archive: where the results are kept. Without one, no file is left.
    time_limit: seconds, or a text such as "10m".

    Bad input raises InputError. Points that fail, or a time limit, give a warning and NaN in their places;
    if all fail, ProgramError is raised. An interrupt stops the sweep, and the archive keeps its work.
    """
    with tempfile.TemporaryDirectory(prefix="etasweep-") as name:
        folder = Path(name)
        given = _job(job, keys, archive, Files(lambda: folder))
        path = folder / "results.h5" if archive is None else Path(archive)
        options = {
            "output": path,
            "set": given.settings,
            "threads": threads,
            "time_limit": time_limit if isinstance(time_limit, str | None) else f"{time_limit}s",
            "overwrite": overwrite,
            "same_model": same_model,
            "join": join,
            "quiet": True,
        }
        status, study, messages = _run_to_end(given, program.flags(options), folder, progress)
        if archive is None and (log := folder / "results.h5.log").exists():
            sys.stderr.write(log.read_bytes()[-_LOG_BYTES_SHOWN:].decode(errors="replace"))
        if (
            status not in (0, program.STOPPED)
            and (status != 1 or "'etasweep status" not in messages)
            or not path.exists()
        ):
            raise program.error_of(status, messages)
        data = as_grid(read_study(path, study))
        if status == 1 and (data["status"].fillna(_FAILED) == _FAILED).all():
            raise program.error_of(status, messages)
        if messages:
            warnings.warn(str(program.error_of(status, messages)), RuntimeWarning, stacklevel=2)
        return cast("xr.Dataset", savable(data))


def submit(
    job: JobSource = None,
    *,
    archive: FilePath | None = None,
    profile: FilePath | None = None,
    ntasks: int | None = None,
    nodes: int | None = None,
    time: int | str | None = None,
    array: int | None = None,
    join: bool = False,
    per_node: bool = False,
    same_model: bool = False,
    dry_run: bool = False,
    **keys: Any,
) -> str:
    """Queues a job under SLURM, and returns its id; or with `dry_run` the batch script.

    The job is given as to `run`, and the options are those of `etasweep submit`. Functions and arrays are
    written to ARCHIVE.files/, which must stay until the job has ended.
    """
    if archive is None:
        if job is None or isinstance(job, Mapping):
            raise InputError("name the archive that the job is to write, as in archive='sweep.h5'")
        archive = Path(job).stem + ".h5"
    folder = Path(f"{os.fspath(archive)}.files")
    given = _job(job, keys, archive, Files(lambda: folder))
    options = {
        "output": os.fspath(archive),
        "set": given.settings,
        "profile": profile,
        "ntasks": ntasks,
        "nodes": nodes,
        "time": time,
        "array": array,
        "join": join,
        "per_node": per_node,
        "same_model": same_model,
        "dry_run": dry_run,
    }
    printed = program.call("submit", program.flags(options), given.file, given.text)
    return printed if dry_run else printed.strip()


def status(path: FilePath) -> dict[str, Any]:
    """How far a sweep has come, journals included, as `etasweep status --format json` gives it."""
    return dict(json.loads(program.call("status", ["--format=json"], path)))


def compare(
    path: FilePath, study: str | None = None, *, where: str | Sequence[str] = (), scores: bool = False
) -> pd.DataFrame:
    """Simulation against theory: a row for each study and quantity, with its `verdict`.

    scores: gives a row for each z-score of one study instead, with the limits at N = inf.
    """
    options = program.flags({"study": study, "where": [where] if isinstance(where, str) else list(where)})
    if scores:
        return cast("pd.DataFrame", program.table("compare", options, path))
    studies = json.loads(program.call("compare", [*options, "--format=json"], path))["studies"]
    return pd.DataFrame({"study": each["name"], **row} for each in studies for row in each["quantities"])
