"""Serves a model in a Python file by the line protocol of docs/models.md: `python serve.py MODEL.py`.

The program starts it by its path, once for each worker. It imports nothing of this package, which would take
a second and needs more than NumPy.
"""

import faulthandler
import importlib.util
import inspect
import os
import sys
import traceback
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import numpy as np

NO_DEFAULT = inspect.Parameter.empty


class ModelError(Exception):
    """A fault of the model's that needs no traceback."""


def one_line(text: object) -> str:
    return " ".join(str(text).split())


@dataclass(frozen=True)
class Parameter:
    lines: list[str]  # Its declaration.
    read: Callable[[str], Any]


def _type_of(argument: inspect.Parameter) -> Any:
    """The annotation without `| None`, or else the type of the default."""
    kind = argument.annotation
    if typing.get_origin(kind) in (typing.Union, types.UnionType):
        options = [option for option in typing.get_args(kind) if option is not type(None)]
        kind = float if set(options) == {int, float} else options[0] if len(options) == 1 else kind
    if kind is not NO_DEFAULT:
        return kind
    return float if argument.default is NO_DEFAULT or argument.default is None else type(argument.default)


def declare(argument: inspect.Parameter) -> Parameter:
    name, kind, default = argument.name, _type_of(argument), argument.default
    is_plain = inspect.isclass(kind) and not typing.get_args(kind)
    if kind is bool or typing.get_origin(kind) is typing.Literal:
        options = sorted(typing.get_args(kind) or (False, True), key=lambda option: bool(option != default))
        words = {
            str(option).lower() if isinstance(option, bool) else str(option): option for option in options
        }
        if any(word.split() != [word] for word in words):
            raise ModelError(f"the choices of {name} must be single words; annotate it as str instead")
        rule = [f"required {name}"] if default not in options else []
        return Parameter([f"parameter {name} choice {' '.join(words)}", *rule], words.__getitem__)
    if is_plain and issubclass(kind, str | PurePath):
        is_text = issubclass(kind, str)
        given = default if is_text and isinstance(default, str) else ""
        if not is_text and default not in (None, NO_DEFAULT):
            raise ModelError(f"the file {name} can have no default but None, since the job must name it")
        rule = [f"optional {name}"] if default is not NO_DEFAULT else []
        line = f"parameter {name} {'text' if is_text else 'file'} {one_line(given)}"
        return Parameter([line, *rule], lambda text: default if text == one_line(given) else kind(text))
    if is_plain and issubclass(kind, int | float | np.integer | np.floating):
        is_whole = issubclass(kind, int | np.integer)
        given = "" if default is NO_DEFAULT else "none" if default is None else str(default)
        line = f"parameter {name} {'integer' if is_whole else 'real'} {given}"
        return Parameter(
            [line], lambda text: None if text == "nan" else int(text) if is_whole else float(text)
        )
    raise ModelError(f"{name} is a {kind}, but a parameter is a float, int, bool, str, Literal or Path")


def arguments_of(function: Any) -> dict[str, inspect.Parameter]:
    if not callable(function):
        raise ModelError("simulate and theory must be functions")
    found = inspect.signature(function, eval_str=True).parameters
    for name, argument in found.items():
        if argument.kind in (argument.POSITIONAL_ONLY, argument.VAR_POSITIONAL):
            raise ModelError(f"{name} cannot be given by name, as every parameter is")
    return dict(found)


def table_of(module: Any, name: str) -> dict[str, str]:
    table = getattr(module, name, None) or {}
    if isinstance(table, str) or not all(isinstance(key, str) and key.isidentifier() for key in table):
        raise ModelError(f'{name} must give names and descriptions, as in {{"loss": "training loss"}}')
    return dict(table) if isinstance(table, Mapping) else dict.fromkeys(table, "")


class Model:
    def __init__(self, module: Any) -> None:
        self.module = module
        self.whole_times = False
        self.of_theory: list[str] = []  # What the theory returns, which runs may leave out.
        self.numbers, self.curves = table_of(module, "QUANTITIES"), table_of(module, "CURVES")
        self.functions = {
            name: getattr(module, name) for name in ("simulate", "theory") if hasattr(module, name)
        }
        if not self.functions:
            raise ModelError("it defines no function simulate(rng, ...)")
        if not self.numbers and not self.curves:
            raise ModelError(
                'it has neither QUANTITIES nor CURVES, such as QUANTITIES = {"loss": "final loss"}'
            )
        signatures = {name: arguments_of(function) for name, function in self.functions.items()}
        self.wants_rng = "rng" in signatures.get("simulate", {})
        self.parameters = self._declare_parameters(signatures)
        self.takes = {
            name: list(self.parameters if _takes_any(arguments) else arguments.keys() & self.parameters)
            for name, arguments in signatures.items()
        }
        self.point: dict[str, Any] = {}

    def _declare_parameters(
        self, signatures: dict[str, dict[str, inspect.Parameter]]
    ) -> dict[str, Parameter]:
        if "rng" in signatures.get("theory", {}):
            raise ModelError("theory takes rng, but only simulate gets random numbers")
        arguments: dict[str, inspect.Parameter] = {}
        for signature in signatures.values():
            for name, argument in signature.items():
                if name != "rng" and argument.kind != argument.VAR_KEYWORD:
                    arguments.setdefault(name, argument)
        time = arguments.get("t")
        if time and self.curves:
            self.whole_times = "int" in str(time.annotation)
            arguments["t"] = time.replace(annotation=int if self.whole_times else float, default=NO_DEFAULT)
        elif time and time.annotation is NO_DEFAULT and time.default is NO_DEFAULT:
            arguments["t"] = time.replace(default=None)  # Left over from curves that there no longer are.
        return {name: declare(argument) for name, argument in arguments.items()}

    def declaration(self) -> Iterator[str]:
        if about := (self.module.__doc__ or "").strip():
            yield f"about {one_line(about.splitlines()[0])}"
        for parameter in self.parameters.values():
            yield from parameter.lines
        yield from (f"quantity {name} {one_line(about)}" for name, about in self.numbers.items())
        yield from (f"curve {name} {one_line(about)}" for name, about in self.curves.items())
        if "theory" in self.functions:
            yield "theory" if "simulate" in self.functions else "theory only"
        if fingerprint := getattr(self.module, "FINGERPRINT", None):
            yield f"fingerprint {one_line(fingerprint)}"

    def serve(self, request: str) -> str:
        """The answer, if the request has one."""
        word, _, rest = request.partition(" ")
        if word == "set":
            name, _, text = rest.partition(" ")
            self.point[name] = self.parameters[name].read(text)
        elif word == "times":
            times = np.array(rest.split()[1:], dtype=float)
            self.point["t"] = times.astype(np.int64) if self.whole_times else times
        elif word in ("run", "theory"):
            try:
                return self._lines(self._call("theory") if word == "theory" else self._run(rest)) + "@done\n"
            except (Exception, SystemExit) as error:
                return error_lines(error) + "@done\n"
        return ""

    def _call(self, function: str, **more: Any) -> Mapping[str, Any]:
        arguments = {name: self.point[name] for name in self.takes[function]}
        if "t" in arguments and self.curves:
            arguments["t"] = arguments["t"].copy()  # The next run must not see what this one does to it.
        result = self.functions[function](**arguments, **more)
        if not isinstance(result, Mapping):
            example = next(iter(self.numbers | self.curves))
            raise ModelError(
                f"{function} returned a {type(result).__name__}, "
                f"but must return a dict such as {{{example!r}: ...}}"
            )
        return result

    def _run(self, request: str) -> Mapping[str, Any]:
        seeds = np.array(request.split()[1:], dtype=np.uint32)
        rng = {"rng": np.random.Generator(np.random.PCG64(seeds))} if self.wants_rng else {}
        result = self._call("simulate", **rng)
        if len(result) < len(self.numbers) + len(self.curves) and "theory" in self.functions:
            self.of_theory = self.of_theory or list(self._call("theory"))
            only_theory = [name for name in self.of_theory if name not in result and name != "note"]
            nothing = {name: np.full(self._shape_of(name), np.nan) for name in only_theory}
            return {**nothing, **result}
        return result

    def _shape_of(self, name: str) -> tuple[int, ...]:
        if name not in self.numbers and name not in self.curves:
            raise ModelError(f"it returned {name!r}, which is in neither QUANTITIES nor CURVES")
        return (len(self.point["t"]),) if name in self.curves else ()

    def _lines(self, result: Mapping[str, Any]) -> str:
        lines = ""
        for name, value in result.items():
            if name == "note" and isinstance(value, str):
                lines += f"@note {one_line(value)}\n"
                continue
            shape = self._shape_of(name)
            values = np.asarray(value)
            if values.dtype.kind not in "fiub":
                raise ModelError(f"it returned {name} = {repr(value)[:60]}, but that must be real numbers")
            if values.shape != shape:
                wanted = (
                    f"a curve has one value for each of the {shape[0]} times"
                    if shape
                    else "it is a single number; CURVES are arrays"
                )
                raise ModelError(f"it returned {name} with shape {values.shape}, but {wanted}")
            lines += f"@value {name} #{values.astype(np.float64, copy=False).tobytes().hex()}\n"
        return lines


def _takes_any(arguments: dict[str, inspect.Parameter]) -> bool:
    return any(argument.kind == argument.VAR_KEYWORD for argument in arguments.values())


def error_lines(error: BaseException) -> str:
    """With the user's own traceback, and none of the frames that lead to it."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith((__file__, "<frozen importlib")):
        frames = frames.tb_next
    text = (
        str(error)
        if isinstance(error, ModelError)
        else "".join(traceback.format_exception(None, error, frames))
    )
    return "".join(f"@error {line}\n" for line in text.splitlines()[-200:])


def load(path: Path) -> Any:
    """As a module of its own name, so that it can import its neighbours, and `__main__` is not run."""
    sys.path.insert(0, str(path.parent))
    sys.path.append(str(Path(__file__).parent.parent))
    sys.argv = [str(path)]
    name = path.stem if path.stem not in sys.modules else "etasweep_model"
    specification = importlib.util.spec_from_file_location(name, path)
    assert specification and specification.loader
    module = sys.modules[name] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def main(path: Path) -> None:
    # The model may print and read as it likes, also from C, without disturbing the protocol.
    requests, answers = os.dup(0), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    faulthandler.enable()

    def answer(lines: str) -> None:
        sys.stderr.flush()
        answers.write(lines.encode(errors="replace"))
        answers.flush()

    answer("@etasweep 1\n")
    try:
        model = Model(load(path))
        answer("".join(f"@{line}\n" for line in model.declaration()) + "@ready\n")
    except (Exception, SystemExit) as error:
        answer(error_lines(error) + "@ready\n")
        return
    received = b""
    while chunk := os.read(requests, 1 << 20):  # The answers to a batch of requests go back together.
        *lines, received = (received + chunk).split(b"\n")
        answer("".join(model.serve(os.fsdecode(line)) for line in lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
