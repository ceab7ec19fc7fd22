"""What holds for every measure of every model, built in or not."""

import re

import etasweep as package
import numpy as np
import pytest
from conftest import ROOT, Program
from support.sweeps import stored_bits

MODELS = ROOT / "examples" / "models"
LIBRARY = Program(ROOT).binary.parent / "examples" / "phase_retrieval.so"

# Small jobs. The first parameter has two values, and the time, if there is one, comes last.
JOBS = {
    ("batch", "curve"): {"alpha": [0.5, 2], "eta": 0.2, "N": 12, "t": [1, 7]},
    ("batch", "stability"): {"alpha": [0.5, 2], "eta": 0.2, "N": 12},
    ("batch", "critical"): {"alpha": [0.5, 2], "N": 12},
    ("batch", "stopping"): {"alpha": [0.5, 2], "eta": 0.2, "N": 12},
    ("online", "curve"): {"eta": [0.5, 1], "N": 12, "alpha": [1, 3]},
    ("online", "stability"): {"eta": [0.5, 1], "N": 12, "horizon": 10},
    ("online", "critical"): {"T": [0.5, 1], "N": 12, "horizon": 10},
    ("online", "plateau"): {"eta": [0.5, 1], "N": 12, "K": 2, "alpha_max": 100},
    ("sgd", "curve"): {"batch_size": [1, 4], "eta": 0.05, "N": 12, "t": [1, 7]},
    ("sgd", "stability"): {"batch_size": [1, 4], "eta": 0.05, "N": 12, "horizon": 50},
    ("sgd", "critical"): {"batch_size": [1, 4], "N": 12, "horizon": 50},
    ("mlp", "curve"): {"K": [3, 5], "eta": 0.1, "N": 4, "alpha": 2, "t": [1, 7]},
    ("mlp", "critical"): {"K": [3, 5], "N": 4, "alpha": 2, "t_max": 20},
    (str(MODELS / "logistic.py"), "curve"): {"eta": [1, 30], "N": 12, "t": [1, 7]},
    (str(MODELS / "perceptron.awk"), "curve"): {"N": [5, 12], "t": [1, 3]},
    (str(LIBRARY), "curve"): {"eta": [0.05, 0.1], "N": 12, "t": [1, 7]},
}
RUNS = 37


def test_no_built_in_measure_is_left_out(etasweep):
    described = etasweep("describe").stdout.split("model: ")[1:]
    measures = {
        (text.split()[0], name) for text in described for name in re.findall(r"^measure: (\w+)", text, re.M)
    }
    assert measures == {key for key in JOBS if "/" not in key[0]}


@pytest.fixture(scope="module")
def sweep(shared_etasweep):
    """Runs all the jobs, each changed by `edit`, into one archive, and returns its contents."""

    def run(archive, *options, edit=lambda params: params, ranks=0):
        jobs = [
            shared_etasweep.job(
                f"s{i}", model=model, measure=measure, runs=RUNS, keep=["runs"], params=edit(params)
            )
            for i, ((model, measure), params) in enumerate(JOBS.items())
        ]
        shared_etasweep("run", *jobs, "-o", archive, *options, ranks=ranks)
        return stored_bits(shared_etasweep.folder / archive)

    return run


@pytest.fixture(scope="module")
def plain(sweep):
    return sweep("plain.h5", "--threads", "1")


def differing(bits, others):
    return [name for name in bits.keys() | others.keys() if bits.get(name) != others.get(name)]


def each_study(program, archive):
    return [package.load(program.folder / archive, f"s{i}", dims="point") for i in range(len(JOBS))]


def test_threads_and_ranks_give_the_same_bits(sweep, plain):
    assert not differing(sweep("threads.h5", "--threads", "3"), plain)
    assert not differing(sweep("ranks.h5", ranks=2), plain)


def test_merged_shards_give_the_same_bits(sweep, plain, shared_etasweep):
    for shard in range(2):
        sweep(f"shard{shard}.h5", "--shard", f"{shard}/2")
    shared_etasweep("merge", "shard0.h5", "shard1.h5", "-o", "merged.h5")
    assert not differing(stored_bits(shared_etasweep.folder / "merged.h5"), plain)


def test_growing_by_points_and_runs_gives_the_same_bits(sweep, plain):
    def first_point(params):
        name = next(iter(params))
        return {**params, name: params[name][0]}

    sweep("grown.h5", "--set", "runs=16", edit=first_point)
    assert not differing(sweep("grown.h5"), plain)


def test_recording_a_later_time_changes_no_earlier_one(sweep, plain, shared_etasweep):
    def first_time(params):
        name = list(params)[-1]
        return {**params, name: params[name][0]} if isinstance(params[name], list) else params

    sweep("early.h5", edit=first_time)
    for early, whole in zip(
        *(each_study(shared_etasweep, name) for name in ("early.h5", "plain.h5")), strict=True
    ):
        time = early.attrs.get("time")
        for name in (name for name in early if name.endswith("_runs") and time in early[name].dims):
            np.testing.assert_array_equal(early[name], whole[name].isel({time: [0]}), err_msg=name)


def test_runs_differ_by_number_and_seed_and_the_theory_does_not(sweep, plain, shared_etasweep):
    sweep("seeded.h5", "--set", "seed=1")
    for seeded, data in zip(
        *(each_study(shared_etasweep, name) for name in ("seeded.h5", "plain.h5")), strict=True
    ):
        kept = [name for name in data if name.endswith("_runs")]
        assert any(not data[name].equals(seeded[name]) for name in kept), data.attrs["model"]
        assert any((abs(data[name].diff("run")) > 0).any() for name in kept), data.attrs["model"]
        assert all(data[name].equals(seeded[name]) for name in data if name.endswith("_theory"))


def test_means_are_those_of_the_kept_runs(plain, shared_etasweep):
    for data in each_study(shared_etasweep, "plain.h5"):
        for name in (name for name in data if name.endswith("_runs")):
            mean = data[name.removesuffix("_runs") + "_mean"]
            np.testing.assert_allclose(data[name].mean("run"), mean, rtol=1e-12, atol=1e-15, err_msg=name)
