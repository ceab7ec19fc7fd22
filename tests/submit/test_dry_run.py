"""What submit does before it needs a cluster."""

import os
import re
import subprocess

import pytest

JOB = {"model": "batch", "measure": "curve", "params": {"alpha": [1, 2], "eta": 0.1, "t": [1, 5]}}


@pytest.fixture(autouse=True)
def no_default_profile(monkeypatch):
    monkeypatch.delenv("ETASWEEP_PROFILE", raising=False)


def dry_run(etasweep, *options, **settings):
    return etasweep("submit", etasweep.job(**JOB), "--dry-run", *options, **settings)


def directives(script):
    return re.findall(r"^#SBATCH (.*)$", script, re.MULTILINE)


def evaluate(script, commands):
    """Runs the script's settings and definitions, and then `commands` in place of the sweep."""
    head = script[: script.index("\nsay()")]
    return subprocess.run(
        ["bash", "-c", f"{head}\n{commands}"], capture_output=True, text=True, check=True
    ).stdout


def test_writes_nothing_and_leaves_no_placeholder(etasweep):
    script = dry_run(etasweep).stdout
    assert [path.name for path in etasweep.folder.iterdir()] == ["job.yaml"]
    assert not re.search(r"@\w+@", script)
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)


def test_options_take_precedence_over_the_profile(etasweep):
    script = dry_run(etasweep, "--profile", "example", "--ntasks", 8, "--array", 5).stdout
    expected = {"--ntasks=8", "--array=0-4", "--time=4:00:00", "--partition=compute", "--account=my-project"}
    assert expected | {"--mem-per-cpu=1G", "--signal=B:USR1@120", "--requeue"} <= set(directives(script))
    assert "module load OpenMPI" in script and "launcher=(srun --mpi=pmix)" in script


def test_profile_from_the_environment(etasweep):
    assert "launcher=(mpirun" in dry_run(etasweep, env={**os.environ, "ETASWEEP_PROFILE": "mpirun"}).stdout


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("90", "1:30:00"),
        ("10:30", "0:11:00"),
        ("4:00:00", "4:00:00"),
        ("2-12", "60:00:00"),
        ("2h", "2:00:00"),
    ],
)
def test_times_mean_what_they_mean_to_sbatch(etasweep, given, written):
    assert f"--time={written}" in directives(dry_run(etasweep, "--time", given).stdout)


def test_names_stay_text(etasweep):
    name = 'it\'s "$(touch oops)" `é` @jobs@ END_OF_JOB'
    job = etasweep.job(name=name, **JOB)
    script = etasweep("submit", job, "-o", f"{name}.h5", "--set", "eta=0.2", "--dry-run").stdout
    archive = evaluate(script, f'write_jobs "{etasweep.folder}"; printf %s "$archive"')
    assert archive == str(etasweep.folder / f"{name}.h5")

    etasweep("run", "job0001.yaml", "-o", "snapshot.h5")
    assert {row["eta"] for row in etasweep.rows("snapshot.h5", "--study", name)} == {"0.2"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [('account: "lab\nntasks: 4\n', "quote is not closed"), ("account: !env LAB\n", "tag !env")],
)
def test_a_profile_is_not_read_as_something_else(etasweep, text, cause):
    (etasweep.folder / "site.yaml").write_text(text)
    assert cause in dry_run(etasweep, "--profile", "site.yaml", status=2).stderr


def test_all_problems_of_a_profile_are_told_at_once(etasweep):
    profile = etasweep.folder / "site.yaml"
    profile.write_text('partiton: a\nntasks: 0\naccount: "a\\nb"\nsbatch: [--time=5, qos]\ntime: soon\n')
    lines = dry_run(etasweep, "--profile", "site.yaml", status=2).stderr.splitlines()
    causes = [
        "did you mean 'partition'",
        "whole number",
        "single line",
        "use the key time",
        "--qos",
        "'soon'",
    ]
    assert len(lines) == len(causes)
    for line, cause in zip(lines, causes, strict=True):
        assert line.startswith("site.yaml:") and cause in line


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--time", "0"], "--time"),
        (["--array", "0"], "--array"),
        (["--ntasks", "2.5"], "--ntasks"),
        (["--profile", "absent"], "example, mpirun, srun"),
        (["--profile", "example", "--time", "2"], "leaves no time"),
        (["--set", "etta=1"], "etta"),
        (["-o", "two\nlines.h5"], "line break"),
        (["-o", "absent/sweep.h5"], "absent"),
    ],
)
def test_bad_input_is_refused(etasweep, options, cause):
    done = dry_run(etasweep, *options, status=2)
    assert cause in done.stderr and done.stdout == ""


def test_a_job_that_conflicts_with_the_archive_is_not_queued(etasweep):
    etasweep("run", etasweep.job(**JOB))
    assert "seed" in dry_run(etasweep, "--set", "seed=5", status=2).stderr


def test_points_out_shards_that_another_array_left(etasweep):
    shard = etasweep.folder / "job.h5.slurm" / "0123456789ab" / "shard-0-of-9.h5"
    shard.parent.mkdir(parents=True)
    shard.touch()
    assert f"etasweep merge {shard.parent}/shard-*.h5" in dry_run(etasweep).stderr


def test_without_slurm_it_names_the_alternatives(etasweep):
    done = etasweep("submit", etasweep.job(**JOB), env={**os.environ, "PATH": str(etasweep.folder)}, status=1)
    assert "sbatch is not on the PATH" in done.stderr and "--dry-run" in done.stderr


def test_a_job_on_another_cluster_is_watched_there(etasweep):
    for name, answer in (("sbatch", "echo '17;far'"), ("squeue", '[ "$1 $2" = "-M far" ] && echo PENDING')):
        (etasweep.folder / name).write_text(f"#!/bin/sh\n{answer}\n")
        (etasweep.folder / name).chmod(0o755)
    env = {**os.environ, "PATH": str(etasweep.folder)}
    done = etasweep("submit", etasweep.job(**JOB), env=env)
    assert done.stdout == "17\n"
    assert "squeue -M far -j 17" in done.stderr and "scancel -M far 17" in done.stderr
    assert "job 17 on far is queued" in etasweep("status", "job.h5", env=env).stdout


def test_per_node_jobs_outlive_a_node_and_joined_arrays_have_no_shards(etasweep):
    script = dry_run(etasweep, "--per-node", "--nodes", 3, "--join", "--array", 2).stdout
    assert {"--no-kill", "--nodes=3", "--array=0-1"} <= set(directives(script))
    assert evaluate(script, "echo $per_node $array_joins") == "true true\n"
