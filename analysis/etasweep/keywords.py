"""Python values as a job."""

import hashlib
import io
import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from .errors import InputError
from .program import JOB_FROM_KEYWORDS

_SECTIONS = ("params", "vars", "network")
_LONGEST_LISTED_RANGE = 1000


@dataclass(frozen=True)
class Files:
    """Where the arrays and functions of a job are written. `folder` is called only if there are any."""

    folder: Callable[[], Path]

    def keep(self, name: str, content: bytes) -> str:
        """In a folder named after the content, so that a queued job's files are never replaced."""
        path = self.folder() / hashlib.sha256(content).hexdigest()[:16] / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f"{name}.{os.getpid()}")
            draft.write_bytes(content)
            draft.rename(path)
        return str(path.absolute())


def plain(value: Any) -> Any:
    """As JSON can hold it."""
    if value is None or isinstance(value, str | bool | int | float):
        return value
    if isinstance(value, np.generic):
        return float(str(value)) if isinstance(value, np.floating) else value.item()  # float32's 0.1 is 0.1.
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, range) and len(value) > _LONGEST_LISTED_RANGE:
        return {"from": value[0], "to": value[-1], "step": value.step}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype == np.float64 or array.dtype.kind in "iub":
            return array.tolist()
        return plain(array[()] if array.ndim == 0 else list(array))
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [plain(item) for item in value]
    raise InputError(f"a job cannot hold {value!r}, which is a {type(value).__name__}")


def _is_table(value: Any) -> bool:
    return getattr(value, "ndim", None) == 2


def _parameter(name: str, value: Any, files: Files) -> Any:
    """A table, or a pair (X, y), is a data set, and goes into a file."""
    content = io.BytesIO()
    if isinstance(value, pd.DataFrame):
        return files.keep(f"{name}.csv", value.to_csv(index=False).encode())
    if _is_table(value):
        np.save(content, np.asarray(value), allow_pickle=False)
        return files.keep(f"{name}.npy", content.getvalue())
    if isinstance(value, tuple | list) and len(value) == 2 and _is_table(value[0]) and np.ndim(value[1]) == 1:
        with h5py.File(content, "w") as file:
            file["X"], file["y"] = map(np.asarray, value)
        return files.keep(f"{name}.h5", content.getvalue())
    if isinstance(value, tuple | list):
        return [_parameter(name, item, files) for item in value]
    return value


def _section(given: Any, files: Files) -> Any:
    if not isinstance(given, Mapping):
        return given  # The program says what is wrong with it.
    return {name: _parameter(name, value, files) for name, value in given.items()}


def job_keys(keys: Mapping[str, Any], files: Files) -> dict[str, Any]:
    job = dict(keys)
    if "params" in job:
        job["params"] = _section(job["params"], files)
    if isinstance(job.get("cases"), list | tuple):
        job["cases"] = [_section(case, files) for case in job["cases"]]
    return dict(plain(job))


def job_text(keys: Mapping[str, Any]) -> str:
    def given(section: Any) -> Any:
        if not isinstance(section, dict):
            return section
        return {name: given(value) for name, value in section.items() if value is not None}

    return json.dumps(given(dict(keys)), ensure_ascii=False)


@dataclass(frozen=True)
class Job:
    """As the program takes it: a file, with settings or with its text on the standard input."""

    file: str
    settings: list[str]
    text: str = ""

    @staticmethod
    def of(file: str | os.PathLike[str] | None, keys: dict[str, Any]) -> "Job":
        if file is None:
            return Job(JOB_FROM_KEYWORDS, [], job_text(keys))
        flat = {
            name: value
            for name, value in keys.items()
            if name not in _SECTIONS or not isinstance(value, dict)
        }
        for section in keys.keys() - flat.keys():
            flat |= {f"{section}.{name}": value for name, value in keys[section].items()}
        return Job(os.fspath(file), [f"{name}={json.dumps(flat[name], ensure_ascii=False)}" for name in flat])
