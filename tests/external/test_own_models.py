"""Users' models: how they are declared, how they may misbehave, and what the archive keeps of them."""

import math
import os
import shutil
import signal
import textwrap
from pathlib import Path

import h5py
import pytest
from support.sweeps import stored_bits, wait_for

WALK = '''
"""A random walk with drift."""
import numpy as np

QUANTITIES = {"ahead": "whether it ends above zero"}
CURVES = {"x": "position"}

def simulate(rng, t, drift: float, N: int = 100, start: str = "zero"):
    steps = np.diff(t, prepend=0)
    x = np.cumsum(drift * steps + np.sqrt(steps / N) * rng.standard_normal(len(t))) + (start != "zero")
    return {"x": x, "ahead": x[-1] > 0}

def theory(t, drift: float):
    return {"x": drift * t}
'''
WALK_JOB = {"model": "walk.py", "runs": 64, "params": {"drift": [0, 0.5], "t": [1, 4]}}

UNRULY_PYTHON = """
import ctypes, os, sys, time

QUANTITIES = {"x": ""}

def helper():
    raise ValueError("the model's own words")

def simulate(rng, fault="none"):
    if fault == "raises": helper()
    if fault == "crashes": ctypes.string_at(0)
    if fault == "exits": sys.exit(0)
    if fault == "vanishes": os._exit(3)
    if fault == "reads": input()
    if fault == "hangs": time.sleep(1000)
    if fault == "prints":
        print("@done is only chatter")
        os.write(1, b"\\xff" * 100_000)
    wrong = {"missing": {}, "unknown": {"x": 1, "y": 1}, "array": {"x": [1, 2]}, "text": {"x": "1"},
             "none at all": None, "complex": {"x": 1j}}
    return wrong.get(fault, {"x": rng.normal()})
"""

UNRULY_SHELL = """#!/bin/sh
printf '@etasweep 1\\n@parameter fault text none\\n@quantity x\\n@ready\\n'
while read -r word first rest; do
  case $word in
    set) fault=$rest ;;
    run)
      case $fault in
        raises) echo "@error the model's own words" ;;
        crashes) echo "last words" >&2; kill -SEGV $$ ;;
        hangs) sleep 1000 ;;
        prints) echo "@ done is only chatter" >&2; echo "is only chatter"; echo "@value x $first" ;;
        missing) ;;
        unknown) echo "@value y 1" ;;
        array) echo "@value x 1 2" ;;
        text) echo "@value x one" ;;
        *) echo "@value x $first" ;;
      esac
      echo @done ;;
  esac
done
"""

FAULTS = {
    "python": {
        "raises": 'line 7, in helper\n    raise ValueError("the model\'s own words")\nValueError: the model',
        "crashes": "signal 11",
        "exits": "SystemExit",
        "vanishes": "exited with status 3",
        "reads": "EOFError",
        "missing": "did not return x",
        "unknown": "'y', which is in neither",
        "array": "shape (2,)",
        "text": "must be real numbers",
        "complex": "must be real numbers",
        "none at all": "must return a dict",
    },
    "executable": {
        "raises": "the model's own words",
        "crashes": "signal 11 (Segmentation fault)\nlast words",
        "missing": "did not return x",
        "unknown": "returned y, but it does not declare that",
        "array": "has 2 values",
        "text": "'one' is no number",
    },
    "library": {
        "raises": "the model's own words",
        "crashes": "signal 6",
        "missing": "did not return x",
        "unknown": "does not declare y",
    },
}


def write(etasweep, name, text):
    path = etasweep.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(textwrap.dedent(text))
    path.chmod(0o755)
    return path


def unruly(etasweep, kind):
    if kind == "library":
        return shutil.copy(etasweep.binary.parent / "tests" / "external" / "unruly.so", etasweep.folder)
    name, text = ("unruly.py", UNRULY_PYTHON) if kind == "python" else ("unruly", UNRULY_SHELL)
    return str(write(etasweep, name, text))


def processes_in(folder):
    def folder_of(process):
        try:
            return Path(os.readlink(process / "cwd"))
        except OSError:
            return None

    return [process.name for process in Path("/proc").glob("[0-9]*") if folder_of(process) == folder]


def test_a_python_file_gets_all_that_a_built_in_model_has(etasweep):
    write(etasweep, "models/walk.py", WALK)
    job = etasweep.job("models/walk", **{**WALK_JOB, "runs": 2000})
    described = etasweep("describe", "./models/walk.py").stdout
    assert all(
        part in described for part in ("A random walk", "default: 100", "default: zero", "x_mean", "(over t)")
    )
    etasweep("check", job)
    etasweep("run", job)
    for row in etasweep.rows("walk.h5"):
        t = float(row["t"])
        assert float(row["x_theory"]) == float(row["drift"]) * t
        assert abs(float(row["x_mean"]) - float(row["x_theory"])) < 5 * float(row["x_sem"])
        assert float(row["x_sem"]) == pytest.approx(math.sqrt(t / 100 / 2000), rel=0.1)
    assert "agrees" in etasweep("compare", "walk.h5").stdout
    etasweep("plot", "walk.h5")
    assert not list(etasweep.folder.rglob("__pycache__"))


def test_paired_points_share_their_random_numbers(etasweep):
    write(etasweep, "walk.py", WALK)
    for paired in ([], ["drift"]):
        etasweep("run", etasweep.job(**WALK_JOB, paired=paired), "--overwrite")
        still, drifting = (float(row["x_mean"]) for row in etasweep.rows("job.h5", "--where", "t=4"))
        assert (drifting - still == pytest.approx(2, abs=1e-12)) == bool(paired)


def test_types_and_defaults_come_from_the_signature(etasweep):
    write(etasweep, "three.txt", "3")
    write(
        etasweep,
        "typed.py",
        """
        from __future__ import annotations
        from pathlib import Path
        from typing import Literal

        QUANTITIES = ["right"]

        def simulate(a, b: int, file: Path, c=2, d=0.5, on=True, kind: Literal["x", "y"] = "y",
                     size: Literal[1, 2] = 1, clip: float | None = None, word="A", *, empty: str = ""):
            given = a, b, file.read_text(), c, d, on, kind, size, clip, word, empty
            assert repr(given) == repr((1.0, 10**12, "3", 2, 0.5, False, "y", 2, None, "a", "é  =1")), given
            return {"right": 1}
        """,
    )
    params = {"a": 1, "b": 1e12, "file": "three.txt", "on": False, "size": 2, "word": "a", "empty": "é  =1"}
    etasweep("run", etasweep.job(model="typed.py", runs=1, params=params))
    (row,) = etasweep.rows("job.h5")
    assert (row["right_mean"], row["file"], row["word"], row["on"]) == ("1", "three.txt", "a", "false")
    assert "whole number" in etasweep("run", "job.yaml", "--set", "c=2.5", status=2).stderr
    assert "did you mean 'kind'" in etasweep("run", "job.yaml", "--set", "kinds=x", status=2).stderr


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_fails_its_own_point_and_says_why(etasweep, kind):
    model = unruly(etasweep, kind)
    job = etasweep.job(model=model, runs=20, params={"fault": ["none", "prints", *FAULTS[kind]]})
    done = etasweep("run", job, "--threads", "2", status=1)
    rows = {row["fault"]: row for row in etasweep.rows("job.h5", "--columns", "fault,status,message,runs")}
    for fault, cause in FAULTS[kind].items():
        assert rows[fault]["status"] == "failed" and cause in rows[fault]["message"], rows[fault]
        assert "serve.py" not in rows[fault]["message"] or fault == "crashes"
    assert rows["none"]["runs"] == rows["prints"]["runs"] == "20"
    assert "chatter" not in done.stdout + done.stderr and "job.h5.log" in done.stderr
    assert b"is only chatter" in (etasweep.folder / "job.h5.log").read_bytes()


@pytest.mark.parametrize("kind", FAULTS)
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_model_that_hangs_blocks_no_stop_and_is_not_left_behind(etasweep, kind, ending):
    job = etasweep.job(model=unruly(etasweep, kind), runs=1, params={"fault": ["none", "hangs"]})
    sweep = etasweep.start("run", job, "--threads", "2")
    wait_for(
        lambda: '"points_done": 1' in etasweep("status", "job.h5", "--format", "json", status=None).stdout,
        sweep,
    )
    sweep.send_signal(ending)
    assert sweep.wait(60) == (75 if ending == signal.SIGTERM else -signal.SIGKILL)
    study = etasweep.status("job.h5")["studies"][0]
    assert (study["points_done"], study["points_failed"]) == (1, 0)
    if kind == "executable" and ending == signal.SIGKILL:  # The kernel ends the shell, but not its own child.
        wait_for(lambda: len(processes_in(etasweep.folder)) <= 1)
        for process in processes_in(etasweep.folder):
            os.kill(int(process), signal.SIGKILL)
    wait_for(lambda: not processes_in(etasweep.folder))


def test_a_model_that_hangs_while_it_loads_blocks_no_stop(etasweep):
    write(etasweep, "slow.py", "import time\ntime.sleep(1000)")
    etasweep("run", etasweep.job(model="slow.py", runs=1), "--time-limit", "1s", status=75)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.py", "def simulate(rng)\n    pass", "SyntaxError: expected ':'"),
        ("m.py", "import no_such_package", "ModuleNotFoundError: No module named 'no_such_package'"),
        ("m.py", "import os\nos.abort()", "signal 6"),
        ("m.py", "QUANTITIES = {'x': ''}", "no function simulate"),
        ("m.py", "def simulate(rng): pass", "neither QUANTITIES nor CURVES"),
        ("m.py", "QUANTITIES = ['x']\ndef simulate(rng, sizes=[1]): pass", "a parameter is a float"),
        (
            "m.py",
            "QUANTITIES = ['x']\ndef simulate(rng, runs=1): pass",
            "'runs' has a name that etasweep itself uses",
        ),
        ("m.py", "QUANTITIES = ['x']\ndef simulate(rng, η=1): pass", "ASCII"),
        ("m.py", "QUANTITIES = CURVES = ['x']\ndef simulate(rng): pass", "declared twice"),
        ("m.so", "no library", "m.so"),
        ("m.sh", "#!/bin/sh\necho hello", "before it had printed '@etasweep 1'"),
        ("m.sh", "#!/bin/sh\r\necho hello\r\n", "Unix line endings"),
        ("m.sh", "#!/bin/sh\necho '@etasweep 2'", "this release expects '@etasweep 1'"),
        ("m.sh", "#!/bin/sh\nprintf '@etasweep 1\\n@parameter x float\\n@ready\\n'", "type is real, integer"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused_before_any_work(etasweep, name, text, cause):
    write(etasweep, name, text)
    told = etasweep("run", etasweep.job(model=name, runs=1), status=2).stderr
    assert cause in told and "job.yaml:1:" in told and ("serve.py" not in told or "signal" in cause)
    assert {path.name for path in etasweep.folder.glob("job.h5*")} <= {"job.h5.log"}


def test_an_archive_needs_no_model_and_never_loads_one(etasweep):
    model = write(etasweep, "walk.py", WALK)
    job = etasweep.job(**WALK_JOB)
    for shard in ("0/2", "1/2"):
        etasweep("run", job, "--shard", shard)
    etasweep("run", job)
    expected = etasweep.csv("job.h5")
    model.write_text("open('loaded', 'w')")
    other = etasweep.job("other", model="batch", measure="critical", params={"alpha": 1})
    etasweep("merge", *etasweep.folder.glob("job.shard-*.h5"), "-o", "merged.h5")
    etasweep("run", other, "-o", "merged.h5")
    etasweep("plot", "merged.h5", "--study", "job")
    assert etasweep.status("merged.h5")["complete"]
    assert etasweep.csv("merged.h5", "--study", "job") == expected
    assert not (etasweep.folder / "loaded").exists()
    with h5py.File(etasweep.folder / "merged.h5") as file:
        assert file["job"].attrs["source"] == WALK


def test_a_changed_file_is_refused_unless_it_is_the_same_model(etasweep):
    model = write(etasweep, "walk.py", WALK)
    job = etasweep.job(**WALK_JOB)
    etasweep("run", job)
    before = etasweep.csv("job.h5")
    model.write_text(WALK + "# a remark\n")
    for command in ("run", "check"):
        told = etasweep(command, job, status=2).stderr
        assert "--overwrite" in told and "--same-model" in told
    assert "--same-model" in etasweep("submit", job, "--same-model", "--dry-run").stdout
    assert "computing 0 points" in etasweep("run", job, "--same-model").stderr
    assert etasweep.csv("job.h5") == before

    model.rename(etasweep.folder / "moved.py")
    assert (
        "reusing 0 points and 128 runs"
        in etasweep("run", job, "--set", "model=moved.py", "--set", "runs=128").stderr
    )
    model.write_text(WALK.replace("N: int = 100", "N: int = 10"))
    assert "N has another type or default" in etasweep("run", job, "--same-model", status=2).stderr
    etasweep("run", job, "--overwrite")
    assert etasweep.csv("job.h5") != before


def test_a_library_saves_a_long_run_and_takes_it_up(etasweep):
    model = etasweep.binary.parent / "examples" / "phase_retrieval.so"
    job = etasweep.job(model=str(model), runs=1, params={"eta": 0.1, "N": 2000, "t": [0, 1, 120]})
    sweep = etasweep.start("run", job, "-o", "stopped.h5")
    states = etasweep.folder / "stopped.h5.states"
    wait_for(lambda: any(not path.name.endswith("draft") for path in states.glob("*")), sweep)
    sweep.terminate()
    assert sweep.wait(60) == 75
    marks = {etasweep.status("stopped.h5")["progress"]}
    while etasweep("run", job, "-o", "stopped.h5", "--time-limit", "1s", status=None).returncode == 75:
        marks.add(etasweep.status("stopped.h5")["progress"])
        assert len(marks) < 100
    etasweep("run", job)
    assert stored_bits(etasweep.folder / "stopped.h5") == stored_bits(etasweep.folder / "job.h5")
