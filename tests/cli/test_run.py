"""The main job: what `run` prints, writes and refuses."""

import os
import pty
import re
import resource
import subprocess

import h5py
import numpy as np
import pytest
import xarray
from support.sweeps import MIXED_JOBS, long_job, stored_bits, write_mixed_jobs


def small_job(etasweep, **keys):
    params = {"alpha": [0.5, 1.5], "eta": 0.1, "N": 20, "t": [1, 5]}
    return etasweep.job(**{"model": "batch", "measure": "curve", "runs": 8, "params": params, **keys})


@pytest.fixture(scope="module")
def mixed_archive(shared_etasweep):
    network = {"T": [[1, 0.2], [0.2, 1]], "v": [1, 2]}
    params = {"eta": [1, 2], "K": 2}
    named = shared_etasweep.job(
        name="réseau à 2", model="online", measure="stability", params=params, network=network
    )
    shared_etasweep("run", *write_mixed_jobs(shared_etasweep), named, "-o", "all of it.h5")
    return shared_etasweep.folder / "all of it.h5"


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_every_group_opens_in_xarray(mixed_archive, engine):
    def load(group):
        return xarray.load_dataset(mixed_archive, group=group, engine=engine)

    grid = load("grid")
    assert grid.eg_runs.dims == ("point", "run", "alpha")
    assert grid.R_full_mean.dims == ("point", "alpha", "unit", "teacher_unit")
    assert list(grid.alpha.values) == [0, 3, 20]
    assert {"eta", "N", "scaling", "inputs"} <= set(grid.eg_mean.coords)
    assert set(grid.engine.values) == {"reduced"}
    assert (grid.status == 1).all()
    np.testing.assert_allclose(grid.eg_mean, grid.eg_runs.mean("run"), rtol=1e-12)
    np.testing.assert_allclose(grid.eg_median, grid.eg_runs.median("run"), rtol=1e-15)
    np.testing.assert_allclose(grid.diverged, grid.eg_runs.isnull().mean("run"), rtol=1e-15)
    assert load("theory").eta_c_mean.isnull().all()
    assert load("réseau à 2").lambda_theory.dims == ("point", "mode")
    assert load("réseau à 2/network")["T"].values.tolist() == [[1, 0.2], [0.2, 1]]
    assert "name: grid" in str(load("provenance").job.values[0]).replace('"', "")


def test_h5dump_reads_it_all(mixed_archive):
    dump = subprocess.run(["h5dump", mixed_archive], capture_output=True, text=True, check=True)
    assert '"etasweep"' in dump.stdout
    assert not dump.stderr


def test_one_and_two_threads_give_the_same_bits(etasweep, mixed_archive):
    expected = {
        name: bits for name, bits in stored_bits(mixed_archive).items() if name.split("/")[0] in MIXED_JOBS
    }
    for threads in (1, 2):
        etasweep("run", *write_mixed_jobs(etasweep), "-o", f"{threads}.h5", "--threads", threads)
        assert stored_bits(etasweep.folder / f"{threads}.h5") == expected


def test_it_prints_the_axes_and_leaves_only_the_archive(etasweep):
    done = etasweep("run", small_job(etasweep))
    assert done.stdout == ""
    assert "alpha: 0.5, 1.5" in done.stderr
    assert sorted(os.listdir(etasweep.folder)) == ["job.h5", "job.yaml"]
    assert etasweep("run", "job.yaml", "--quiet").stderr == ""


def test_a_terminal_gets_a_bar_and_a_log_does_not(etasweep):
    job = long_job(etasweep, 10**6)
    ours, theirs = pty.openpty()
    with etasweep.start("run", job, stderr=theirs) as process:
        seen = b""
        while b" left" not in seen:
            seen += os.read(ours, 4096)
        process.terminate()
    assert re.search(rb"\r\[[#.]+\] +\d+% +[\d.]+ \w+/s +.* left", seen)
    assert "\r" not in etasweep("run", job, "--time-limit", "0.5", status=75, text=False).stderr.decode()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--threads", "0"], "--threads is '0'"),
        (["--shard", "3/2"], "--shard is '3/2'"),
        (["--time-limit", "soon"], "--time-limit is 'soon'"),
        (["--thread", "2"], "did you mean '--threads'"),
        (["-o", "missing/a.h5"], "no folder missing/"),
        (["-o", "job.yaml"], "not an etasweep archive"),
        (["-o", "."], "not an etasweep archive"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(etasweep, arguments, cause):
    job = small_job(etasweep)
    before = job.read_bytes()
    assert cause in etasweep("run", job, *arguments, status=2).stderr
    assert os.listdir(etasweep.folder) == ["job.yaml"]
    assert job.read_bytes() == before


@pytest.mark.parametrize("size", [20000, 10**6])
def test_work_that_cannot_fit_in_memory_is_refused_with_a_hint(etasweep, size):
    arguments = ["run", small_job(etasweep, engine="direct"), "--set", f"N={size}"]
    done = etasweep(
        *arguments, status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
    )
    assert re.search(r"needs [\d.]+ [GT]B.*limit.*engine: reduced", done.stderr)


@pytest.mark.parametrize("fault", ["foreign", "truncated", "newer"])
def test_a_file_that_is_not_ours_to_extend_is_left_alone(etasweep, fault):
    archive = etasweep.folder / "job.h5"
    etasweep("run", small_job(etasweep))
    if fault == "truncated":
        os.truncate(archive, archive.stat().st_size // 2)
    else:
        with h5py.File(archive, "w" if fault == "foreign" else "a") as file:
            file.attrs["format_version"] = 3
    before = archive.read_bytes()
    cause = {"foreign": "not an etasweep archive", "truncated": "damaged", "newer": "newer release"}[fault]
    assert cause in etasweep("run", "job.yaml", "--overwrite", status=2).stderr
    assert archive.read_bytes() == before


def test_a_damaged_result_is_never_copied_into_a_new_archive(etasweep):
    archive = etasweep.folder / "job.h5"
    etasweep("run", small_job(etasweep))
    value = np.float64(etasweep.rows(archive)[0]["eg_mean"]).tobytes()
    damaged = archive.read_bytes().replace(value, b"\x01" * 8)
    archive.write_bytes(damaged)
    message = etasweep("run", "job.yaml", "--set", "alpha=3", status=1).stderr
    assert re.search("damaged.*eg_mean.*--overwrite", message)
    assert archive.read_bytes() == damaged
    etasweep("run", "job.yaml", "--overwrite")
    assert np.float64(etasweep.rows(archive)[0]["eg_mean"]).tobytes() == value


def test_a_dataset_that_a_user_has_added_is_not_dropped(etasweep):
    etasweep("run", small_job(etasweep))
    with h5py.File(etasweep.folder / "job.h5", "a") as file:
        file["job/my_fit"] = [1, 2]
    assert "job/my_fit" in etasweep("run", "job.yaml", "--set", "alpha=3", status=2).stderr
    assert "complete" in etasweep("status", "job.h5").stdout


def test_merge_says_what_its_result_lacks_and_destroys_nothing(etasweep):
    etasweep("run", small_job(etasweep))
    before = (etasweep.folder / "job.h5").read_bytes()
    etasweep("run", "job.yaml", "-o", "later.h5", "--set", "t=9", "--set", "runs=9")
    assert "merge into a new archive" in etasweep("merge", "later.h5", "-o", "job.h5", status=2).stderr
    assert (etasweep.folder / "job.h5").read_bytes() == before
    assert "job.h5 has points at times" in etasweep("merge", "job.h5", "later.h5", "-o", "new.h5").stderr
    etasweep("run", "job.yaml", "--shard", "0/2")
    assert "missing is shard-1-of-2" in etasweep("merge", "job.shard-0-of-2.h5", "-o", "part.h5").stderr


@pytest.mark.parametrize("limit", [100, 3000, 30000])
def test_a_full_disk_harms_nothing(etasweep, limit):
    etasweep("run", small_job(etasweep))
    before = (etasweep.folder / "job.h5").read_bytes()
    more = ["run", "job.yaml", "--set", "alpha={from: 0.5, to: 2.5, step: 0.25}"]
    full = etasweep(
        *more, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert "File too large" in full.stderr
    assert (etasweep.folder / "job.h5").read_bytes() == before
    etasweep(*more)
    etasweep(*more, "-o", "fresh.h5")
    assert stored_bits(etasweep.folder / "job.h5") == stored_bits(etasweep.folder / "fresh.h5")
    assert sorted(os.listdir(etasweep.folder)) == ["fresh.h5", "job.h5", "job.yaml"]


def test_overwrite_replaces_only_the_study_being_run(etasweep):
    etasweep("run", small_job(etasweep, name="kept"), "-o", "a.h5")
    kept = stored_bits(etasweep.folder / "a.h5")
    etasweep("run", small_job(etasweep), "-o", "a.h5")
    assert (
        "seed is 4, but was 0"
        in etasweep("run", "job.yaml", "-o", "a.h5", "--set", "seed=4", status=2).stderr
    )
    etasweep("run", "job.yaml", "-o", "a.h5", "--set", "seed=4", "--set", "alpha=2", "--overwrite")
    assert [row["alpha"] for row in etasweep.rows("a.h5", "--study", "job")] == ["2", "2"]
    assert kept.items() <= stored_bits(etasweep.folder / "a.h5").items()


@pytest.mark.parametrize("first", [0, 1])
def test_shards_extend_an_archive_without_recomputing_it(etasweep, first):
    etasweep("run", small_job(etasweep))
    more = ["job.yaml", "--set", "alpha={from: 0.5, to: 4, step: 0.5}"]
    assert "reused: 2 points and 16 runs" in etasweep("check", *more).stdout
    logs = [etasweep("run", *more, "--shard", f"{first + i}/3").stderr for i in range(3)]
    assert sum(int(re.search(r"computing (\d+) point", log)[1]) for log in logs) == 6
    etasweep("merge", *etasweep.folder.glob("job.shard-*-of-3.h5"), "-o", "job.h5")
    etasweep("run", *more, "-o", "fresh.h5")
    assert stored_bits(etasweep.folder / "job.h5") == stored_bits(etasweep.folder / "fresh.h5")


def test_check_reports_costs_and_writes_nothing(etasweep):
    report = etasweep("check", long_job(etasweep, 10**8)).stdout
    assert "to compute: 24 points and 2400000000 runs" in report
    assert re.search(r"suggested: +--ntasks \d\d+ --time \d+:\d\d:00", report)
    assert all(f"{label}:" in report for label in ("core-hours", "memory", "archive size"))
    assert os.listdir(etasweep.folder) == ["long.yaml"]


def test_help_has_examples_and_version_names_the_build(etasweep):
    assert re.fullmatch(r"etasweep \d+\.\d+\.\d+ \(commit .*\)\n", etasweep("--version").stdout)
    commands = re.findall(r"^  (\w+)  +[A-Z]", etasweep("--help").stdout, re.MULTILINE)
    assert len(commands) == len(set(commands)) >= 9
    for command in commands:
        assert f"  etasweep {command}" in etasweep(command, "--help").stdout
