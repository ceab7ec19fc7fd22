"""Small versions of the report's jobs, and made-up results on their points under which every claim is true.

Each module of support/report_cases/ may have two tables by the name of a job, which serve JOB_fresh too:

SMALLER    `params` that replace the job's, where `shrink` does not get it down to a fraction of a second.
MADE_TRUE  A function that edits the job's table, where means equal to theory leave a claim untrue.
"""

import copy
import importlib
from pathlib import Path

import numpy as np
import yaml
from etasweep.report.results import FRESH, Results

CASES = [
    importlib.import_module(f"support.report_cases.{path.stem}")
    for path in sorted(Path(__file__).with_name("report_cases").glob("*.py"))
]
SMALLER, MADE_TRUE = (
    {job: value for module in CASES for job, value in getattr(module, table, {}).items()}
    for table in ("SMALLER", "MADE_TRUE")
)


def shrink(block):
    """Fewer runs, shorter ones, no large networks, and coarse searches."""
    if "search" in block:
        block["search"] |= {"budget": 400, "tolerance": "10%"}
    if "refine" in block:
        block["refine"]["levels"] = 1
    if isinstance(block.get("N"), list):
        block["N"] = [size for size in block["N"] if size <= 1000] or [1000]
    for key, most in {"runs": 8, "N": 1000, "horizon": 10, "t_max": 20000}.items():
        if isinstance(block.get(key), int | float) or str(block.get(key)).replace("e", "").isdigit():
            block[key] = min(float(block[key]), most)


def reduced(path):
    """The text of a small version of a job file."""
    job = yaml.safe_load(path.read_text(encoding="utf-8"))
    for block in (job, job["params"], *job.get("cases", [])):
        shrink(block)
    job["params"] |= SMALLER.get(path.stem.removesuffix(FRESH), {})
    return yaml.safe_dump(job, sort_keys=False)


def altered(results, change):
    """The same results, with `change(job, table)` in place of each table."""

    class Altered(Results):
        def table(self, job):
            name = self.study(job).name
            if name not in tables:
                tables[name] = change(name.removesuffix(FRESH), results.table(name).copy())
            return tables[name]

    tables, other = {}, copy.copy(results)
    other.__class__ = Altered
    return other


def made_true(job, rows):
    """Endless ensembles that agree with theory, and then the job's own edit."""
    for name in [name for name in rows if name.endswith(("_mean", "_median"))]:
        quantity = name.rpartition("_")[0]
        if f"{quantity}_theory" in rows:
            rows[name] = rows[f"{quantity}_theory"].where(rows.runs > 0)
    rows["runs"] = np.where(rows.runs > 0, 10**9, 0)
    for name in [name for name in rows if name.endswith("_sem")]:
        rows[name] = 1e-60
    MADE_TRUE.get(job, lambda _: None)(rows)
    return rows
