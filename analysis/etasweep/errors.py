"""The errors that the package raises for input it cannot use, and for a program that fails."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A name, condition or option that cannot be used. The message names the cause."""


class ArchiveError(InputError):
    """A file that is missing, damaged, not an archive, or of a newer format."""


class ProgramError(OSError):
    """The program is missing or has failed, for another reason than bad input."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, which says what there is."""
    names = list(known)
    close = difflib.get_close_matches(name.lower(), [each.lower() for each in names], n=1)
    hint = "".join(f"did you mean '{each}'? " for each in names if each.lower() in close)
    return InputError(
        f"unknown {kind} '{name}'; {hint}{'There' if hint else 'there'} are: {', '.join(names)}"
    )
