"""Scenarios in which SLURM acts on a job before its commands have replied, as a busy controller does."""

import shlex
import shutil
from functools import partial

from slurm.private_cluster import ENDLESS, wait_until

# Far longer than SLURM takes to send TERM to the processes of a job.
DELAY = "sleep 5"


def wrapped(user, command, script):
    """The profile's `setup` for a job that runs `script` for `command`. The real one is $real there."""
    wrapper = user.folder / "bin" / command
    wrapper.parent.mkdir()
    wrapper.write_text(f"#!/bin/sh\nreal={shlex.quote(shutil.which(command))}\n{script}\n")
    wrapper.chmod(0o755)
    return [f"PATH={shlex.quote(str(wrapper.parent))}:$PATH"]


def shard_requeued(user, scontrol):
    user.gate.keys["params"]["x"] = list(range(6))  # Some for each shard.
    job = user.submit(user.gate.keys, "--array", 2, "--ntasks", 1, setup=wrapped(user, "scontrol", scontrol))
    work = wait_until(lambda: list(user.folder.glob("*.slurm/*/")), "the array has begun")[0]
    user.wait_for_work(work / "shard-1-of-2.h5")
    job.warn("_1")
    job.wait_for_words("allocation 2,")
    user.let_it_finish(job)
    assert "refused" not in job.log()


def requeue_refused(user):
    job = user.submit(ENDLESS, "--ntasks", 1, setup=wrapped(user, "scontrol", "exit 1"))
    user.wait_for_work()
    job.warn()
    job.wait("FAILED")
    assert "SLURM refused to requeue" in job.log() and job.restarts() == [0]


def cancelled_while_asking_for_its_state(user):
    squeue = f'case $* in *State*) scancel "$SLURM_JOB_ID"; {DELAY};; esac; exec "$real" "$@"'
    job = user.submit(ENDLESS, "--ntasks", 1, setup=wrapped(user, "squeue", squeue))
    user.wait_for_work()
    job.warn()
    wait_until(lambda: "requeueing" in job.log() or "from outside" in job.log(), "the job has decided")
    assert "requeueing" not in job.log()
    job.wait("CANCELLED")


SCENARIOS = {
    "late_reply_to_a_requeue": partial(shard_requeued, scontrol=f'"$real" "$@" && {DELAY}'),
    "lost_reply_to_a_requeue": partial(shard_requeued, scontrol='trap "" TERM; "$real" "$@"; exit 1'),
    "requeue_refused": requeue_refused,
    "cancelled_while_asking_for_its_state": cancelled_while_asking_for_its_state,
}
