"""Measures each benchmark beside its baseline, and prints the ratios against their targets as Markdown.

The exit status is 1 if a row could not be measured. A missed target is shown, and is no error.
"""

import argparse
import importlib
import os
import platform
import re
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy
import scipy
from harness import ROOT, Bench, BenchmarkError, Result, Row, Section, format_number

SECTIONS: dict[Section, str] = {
    "reduced": "Reduced engines: the gain of an algorithm",
    "direct": "Direct engines: like for like",
    "theory": "Theory",
    "sweep": "Sweeps",
}


def all_rows() -> list[Row]:
    modules = sorted((ROOT / "bench" / "rows").glob("[!_]*.py"))
    return [row for module in modules for row in importlib.import_module(f"rows.{module.stem}").ROWS]


def find_in(path: str | Path, pattern: str) -> str:
    """The first group of the first match in a file, or "unknown"."""
    text = Path(path).read_text(errors="replace") if Path(path).exists() else ""
    found = re.search(pattern, text, re.MULTILINE)
    return found.group(1).strip() if found else "unknown"


def tuned_blas() -> str:
    """The library that NumPy has loaded; "unknown" for the reference BLAS, which is several times slower."""
    return find_in("/proc/self/maps", r"/(lib[^/\s]*(?:openblas|mkl_rt|blis)[^/\s]*)$")


def describe_machine(build: Path) -> str:
    cpu = find_in("/proc/cpuinfo", r"^model name\s*:(.*)")
    vectors = find_in("/proc/cpuinfo", r"\b(avx512f)\b").replace(
        "unknown", find_in("/proc/cpuinfo", r"\b(avx2|asimd)\b")
    )
    settings = next(build.glob("CMakeFiles/*/CMakeCXXCompiler.cmake"), "none")
    compiler = " ".join(find_in(settings, rf'CMAKE_CXX_COMPILER_{key} "(.*)"') for key in ("ID", "VERSION"))
    build_type = find_in(build / "CMakeCache.txt", r"^CMAKE_BUILD_TYPE:\w+=(.*)")
    return (
        f"{cpu} ({platform.machine()}, {os.environ.get('ETASWEEP_SIMD', vectors)}), "
        f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}; "
        f"{compiler}, {build_type} build; "
        f"NumPy {numpy.__version__} on {tuned_blas()}, SciPy {scipy.__version__}"
    )


def cells_of(result: Result) -> list[str]:
    bounds = (("≥", result.at_least), ("≤", result.at_most))
    target = ", ".join(
        f"{sign} {format_number(bound)} {result.unit}" for sign, bound in bounds if bound is not None
    )
    verdict = ("met" if result.met else "MISSED") if target else ""
    value = f"{format_number(result.value)} {result.unit}"
    return [result.work, result.ours, result.baseline, value, target, verdict]


def table_of(results: list[Result]) -> str:
    lines = [["work", "etasweep", "baseline", "result", "target", ""], *map(cells_of, results)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def parse_arguments(rows: list[Row]) -> argparse.Namespace:
    names = [row.name for row in rows]
    parser = argparse.ArgumentParser(
        prog="bench/run", description=__doc__, epilog="Rows: " + ", ".join(names)
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help="a row's name, or its start (default: all)")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="build folder (default: build)")
    parser.add_argument("--seconds", type=float, default=1.0, help="CPU time for each timing (default: 1)")
    arguments = parser.parse_args()
    for wanted in arguments.rows:
        if not any(name.startswith(wanted) for name in names):
            parser.error(f"no row's name starts with '{wanted}'; choose from {', '.join(names)}")
    if not arguments.seconds > 0:
        parser.error("--seconds must be above 0")
    if tuned_blas() == "unknown":
        parser.error("NumPy runs on neither OpenBLAS, MKL nor BLIS, so its baselines would be unfairly slow")
    return arguments


def main() -> int:
    rows = all_rows()
    arguments = parse_arguments(rows)
    bench = Bench(build=arguments.build.resolve(), folder=Path(), seconds=arguments.seconds)
    results: dict[Section, list[Result]] = {section: [] for section in SECTIONS}
    status = 0
    for row in rows:
        if arguments.rows and not row.name.startswith(tuple(arguments.rows)):
            continue
        print(f"measuring {row.name}", file=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="etasweep-bench-") as folder:
            try:
                results[row.section].extend(row.measure(replace(bench, folder=Path(folder))))
            except (BenchmarkError, OSError) as error:
                print(f"{row.name}: {error}", file=sys.stderr)
                status = 1
    print(describe_machine(bench.build))
    for section, title in SECTIONS.items():
        if results[section]:
            print(f"\n### {title}\n\n{table_of(results[section])}")
    return status


if __name__ == "__main__":
    sys.exit(main())
