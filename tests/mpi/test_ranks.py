"""The same command under mpirun."""

import os
import signal
from pathlib import Path

import h5py
import pytest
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


def ranks_of(launcher):
    """The process ids of the ranks that this mpirun started."""
    lists = Path(f"/proc/{launcher.pid}/task").glob("*/children")
    return sorted(int(pid) for children in lists for pid in children.read_text().split())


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
    with etasweep.start("run", long_job(etasweep, 10**6), ranks=3) as launcher:
        wait_for(lambda: runs_done(etasweep, "long.h5") > 24 * 64, launcher)
        stored = runs_done(etasweep, "long.h5")
        pid = launcher.pid if victim == "mpirun" else ranks_of(launcher)[-1]
        os.kill(pid, signal.SIGKILL if victim == "killed worker" else signal.SIGUSR1)
        launcher.communicate(timeout=60)
    assert launcher.returncode == (128 + signal.SIGKILL if victim == "killed worker" else 75)
    assert runs_done(etasweep, "long.h5") >= stored
    etasweep("run", "long.yaml", "--set", "runs=64")
    etasweep("run", "long.yaml", "--set", "runs=64", "-o", "fresh.h5")
    resumed = stored_bits(etasweep.folder / "long.h5")
    assert resumed.pop("long/unfinished/records"), "the runs beyond 64 are kept for the stopped job"
    assert resumed == stored_bits(etasweep.folder / "fresh.h5")
