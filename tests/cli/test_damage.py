"""Damage anywhere in an archive gives the same values or a refusal, in the program and in Python."""

import random
import re
import shutil
import subprocess

import h5py
import pytest
from etasweep import ArchiveError, load, provenance, studies

JOB = {
    "model": "batch",
    "measure": "curve",
    "runs": 3,
    "keep": ["runs"],
    "params": {"alpha": [0.5, 2], "eta": 0.1, "N": 10, "teacher": ["sign", "tanh"], "t": [1, 5]},
    "cases": [{}, {"alpha": 3, "runs": 3000}],
}
# The signatures of HDF5's own structures, and zlib's at the start of each chunk.
STRUCTURES = rb"OHDR|OCHK|GCOL|TREE|BT(HD|IN|LF)|FA(HD|DB)|\x78\x01|tanh"


@pytest.fixture(scope="module")
def whole(shared_etasweep):
    shared_etasweep("run", shared_etasweep.job(**JOB), "--threads", 1)
    return shared_etasweep.folder / "job.h5"


def damaged_copies(data, count, seed):
    dice = random.Random(seed)
    by_kind = {}
    for found in re.finditer(STRUCTURES, data):
        by_kind.setdefault(found[0], []).append(found.start())
    places = [*by_kind.values(), [0], [len(data) - 64], range(len(data) - 64)]
    for trial in range(count):
        copy = bytearray(data)
        at = min(dice.choice(dice.choice(places)) + dice.randrange(64), len(data) - 1)
        if trial % 4:
            copy[at] ^= 1 << dice.randrange(8)
        else:
            sector = slice(at // 512 * 512, at // 512 * 512 + 512)
            copy[sector] = bytes(len(copy[sector]))
        yield at, copy


def in_python(path):
    return studies(path), load(path, dims="point"), provenance(path)


def check_damage(etasweep, whole, count, seed):
    queries = [[], ["--runs"], ["--columns", "status,engine,message,runs_wanted,recorded"]]
    tables = [etasweep.csv(whole, *query) for query in queries]
    names, data, history = in_python(whole)
    path = etasweep.folder / "damaged.h5"
    refused = 0
    for at, content in damaged_copies(whole.read_bytes(), count, seed):
        path.write_bytes(content)
        for query, table in zip(queries, tables, strict=True):
            done = etasweep("query", path, "--format", "csv", *query, status=None, timeout=60)
            assert done.stdout == table if done.returncode == 0 else done.returncode in (1, 2), at
        if etasweep("merge", path, "-o", "new.h5", status=None).returncode == 0:
            assert load(etasweep.folder / "new.h5", dims="point").identical(data), at
            (etasweep.folder / "new.h5").unlink()
        try:
            found = in_python(path)
        except ArchiveError:
            refused += 1
        else:
            assert found[0] == names and found[1].identical(data) and found[2].equals(history), at
    assert refused > count / 2


def test_damage_is_refused_or_harmless(etasweep, whole):
    check_damage(etasweep, whole, count=24, seed=0)


@pytest.mark.slow
def test_damage_is_refused_or_harmless_at_length(etasweep, whole):
    check_damage(etasweep, whole, count=600, seed=1)


def test_damaged_text_is_called_so(etasweep, whole):
    (etasweep.folder / "job.h5").write_bytes(whole.read_bytes().replace(b"tanh", b"sign"))
    assert "text fails its checksum" in etasweep("query", "job.h5", status=2).stderr
    with pytest.raises(ArchiveError, match="text fails its checksum"):
        load(etasweep.folder / "job.h5")


def test_an_edit_or_a_copy_through_hdf5_is_no_damage(etasweep, whole):
    edited = shutil.copy(whole, etasweep.folder / "edited.h5")
    with h5py.File(edited, "r+") as file:
        file["job/eg_mean"].attrs["long_name"] = "my own words"
    subprocess.run(["h5repack", whole, "packed.h5"], cwd=etasweep.folder, check=True)
    assert load(edited).eg_mean.attrs["long_name"] == "my own words"
    assert etasweep.csv(edited) == etasweep.csv("packed.h5") == etasweep.csv(whole)
