"""Scenarios in which jobs lose processes or nodes, and others join them. Nobody submits a second time."""

import os
import re
import signal
from functools import partial

from slurm.private_cluster import MPIRUN, SRUN, User, private_cluster

WIDE = ["--ntasks", 3, "--nodes", 3]


def leader_of(user):
    """The process id and the node of the archive's writer."""
    pid, node = re.match(r"process (\d+) on (\w+)", (user.folder / "sweep.h5.lock").read_text()).groups()
    return int(pid), node


def submit_under_mpi(user, launcher, *options, **profile):
    job = user.submit(user.gate.keys, *options, launcher=launcher, **profile)
    user.wait_for_work()
    assert user.ranks.nodes() == {"node1", "node2", "node3"}
    return job


def submit_per_node(user):
    job = user.submit(user.gate.keys, *WIDE, "--per-node")
    job.wait_for_words("computing for", 2)
    user.wait_for_work()
    return job


def node_to_lose(user):
    """The leader's, unless that runs the batch script."""
    return max(leader_of(user)[1], "node2")


def killed_worker(user, launcher):
    job = submit_under_mpi(user, launcher, *WIDE)
    os.kill(next(int(pid) for pid, node in user.ranks.entries() if node == "node3"), signal.SIGKILL)
    job.wait_for_words("starting it again|going on without it")
    user.let_it_finish(job)


def killed_master_that_its_launcher_outlives(user):
    script = user.call_submit(user.gate.keys, "--dry-run", launcher=f"{MPIRUN} --enable-recovery").stdout
    job = user.sbatch(script.replace("look_seconds=60", "look_seconds=10"))
    user.wait_for_work()
    os.kill(leader_of(user)[0], signal.SIGKILL)
    job.wait_for_words("starting it again")
    user.let_it_finish(job)


def killed_step(user):
    job = submit_per_node(user)
    os.kill(leader_of(user)[0], signal.SIGKILL)
    job.wait_for_words("starting it again")
    user.let_it_finish(job)
    assert job.restarts() == [0]


def on_own_cluster(scenario):
    def run(user):
        with private_cluster() as cluster:
            scenario(User(cluster, user.folder))

    return run


def lost_node_under_mpi(user):
    job = submit_under_mpi(user, SRUN, "--ntasks", 3, sbatch=["--nodes=2-3"])
    user.cluster.node("lose", "node3")
    job.wait_for_words("allocation 2,")
    user.let_it_finish(job)


def lost_node_of_its_own_step(user):
    job = submit_per_node(user)
    user.cluster.node("lose", node_to_lose(user))
    job.wait_for_words("silent|taking over")
    user.let_it_finish(job)
    assert job.restarts() == [0]


def frozen_node(user, per_node):
    job = submit_per_node(user) if per_node else submit_under_mpi(user, MPIRUN, *WIDE)
    node = node_to_lose(user)
    user.cluster.node("freeze", node)
    job.wait_for_words("silent|taking over|allocation 2,")
    user.cluster.node("wake", node)
    user.wait_for_work()
    user.let_it_finish(job)


def preempted(user):
    job = user.submit(user.gate.keys, "--ntasks", 1, launcher=SRUN)
    user.wait_for_work()
    user.cluster.call(
        "sbatch", "-p", "urgent", "--nodes=3", "--ntasks=96", "-o", "/dev/null", "--wrap", "true"
    )
    job.wait_for_words(": preempted;")
    user.let_it_finish(job)
    assert "time is up" not in job.log() and job.restarts() == [1]


def joined_while_queued_and_running(user):
    first = user.submit(user.gate.keys, "--ntasks", 1, sbatch=["--hold"])
    array = user.submit(user.gate.keys, "--join", "--array", 2, "--ntasks", 2, launcher=SRUN)
    array.wait_for_words("computing for")
    assert "add --join" in user.call_submit(user.gate.keys, status=2).stderr
    user.cluster.call("scontrol", "release", first.id)
    first.wait_for_words("computing for", 2)
    user.let_it_finish(first, array)
    assert array.log().count("done; the archive is") == 3


SCENARIOS = {
    "killed_worker_under_srun": partial(killed_worker, launcher=SRUN),
    "killed_worker_under_mpirun": partial(killed_worker, launcher=MPIRUN),
    "killed_master": killed_master_that_its_launcher_outlives,
    "killed_step": killed_step,
    "lost_node_under_mpi": on_own_cluster(lost_node_under_mpi),
    "lost_node_of_its_own_step": on_own_cluster(lost_node_of_its_own_step),
    "frozen_node_under_mpi": on_own_cluster(partial(frozen_node, per_node=False)),
    "frozen_node_of_its_own_step": on_own_cluster(partial(frozen_node, per_node=True)),
    "preempted": on_own_cluster(preempted),
    "joined_while_queued_and_running": joined_while_queued_and_running,
}
