"""The private cluster, its users, and their jobs."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from conftest import Program
from support.gate import Gate

SCRIPT = Path(__file__).resolve().parents[2] / "slurm" / "private-cluster"
ENDED = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL"}


def wait_until(condition, what, seconds=540, pause=1.0):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(pause)
    return value


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        # None of the caller's own SLURM settings, which could lead to a real cluster.
        foreign = ("SLURM", "SBATCH", "SQUEUE", "SCANCEL", "ETASWEEP_PROFILE")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}

    def start(self):
        self.call(SCRIPT, "start", self.folder)
        self.env.update(re.findall(r"^export (\w+)=(.*)$", (self.folder / "env").read_text(), re.MULTILINE))

    def stop(self):
        self.call(SCRIPT, "stop", self.folder)

    def node(self, action, name):
        self.call(SCRIPT, action, self.folder, name)

    def call(self, *command, **options):
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=300, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def daemons(self):
        return [int(path.read_text()) for path in self.folder.glob("*.pid")]


def is_running(pid):
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    except OSError:
        return False


@contextmanager
def private_cluster():
    # Not under pytest's folder, whose path can be too long for a socket.
    cluster = Cluster(Path(tempfile.mkdtemp(prefix="etasweep-slurm-", dir="/tmp")))
    cluster.start()
    try:
        yield cluster
    finally:
        daemons = cluster.daemons()
        cluster.stop()
    wait_until(lambda: not any(map(is_running, daemons)), "the daemons have ended", seconds=60)
    shutil.rmtree(cluster.folder)


class Job:
    """A submitted job or array, whose logs are in `folder`."""

    def __init__(self, cluster, folder, job_id):
        self.cluster = cluster
        self.folder = folder
        self.id = job_id

    def field(self, name):
        """A field of squeue, for each task of the array."""
        lines = self.cluster.call("squeue", "-h", "-r", "--states=all", "-j", self.id, "-O", f"{name}:100")
        return [line.strip() for line in lines.splitlines()]

    def log(self):
        return "".join(path.read_text() for path in sorted(self.folder.glob("*.log")))

    def restarts(self):
        return sorted(map(int, self.field("RestartCnt")))

    def wait(self, expected="COMPLETED"):
        wait_until(lambda: set(self.field("State")) <= ENDED, "the job has ended", pause=2)
        assert set(self.field("State")) == {expected}, self.log()

    def wait_for_words(self, words, count=1):
        def are_there():
            return len(re.findall(words, self.log())) >= count

        wait_until(lambda: are_there() or set(self.field("State")) <= ENDED, words, pause=2)
        assert are_there(), self.log()

    def warn(self, task=""):
        """Sends the signal that SLURM sends before the time limit."""
        self.cluster.call("scancel", "--batch", "--signal=USR1", self.id + task)


class Ranks:
    """A wrapper to put after the launcher, with which each rank records its process and its node."""

    def __init__(self, folder):
        self.record = folder / "ranks"
        self.wrapper = folder / "record-rank"
        self.wrapper.write_text('#!/bin/sh\necho "$$ $(hostname)" >>"${0%/*}/ranks"\nexec "$@"\n')
        self.wrapper.chmod(0o755)

    def entries(self):
        return [line.split() for line in self.record.read_text().splitlines()]

    def nodes(self):
        return {node for _, node in self.entries()}

    def send(self, number):
        for pid, _ in self.entries():
            os.kill(int(pid), number)


SRUN = "srun --mpi=pmix"
MPIRUN = "mpirun --bind-to none"
AWKWARD = 'it\'s "100%j" $(touch oops) `é` #1 @work@'


def study(runs, size, **params):
    params = {"alpha": [0.5, 1, 1.5, 2], "eta": [0.05, 0.1, 0.15, 0.2], "N": size, "t": [1, 200], **params}
    return {"name": "sweep", "model": "batch", "measure": "curve", "runs": runs, "seed": 7, "params": params}


SHORT = study(16, 50)
ENDLESS = study(100_000_000, 1000)


@cache
def local_result(keys_as_json):
    with tempfile.TemporaryDirectory() as folder:
        etasweep = Program(Path(folder))
        etasweep("run", etasweep.job(**json.loads(keys_as_json)), "-o", "local.h5", "--threads", 1)
        return etasweep.csv("local.h5")


class User:
    """Someone on the login node, with a folder and an archive of their own."""

    def __init__(self, cluster, folder, archive="sweep.h5"):
        folder.mkdir(exist_ok=True)
        self.cluster = cluster
        self.folder = folder
        self.archive = folder / archive
        self.etasweep = Program(folder)
        self.ranks = Ranks(folder)
        self.gate = Gate(folder)

    def with_awkward_names(self, name=AWKWARD):
        return User(self.cluster, self.folder / name, f"{name}.h5")

    def call_submit(self, keys, *options, launcher=None, status=0, env=None, **profile):
        if launcher:
            profile["launcher"] = f"{launcher} {shlex.quote(str(self.ranks.wrapper))}"
        profile_file = self.etasweep.job("profile", **{"ntasks": 2, "time": 10, **profile})
        arguments = [self.etasweep.job(**keys), "-o", self.archive.name, "--profile", profile_file, *options]
        return self.etasweep("submit", *arguments, env=self.cluster.env | (env or {}), status=status)

    def submit(self, keys, *options, **profile):
        return Job(self.cluster, self.folder, self.call_submit(keys, *options, **profile).stdout.strip())

    def sbatch(self, script, **env):
        job_id = self.cluster.call(
            "env",
            *(f"{name}={value}" for name, value in env.items()),
            "sbatch",
            "--parsable",
            input=script,
            cwd=self.folder,
        )
        return Job(self.cluster, self.folder, job_id.strip())

    def progress(self, archive=None):
        done = self.etasweep(
            "status", archive or self.archive, "--format", "json", status=None, env=self.cluster.env
        )
        status = json.loads(done.stdout) if done.returncode == 0 else {"studies": []}
        return status["progress"] if status["studies"] else None

    def status(self):
        return self.etasweep("status", self.archive, env=self.cluster.env).stdout

    def wait_for_work(self, archive=None):
        """Returns once the running job has stored something new."""
        first = wait_until(lambda: self.progress(archive), "the sweep has begun", pause=0.5)
        wait_until(lambda: self.progress(archive) not in (first, None), "work is stored", pause=0.2)

    def let_it_finish(self, *jobs):
        """For jobs that compute the gate's sweep."""
        self.gate.open()
        for job in jobs:
            job.wait()
        self.assert_equals_local_run(self.gate.keys)

    def assert_equals_local_run(self, keys):
        assert self.etasweep.csv(self.archive) == local_result(json.dumps(keys))
        assert all(entry["complete"] for entry in self.etasweep.status(self.archive)["studies"])
        assert not list(self.folder.glob("*.slurm"))
