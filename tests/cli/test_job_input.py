"""Job files as people write them: each form gives the clean file's result, or a message with the cause."""

import json
import re

import numpy as np
import pytest
import yaml

CLEAN = """\
name: größe eins
model: batch
measure: curve
runs: 3
params:
  alpha: [0.5, 2]
  eta: {from: 0.1, to: 0.2, step: 0.1}
  N: 10
  teacher: sign
  t: [1, .inf]
"""
TREE = yaml.safe_load(CLEAN.replace(".inf", "inf"))
ANCHORED = """\
base: &base {alpha: [0.5, 2], N: 99, teacher: sign}
x-note: kept for people
name: größe eins
model: batch
measure: curve
runs: 3
params:
  <<: [{N: 10}, *base]
  eta: {from: &tenth 0.1, to: 0.2, step: *tenth}
  t: [1, .inf]
"""
FORMS = {
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian, unmarked": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "trailing blanks": CLEAN.replace("\n", " \t\n\t\n").encode(),
    "no-break spaces": CLEAN.replace(" ", "\u00a0").encode(),
    "document marks": f"%YAML 1.2\n---\n{CLEAN}...\n---\n".encode(),
    "anchors": ANCHORED.encode(),
    "case": CLEAN.replace("model: batch", "Model: Batch")
    .replace("N:", "n:")
    .replace("sign", "SIGN")
    .encode(),
    "inf": CLEAN.replace(".inf", "Infinity").encode(),
    "quoted numbers": re.sub(r"(\d[\d.]*)", r'"\1"', CLEAN).encode(),
    "harmless tags": CLEAN.replace("[0.5, 2]", "!!python/tuple [!!float 0.5, !!int '2']").encode(),
    "tag under an ignored key": (CLEAN + "x-origin: !include other.yaml\n").encode(),
    "quote over two lines": CLEAN.replace("größe eins", '"größe\n  eins"').encode(),
    "json with tabs": json.dumps(TREE, indent="\t").encode(),
    "json on one line": json.dumps(TREE, separators=(",", ":"), ensure_ascii=False).encode(),
}


def result_of(etasweep, content):
    (etasweep.folder / "job.yaml").write_bytes(content)
    etasweep("run", "job.yaml", "--quiet", "--threads", 1)
    return etasweep.csv("job.h5", "--study", "größe eins")


@pytest.fixture(scope="module")
def clean_result(shared_etasweep):
    result = result_of(shared_etasweep, CLEAN.encode())
    assert len(result.splitlines()) == 1 + 2 * 2 * 2
    return result


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_result(etasweep, clean_result, form):
    assert result_of(etasweep, FORMS[form]) == clean_result


def refusal(etasweep, text, *arguments):
    (etasweep.folder / "job.yaml").write_text(text, encoding="utf-8")
    done = etasweep("run", "job.yaml", *arguments, status=2)
    assert done.stdout == ""
    assert not list(etasweep.folder.glob("*.h5*"))
    return done.stderr


@pytest.mark.parametrize(
    ("old", "new", "place", "cause"),
    [
        ("[0.5, 2]", "0,5", "6:10", "decimal comma"),
        ("[0.5, 2]", "[0,5, 1,5]", "6:11", "decimal comma"),
        ("N: 10", "N: [1,000]", "8:7", "thousands separator"),
        ("from: 0.1", "from: 0,1", "7:17", "decimal comma"),
        ("  N: 10", "\tN: 10", "8:1", "tab"),
        ("N: 10", "N: 10\n  N: 20", "9:3", "'N' is repeated (first on line 8)"),
        ("N: 10", "N: 10\n  n: 20", "9:3", "'n' stands beside 'N'"),
        (".inf]\n", ".inf]\n---\nruns: 4\n", "11:1", "second document"),
        ("[0.5, 2]", "[]", "6:10", "empty list"),
        ("[0.5, 2]", "", "6:3", "alpha is empty"),
        ("[0.5, 2]", ".nan", "6:10", "NaN"),
        ("[0.5, 2]", "[0.5, 2", "7:6", "lacks its ']'"),
        ("[0.5, 2]", "[[0.5, 2]]", "6:11", "list within a list"),
        ("[0.5, 2]", "&a [*a]", "6:14", "inside the value that it refers to"),
        ("step: 0.1", "step: -0.1", "7:35", "wrong sign"),
        ("step: 0.1", "step: 0", "7:35", "step 0"),
        ("step: 0.1", "count: 1", "7:36", "both of its ends"),
        ("step: 0.1", "step: 0.1, count: 2", "7:35", "both count and step"),
        ("from: 0.1, to: 0.2, step: 0.1", "from: 0, to: 1, count: 3, spacing: log", "7:44", "cannot reach"),
        ("from: 0.1", "from: -0.1", "7:15", "includes -0.1"),
        ("[0.5, 2]", "!linspace [0.5, 2, 10]", "6:10", "the tag !linspace"),
        ("N: 10", "N: !!binary 10", "8:6", "the tag !!binary"),
        ("N: 10", "!size N: 10", "8:3", "the tag !size"),
        ("runs: 3", "x-a: &a !times [3]\nruns: *a", "4:6", "the tag !times"),
        ("größe eins", '"größe', "1:7", "quote is not closed"),
        ("größe eins", "&a 'it''s", "1:7", "quote is not closed"),
        ("sign", "'sign\n  epsilon: 1  # the runs'", "9:12", "quote is not closed"),
        ("[1, .inf]\n", '[1, ".inf]', "10:10", "quote is not closed"),
        ("größe eins", '"\\ud835"', "1:14", "escape"),
        ("name:", "```yaml\nname:", "1:1", "Markdown"),
        ("  N: 10", "  // size\n  N: 10", "8:3", "begins with #"),
        ("N: 10", "N: 2.5", "8:6", "whole number"),
        ("  eta", "  etta", "7:3", "did you mean 'eta'?"),
        ("  eta", "eta", "8:3", "not valid YAML"),
        ("N: 10", "N: 10\n  epsilon: 1", "9:3", "not used by measure curve"),
        ("N: 10", "N: 10\n  seed: 1", "9:3", "top-level key"),
        ("  N: 10\n", "", "4:1", "give N"),
        ("  alpha: [0.5, 2]\n", "", "5:1", "is required"),
        ("sign", "sing", "9:12", "one of tanh"),
        ("runs: 3", "runs: 3\nkeep: [overlaps]", "5:8", "must be one of runs"),
        ("runs: 3", "runs: 3\npaired: [t]", "5:10", "records all times"),
        ("runs: 3", "runs: 3\nseed: -1", "5:7", "whole number"),
        ("runs: 3", "runs: 3\ncases: []", "5:8", "empty list"),
        ("runs: 3", "runs: 3\nengine: reduced\ncases: [{inputs: binary}]", "5:1", "use engine: auto"),
        ("größe eins", "a/b", "1:7", "'/'"),
        ("größe eins", "provenance", "1:7", "reserved"),
    ],
)
def test_a_fault_is_named_once_with_its_place(etasweep, old, new, place, cause):
    assert old in CLEAN
    (line,) = refusal(etasweep, CLEAN.replace(old, new)).splitlines()
    assert cause in line
    assert line.startswith("job.yaml:" + place + ": ")


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (range(10, 50, 10), "list(range("),
        (np.float64(10), "NumPy"),
        (np.array([10, 20]), "NumPy"),
        (list(np.array([10, 20])), "NumPy"),
        ({10, 20}, "!!set"),
    ],
)
def test_a_dumped_python_object_is_refused_by_its_kind(etasweep, value, cause):
    assert cause in refusal(etasweep, yaml.dump({**TREE, "params": {**TREE["params"], "N": value}}))


def test_dumped_tuples_are_lists(etasweep):
    cases = [{"N": (10, 20), "eta": (0.1,)}, {"N": (30, 40), "eta": (0.2,)}]
    job = {"model": "batch", "measure": "stability", "cases": cases, "params": {"alpha": (1, 2)}}
    (etasweep.folder / "job.yaml").write_text(yaml.dump(job))
    assert "8 points" in etasweep("check", "job.yaml").stdout


def test_a_pair_of_json_escapes_is_one_character(etasweep):
    name = "\U0001d702 \\ud835\\udf02"
    (etasweep.folder / "job.json").write_text(json.dumps({**TREE, "name": name}))
    etasweep("run", "job.json")
    assert [study["name"] for study in etasweep.status("job.h5")["studies"]] == [name]


def test_all_problems_come_at_once_in_the_order_of_the_file(etasweep):
    text = CLEAN.replace("runs: 3", "runs: many").replace("N: 10", "N: 0").replace("teacher", "teachr")
    lines = refusal(etasweep, text, "absent.yaml", "--set", "seed").splitlines()
    assert [line.split(": ")[0] for line in lines] == [
        "absent.yaml",
        "--set seed",
        "job.yaml:4:7",
        "job.yaml:8:6",
        "job.yaml:9:3",
    ]


def test_a_problem_at_many_points_is_told_once(etasweep):
    text = "model: online\nmeasure: critical\nruns: 2\nengine: reduced\n"
    text += "params: {K: 8, N: {from: 2, to: 100, step: 1}}"
    (line,) = refusal(etasweep, text).splitlines()
    assert "at 15 points" in line


def test_the_time_of_one_model_is_not_taken_for_a_parameter_of_the_other(etasweep):
    text = "model: online\nmeasure: curve\nparams: {eta: 1, R0: 0.1, t: [1, 2]}"
    assert "the time here is 'alpha'" in refusal(etasweep, text)


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        ("{Q0: [[1, 0], [0]]}", "has 1 value, but the first has 2"),
        ("{Q0: [1, 1]}", "list of rows"),
        ("{eta_w: [1, 1]}", "move it from network to params"),
        ("{R0: [[0, 0], [0, 0]]}", "given here and under network"),
    ],
)
def test_a_misshapen_network_is_refused(etasweep, network, cause):
    text = f"model: online\nmeasure: curve\nparams: {{K: 2, eta: 1, R0: 0, alpha: 1}}\nnetwork: {network}"
    assert cause in refusal(etasweep, text)


LAUGHS = "a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 10)}]\n" for i in range(12)
)
PAST_LIMITS = {
    "size": (CLEAN + "#" * 8_000_000, "8,000,1", "8,000,000"),
    "nesting": (CLEAN.replace("10", "[" * 40 + "]" * 40), "33", "32"),
    "brackets": ("[" * 1_000_000, "1000000", "32"),
    "values": (CLEAN.replace("10", "[" + "1," * 2_000_000 + "]"), "2,000,0", "1,000,000"),
    "aliases": (LAUGHS, "1,012,3", "1,000,000"),
    "points": (CLEAN.replace("step: 0.1", "count: 1e12"), "2,000,000,000,000", "20,000,000"),
    "times": (CLEAN.replace("[1, .inf]", "{from: 1, to: 1e9, step: 1}"), "1,000,000,000 ", "1,000,000;"),
    "runs": (CLEAN.replace("runs: 3", "runs: 1e10"), "1e10", "1000000000"),
    "K": ("model: online\nmeasure: critical\nparams: {K: 2000000}", "2000000", "at most 1000000"),
}


@pytest.mark.parametrize("what", PAST_LIMITS)
def test_past_a_limit_comes_the_number_and_the_limit(etasweep, what):
    text, number, limit = PAST_LIMITS[what]
    message = refusal(etasweep, text)
    assert number in message
    assert limit in message


def test_a_setting_goes_to_the_jobs_that_use_it(etasweep):
    first = etasweep.job("first", model="batch", measure="stability", params={"alpha": 2, "eta": 0.1})
    second = etasweep.job("second", model="batch", measure="critical", params={"alpha": 2})
    etasweep("run", first, second, "--set", "eta=[0.2, 0.3]", "--set", "alpha=3")
    rows = etasweep.rows("first.h5", "--study", "first")
    assert [(row["alpha"], row["eta"]) for row in rows] == [("3", "0.2"), ("3", "0.3")]
    assert [row["alpha"] for row in etasweep.rows("first.h5", "--study", "second")] == ["3"]
    assert "--set eta=1: eta is not used" in etasweep("run", second, "--set", "eta=1", status=2).stderr


@pytest.mark.parametrize(
    ("setting", "cause"), [("eta=[0,5, 1,5]", "decimal comma"), ("name=#1", "in quotes"), ("N=", "KEY=VALUE")]
)
def test_an_ambiguous_setting_is_refused(etasweep, setting, cause):
    assert cause in refusal(etasweep, CLEAN, "--set", setting)


def test_two_studies_cannot_share_a_name(etasweep):
    jobs = [
        etasweep.job(stem, name="x", model="batch", measure="critical", params={"alpha": 2}) for stem in "ab"
    ]
    assert "already that of the study in" in etasweep("run", *jobs, status=2).stderr


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"\x89HDF\r\n", "archive"), (b"\x7fELF\2\1", "binary")]
)
def test_a_file_that_is_no_job_is_called_so(etasweep, content, cause):
    (etasweep.folder / "job.yaml").write_bytes(content)
    assert cause in etasweep("run", "job.yaml", status=2).stderr
