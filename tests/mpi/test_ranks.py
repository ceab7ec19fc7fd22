"""The same command under mpirun."""

import os
import signal
from pathlib import Path

import h5py
import pytest
from support.processes import started, wait_for_more_runs, wait_for_words
from support.sweeps import long_job, runs_done, stored_bits, wait_for, write_mixed_jobs

ON_LOOPBACK_TCP = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "tcp,self",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


@pytest.fixture(scope="module")
def expected(shared_etasweep):
    shared_etasweep("run", *write_mixed_jobs(shared_etasweep), "-o", "alone.h5", "--threads", 1)
    return stored_bits(shared_etasweep.folder / "alone.h5")


def ranks_of(pid):
    """The process ids of the ranks that this mpirun started, itself or through a proxy."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = sorted(int(child) for path in lists for child in path.read_text().split())
    is_rank = [Path(f"/proc/{child}/comm").read_text().startswith("etasweep") for child in children]
    return children if all(is_rank) else [rank for child in children for rank in ranks_of(child)]


@pytest.mark.parametrize(
    ("ranks", "threads", "network"), [(1, 1, {}), (2, 2, {}), (5, 1, {}), (32, 1, ON_LOOPBACK_TCP)]
)
def test_any_number_of_ranks_gives_the_same_bits(etasweep, expected, ranks, threads, network):
    arguments = ["run", *write_mixed_jobs(etasweep), "-o", "ranks.h5", "--threads", threads]
    done = etasweep(*arguments, ranks=ranks, env={**os.environ, **network})
    assert done.stderr.count("ranks.h5: done") == 1
    assert stored_bits(etasweep.folder / "ranks.h5") == expected
    with h5py.File(etasweep.folder / "ranks.h5") as archive:
        assert list(archive["provenance/ranks"]) == [ranks]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--set", "etta=1"], "unknown"),
        (["--wrong"], "unknown option"),
        (["-o", "long.yaml"], "not an etasweep"),
    ],
)
def test_an_error_is_printed_once_and_no_rank_hangs(etasweep, arguments, cause):
    done = etasweep("run", long_job(etasweep, 4), *arguments, ranks=3, status=2)
    assert done.stderr.count(cause) == 1


@pytest.mark.parametrize("victim", ["mpirun", "worker", "killed worker"])
def test_a_sweep_goes_on_after_a_signal_to_any_process(etasweep, victim):
    with etasweep.start("run", long_job(etasweep, 10**6), "--exit-file", "exit", ranks=3) as launcher:
        wait_for(lambda: runs_done(etasweep, "long.h5") > 24 * 64, launcher)
        stored = runs_done(etasweep, "long.h5")
        pid = launcher.pid if victim == "mpirun" else ranks_of(launcher.pid)[-1]
        os.kill(pid, signal.SIGKILL if victim == "killed worker" else signal.SIGUSR1)
        launcher.communicate(timeout=60)
    if victim != "killed worker":
        assert (etasweep.folder / "exit").read_text() == "75\n"
    if not etasweep.has_mpich():  # Its launcher returns 0 after a signal that it has passed on.
        assert launcher.returncode == (128 + signal.SIGKILL if victim == "killed worker" else 75)
    assert runs_done(etasweep, "long.h5") >= stored
    etasweep("run", "long.yaml", "--set", "runs=64")
    etasweep("run", "long.yaml", "--set", "runs=64", "-o", "fresh.h5")
    resumed = stored_bits(etasweep.folder / "long.h5")
    assert resumed.pop("long/unfinished/records"), "the runs beyond 64 are kept for the stopped job"
    assert resumed == stored_bits(etasweep.folder / "fresh.h5")


@pytest.mark.parametrize("wakes", [False, True])
def test_the_master_goes_on_without_a_frozen_rank(etasweep, wakes):
    env = {**os.environ, **ON_LOOPBACK_TCP, "ETASWEEP_LEASE": "2"}
    with started(
        etasweep, "run", long_job(etasweep, 10**6), "--exit-file", "exit", ranks=2, env=env
    ) as launcher:
        wait_for_more_runs(etasweep)
        master, worker = ranks_of(launcher.pid)
        os.kill(worker, signal.SIGSTOP)
        wait_for_words(launcher, "going on without it")
        wait_for_more_runs(etasweep)
        if wakes:
            os.kill(worker, signal.SIGCONT)
            wait_for_more_runs(etasweep)
        os.kill(master, signal.SIGTERM)
        assert launcher.wait(timeout=120) == 75
    assert (etasweep.folder / "exit").read_text() == "75\n"


@pytest.mark.parametrize("rank", [0, 1])
def test_the_launcher_of_another_mpi_is_named(etasweep, rank):
    variables = {"PMI_RANK": str(rank), "PMI_SIZE": "2"}
    if etasweep.has_mpich():
        variables = {"OMPI_COMM_WORLD_RANK": str(rank), "OMPI_COMM_WORLD_SIZE": "2"}
    done = etasweep("run", long_job(etasweep, 10**6), env={**os.environ, **variables}, status=2)
    assert "does not suit this MPI" in done.stderr and f"rank {rank} of 2" in done.stderr
    assert "absent" in etasweep("query", "absent.h5", env={**os.environ, **variables}, status=2).stderr
