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
# Without dependencies, because pip does not recognise Debian's h5py.
PIP_INSTALL = ["-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation"]
PNG = b"\x89PNG"
EXAMPLE = {
    "model": "batch",
    "measure": "curve",
    "runs": 256,
    "seed": 1,
    "params": {"alpha": 1.5, "eta": 0.2, "N": 500, "teacher": "sign", "t": [1, 3, 10, 30, 100, 300]},
}


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=3600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def new_environment(folder):
    call(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", folder / "venv")
    return folder / "venv" / "bin" / "python"


def without_checkout(*command, folder):
    """Runs a command in a mount namespace where the checkout and the build are empty folders."""
    hide = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
    wrapper = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    wrapper += ["sh", "-c", hide, "sh", BUILD, ROOT]
    if subprocess.run([*wrapper, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("hiding the checkout needs a mount namespace")
    return call(*wrapper, *command, cwd=folder)


USE_FROM_PYTHON = """
import etasweep
def draw(rng, x: float): return {"y": x + rng.normal()}
assert abs(etasweep.run(model=draw, quantities=["y"], runs=100, params={"x": 5}).y_mean - 5) < 0.5
assert abs(etasweep.theory("batch", "critical", alpha=1)["eta_c"] - 0.5) < 1e-14
print(etasweep.__file__, etasweep.program.find_program())
"""


def assert_python_works_from(prefix, folder, *python):
    printed = without_checkout("env", "-u", "ETASWEEP_BINARY", *python, "-c", USE_FROM_PYTHON, folder=folder)
    assert printed.count(str(prefix)) == 2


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
    (packages,) = prefix.glob("lib/python3.*/site-packages")
    assert_python_works_from(prefix, tmp_path, f"PYTHONPATH={packages}", sys.executable)


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's dpkg-dev")
def test_debian_package(tmp_path):
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (package,) = tmp_path.glob("etasweep_*.deb")
    depends = call("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("libhdf5", "libopenmpi", "libhwy", "python3-matplotlib"))
    call("dpkg-deb", "--extract", package, tmp_path / "root")
    usr = tmp_path / "root" / "usr"
    assert_works_from(usr, tmp_path)
    assert_python_works_from(usr, tmp_path, f"PYTHONPATH={usr}/lib/python3/dist-packages", sys.executable)


@pytest.mark.packages
def test_pip_installs_the_program_and_the_package_from_git(tmp_path):
    python = new_environment(tmp_path)
    call(python, *PIP_INSTALL, f"git+file://{ROOT}")
    assert_works_from(tmp_path / "venv", tmp_path)
    assert_python_works_from(tmp_path / "venv", tmp_path, python)


@pytest.mark.packages
@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
def test_conda_package(tmp_path):
    create = ["micromamba", "create", "--yes", "--quiet", "--override-channels"]
    call(*create, "-c", "conda-forge", "--prefix", tmp_path / "tools", "rattler-build")
    build = [tmp_path / "tools" / "bin" / "rattler-build", "build", "-c", "conda-forge", "--test", "skip"]
    call(*build, "--recipe", ROOT / "packaging" / "conda", "--output-dir", tmp_path / "channel")
    call(*create, "-c", tmp_path / "channel", "-c", "conda-forge", "--prefix", tmp_path / "env", "etasweep")
    assert_works_from(tmp_path / "env", tmp_path)
    assert_python_works_from(tmp_path / "env", tmp_path, tmp_path / "env" / "bin" / "python")


def test_example_finds_the_package_and_gives_the_program_s_bits(prefix, etasweep):
    folder = etasweep.folder
    source = prefix / "share" / "etasweep" / "examples"
    without_checkout("cmake", "-S", source, "-B", "example", f"-DCMAKE_PREFIX_PATH={prefix}", folder=folder)
    without_checkout("cmake", "--build", "example", folder=folder)
    printed = list(csv.DictReader(io.StringIO(without_checkout("example/learning_curve", folder=folder))))

    library = etasweep.job("own", model="example/phase_retrieval.so", runs=8, params={"eta": 0.1, "t": 1})
    without_checkout(prefix / "bin" / "etasweep", "run", library, folder=folder)
    assert 0 < float(etasweep.rows("own.h5")[0]["m2_mean"]) < 1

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


def test_the_reader_installs_with_pip_and_no_compiler(etasweep):
    folder = etasweep.folder
    source = shutil.copytree(ROOT / "analysis", folder / "analysis")  # pip builds inside the source.
    python = new_environment(folder)
    call(python, *PIP_INSTALL, source, env={**os.environ, "CC": "false", "CXX": "false"})
    shutil.rmtree(source)

    etasweep("run", etasweep.job(**EXAMPLE), "--set", "runs=2")
    origin = without_checkout(python, "-c", "import etasweep; print(etasweep.__file__)", folder=folder)
    assert Path(origin.strip()).is_relative_to(folder / "venv")
    without_checkout(python, "-m", "etasweep", "plot", "job.h5", "--output=curve.png", folder=folder)
    assert (folder / "curve.png").read_bytes().startswith(PNG)
