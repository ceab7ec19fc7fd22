"""Scenarios in which jobs lose processes or nodes, and others join them. Nobody submits a second time."""

import os
import re
import signal
from functools import partial

from slurm.private_cluster import LONG, MPIRUN, SRUN, User, private_cluster, wait_until

WIDE = ["--ntasks", 3, "--nodes", 3]


def killed_worker(user, launcher):
    job = user.submit(LONG, *WIDE, launcher=launcher)
    user.wait_for_work()
    assert user.ranks.nodes() == {"node1", "node2", "node3"}
    os.kill(next(int(pid) for pid, node in user.ranks.entries() if node == "node3"), signal.SIGKILL)
    job.wait()
    assert "starting it again" in job.log()
    user.assert_equals_local_run(LONG)


def killed_master_that_its_launcher_outlives(user):
    script = user.call_submit(LONG, "--dry-run", launcher=f"{MPIRUN} --enable-recovery").stdout
    job = user.sbatch(script.replace("look_seconds=60", "look_seconds=10"))
    user.wait_for_work()
    os.kill(leader_of(user)[0], signal.SIGKILL)
    job.wait()
    assert "starting it again" in job.log()
    user.assert_equals_local_run(LONG)


def leader_of(user):
    """The process id and the node of the archive's writer."""
    pid, node = re.match(r"process (\d+) on (\w+)", (user.folder / "sweep.h5.lock").read_text()).groups()
    return int(pid), node


def submit_per_node(user):
    job = user.submit(LONG, *WIDE, "--per-node")
    job.wait_for_words("computing for", 2)
    user.wait_for_work()
    return job


def killed_step(user):
    job = submit_per_node(user)
    os.kill(leader_of(user)[0], signal.SIGKILL)
    job.wait()
    assert "starting it again" in job.log() and job.restarts() == [0]
    user.assert_equals_local_run(LONG)


def on_own_cluster(scenario):
    def run(user):
        with private_cluster() as cluster:
            scenario(User(cluster, user.folder))

    return run


def lost_node_under_mpi(user):
    job = user.submit(LONG, "--ntasks", 3, sbatch=["--nodes=2-3"], launcher=SRUN)
    user.wait_for_work()
    assert len(user.ranks.nodes()) == 3
    user.cluster.node("lose", "node3")
    job.wait()
    assert "allocation 2," in job.log() or "has been silent" in job.log() or "starting it again" in job.log()
    user.assert_equals_local_run(LONG)


def lost_node_of_its_own_step(user):
    job = submit_per_node(user)
    # The leader's, unless that runs the batch script.
    user.cluster.node("lose", max(leader_of(user)[1], "node2"))
    job.wait_for_words("done; the archive is")
    job.wait()
    assert job.restarts() == [0]
    user.assert_equals_local_run(LONG)


def frozen_node(user, per_node):
    job = submit_per_node(user) if per_node else user.submit(LONG, *WIDE, launcher=MPIRUN)
    user.wait_for_work()
    user.cluster.node("freeze", max(leader_of(user)[1], "node2"))
    wait_until(lambda: re.search("silent|taking over", job.log()), "the others have noticed", pause=0.2)
    for node in ("node2", "node3"):
        user.cluster.node("wake", node)
    job.wait()
    user.assert_equals_local_run(LONG)


def preempted(user):
    job = user.submit(LONG, "--ntasks", 1, launcher=SRUN)
    user.wait_for_work()
    user.ranks.send(signal.SIGSTOP)  # SLURM wakes it with its warning.
    user.cluster.call(
        "sbatch", "-p", "urgent", "--nodes=3", "--ntasks=96", "-o", "/dev/null", "--wrap", "true"
    )
    job.wait()
    assert "preempted" in job.log() and "time is up" not in job.log() and job.restarts() == [1]
    user.assert_equals_local_run(LONG)


def joined_while_queued_and_running(user):
    first = user.submit(LONG, "--ntasks", 1, sbatch=["--hold"])
    array = user.submit(LONG, "--join", "--array", 2, "--ntasks", 2, launcher=SRUN)
    array.wait_for_words("computing for")
    user.ranks.send(signal.SIGSTOP)
    assert "add --join" in user.call_submit(LONG, status=2).stderr
    user.cluster.call("scontrol", "release", first.id)
    array.wait_for_words("sweep: batch curve", 3)
    user.ranks.send(signal.SIGCONT)
    for job in (first, array):
        job.wait()
    assert array.log().count("done; the archive is") == 3
    user.assert_equals_local_run(LONG)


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
