"""Refuses to load what cannot fit."""

import os
import resource
from contextlib import suppress
from pathlib import Path

from .errors import InputError

_COPIES = 2  # The values as they are read, and as they are arranged.


def _limit() -> int:
    """The least of the host's memory and the limits of the process and its control groups."""
    limits = [
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"),
        resource.getrlimit(resource.RLIMIT_AS)[0],
    ]
    with suppress(OSError):
        own = Path(Path("/proc/self/cgroup").read_text().rpartition("::/")[2].strip())
        for group in (own, *own.parents):
            with suppress(OSError, ValueError):
                limits.append(int(("/sys/fs/cgroup" / group / "memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)


def require_room(values: float, what: str, remedy: str) -> None:
    needed, limit = 8 * _COPIES * values, _limit()
    if needed > limit:
        raise InputError(
            f"loading {what} needs {needed / 1e9:.3g} GB of memory, but the limit here is "
            f"{limit / 1e9:.3g} GB; {remedy}"
        )
