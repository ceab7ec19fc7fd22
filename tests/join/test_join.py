"""Several invocations on one archive, on one host and on hosts of an NFS."""

import json
import os
import random
import re
import resource
import signal
import time
from contextlib import ExitStack

import h5py
import pytest
from support.gate import Gate
from support.hosts import on_host
from support.processes import started, wait_for_more_runs, wait_for_words
from support.sweeps import long_job, stored_bits, wait_for, write_mixed_jobs

ENDLESS = 10**6


def joined(etasweep, *arguments, **options):
    return started(etasweep, "run", *arguments, "--join", "--threads", 1, **options)


def assert_done(*processes):
    for process in processes:
        assert process.wait(timeout=300) == 0, process.log()


def leftovers(etasweep, archive):
    return [path.name for path in etasweep.folder.glob(f"{archive}.*")]


@pytest.fixture(scope="module")
def mixed_bits(shared_etasweep):
    shared_etasweep("run", *write_mixed_jobs(shared_etasweep), "-o", "alone.h5", "--threads", 1)
    return stored_bits(shared_etasweep.folder / "alone.h5")


@pytest.mark.parametrize("nfs", [False, True])
def test_invocations_that_start_together_give_the_bits_of_one(etasweep, mixed_bits, nfs):
    arguments = [*write_mixed_jobs(etasweep), "-o", "all.h5"]
    with ExitStack() as stack:
        hosts = [on_host(etasweep, name, lease=5) if nfs else None for name in "abc"]
        assert_done(*[stack.enter_context(joined(etasweep, *arguments, env=env)) for env in hosts])
    assert stored_bits(etasweep.folder / "all.h5") == mixed_bits
    assert not leftovers(etasweep, "all.h5")


def test_a_plain_run_can_be_joined_by_threads_and_ranks_and_leaves_the_sweep_to_them(etasweep):
    job = long_job(etasweep, ENDLESS)
    with ExitStack() as stack:
        first = stack.enter_context(started(etasweep, "run", job, "--threads", 1))
        wait_for_more_runs(etasweep)
        ranks = stack.enter_context(joined(etasweep, job, ranks=2))
        threads = stack.enter_context(joined(etasweep, job))
        for member in (ranks, threads):
            wait_for_words(member, f"computing for process {first.pid}")
        assert etasweep.status("long.h5")["joined"] == 2
        wait_for_more_runs(etasweep)
        for process in (first, threads, ranks):
            wait_for_more_runs(etasweep)
            process.send_signal(signal.SIGUSR1)
            # MPICH's launcher may return 0 after a signal that it has passed on.
            statuses = (75, 0) if process is ranks and etasweep.has_mpich() else (75,)
            assert process.wait(timeout=120) in statuses and "stopped by SIGUSR1" in process.log()
    assert not etasweep.status("long.h5")["running"]
    etasweep("run", job, "--set", "runs=1")
    with h5py.File(etasweep.folder / "long.h5") as archive:
        assert sorted(archive["provenance/ranks"][:3]) == [1, 1, 2]


@pytest.mark.parametrize("victim", ["leader", "member"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_the_others_go_on_without_a_silent_host(etasweep, victim, number):
    job = long_job(etasweep, ENDLESS)
    with joined(etasweep, job, env=on_host(etasweep, "a", lease=3)) as leader:
        wait_for_more_runs(etasweep)
        with joined(etasweep, job, env=on_host(etasweep, "b", lease=3)) as member:
            wait_for_words(member, "computing for process")
            silent, other = (leader, member) if victim == "leader" else (member, leader)
            silent.send_signal(number)
            wait_for_words(other, "taking over" if victim == "leader" else "on b has fallen silent")
            wait_for_more_runs(etasweep)
            if number == signal.SIGSTOP:
                other.kill()
                silent.send_signal(signal.SIGCONT)
                wait_for_words(silent, "taking over")
                wait_for_more_runs(etasweep)


def test_a_long_run_is_not_begun_again_when_its_leader_goes(etasweep):
    params = {"eta": [0.5, 1], "noise": 0.1, "N": 1000, "alpha": [1, 10**7]}
    job = etasweep.job("long", model="online", measure="curve", runs=1, params=params)
    with joined(etasweep, job) as first:
        wait_for(lambda: list(etasweep.folder.glob("long.h5.states/*")))
        with joined(etasweep, job) as member:
            wait_for(lambda: len(list(etasweep.folder.glob("long.h5.states/*-*-*[!t]"))) == 2)
            member.send_signal(signal.SIGSTOP)  # So that it is not the one to take over.
            first.terminate()
            assert first.wait(timeout=120) == 75
            with joined(etasweep, job, env={**os.environ, "ETASWEEP_LEASE": "1h"}) as second:
                wait_for_words(second, "going on with 1 task")


def test_another_job_waits_its_turn_and_one_that_conflicts_is_refused(etasweep):
    other = etasweep.job("other", model="batch", measure="critical", params={"alpha": [1, 2]})
    with joined(etasweep, long_job(etasweep, ENDLESS)) as first:
        wait_for_more_runs(etasweep)
        assert "seed" in etasweep("run", "long.yaml", "--join", "--set", "seed=3", status=2).stderr
        with joined(etasweep, other, "-o", "long.h5") as second:
            wait_for_words(second, "waiting for process")
            first.terminate()
            assert_done(second)
    assert len(etasweep.rows("long.h5", "--study", "other")) == 2


def test_a_point_that_keeps_killing_its_worker_fails_alone(etasweep):
    def limit_each_process():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (1, 5))

    params = {"eta": 1, "noise": 0.1, "N": [10, 10**7], "alpha": [1, 1000]}
    command = ["run", etasweep.job(model="online", measure="curve", runs=1, params=params), "--threads", 1]
    etasweep(*command, preexec_fn=limit_each_process, status=-signal.SIGXCPU)
    etasweep(*command, preexec_fn=limit_each_process, status=1)
    (study,) = etasweep.status("job.h5")["studies"]
    assert (study["points_done"], study["points_failed"]) == (1, 1)
    assert "keeps killing its worker (signal 24: CPU time" in study["failures"][0]["message"]


def test_a_users_model_is_shared_and_no_run_is_repeated(etasweep):
    gate = Gate(etasweep.folder, runs=1024)
    job = etasweep.job(**gate.keys)
    with joined(etasweep, job) as first, joined(etasweep, job, ranks=2) as second:
        wait_for(lambda: "computing for" in first.log() + second.log())
        before = gate.runs_computed() if gate.tally.exists() else 0
        wait_for(lambda: gate.tally.exists() and gate.runs_computed() > before + 30)
        gate.open()
        assert_done(first, second)
        assert "contributed" in first.log() + second.log()
    assert gate.runs_computed() < 1.02 * 2048
    etasweep("run", job, "-o", "alone.h5", "--threads", 1)
    assert stored_bits(etasweep.folder / "job.h5") == stored_bits(etasweep.folder / "alone.h5")


def test_all_end_with_1_if_a_point_has_failed(etasweep):
    gate = Gate(etasweep.folder, runs=1024)
    model = etasweep.folder / "gated.py"
    model.write_text(model.read_text().replace("    os.write", "    assert x != 2\n    os.write"))
    with joined(etasweep, etasweep.job(**gate.keys)) as first, joined(etasweep, "job.yaml") as second:
        wait_for(lambda: "computing for" in first.log() + second.log())
        gate.open()
        for process in (first, second):
            assert process.wait(timeout=300) == 1 and "1 point failed" in process.log()


def test_searches_are_shared_and_outlive_their_leader(etasweep):
    gate = Gate(etasweep.folder)
    search = {"over": "x", "from": -1, "to": 2, "for": "y_mean = 0.3", "tolerance": 0.02}
    job = etasweep.job(**gate.keys | {"search": search, "params": {"slope": [1, 2, 3, 4]}})
    with joined(etasweep, job) as first:
        wait_for_more_runs(etasweep, "job.h5")
        with joined(etasweep, job) as second, joined(etasweep, job) as third:
            for member in (second, third):
                wait_for_words(member, "computing for")
            wait_for_more_runs(etasweep, "job.h5")
            first.kill()
            gate.open()
            assert_done(second, third)
            assert "taking over" in second.log() + third.log()
    etasweep("run", job, "-o", "alone.h5", "--threads", 1)
    assert stored_bits(etasweep.folder / "job.h5") == stored_bits(etasweep.folder / "alone.h5")


def test_joining_does_not_overwrite(etasweep):
    assert "--overwrite" in etasweep("run", long_job(etasweep, 1), "--join", "--overwrite", status=2).stderr


def mishaps_lose_nothing(etasweep, nfs, mishaps, runs):
    job = long_job(etasweep, runs)
    etasweep("run", job, "-o", "unbroken.h5", "--threads", 1)
    expected = stored_bits(etasweep.folder / "unbroken.h5")
    chance = random.Random()
    lease = {**os.environ, "ETASWEEP_LEASE": "0.6"}
    while mishaps > 0:
        with ExitStack() as stack:
            processes, frozen, stored = {}, set(), 0
            while mishaps > 0 and all(process.poll() is None for process in processes.values()):
                seat = chance.randrange(4)
                mishaps -= 1
                if seat not in processes:
                    env = on_host(etasweep, f"host{seat}", lease=0.6, cache=0.3) if nfs else lease
                    processes[seat] = stack.enter_context(joined(etasweep, job, env=env))
                elif seat in frozen:
                    mishaps += 1
                    frozen.remove(seat)
                    processes[seat].send_signal(signal.SIGCONT)
                elif chance.random() < 0.5:
                    frozen.add(seat)
                    processes[seat].send_signal(signal.SIGSTOP)
                else:
                    processes.pop(seat).kill()
                time.sleep(chance.expovariate(1 / 0.15))
                done = etasweep("status", "long.h5", "--format", "json", status=None)
                if stored > 0 or done.returncode == 0:
                    assert done.returncode == 0, done.stderr
                    before, stored = (
                        stored,
                        sum(study["runs_done"] for study in json.loads(done.stdout)["studies"]),
                    )
                    assert stored >= before
            for seat in frozen:
                processes[seat].send_signal(signal.SIGCONT)
            assert_done(*processes.values())
        etasweep("run", job, "--join", env=lease)  # There may have been no survivor.
        assert stored_bits(etasweep.folder / "long.h5") == expected
        assert not [name for name in leftovers(etasweep, "long.h5") if not re.search(r"\.lock\.", name)]
        (etasweep.folder / "long.h5").unlink()


@pytest.mark.parametrize("nfs", [False, True])
def test_kills_freezes_and_late_starts_lose_nothing(etasweep, nfs):
    mishaps_lose_nothing(etasweep, nfs, mishaps=20, runs=1000)


@pytest.mark.slow
@pytest.mark.parametrize("nfs", [False, True])
def test_200_kills_freezes_and_late_starts_lose_nothing(etasweep, nfs):
    mishaps_lose_nothing(etasweep, nfs, mishaps=200, runs=3000)
