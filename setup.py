"""Puts what `cmake --install` installs into a wheel, beside the Python package."""

import os
import subprocess
import tempfile
import tomllib
from pathlib import Path

from setuptools import Command, Distribution, find_packages, setup

ROOT = Path(__file__).resolve().parent
READER = tomllib.loads((ROOT / "analysis" / "pyproject.toml").read_text())


class InstallProgram(Command):  # type: ignore[misc]
    """A wheel's data goes under the environment's prefix, where the program finds its files as usual."""

    def initialize_options(self) -> None:
        self.install_dir = ""

    def finalize_options(self) -> None:
        self.install_dir = self.get_finalized_command("install").install_data

    def run(self) -> None:
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(min(8, len(os.sched_getaffinity(0)))))
        options = [
            "-DCMAKE_INSTALL_LIBDIR=lib",
            "-DETASWEEP_LINK_PYTHON=OFF",
            *os.environ.get("CMAKE_ARGS", "").split(),
        ]
        with tempfile.TemporaryDirectory() as build:
            subprocess.run(["cmake", "-S", str(ROOT), "-B", build, *options], check=True)
            subprocess.run(["cmake", "--build", build, "--parallel", jobs], check=True)
            subprocess.run(["cmake", "--install", build, "--strip", "--prefix", self.install_dir], check=True)

    def get_outputs(self) -> list[str]:
        return []


class WithProgram(Distribution):  # type: ignore[misc]
    def has_ext_modules(self) -> bool:
        return True  # The wheel is for this platform alone.

    def has_data_files(self) -> bool:
        return True


setup(
    name=READER["project"]["name"],
    version=READER["project"]["version"],
    description=READER["project"]["description"],
    python_requires=READER["project"]["requires-python"],
    install_requires=READER["project"]["dependencies"],
    package_dir={"": "analysis"},
    packages=find_packages("analysis", include=["etasweep*"]),
    package_data=READER["tool"]["setuptools"]["package-data"],
    cmdclass={"install_data": InstallProgram},
    distclass=WithProgram,
)
