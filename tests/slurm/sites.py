"""Scenarios in which the submitter's environment or the launcher is not what the sweep would like."""

import os
import pty
import subprocess

from slurm.private_cluster import ENDLESS, MPIRUN, SHORT, SRUN, wait_until

INSIDE_AN_ARRAY_TASK = {
    "SLURM_JOB_ID": "999999",
    "SLURM_ARRAY_JOB_ID": "999998",
    "SLURM_ARRAY_TASK_ID": "1",
    "SLURM_ARRAY_TASK_MIN": "0",
    "SLURM_ARRAY_TASK_COUNT": "4",
    "SLURM_MEM_PER_NODE": "100",
    "SQUEUE_PARTITION": "urgent",
}


def submitted_from_another_job(user):
    env = INSIDE_AN_ARRAY_TASK | {
        "SBATCH_TIMELIMIT": "77",
        "SBATCH_ARRAY_INX": "1-3",
        "SLURM_CPUS_PER_TASK": "7",
    }
    job = user.submit(SHORT, env=env, sbatch=["--mem-per-cpu 500M", "--comment='a b' # c"], launcher=SRUN)
    job.wait()
    assert job.field("TimeLimit") == ["10:00"] and job.field("Comment") == ["a b"]
    assert "of 1 thread" in job.log()
    user.assert_equals_local_run(SHORT)


def given_to_sbatch_from_another_job(user):
    script = user.call_submit(SHORT, "--dry-run", sbatch=["--mem-per-cpu=500M"], launcher=SRUN).stdout
    user.sbatch(script, **INSIDE_AN_ARRAY_TASK).wait()
    user.assert_equals_local_run(SHORT)


def array_merged_despite_a_filter_on_squeue(user):
    user.submit(SHORT, "--array", 2, "--ntasks", 1, setup=["export SQUEUE_PARTITION=urgent"]).wait()
    user.assert_equals_local_run(SHORT)


def ranks_get_the_setup(user, launcher):
    user.ranks.wrapper.write_text(
        '#!/bin/sh\necho "rank has $MODULE and ${SRUN_CPUS_PER_TASK:-all} CPUs"\nexec "$@"\n'
    )
    setup = [f"source {user.cluster.folder}/env", "export MODULE=loaded"]
    job = user.submit(
        SHORT, "--nodes", 2, sbatch=["--export=NONE", "--cpus-per-task=2"], setup=setup, launcher=launcher
    )
    job.wait()
    assert job.log().count(f"rank has loaded and {2 if launcher == SRUN else 'all'} CPUs") == 2
    user.assert_equals_local_run(SHORT)


def launcher_that_always_returns_0(user):
    job = user.submit(
        ENDLESS, "--ntasks", 1, launcher="sh -c '\"$@\" --time-limit 5; exit 0' sh", max_requeues=0
    )
    job.wait("FAILED")
    assert "done;" not in job.log() and "cap of 0" in job.log()


def launcher_that_starts_nothing(user):
    # The archive is complete, but for another job.
    user.etasweep("run", user.etasweep.job(**SHORT), "--set", "runs=1", "-o", user.archive)
    job = user.submit(SHORT, launcher="true")
    job.wait("FAILED")
    assert job.log().count("starting it again") == 2 and "done;" not in job.log()


def launcher_that_fails_after_the_sweep(user):
    user.submit(SHORT, "--ntasks", 1, launcher="sh -c '\"$@\"; exit 137' sh").wait()
    user.assert_equals_local_run(SHORT)


def run_in_an_interactive_shell(user):
    run = f"{user.etasweep.binary} run {user.etasweep.job(**SHORT)} --threads 1 -o"
    commands = f"{run} {user.archive} && srun --overlap --mpi=pmix {run} step.h5 2>step.log; touch over"
    shell = ["srun", "--ntasks=2", "--mpi=pmix", "--time=10", "--pty", "sh"]
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    with subprocess.Popen(shell, cwd=user.folder, env=user.cluster.env, **streams) as srun:
        try:
            os.read(keyboard, 1)  # The prompt.
            os.write(keyboard, f"{commands}; exit\n".encode())
            wait_until((user.folder / "over").exists, "the shell has run both")
        finally:
            srun.kill()
    os.close(keyboard)
    os.close(terminal)
    assert "on 2 ranks" in (user.folder / "step.log").read_text()
    user.assert_equals_local_run(SHORT)


def run_in_a_job_that_was_extended(user):
    run = f"{user.etasweep.binary} run {user.etasweep.job(**user.gate.keys)} -o {user.archive} --threads 1"
    job = user.sbatch(f"#!/bin/sh\n#SBATCH --time=20 -o job.log\nSLURM_JOB_END_TIME=$(date +%s) {run}\n")
    job.wait_for_words("after [1-9][0-9] s")
    user.let_it_finish(job)


SCENARIOS = {
    "setup_under_srun": lambda user: ranks_get_the_setup(user, SRUN),
    "setup_under_mpirun": lambda user: ranks_get_the_setup(user, MPIRUN),
} | {
    scenario.__name__: scenario
    for scenario in (
        submitted_from_another_job,
        given_to_sbatch_from_another_job,
        array_merged_despite_a_filter_on_squeue,
        launcher_that_always_returns_0,
        launcher_that_starts_nothing,
        launcher_that_fails_after_the_sweep,
        run_in_an_interactive_shell,
        run_in_a_job_that_was_extended,
    )
}
