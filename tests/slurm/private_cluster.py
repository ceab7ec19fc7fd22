"""The private cluster, and jobs on it."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "slurm" / "private-cluster"
ENDED = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL"}


def wait_until(condition, what, seconds=420, pause=1.0):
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

    def call(self, *command, **options):
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=180, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def daemons(self):
        return [int(path.read_text()) for path in self.folder.glob("*.pid")]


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

    def warn(self, task=""):
        """Sends the signal that SLURM sends before the time limit."""
        self.cluster.call("scancel", "--batch", "--signal=USR1", self.id + task)


class Ranks:
    """A wrapper to put after the launcher, with which each rank records its process and its node."""

    def __init__(self, folder):
        self.record = folder / "ranks"
        self.wrapper = folder / "record-rank"
        self.wrapper.write_text('#!/bin/sh\necho "$$ $SLURMD_NODENAME" >>"${0%/*}/ranks"\nexec "$@"\n')
        self.wrapper.chmod(0o755)

    def entries(self):
        return [line.split() for line in self.record.read_text().splitlines()]

    def nodes(self):
        return {node for _, node in self.entries()}

    def send(self, number):
        for pid, _ in self.entries():
            os.kill(int(pid), number)

    def all_warned(self):
        """Whether SIGUSR1 is waiting for each rank, as it does while they are stopped."""
        statuses = [Path(f"/proc/{pid}/status").read_text() for pid, _ in self.entries()]
        pending = [int(re.search(r"ShdPnd:\s*(\w+)", status)[1], 16) for status in statuses]
        return all(mask >> (signal.SIGUSR1 - 1) & 1 for mask in pending)
