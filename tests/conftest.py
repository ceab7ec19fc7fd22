"""Fixtures that drive the built program as a user does."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parent.parent


class Program:
    """The etasweep binary, run in a folder of the test's own."""

    def __init__(self, folder):
        self.binary = Path(os.environ.get("ETASWEEP_BINARY", ROOT / "build" / "etasweep")).resolve()
        self.folder = folder
        self.root = ROOT

    @staticmethod
    def has_mpich():
        """For a binary that is linked to MPICH, ETASWEEP_MPICH names its mpiexec."""
        return "ETASWEEP_MPICH" in os.environ

    def command(self, *arguments, ranks=0):
        mpirun = [os.environ["ETASWEEP_MPICH"]] if self.has_mpich() else ["mpirun", "--oversubscribe"]
        launcher = [*mpirun, "-n", str(ranks)] if ranks else []
        return [*launcher, str(self.binary), *map(str, arguments)]

    def __call__(self, *arguments, status=0, ranks=0, **options):
        """Runs it to the end and checks the exit status, unless that is None."""
        options = {"cwd": self.folder, "capture_output": True, "text": True, "timeout": 300, **options}
        done = subprocess.run(self.command(*arguments, ranks=ranks), check=False, **options)
        assert status is None or done.returncode == status, done.stderr
        return done

    def start(self, *arguments, ranks=0, **options):
        options = {"cwd": self.folder, "stderr": subprocess.PIPE, "text": True, **options}
        return subprocess.Popen(self.command(*arguments, ranks=ranks), **options)

    def job(self, stem="job", /, **keys):
        """Writes a job file with these keys, and returns its path."""
        path = self.folder / f"{stem}.yaml"
        path.write_text(yaml.safe_dump(keys, sort_keys=False, allow_unicode=True), encoding="utf-8")
        return path

    def csv(self, archive, *arguments):
        return self("query", archive, "--format", "csv", *arguments).stdout

    def rows(self, archive, *arguments):
        return list(csv.DictReader(io.StringIO(self.csv(archive, *arguments))))

    def status(self, archive):
        return json.loads(self("status", archive, "--format", "json").stdout)


@pytest.fixture(scope="session", autouse=True)
def allow_mpirun_as_root():
    os.environ.setdefault("OMPI_ALLOW_RUN_AS_ROOT", "1")
    os.environ.setdefault("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")


@pytest.fixture
def etasweep(tmp_path):
    return Program(tmp_path)


@pytest.fixture(scope="module")
def shared_etasweep(tmp_path_factory):
    """For fixtures that compute an archive once for a whole module."""
    return Program(tmp_path_factory.mktemp("shared"))


@pytest.fixture(scope="session")
def session_etasweep(tmp_path_factory):
    """For fixtures that compute an archive once for several modules."""
    return Program(tmp_path_factory.mktemp("session"))
