"""What is installed from the build works elsewhere, and needs nothing from the checkout."""

import csv
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, Program

pytestmark = pytest.mark.slow

BUILD = Program(ROOT).binary.parent
PNG = b"\x89PNG"
EXAMPLE = {
    "model": "batch",
    "measure": "curve",
    "runs": 256,
    "seed": 1,
    "params": {"alpha": 1.5, "eta": 0.2, "N": 500, "teacher": "sign", "t": [1, 3, 10, 30, 100, 300]},
}


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def without_checkout(*command, folder):
    """Runs a command in a mount namespace where the checkout and the build are empty folders."""
    hide = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
    wrapper = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    wrapper += ["sh", "-c", hide, "sh", BUILD, ROOT]
    if subprocess.run([*wrapper, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("hiding the checkout needs a mount namespace")
    return call(*wrapper, *command, cwd=folder)


def assert_works_from(prefix, folder):
    program, data = prefix / "bin" / "etasweep", prefix / "share" / "etasweep"
    job = data / "jobs" / "batch_phase.yaml"
    without_checkout(program, "run", job, "--set", "runs=2", folder=folder)
    without_checkout(program, "plot", "batch_phase.h5", "-o", "phase.png", folder=folder)
    assert (folder / "phase.png").read_bytes().startswith(PNG)
    script = without_checkout(program, "submit", job, "--profile", "mpirun", "--dry-run", folder=folder)
    assert str(program) in script and "launcher=(mpirun" in script
    assert os.access(data / "slurm" / "private-cluster", os.X_OK)
    assert (prefix / "share" / "bash-completion" / "completions" / "etasweep").is_file()
    assert list(data.glob("*.schema.json"))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved since."""
    folder = tmp_path_factory.mktemp("install")
    call("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def test_installed_program(prefix, tmp_path):
    assert_works_from(prefix, tmp_path)


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's dpkg-dev")
def test_debian_package(tmp_path):
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (package,) = tmp_path.glob("etasweep_*.deb")
    depends = call("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("libhdf5", "libopenmpi", "libhwy", "python3-matplotlib"))
    call("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_works_from(tmp_path / "root" / "usr", tmp_path)


def test_example_finds_the_package_and_gives_the_program_s_bits(prefix, etasweep):
    folder = etasweep.folder
    source = prefix / "share" / "etasweep" / "examples"
    without_checkout("cmake", "-S", source, "-B", "example", f"-DCMAKE_PREFIX_PATH={prefix}", folder=folder)
    without_checkout("cmake", "--build", "example", folder=folder)
    printed = list(csv.DictReader(io.StringIO(without_checkout("example/learning_curve", folder=folder))))

    etasweep("run", etasweep.job(**EXAMPLE))
    stored = etasweep.rows("job.h5")
    assert len(printed) == 6
    for ours, theirs in zip(printed, stored, strict=True):
        assert {name: float(ours[name]) for name in ours} == {name: float(theirs[name]) for name in ours}


def test_library_exports_its_interface_alone(prefix):
    (library,) = prefix.glob("lib*/**/libetasweep.so")
    symbols = call("nm", "--dynamic", "--defined-only", "--demangle", "--just-symbols", library).splitlines()
    ours = {symbol.split("(")[0].split("[")[0] for symbol in symbols if symbol.startswith("etasweep::")}
    functions = {"theory", "ensemble", "simulate", "models", "version"}
    assert {f"etasweep::v1::{name}" for name in functions} <= ours
    assert all(symbol.startswith("etasweep::v1::") for symbol in ours)


def test_python_package_installs_with_pip(etasweep):
    folder = etasweep.folder
    source = shutil.copytree(ROOT / "analysis", folder / "analysis")  # pip builds inside the source.
    call(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", folder / "venv")
    python = folder / "venv" / "bin" / "python"
    # Without dependencies, because pip does not recognise Debian's h5py.
    call(python, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation", source)
    shutil.rmtree(source)

    etasweep("run", etasweep.job(**EXAMPLE), "--set", "runs=2")
    origin = without_checkout(python, "-c", "import etasweep; print(etasweep.__file__)", folder=folder)
    assert Path(origin.strip()).is_relative_to(folder / "venv")
    without_checkout(python, "-m", "etasweep", "plot", "job.h5", "--output=curve.png", folder=folder)
    assert (folder / "curve.png").read_bytes().startswith(PNG)
