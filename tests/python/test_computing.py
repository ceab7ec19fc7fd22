"""Computing from Python."""

import os
import signal
import subprocess
import sys

import etasweep as package
import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from support.sweeps import runs_done, wait_for

CURVE = {"model": "batch", "measure": "curve"}
SCALE = 2.0


@pytest.fixture(autouse=True)
def in_own_folder(etasweep, monkeypatch):
    monkeypatch.chdir(etasweep.folder)
    monkeypatch.setenv("ETASWEEP_BINARY", str(etasweep.binary))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "analysis"))
    monkeypatch.setenv("TMPDIR", str(etasweep.folder))
    monkeypatch.setattr("tempfile.tempdir", None)


def test_run_takes_arrays_and_ranges_and_leaves_no_file(etasweep, capsys):
    params = {
        "alpha": np.float32([0.1, 2]),
        "eta": np.linspace(0.1, 0.3, 3),
        "N": range(10, 40, 10),
        "t": (1, np.inf),
    }
    data = package.run(**CURVE, runs=np.int64(8), params=params)
    assert not list(etasweep.folder.iterdir())
    assert "100%" in capsys.readouterr().err
    written = {"alpha": [0.1, 2], "eta": [0.1, 0.2, 0.3], "N": [10, 20, 30], "t": [1, ".inf"]}
    etasweep("run", etasweep.job(**CURVE, runs=8, params=written))
    assert data.equals(package.load("job.h5"))


def test_keywords_go_over_a_job_file_and_its_archive_grows(etasweep):
    job = etasweep.job(**CURVE, runs=4, vars={"c": 1}, params={"alpha": 1, "eta": "c/N", "N": 10, "t": 5})
    package.run(job, archive="a.h5", threads=1)
    data = package.run(job, archive="a.h5", runs=32, params={"N": np.array([10, 20])}, vars={"c": [1, 2]})
    assert dict(data.eg_mean.sizes) == {"N": 2, "c": 2, "t": 1} and (data.runs == 32).all()
    assert package.status("a.h5")["studies"][0]["runs_done"] == 128
    assert {"eg", "et"} <= set(package.compare("a.h5").quantity)
    assert (np.inf == package.compare("a.h5", scores=True, where="c=1").N).any()


def test_arrays_are_data_sets(etasweep):
    table = np.random.default_rng(0).normal(size=(20, 4))
    np.save("table.npy", table)
    keys = {"model": "sgd", "measure": "critical", "progress": False}
    forms = ["table.npy", table, (table[:, :3], table[:, 3]), pd.DataFrame(table, columns=list("abcy"))]
    assert len({package.run(**keys, params={"data": form}).eta_var_theory.item() for form in forms}) == 1


def test_a_function_is_a_model_with_its_globals_and_closure():
    shift = np.array([10.0])

    def draw(rng, sigma: float, N=4):
        return {"x": SCALE * sigma * rng.normal(size=N).mean() + shift[0]}

    keys = {"model": draw, "quantities": ["x"], "theory": lambda: {"x": 10}, "params": {"sigma": [1, 3]}}
    data = package.run(**keys, runs=400, archive="a.h5")
    assert (abs(data.x_mean - data.x_theory) < 5 * data.x_sem).all()
    np.testing.assert_allclose(data.x_sem, [1 / 20, 3 / 20], rtol=0.2)
    assert "def draw(" in data.attrs["source"]
    assert (package.run(**keys, runs=500, archive="a.h5").runs == 500).all()
    shift[0] = 11
    with pytest.raises(package.InputError, match="not as it was"):
        package.run(**keys, runs=500, archive="a.h5")


def test_a_search_returns_what_it_found_beside_its_probes():
    def draw(rng, eta: float, root: float):
        return {"x": eta - root + 0.1 * rng.normal()}

    search = {"over": "eta", "from": 0, "to": 1, "for": "x_mean = 0", "tolerance": 0.01}
    keys = {"model": draw, "quantities": ["x"], "runs": 1000, "params": {"root": [0.3, 0.6, 2]}}
    data = package.run(**keys, search=search, archive="a.h5")
    assert data.eta_found.dims == ("root",) and set(data.x_mean.dims) == {"eta", "root"}
    assert list(data.outcome.values) == ["found", "found", "outside"]
    np.testing.assert_allclose(data.eta_found, [0.3, 0.6, np.nan], atol=0.02)  # Four standard errors.
    np.testing.assert_array_equal(data.eta_low, package.found("a.h5")["eta_low"])
    assert package.load("a.h5", where="root=0.6").eta_high.item() == data.eta_high.sel(root=0.6)
    assert package.load("a.h5", where="eta=1").eta_found.equals(data.eta_found.assign_coords(eta=1))
    data.to_netcdf("a.nc")

    alone = package.run(model=lambda eta: {"x": eta - 0.4}, quantities=["x"], runs=1, search=search)
    assert alone.eta_found.item() == pytest.approx(0.4, abs=0.01)


def test_refinement_precision_and_limits_work_for_a_function():
    def draw(rng, a: float, b: float, N: int):
        return {"x": a + b - 0.9 + 1 / N + 0.01 * rng.normal()}

    data = package.run(
        model=draw,
        quantities=["x"],
        runs=4096,
        precision={"x": 0.001},
        refine={"over": ["a", "b"], "by": "x_mean = 0", "levels": 1},
        params={"a": [0, 1], "b": [0, 1], "N": [8, 16, 32]},
        archive="a.h5",
    )
    assert dict(data.sizes) == {"a": 3, "b": 3, "N": 3}
    assert (data.x_sem <= 0.001).all() and (data.runs <= 256).all()
    limits = package.extrapolate("a.h5", over="N", exponent=1, where=["a=0.5", "b=0.5"])
    assert abs(limits["limit"].item() - 0.1) < 4 * limits["limit_sem"].item() < 0.01


def test_a_function_is_known_again_in_another_interpreter(etasweep):
    script = """
import etasweep, numpy as np
class Scale:
    def __init__(self): self.by = {"a", "b", "c"}, np.arange(3)
    def __call__(self, x): return x * len(self.by[0])
scale = Scale()
def walk(rng, t, eta=1.0): return {"x": scale(rng.normal(size=len(t)))}
data = etasweep.run(model=walk, quantities=["x"], runs=RUNS, params=dict(t=[1, 2]), archive="a.h5")
print(data.runs.item())
"""
    for runs in (2, 4):
        text = "\n" * runs + script.replace("RUNS", str(runs))
        assert subprocess.check_output([sys.executable, "-c", text], text=True) == f"{runs}\n"


def test_failures_warn_or_raise_with_the_users_traceback():
    def brittle(eta: float):
        return {"x": 1 / eta}

    with pytest.warns(RuntimeWarning, match="ZeroDivisionError"):
        data = package.run(model=brittle, quantities=["x"], runs=1, params={"eta": [0, 2]})
    np.testing.assert_array_equal(data.x_mean, [np.nan, 0.5])
    with pytest.raises(package.ProgramError, match="in brittle"):
        package.run(model=brittle, quantities=["x"], runs=1, params={"eta": 0})


def test_bad_input_raises_with_the_programs_message():
    message = "^unknown parameter 'etta' for model batch; did you mean 'eta'"
    with pytest.raises(package.InputError, match=message):
        package.run(**CURVE, params={"alpha": 1, "etta": 1, "t": 1})
    with pytest.raises(package.InputError, match=message):
        package.theory("batch", "curve", alpha=1, etta=1, t=1)
    with pytest.raises(package.InputError, match="one value of each"):
        package.theory("batch", "critical", alpha=[1, 2])
    with pytest.raises(package.InputError, match="no such archive"):
        package.status("missing.h5")
    with pytest.raises(package.InputError, match="cannot hold"):
        package.run(**CURVE, params={"alpha": 1j})


def test_an_interrupt_stops_the_sweep_and_keeps_its_work(etasweep):
    # A shell that starts the tests in the background has them ignore the signal.
    script = "import etasweep, signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    script += "etasweep.run(model='online', measure='curve', runs=10**8, archive='a.h5', "
    script += "threads=1, params=dict(eta=1, N=100, alpha=5))"
    python = subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True)
    wait_for(lambda: runs_done(etasweep, "a.h5") > 0, python)
    python.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in python.communicate(timeout=60)[1]
    status = package.status("a.h5")
    assert not status["running"] and status["studies"][0]["runs_done"] > 0


def test_theory_has_the_sweeps_bits_in_the_order_asked_for():
    stored = package.run(**CURVE, params={"alpha": 1.5, "eta": 0.1, "t": [1, 10]}).eg_theory.values
    point = {"alpha": np.float64(1.5), "eta": 0.1}
    assert list(package.theory("batch", "curve", **point, t=[10, 1, 10])["eg"]) == list(stored[[1, 0, 1]])
    assert package.theory("batch", "curve", **point, t=10)["eg_theory"] == stored[1]
    assert package.theory("batch", "critical", alpha=4)["eta_c"] == pytest.approx(2 / 9, rel=1e-14)
    overlaps = package.theory(
        "online", "curve", K=2, eta=1, alpha=[0], keep="overlaps", network={"R0": np.eye(2) / 4}
    )
    np.testing.assert_array_equal(overlaps["R_full"], [np.eye(2) / 4])
    own = package.theory(ROOT / "examples" / "models" / "logistic.py", eta=1, alpha=np.pi / 2, t=[1, 0])
    assert list(own["eg"]) == pytest.approx([0.25, 0.5])


def test_submit_keeps_a_functions_files_beside_the_archive(etasweep):
    def draw(rng):
        return {"x": rng.normal()}

    script = package.submit(
        model=draw, quantities=["x"], runs=4, archive="a.h5", ntasks=3, time="2h", dry_run=True
    )
    (model,) = etasweep.folder.glob("a.h5.files/*/draw.py")
    assert str(model) in script and "--ntasks=3" in script


def test_the_tutorial_notebook_runs(monkeypatch, etasweep):
    monkeypatch.setenv("IPYTHONDIR", str(etasweep.folder))
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    notebook = nbformat.read(ROOT / "examples" / "tutorial.ipynb", 4)
    nbclient.execute(notebook, timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 3
