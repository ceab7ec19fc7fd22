"""What the program says of itself: describe, the JSON Schema, and bash completion."""

import json
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = ROOT / "share" / "etasweep" / "job.schema.json"
COMPLETION = ROOT / "share" / "bash-completion" / "completions" / "etasweep"


@pytest.mark.parametrize(
    ("model", "params"), [("batch", {"alpha": 2, "t": 1}), ("online", {"alpha": 1, "R0": 0.1})]
)
def test_describe_names_all_that_an_archive_holds(etasweep, model, params):
    etasweep("run", etasweep.job(model=model, measure="curve", params={"eta": 0.1, **params}))
    words = set(re.findall(r"\w+", etasweep("describe", model).stdout))
    assert set(etasweep.rows("job.h5")[0]) <= words


def test_describe_gives_defaults_and_knows_its_models(etasweep):
    text = etasweep("describe").stdout
    assert re.findall(r"^model: (\w+)", text, re.MULTILINE) == ["batch", "online", "sgd", "mlp"]
    assert re.search(r"^  teacher .*\n.*default: tanh", text, re.MULTILINE)
    assert "model: online" not in etasweep("describe", "Batch").stdout
    assert "did you mean 'online'" in etasweep("describe", "onlin", status=2).stderr


@pytest.fixture(scope="module")
def validator(shared_etasweep):
    schema = json.loads(shared_etasweep("schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def test_the_committed_schema_is_current(etasweep):
    is_current = etasweep("schema").stdout == SCHEMA.read_text()
    assert is_current, f"run: build/etasweep schema > {SCHEMA.relative_to(ROOT)}"


def test_the_schema_accepts_every_example(validator):
    jobs = [*(ROOT / "jobs").rglob("*.yaml"), *(ROOT / "tests" / "reference").glob("*.yaml")]
    assert len(jobs) > 20
    for job in jobs:
        errors = [error.message for error in validator.iter_errors(yaml.safe_load(job.read_text()))]
        assert not errors, job


@pytest.mark.parametrize(
    "change",
    [
        {"model": "batsch"},
        {"measure": "plateau"},
        {"measure": "critical"},
        {"runs": -1},
        {"rnus": 1},
        {"name": "provenance"},
        {"keep": ["overlaps"]},
        {"paired": ["K"]},
        {"cases": [{"K": 2}]},
        {"network": {"T": [[1]]}},
        {"params": {"alpha": 1}},
        *(
            {"params": {"alpha": 1, "eta": 1, **entry}}
            for entry in [
                {"etta": 1},
                {"eta": -1},
                {"eta": []},
                {"eta": "0,5"},
                {"eta": {"from": 1, "to": 2}},
                {"N": 2.5},
                {"teacher": "cos"},
            ]
        ),
    ],
    ids=str,
)
def test_the_schema_rejects_what_the_program_rejects(etasweep, validator, change):
    good = {"model": "batch", "measure": "stability", "params": {"alpha": 1, "eta": 1}}
    assert validator.is_valid(good)
    assert not validator.is_valid(good | change)
    etasweep("run", etasweep.job(**good | change), status=2)


def completions(etasweep, *words):
    script = """
        source "$0"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _etasweep "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        printf '%s\\n' "${COMPREPLY[@]}"
    """
    command = ["bash", "-c", script, COMPLETION, etasweep.binary, *words]
    done = subprocess.run(command, cwd=etasweep.folder, capture_output=True, text=True, check=True)
    return sorted(filter(None, done.stdout.splitlines()))


def commands_of(etasweep):
    return [word for word in completions(etasweep, "") if not word.startswith("-")]


def test_the_help_is_aligned(etasweep):
    commands = commands_of(etasweep)
    starts = re.findall(rf"^  (?:{'|'.join(commands)}) +", etasweep("--help").stdout, re.MULTILINE)
    assert len(starts) == len(commands) and len(set(map(len, starts))) == 1
    for command in commands:
        assert etasweep(command, "--help").stdout.splitlines()[0].split(" ").count("") == 0


def test_completion_offers_every_command_and_option(etasweep):
    listed = etasweep("nothing", status=2).stderr.split("the commands are ")[1]
    assert commands_of(etasweep) == sorted(listed.strip().split(", "))
    for command in commands_of(etasweep):
        options = re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", etasweep(command, "--help").stdout, re.MULTILINE)
        assert completions(etasweep, command, "--") == sorted(options)


def test_completion_offers_values_and_the_right_files(etasweep):
    for name in ("a job.yaml", "a.h5", "a.txt"):
        (etasweep.folder / name).touch()
    assert completions(etasweep, "run", "a") == ["a job.yaml"]
    assert completions(etasweep, "run", "--quiet", "a") == ["a job.yaml"]
    assert completions(etasweep, "run", "a job.yaml", "-o", "") == ["a.h5"]
    assert completions(etasweep, "query", "") == ["a.h5"]
    assert completions(etasweep, "query", "a.h5", "--format", "") == ["csv", "json", "table"]
    assert completions(etasweep, "query", "a.h5", "--format", "=", "j") == ["json"]
    assert completions(etasweep, "describe", "") == ["batch", "mlp", "online", "sgd"]


def test_the_command_reference_has_every_command_and_option(etasweep):
    reference = (ROOT / "docs" / "commands.md").read_text()
    sections = {text.split()[0]: text for text in reference.split("\n## ")[1:]}
    for command in commands_of(etasweep):
        missing = [
            option for option in completions(etasweep, command, "--") if option not in sections[command]
        ]
        assert set(missing) <= {"--help"}, command
