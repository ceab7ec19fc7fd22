"""Sweeps submitted to a real SLURM. The scenarios mostly wait, so they all run at once."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from slurm.private_cluster import (
    AWKWARD,
    ENDLESS,
    MPIRUN,
    SHORT,
    SRUN,
    User,
    private_cluster,
    study,
    wait_until,
)

from slurm import losses, replies, sites

pytestmark = pytest.mark.slurm


def warned_and_requeued(user, launcher):
    job = user.submit(user.gate.keys, "--time", 2, launcher=launcher)
    job.wait_for_words("allocation 2,")
    assert "time is up; requeueing" in job.log()
    user.let_it_finish(job)


def requeued_at_the_limit_itself(user, launcher):
    script = user.call_submit(user.gate.keys, "--time", 1, "--dry-run", launcher=launcher).stdout
    job = user.sbatch(re.sub(r"#SBATCH --signal.*\n", "", script))
    user.wait_for_work()
    user.ranks.send(signal.SIGSTOP)  # They are woken to be terminated.
    job.wait_for_words("DUE TO TIME LIMIT")
    job.wait_for_words("allocation 2,")
    user.let_it_finish(job)


def three_nodes(user, launcher):
    user.submit(SHORT, "--ntasks", 4, "--nodes", 3, launcher=launcher).wait()
    assert len(user.ranks.entries()) == 4 and user.ranks.nodes() == {"node1", "node2", "node3"}
    user.assert_equals_local_run(SHORT)


def array_merged_and_extended(user):
    user = user.with_awkward_names()
    user.submit(SHORT, "--array", 3).wait()
    user.assert_equals_local_run(SHORT)
    for log in user.folder.glob("*.log"):
        log.unlink()

    wider = study(16, [50, 60])
    job = user.submit(wider, "--array", 2)
    job.wait()
    user.assert_equals_local_run(wider)
    for verb in ("reusing", "computing"):
        counts = re.findall(rf"{verb} (\d+) points? and (\d+) runs", job.log())
        assert [sum(map(int, column)) for column in zip(*counts, strict=True)] == [16, 16 * 16], job.log()


def array_task_requeued_alone(user):
    # The last task is the one whose own job id names the whole array.
    user.gate.keys["params"]["x"] = list(range(6))  # Some for each shard.
    job = user.submit(user.gate.keys, "--array", 2, "--ntasks", 1)
    work = wait_until(lambda: list(user.folder.glob("*.slurm/*/")), "the array has begun")[0]
    user.wait_for_work(work / "shard-1-of-2.h5")
    assert re.search(r"runs\narray \d+ is running: . of 2 shards begun.*\nrunning", user.status())
    assert "cannot be joined" in user.call_submit(user.gate.keys, "--join", status=2).stderr
    job.warn("_1")
    job.wait_for_words("requeueing")
    user.let_it_finish(job)
    assert job.restarts() == [0, 1]


def searches_requeued(user, shards):
    search = {"over": "x", "from": -1, "to": 2, "for": "y_mean = 0.3", "tolerance": 0.05}
    user.gate.keys |= {"search": search, "params": {"slope": [1, 2, 3, 4, 5, 6]}}
    job = user.submit(user.gate.keys, *(["--array", shards, "--ntasks", 1] if shards else []))
    if shards:
        work = wait_until(lambda: list(user.folder.glob("*.slurm/*/")), "the array has begun")[0]
        user.wait_for_work(work / f"shard-1-of-{shards}.h5")
    else:
        user.wait_for_work()
    job.warn("_1" if shards else "")
    job.wait_for_words("requeueing")
    user.let_it_finish(job)
    assert job.restarts() == ([0, 1] if shards else [1])
    user.etasweep("run", "job.yaml", "-o", "local.h5", "--threads", 1)
    assert user.etasweep.csv(user.archive, "--found") == user.etasweep.csv("local.h5", "--found")
    assert [row["outcome"] for row in user.etasweep.rows(user.archive, "--found")] == ["found"] * 6


def array_goes_on_after_a_failed_shard(user):
    fault = "((SLURM_ARRAY_TASK_ID == 0)) || launcher=(false)"
    script = user.call_submit(SHORT, "--array", 2, "--dry-run").stdout
    job = user.sbatch(script.replace("\nsay()", f"\n{fault}\nsay()"))
    wait_until(lambda: "the archive is incomplete" in job.log(), "the good shard is merged")
    (merged,) = user.etasweep.status(user.archive)["studies"]
    assert 0 < merged["points_done"] < 16

    job = user.submit(SHORT, "--array", 2)
    job.wait()
    assert f"reusing {merged['points_done']} points" in job.log()
    user.assert_equals_local_run(SHORT)


def stops_at_the_cap(user):
    job = user.submit(ENDLESS, "--ntasks", 1, max_requeues=1)
    for allocation in ("allocation 1,", "allocation 2,"):
        wait_until(lambda text=allocation: text in job.log(), allocation)
        user.wait_for_work()
        job.warn()
    job.wait("FAILED")
    assert job.restarts() == [1]
    assert "reached the cap of 1 requeues" in job.log()


def stops_without_progress(user):
    # Each allocation is over before a single step of this run is worth saving. The first creates the archive.
    user.ranks.wrapper.write_text('#!/bin/sh\nexec "$@" --time-limit 0.001s\n')
    job = user.submit(study(1, 100_000, alpha=2, eta=0.1, t=1e6), launcher=SRUN)
    job.wait("FAILED")
    assert job.restarts()[0] <= 1
    assert "no progress" in job.log()


def cancelled_for_good(user):
    job = user.submit(ENDLESS, "--ntasks", 1)
    user.wait_for_work()
    user.cluster.call("scancel", job.id)
    job.wait("CANCELLED")
    assert "stopped from outside" in job.log() and job.restarts() == [0]


def runs_a_snapshot(user):
    user = user.with_awkward_names("back\\slash " + AWKWARD)
    job = user.submit({**SHORT, "seed": 1}, "--set", "seed=7", sbatch=["--hold"])
    assert f"job {job.id} is queued" in user.status()
    (user.folder / "job.yaml").write_text("no longer: [a job")
    user.cluster.call("scontrol", "release", job.id)
    job.wait()
    assert job.field("Name") == [user.archive.stem]
    assert "done; the archive is" in job.log()
    assert not (user.folder / "oops").exists()
    user.assert_equals_local_run(SHORT)


def script_edited_by_hand(user):
    script = user.call_submit({**SHORT, "runs": 3}, "--dry-run").stdout
    (user.folder / "job.yaml").unlink()
    edited = script.replace("runs: 3", "runs: 16").replace(
        "--ntasks=2", "--array=1-2\n#SBATCH --cpus-per-task=2"
    )
    user.sbatch(edited).wait()
    user.assert_equals_local_run(SHORT)


def refused_by_slurm(user):
    done = user.call_submit(SHORT, partition="nowhere", status=1)
    assert "nowhere" in done.stderr and done.stdout == ""
    assert not list(user.folder.glob("sweep*"))


SCENARIOS = (
    {
        "requeued_under_srun": partial(warned_and_requeued, launcher=SRUN),
        "requeued_under_mpirun": partial(warned_and_requeued, launcher=MPIRUN),
        "limit_under_srun": partial(requeued_at_the_limit_itself, launcher=SRUN),
        "limit_under_mpirun": partial(requeued_at_the_limit_itself, launcher=MPIRUN),
        "three_nodes_under_srun": partial(three_nodes, launcher=SRUN),
        "three_nodes_under_mpirun": partial(three_nodes, launcher=MPIRUN),
        "searches_requeued": partial(searches_requeued, shards=0),
        "searches_requeued_in_an_array": partial(searches_requeued, shards=2),
    }
    | {
        scenario.__name__: scenario
        for scenario in (
            array_merged_and_extended,
            array_task_requeued_alone,
            array_goes_on_after_a_failed_shard,
            stops_at_the_cap,
            stops_without_progress,
            cancelled_for_good,
            runs_a_snapshot,
            script_edited_by_hand,
            refused_by_slurm,
        )
    }
    | losses.SCENARIOS
    | replies.SCENARIOS
    | sites.SCENARIOS
)


@pytest.fixture(scope="module")
def cluster():
    with private_cluster() as started:
        yield started


@pytest.fixture(scope="module")
def outcomes(cluster, request, tmp_path_factory):
    """Starts every scenario that was selected."""
    tests = [item for item in request.session.items if item.originalname == "test_scenario"]
    names = [item.callspec.params["name"] for item in tests if item.module is request.module]
    with ThreadPoolExecutor(len(names)) as pool:
        yield {
            name: pool.submit(SCENARIOS[name], User(cluster, tmp_path_factory.mktemp(name))) for name in names
        }


def test_daemons_listen_on_loopback_alone(cluster):
    sockets = cluster.call("ss", "-Hltunp").splitlines()
    ours = [line.split()[4] for line in sockets for pid in cluster.daemons() if f"pid={pid}," in line]
    assert len(ours) == 4 and all(address.startswith("127.") for address in ours)


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(outcomes, name):
    outcomes[name].result()
