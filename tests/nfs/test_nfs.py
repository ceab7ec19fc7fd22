"""One writer and its onlookers, on hosts that share an NFS."""

import json
import os
import signal
import subprocess
import sys

import pytest
from support.hosts import on_host
from support.processes import started, wait_for_more_runs
from support.sweeps import long_job, runs_done, wait_for

ENDLESS = 10**6
# A child that closed its copy of a file would send what was written to it.
OTHER_HOST = "subprocess.run(['/bin/sh', '-c', '{}'], env={{}}, close_fds=False, check=True)"


@pytest.mark.parametrize(
    "weakness",
    [
        f"assert not os.path.exists('a'); {OTHER_HOST.format(': >a')}; assert not os.path.exists('a')",
        f"os.listdir('.'); {OTHER_HOST.format(': >a')}; assert not os.listdir('.')",
        f"file = open('a', 'wb', 0); file.write(b'x'); {OTHER_HOST.format('test ! -s a')}",
        f"file = os.open('a', os.O_CREAT); {OTHER_HOST.format('rm a')}\n"
        "try: os.read(file, 1); exit(1)\nexcept OSError as error: assert error.errno == errno.ESTALE",
    ],
)
def test_the_shim_has_the_weaknesses_that_a_local_disk_lacks(etasweep, weakness):
    command = [sys.executable, "-I", "-c", f"import errno, os, subprocess\n{weakness}"]
    for env, shown in ((on_host(etasweep, "a", cache=600), True), (os.environ, False)):
        done = subprocess.run(command, cwd=etasweep.folder, env=env, capture_output=True, check=False)
        assert (done.returncode == 0) == shown, done.stderr
        (etasweep.folder / "a").unlink(missing_ok=True)


def test_a_writer_on_another_host_is_seen_and_left_alone_until_it_is_silent(etasweep):
    job = long_job(etasweep, ENDLESS)
    patient, hasty = on_host(etasweep, "b"), on_host(etasweep, "b", lease=0.5)

    def status(env):
        return json.loads(etasweep("status", "long.h5", "--format", "json", env=env).stdout)

    with started(etasweep, "run", job, "--threads", 1, env=on_host(etasweep, "a")) as writer:
        wait_for_more_runs(etasweep)
        assert status(patient)["running"]
        for command, code in (
            (["run", job], 1),
            (["merge", "long.h5", "-o", "long.h5"], 1),
            (["submit", job], 2),
        ):
            assert f"process {writer.pid} on a" in etasweep(*command, env=patient, status=code).stderr
        wait_for_more_runs(etasweep)
    stored = runs_done(etasweep, "long.h5")
    wait_for(lambda: not status(hasty)["running"])
    etasweep("run", job, "--time-limit", 1, "--threads", 1, env=hasty, status=75)
    assert runs_done(etasweep, "long.h5") >= stored


def test_a_writer_that_wakes_after_its_successor_harms_nothing(etasweep):
    job = long_job(etasweep, ENDLESS)
    with started(etasweep, "run", job, "--threads", 1, env=on_host(etasweep, "a")) as writer:
        wait_for_more_runs(etasweep)
        writer.send_signal(signal.SIGSTOP)
        etasweep("run", job, "--set", "runs=4", env=on_host(etasweep, "b", lease=0.5))
        published = (etasweep.folder / "long.h5").read_bytes()
        writer.send_signal(signal.SIGCONT)
        assert writer.wait(timeout=120) == 1
        assert "taken over" in writer.log()
    assert (etasweep.folder / "long.h5").read_bytes() == published


def test_status_says_that_a_frozen_writer_is_stalled(etasweep):
    with started(etasweep, "run", long_job(etasweep, ENDLESS), "--threads", 1) as writer:
        wait_for_more_runs(etasweep)
        writer.send_signal(signal.SIGSTOP)
        hasty = {**os.environ, "ETASWEEP_LEASE": "0.5"}
        wait_for(lambda: "stalled" in etasweep("status", "long.h5", env=hasty).stdout)
        assert "left" not in etasweep("status", "long.h5", env=hasty).stdout


@pytest.mark.parametrize(
    "command",
    [
        ["status", "long.h5"],
        ["query", "long.h5"],
        ["compare", "long.h5"],
        ["merge", "long.h5", "-o", "copy.h5"],
        ["check", "long.yaml"],
        ["run", "long.yaml", "--base", "long.h5", "-o", "copy.h5"],
    ],
    ids=lambda command: command[0],
)
def test_an_archive_that_is_replaced_under_its_reader_is_read_again(etasweep, command):
    etasweep("run", long_job(etasweep, 2))
    hold = etasweep.folder / "hold"
    env = on_host(etasweep, "b", cache=600, NFS_HOLD=hold)
    with started(etasweep, *command, env=env, stdout=subprocess.DEVNULL) as reader:
        wait_for(hold.exists)
        etasweep("run", "long.yaml", "--set", "runs=4")
        hold.unlink()
        assert reader.wait(timeout=120) == 0, reader.log()


def test_python_too_reads_it_again(etasweep):
    etasweep("run", long_job(etasweep, 2))
    hold = etasweep.folder / "hold"
    env = on_host(etasweep, "b", cache=600, NFS_HOLD=hold, PYTHONPATH=etasweep.root / "analysis")
    command = [sys.executable, "-c", "import etasweep; assert etasweep.load('long.h5').runs.min() == 4"]
    with subprocess.Popen(command, cwd=etasweep.folder, env=env) as reader:
        wait_for(lambda: hold.exists() or reader.poll() is not None)
        etasweep("run", "long.yaml", "--set", "runs=4")
        hold.unlink()
    assert reader.returncode == 0
