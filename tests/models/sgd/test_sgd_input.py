"""Data files and the shared parameters, as a job gives them."""

import os
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
from support.sweeps import stored_bits

CURVE = {"batch_size": 3, "eta": 0.05, "t": [0, 9]}


def results(columns):
    return {name: list(values) for name, values in columns.items() if name.startswith("et_")}


def test_every_format_gives_the_same_bits(etasweep, sgd):
    numbers = np.random.default_rng(0).integers(-20, 20, (12, 4)) / 8
    frame, folder = pd.DataFrame(numbers, columns=["a", "b", "c", "y"]), etasweep.folder
    frame.to_csv(folder / "indexed.csv")
    frame.to_csv(folder / "german.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig")
    frame.to_csv(folder / "bare.tsv", index=False, header=False, sep="\t")
    np.savetxt(folder / "numpy.txt", numbers, header="a b c y")
    np.save(folder / "columns.npy", np.asfortranarray(numbers, dtype=">f4"))
    np.save(folder / "half.npy", numbers.astype(np.float16))
    with h5py.File(folder / "packed.h5", "w") as file:
        file.create_dataset("X", data=numbers[:, :3], dtype="f4", compression="gzip")
        file["y"] = numbers[:, 3:]
    names = sorted(path.name for path in folder.iterdir())
    first, *others = (results(sgd("curve", {"runs": 3}, data=name, **CURVE)) for name in names)
    assert first["et_theory"][0] == pytest.approx(np.mean(numbers[:, 3] ** 2) / 2)
    assert others == [first] * 6


@pytest.mark.parametrize("standardize", ["center", "unit"])
def test_the_target_and_standardising_by_the_training_rows(etasweep, sgd, table, standardize):
    (_, X, y), (_, X_test, y_test) = table("train", 20, 3), table("test", 7, 3, seed=1)
    X[:, 1] = 0.1
    scale = X.std(axis=0) if standardize == "unit" else np.ones(3)
    scale[1] = 1
    for name, inputs, labels in (("train", X, y), ("test", X_test, y_test)):
        raw = np.insert(inputs, 1, labels, axis=1)
        np.savetxt(etasweep.folder / f"{name}.csv", raw, delimiter=",", header="a,price,b,c", comments="")
        np.save(etasweep.folder / f"{name}.npy", np.column_stack([(inputs - X.mean(axis=0)) / scale, labels]))
    expected = sgd("curve", data="train.npy", test_data="test.npy", **CURVE)["eg_theory"]
    for target in ("price", 2):
        found = sgd(
            "curve", data="train.csv", test_data="test.csv", target=target, standardize=standardize, **CURVE
        )
        assert found["eg_theory"] == pytest.approx(expected, rel=1e-12)


def test_a_moved_file_makes_no_new_points_and_a_changed_one_does(etasweep, table):
    def run(data):
        job = etasweep.job(model="sgd", measure="curve", runs=4, params={"data": data, **CURVE})
        etasweep("run", job, "-o", "a.h5")
        return [row["et_mean"] for row in etasweep.rows("a.h5")]

    before = run(table("train", 10, 3)[0])
    (etasweep.folder / "elsewhere").mkdir()
    shutil.move(etasweep.folder / "train.npy", etasweep.folder / "elsewhere" / "moved.npy")
    assert run("elsewhere/moved.npy") == before
    after = run(table("elsewhere/moved", 10, 3, seed=1)[0])
    assert len(set(after)) == 4
    assert set(before) < set(after)


def test_ranks_and_threads_give_the_same_bits_on_a_file(etasweep, table):
    params = {"data": table("train", 40, 9)[0], "sampling": ["subset", "shuffle"], **CURVE}
    job = etasweep.job(model="sgd", measure="curve", runs=700, params=params)
    etasweep("run", job, "-o", "threads.h5", "--threads", 3)
    etasweep("run", job, "-o", "ranks.h5", "--threads", 1, ranks=2)
    assert stored_bits(etasweep.folder / "ranks.h5") == stored_bits(etasweep.folder / "threads.h5")


def test_a_parameter_that_does_not_apply_makes_no_second_point(sgd):
    found = sgd(
        "curve",
        N=3,
        eta=0.1,
        t=1,
        optimizer=["sgd", "adam"],
        beta2=[0.9, 0.99],
        sampling=["subset", "shuffle"],
    )
    assert list(zip(found["optimizer"], found["beta2"], strict=True)) == [
        ("sgd", "0.999"),
        ("adam", "0.9"),
        ("adam", "0.99"),
    ]


def test_a_schedule_may_be_an_axis(sgd):
    found = sgd("curve", N=3, eta=0.1, t=5, schedule=[1, 0.5, "if(t < 9, 0.5, 0)"])
    by_schedule = dict(zip(found["schedule"], found["eg_theory"], strict=True))
    assert (
        by_schedule["0.5"]
        == by_schedule["if(t < 9, 0.5, 0)"]
        == sgd("curve", N=3, eta=0.05, t=5)["eg_theory"]
    )
    assert by_schedule["1"] < by_schedule["0.5"]


def test_a_schedule_may_scale_a_share_of_the_edge(sgd):
    found = sgd(
        "curve", {"vars": {"warm": 4}}, N=3, eta="0.5 * eta_var_theory", schedule="min(1, t/warm)", t=1
    )
    assert (found["eta"], found["eg_theory"]) == (["0.2"], [0.5])


def test_a_label_that_is_not_last_is_pointed_out(etasweep):
    (etasweep.folder / "a.csv").write_text("label,a,b\n1,2,3")
    job = etasweep.job(model="sgd", measure="critical", params={"data": "a.csv"})
    assert "is its last column, 'b'; to use 'label'" in etasweep("run", job).stderr


def test_a_file_beyond_the_jobs_memory_is_refused(etasweep):
    np.save(etasweep.folder / "large.npy", np.ones((100_000, 100), np.int8))
    job = etasweep.job(model="sgd", measure="curve", params={"data": "large.npy", **CURVE})
    refused = etasweep("run", job, "--threads", 1, env=os.environ | {"SLURM_MEM_PER_NODE": "70"}, status=2)
    assert "80.0 MB of that is for data, above all" in refused.stderr
    assert "large.npy" in refused.stderr


REFUSED = {
    "give N for Gaussian ones, or a file as data": {},
    "N describes Gaussian examples": {"data": "good.csv", "N": 2},
    "test_data goes with a file": {"test_data": "good.csv", "N": 2},
    "no column of that name; did you mean 'price'?": {"data": "good.csv", "target": "prize"},
    "has the column 'price' where": {"data": "good.csv", "test_data": "swapped.csv"},
    "row 2 (line 3), column 2 ('b') is 'x'": {"data": "bad.csv"},
    "No such file": {"data": "absent.csv"},
    "the name 'steps' is unknown": {"N": 2, "schedule": "1 - t/steps"},
    "is inf at t = 0": {"N": 2, "schedule": "1/sqrt(t)"},
    "needs the rows of a file": {"N": 2, "alpha": 2, "closure": "exact"},
    "give it as a list under network": {"N": 2, "spectrum": 3},
}


@pytest.mark.parametrize(("message", "params"), REFUSED.items(), ids=REFUSED)
def test_refusals(etasweep, message, params):
    for name, text in (
        ("good", "a,b,price\n1,2,3"),
        ("swapped", "a,price,b\n1,2,3"),
        ("bad", "a,b,y\n1,2,3\n4,x,6"),
    ):
        (etasweep.folder / f"{name}.csv").write_text(text)
    job = etasweep.job(model="sgd", measure="curve", params={"eta": 0.1, "t": 3, **params})
    assert message in etasweep("check", job, status=2).stderr


@pytest.mark.parametrize("params", [{"optimizer": "adam"}, {"schedule": "1/(1 + t)"}])
def test_critical_rates_need_a_linear_step_at_a_constant_rate(etasweep, params):
    job = etasweep.job(model="sgd", measure="critical", params={"N": 3, **params})
    assert "use measure: curve" in etasweep("check", job, status=2).stderr
