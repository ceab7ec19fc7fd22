"""Functions of a notebook or script as a model file."""

import hashlib
import inspect
import pickle
import sys
import sysconfig
import textwrap
import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from .errors import InputError
from .keywords import Files

Function = Callable[..., Any]
Names = Sequence[str] | Mapping[str, str]

_FILE = """\
# Written by etasweep for these functions:
#
{sources}
import pickle
import sys

sys.path[1:1] = {path!r}
QUANTITIES = {quantities!r}
CURVES = {curves!r}
FINGERPRINT = {fingerprint!r}
with open({pickled!r}, "rb") as file:
    globals().update(pickle.load(file))
"""


def _is_installed(value: Any) -> bool:
    """Whether it comes from a library, and so goes by its name."""
    module = sys.modules.get(getattr(value, "__module__", None) or "")
    if module is None or module.__name__ == "__main__":
        return False
    path = getattr(module, "__file__", None) or sysconfig.get_path("stdlib")
    return path.startswith(sysconfig.get_path("stdlib")) or "-packages" in path


def _code_parts(code: types.CodeType) -> Iterator[Any]:
    """Without the file and the line numbers, which differ each time that a notebook's cell is run."""
    yield code.co_code, code.co_names, code.co_varnames
    for constant in code.co_consts:
        yield from _code_parts(constant) if isinstance(constant, types.CodeType) else [constant]


def _names_in(code: types.CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, types.CodeType))
    return set(code.co_names).union(*inner)


def _essence(value: Any, seen: dict[int, Any]) -> Any:
    """What decides the numbers that `value` gives, in a form that is the same in every interpreter."""
    if value is None or isinstance(value, str | bytes | int | float | complex):
        return value
    if isinstance(value, types.ModuleType):
        return value.__name__
    if isinstance(value, Mapping):
        return [(_essence(key, seen), _essence(item, seen)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [_essence(item, seen) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(repr(_essence(item, seen)) for item in value)
    is_code = isinstance(value, types.FunctionType | type)
    if is_code and (_is_installed(value) or id(value) in seen):
        return value.__qualname__
    if is_code:
        seen[id(value)] = value
    if isinstance(value, types.FunctionType):
        used = {name: value.__globals__.get(name) for name in sorted(_names_in(value.__code__))}
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        parts = [list(_code_parts(value.__code__)), value.__defaults__, value.__kwdefaults__, used, cells]
        return _essence(parts, seen)
    if isinstance(value, type):
        members = {
            name: getattr(item, "__func__", getattr(item, "fget", item)) for name, item in vars(value).items()
        }
        own = {name: item for name, item in members.items() if inspect.isfunction(item) or name[0] != "_"}
        return _essence([value.__bases__, own], seen)
    if hasattr(value, "__array__") and hasattr(value, "shape"):
        array = (value.detach() if hasattr(value, "detach") else value).__array__()
        content = (
            _essence(array.tolist(), seen)
            if array.dtype.hasobject
            else hashlib.sha256(array.tobytes()).hexdigest()
        )
        return str(array.dtype), array.shape, content
    if id(value) in seen:
        return type(value).__qualname__
    seen[id(value)] = value
    try:
        reduced = value.__reduce_ex__(4)
    except (TypeError, pickle.PicklingError):
        return type(value).__qualname__
    if isinstance(reduced, str):
        return reduced
    return _essence([list(part) if isinstance(part, Iterator) else part for part in reduced], seen)


def _source(function: Function) -> str:
    try:
        return textwrap.dedent(inspect.getsource(function))
    except (OSError, TypeError):
        return f"{function!r}, whose source is not to be had\n"


def _pickled(functions: dict[str, Function]) -> bytes:
    """By value, since a worker may be unable to import their module, or would run a script by doing so."""
    import cloudpickle

    own = {
        sys.modules.get(getattr(each, "__module__", ""))
        for each in functions.values()
        if not _is_installed(each)
    }
    modules = [module for module in own if module is not None]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(functions))
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"the model uses something that cannot be sent to its workers: {error}") from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _table(names: Names) -> dict[str, str]:
    if isinstance(names, str):
        return {names: ""}
    return dict(names) if isinstance(names, Mapping) else dict.fromkeys(names, "")


def model_file(
    simulate: Function, theory: Function | None, quantities: Names, curves: Names | None, files: Files
) -> str:
    """Writes the file, and returns its path."""
    if curves is None:
        quantities, curves = (
            ((), quantities) if "t" in inspect.signature(simulate).parameters else (quantities, ())
        )
    if not quantities and not curves:
        raise InputError('say what the function returns, as in quantities=["loss"] or curves=["loss"]')
    functions = {"simulate": simulate} | ({"theory": theory} if theory else {})
    text = _FILE.format(
        sources=textwrap.indent("\n".join(map(_source, functions.values())), "#   ", lambda _: True),
        pickled=files.keep("functions.pickle", _pickled(functions)),
        path=[entry or "." for entry in sys.path],
        quantities=_table(quantities),
        curves=_table(curves),
        fingerprint=hashlib.sha256(repr(_essence(functions, {})).encode()).hexdigest()[:32],
    )
    return files.keep(f"{name_of(simulate)}.py", text.encode())


def name_of(function: Function) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else "function"
